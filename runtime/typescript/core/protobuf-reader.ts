/** Turns protobuf's bytes into ProtoJSON values. The library's way is several times as slow. */

import { isUtf8 } from "node:buffer";
import * as table from "../tables/grpc.js";
import { type Field, type Message, Wire } from "./protobuf-schema.js";
import { isWide } from "./rope.js";
import type { JsonObject } from "./wire.js";

/** Bounds the stack. */
const MAX_DEPTH = 128;
// biome-ignore lint/suspicious/noControlCharactersInRegex: they are what is looked for
const CONTROL = /[\0-\x08\v\f\x0e-\x1f]/;

/** The limits that reading keeps to. */
export type Bounds = Record<"maxBodyBytes" | "maxDepth" | "maxValues", number>;

/** A message is over one of the bounds. */
export class Exceeded extends Error {
  constructor(readonly bound: keyof Bounds) {
    super(bound);
  }
}

/** Reads one message. Throws `Exceeded`, or a `RangeError` for bytes that are no such message. */
export class Reader {
  /** The message's bytes, and what its control characters add to them in JSON. */
  size: number;
  /** The length of its strings that take two bytes for each character. */
  wideLength = 0;
  #fields = 0;
  #at = 0;

  constructor(
    private readonly data: Buffer,
    private readonly bounds: Bounds,
  ) {
    this.size = data.length;
  }

  /** About how many JSON values it has read. */
  get values(): number {
    return Math.floor(this.#fields / table.FIELDS_PER_VALUE);
  }

  read(message: Message): JsonObject {
    return this.#message(message, this.data.length, 1, undefined) as JsonObject;
  }

  /** `earlier` is what another occurrence of the same field gave, which this one adds to. */
  #message(message: Message, end: number, depth: number, earlier: unknown): unknown {
    const { form } = message;
    if (form === "object") return this.#members(message, end, depth, earlier ?? {});
    // The others are one value in JSON, so their own level does not count.
    const [only] = message.byNumber.values();
    const start = form === "container" && only ? { [only.name]: earlier } : {};
    const members = this.#members(message, end, depth - 1, start);
    if (form === "timestamp") return timestamp(members);
    if (form === "entry") return members;
    for (const name in members) if (members[name] !== undefined) return members[name];
    if (form === "value") return null;
    this.#enter(depth);
    return only?.isMap ? {} : [];
  }

  #members(message: Message, end: number, depth: number, into: object): Record<string, unknown> {
    const json = into as Record<string, unknown>;
    this.#enter(depth);
    while (this.#at < end) {
      const key = this.#varint();
      const wire = key % 8;
      const field = message.byNumber.get((key - wire) / 8);
      if (!(key >= 8 && key < 2 ** 32)) throw new RangeError();
      if (field && wire === field.wire) {
        this.#field(field, json, depth + 1);
      } else if (field?.isList && wire === Wire.Delimited) {
        for (const last = this.#end(); this.#at < last; ) this.#field(field, json, depth + 1);
      } else if (field) {
        throw new RangeError();
      } else {
        this.#skip(wire);
      }
    }
    if (this.#at > end) throw new RangeError();
    return json;
  }

  #field(field: Field, json: Record<string, unknown>, depth: number): void {
    const { name } = field;
    if (!field.isMap && !field.isList) {
      // Of a oneof, the last arm counts.
      for (const rival of field.rivals) if (json[rival] !== undefined) delete json[rival];
      json[name] = this.#value(field, depth, json[name]);
      return;
    }
    this.#enter(depth);
    const item = this.#value(field, depth + 1, undefined);
    json[name] ??= field.isMap ? {} : [];
    if (field.isList) {
      (json[name] as unknown[]).push(item);
      return;
    }
    const { key = "", value = absent(field) } = item as { key?: string; value?: unknown };
    const own = { value, writable: true, enumerable: true, configurable: true };
    if (key === "__proto__") Object.defineProperty(json[name], key, own);
    else (json[name] as Record<string, unknown>)[key] = value;
  }

  #value(field: Field, depth: number, earlier: unknown): unknown {
    this.#count();
    if (field.message) return this.#message(field.message, this.#end(), depth, earlier);
    if (field.type === "double") {
      const number = this.data.readDoubleLE(this.#at);
      this.#at += 8;
      if (Number.isFinite(number)) return number;
      throw new RangeError();
    }
    if (field.wire === Wire.Varint) {
      const number = this.#varint();
      if (field.type === "bool") return number !== 0;
      return field.type === "null" ? null : (field.names?.get(number) ?? number);
    }
    const end = this.#end();
    const start = this.#at;
    this.#at = end;
    return field.type === "bytes"
      ? this.data.toString("base64", start, end)
      : this.#text(start, end);
  }

  #text(start: number, end: number): string {
    const text = this.data.toString("utf8", start, end);
    if (isWide(text)) {
      if (!isUtf8(this.data.subarray(start, end))) throw new RangeError();
      this.wideLength += text.length;
    }
    for (let at = CONTROL.test(text) ? start : end; at < end; at++) {
      const byte = this.data[at] ?? 0;
      if (byte < 32 && byte !== 9 && byte !== 10 && byte !== 13) this.size += table.ESCAPE_BYTES;
    }
    if (this.size > this.bounds.maxBodyBytes) throw new Exceeded("maxBodyBytes");
    return text;
  }

  #skip(wire: number): void {
    this.#count();
    if (wire === Wire.Varint) this.#varint();
    else if (wire === Wire.Delimited) this.#at = this.#end();
    else if (wire === Wire.Fixed64) this.#at += 8;
    else if (wire === Wire.Fixed32) this.#at += 4;
    else throw new RangeError();
  }

  /** Reads a length, and gives where its value ends. */
  #end(): number {
    const size = this.#varint();
    if (size < 0 || this.#at + size > this.data.length) throw new RangeError();
    return this.#at + size;
  }

  #varint(): number {
    let [low, high] = [0, 0];
    for (let shift = 0; shift < 70; shift += 7) {
      const byte = this.data[this.#at++];
      if (byte === undefined) break;
      if (shift < 32) low |= (byte & 127) << shift;
      if (shift >= 28) high |= shift === 28 ? (byte & 127) >> 4 : (byte & 127) << (shift - 32);
      if (byte < 128) return high * 2 ** 32 + (low >>> 0);
    }
    throw new RangeError();
  }

  #count(): void {
    this.#fields++;
    if (this.values > this.bounds.maxValues) throw new Exceeded("maxValues");
  }

  #enter(depth: number): void {
    if (depth > this.bounds.maxDepth || depth > MAX_DEPTH) throw new Exceeded("maxDepth");
  }
}

/** The value of a map's entry that has none. */
function absent(map: Field): unknown {
  const value = map.message?.byNumber.get(2);
  if (value?.message) return value.message.form === "value" ? null : {};
  if (value?.type === "bool") return false;
  return value?.wire === Wire.Delimited ? "" : 0;
}

function timestamp({ seconds = 0, nanos = 0 }: { seconds?: number; nanos?: number }): string {
  if (nanos < 0 || nanos >= 1e9) throw new RangeError();
  const fraction = `.${`${nanos}`.padStart(9, "0")}`.replace(/\.?(000)+$/, "");
  return `${new Date(seconds * 1000).toISOString().slice(0, -".000Z".length)}${fraction}Z`;
}
