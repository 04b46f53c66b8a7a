/** Results that a service already holds as JSON. */

import type { CallContext } from "../core/call.js";
import { parse, type Text } from "../core/rope.js";
import { json } from "../core/wire.js";

/** The JSON of a `T`, on one line, which a binding sends as it is. */
export class Encoded<T> {
  constructor(readonly text: Text) {}

  decode(): T {
    return parse(this.text) as T;
  }
}

/** By operation's name, methods that answer as the service's own do, but with `Encoded` results. */
export type Shortcuts = Readonly<Record<string, (request: never, call: CallContext) => unknown>>;

/** A result as JSON text. Throws a `ParseError` for a value that JSON would change. */
export function toText(result: unknown): Text {
  return result instanceof Encoded ? result.text : JSON.stringify(json(result));
}

/** A result as plain values, checked in the same way. */
export function toWire(result: unknown): unknown {
  return result instanceof Encoded ? result.decode() : json(result);
}
