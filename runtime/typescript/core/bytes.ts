/** Gathering bytes that arrive in pieces. */

const decoder = /* @__PURE__ */ new TextDecoder();

/** The pieces as one array. */
export function joinBytes(pieces: readonly Uint8Array[]): Uint8Array {
  if (pieces.length === 1 && pieces[0]) return pieces[0];
  const whole = new Uint8Array(pieces.reduce((size, piece) => size + piece.length, 0));
  let offset = 0;
  for (const piece of pieces) {
    whole.set(piece, offset);
    offset += piece.length;
  }
  return whole;
}

/** The text of all that `next` gives, or undefined if that is more than `limit` bytes. */
export async function readAtMost(
  next: () => Promise<Uint8Array | undefined>,
  limit: number,
): Promise<string | undefined> {
  const pieces: Uint8Array[] = [];
  let size = 0;
  for (let piece = await next(); piece; piece = await next()) {
    size += piece.length;
    if (size > limit) return undefined;
    pieces.push(piece);
  }
  return decoder.decode(joinBytes(pieces));
}
