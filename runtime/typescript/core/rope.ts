/**
 * Long JSON text that shares its strings with the value it was made from.
 *
 * JavaScript's own concatenation copies all of a text as soon as any of it is read, at two bytes a
 * character if one character needs that, and the collector frees such copies late.
 */

import { LONG_STRING_BYTES, PIECE_BYTES, SMALL_BYTES } from "../tables/server.js";

/** A character beyond Latin-1 makes its string take two bytes for each. */
const WIDE = /[\u0100-\uffff]/;
// biome-ignore lint/suspicious/noControlCharactersInRegex: JSON escapes these.
const NEEDS_ESCAPE = /["\\\x00-\x1f\ud800-\udfff]/;
const SURROGATE_ESCAPE = /\\(?:\\|ud[89a-f][0-9a-f]{2})/g;
// Slices of this length are freed young, which is cheap and prompt.
const SLICE_LENGTH = 32_768;

/** JSON text, whole or in pieces. */
export type Text = string | Rope;

/** A part of a rope: JSON text, or what stands between the quotes of a long string. */
interface Piece {
  readonly text: string;
  /** As JSON, which is longer than `text` if that needs escapes. */
  readonly length: number;
  readonly isString: boolean;
}

/** Text in pieces. */
export class Rope {
  readonly length: number;

  constructor(readonly pieces: readonly Piece[]) {
    this.length = pieces.reduce((sum, piece) => sum + piece.length, 0);
  }

  /** A copy of the whole text. */
  toString(): string {
    return this.pieces.map((piece) => written(piece, piece.text)).join("");
  }
}

/** The memory that a text's characters take up. */
export function residentSize(text: Text): number {
  if (typeof text === "string") return text.length * (WIDE.test(text) ? 2 : 1);
  return text.pieces.reduce((sum, piece) => sum + residentSize(piece.text), 0);
}

/** The texts, one after another. */
export function concat(...texts: Text[]): Text {
  return join(texts, "");
}

/** The texts, with a separator between them. */
export function join(texts: readonly Text[], separator: string): Text {
  let whole: string | undefined;
  for (const text of texts) {
    if (typeof text !== "string" || (whole?.length ?? 0) + text.length > SMALL_BYTES) {
      const pieces = texts.flatMap((each) => [verbatim(separator), ...piecesOf(each)]);
      return new Rope(pieces.slice(1));
    }
    whole = whole === undefined ? text : whole + separator + text;
  }
  return whole ?? "";
}

/** A value's JSON. Half of a surrogate pair, which other languages refuse, becomes U+FFFD. */
export function stringify(value: unknown): Text {
  if (lengthOfStrings(value, isLong) <= SMALL_BYTES) return wellFormed(JSON.stringify(value));
  const mark = crypto.randomUUID();
  const strings: string[] = [];
  const outline = JSON.stringify(value, (_, member) => {
    if (typeof member !== "string" || !isLong(member)) return member;
    strings.push(member);
    return mark;
  });
  const between = wellFormed(outline).split(mark).map(verbatim);
  return new Rope(
    between.flatMap((piece, index) =>
      index < strings.length ? [piece, quoted(`${strings[index]}`)] : piece,
    ),
  );
}

/** A string's JSON. Most need no escape, and `JSON.stringify` is slow to start. */
export function quote(text: string): string {
  return NEEDS_ESCAPE.test(text) ? JSON.stringify(text) : `"${text}"`;
}

/** The value of JSON text. It shares a rope's long strings. */
export function parse(json: Text): unknown {
  if (typeof json === "string") return JSON.parse(json);
  const mark = crypto.randomUUID();
  const strings = json.pieces.map(({ text }) => text);
  const outline = json.pieces.map(({ text, isString }, index) => (isString ? mark + index : text));
  return restoreStrings(JSON.parse(outline.join("")), mark, strings);
}

/** Puts strings back into a value that has `mark` and an index in their places. */
export function restoreStrings(value: unknown, mark: string, strings: readonly unknown[]): unknown {
  if (typeof value === "string") {
    return value.startsWith(mark) ? strings[Number(value.slice(mark.length))] : value;
  }
  if (typeof value !== "object" || value === null) return value;
  const holder = value as Record<string | number, unknown>;
  for (const key of Array.isArray(value) ? value.keys() : Object.keys(value)) {
    holder[key] = restoreStrings(holder[key], mark, strings);
  }
  return holder;
}

/** The length of the strings in a value that take two bytes for each character. */
export function wideLength(value: unknown): number {
  return lengthOfStrings(value, (text) => WIDE.test(text));
}

/** A text in parts that each suit one write. */
export function* writesOf(whole: Text): Generator<string> {
  let batch = "";
  for (const piece of piecesOf(whole)) {
    for (const slice of slicesOf(piece.text)) {
      batch += written(piece, slice);
      if (batch.length < PIECE_BYTES / 4) continue;
      yield batch;
      batch = "";
    }
  }
  if (batch) yield batch;
}

/** A string in slices that are cheap to copy. */
function* slicesOf(text: string): Generator<string> {
  for (let start = 0; start < text.length; ) {
    let end = start + SLICE_LENGTH;
    if ((text.codePointAt(end - 1) ?? 0) > 0xffff) end++; // A surrogate pair stays whole.
    yield text.slice(start, end);
    start = end;
  }
}

function piecesOf(text: Text): readonly Piece[] {
  return typeof text === "string" ? [verbatim(text)] : text.pieces;
}

function verbatim(text: string): Piece {
  return { text, length: text.length, isString: false };
}

function quoted(given: string): Piece {
  if (!NEEDS_ESCAPE.test(given)) return { text: given, length: given.length, isString: true };
  const text = given.replace(/\p{Surrogate}/gu, "\ufffd");
  let length = 0;
  for (const slice of slicesOf(text)) length += escaped(slice).length;
  return { text, length, isString: true };
}

/** Some of a piece's text, as JSON has it. */
function written({ text, length }: Piece, slice: string): string {
  return length > text.length ? escaped(slice) : slice;
}

function escaped(text: string): string {
  return JSON.stringify(text).slice(1, -1);
}

function wellFormed(json: string): string {
  if (!json.includes("\\ud")) return json;
  return json.replace(SURROGATE_ESCAPE, (text) => (text === "\\\\" ? text : "\ufffd"));
}

function isLong(text: string): boolean {
  return text.length >= LONG_STRING_BYTES;
}

/** Of all that count in a value. An object with a `toJSON` may hold cycles, and is passed over. */
function lengthOfStrings(value: unknown, counts: (text: string) => boolean): number {
  if (typeof value === "string") return counts(value) ? value.length : 0;
  if (typeof value !== "object" || !value || typeof (value as Date).toJSON === "function") return 0;
  let sum = 0;
  if (Array.isArray(value)) for (const item of value) sum += lengthOfStrings(item, counts);
  else for (const key in value) sum += lengthOfStrings(value[key as keyof object], counts);
  return sum;
}
