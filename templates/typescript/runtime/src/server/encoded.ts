/** Results that a service already holds as JSON. */

/** One line of JSON in the place of a result, which the server sends as it is. */
class Encoded {
  constructor(readonly json: string) {}
}

/** JSON that stands in for a `T` on its way to the server, which only serializes it. */
export function encoded<T>(json: string): T {
  return new Encoded(json) as T;
}

/** A result as JSON text. */
export function toJson(result: unknown): string {
  return result instanceof Encoded ? result.json : JSON.stringify(result);
}

/** A result as plain values. */
export function toWire(result: unknown): unknown {
  return result instanceof Encoded ? JSON.parse(result.json) : result;
}
