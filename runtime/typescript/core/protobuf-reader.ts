/**
 * Turns protobuf's bytes into ProtoJSON values. The library's `fromBinary` and `toJson` would build
 * a message of any size before it could be refused, and take seconds for a large file.
 */

import { isUtf8 } from "node:buffer";
import { InvalidRequestError, PayloadTooLargeError } from "../errors.js";
import type { Limits } from "../limits.js";
import * as table from "../tables/grpc.js";
import { bodyTooLarge, tooDeep, tooManyValues } from "../tables/server.js";
import { protobuf, wire } from "./grpc-libraries.js";
import { define } from "./parser.js";
import { wireTypeOf } from "./protobuf-writer.js";

/** Bounds the stack. */
const MAX_DEPTH = 128;
// biome-ignore lint/suspicious/noControlCharactersInRegex: they are what is looked for
const CONTROL = /[\0-\x08\v\f\x0e-\x1f]/;
const { BOOL, BYTES, DOUBLE, STRING } = protobuf.ScalarType;
const { LengthDelimited, StartGroup } = wire.WireType;
const DEFAULTS: Record<number, unknown> = { [BOOL]: false, [BYTES]: "", [STRING]: "" };

type Members = Record<string, unknown>;

/** Reads one message. Throws an `A2AError` past a limit, and any other error for bad bytes. */
export class Reader {
  /** The message's bytes, and what its control characters add to them in JSON. */
  size: number;
  /** About how many JSON values it has read. */
  values = 0;
  readonly #input: wire.BinaryReader;

  constructor(
    private readonly data: Buffer,
    private readonly limits: Pick<Limits, "maxBodyBytes" | "maxDepth" | "maxValues">,
  ) {
    this.size = data.length;
    this.#input = new wire.BinaryReader(data);
  }

  /** `earlier` is what another occurrence of the same field gave, which this one adds to. */
  message(
    type: protobuf.DescMessage,
    end = this.data.length,
    depth = 1,
    earlier?: unknown,
  ): unknown {
    // The well-known types are one value in JSON, so their own level does not count.
    switch (type.typeName) {
      case "google.protobuf.Struct":
        this.#enter(depth);
        return this.#members(type, end, depth - 1, { fields: earlier ?? {} }).fields;
      case "google.protobuf.ListValue":
        this.#enter(depth);
        return this.#members(type, end, depth - 1, { values: earlier ?? [] }).values;
      case "google.protobuf.Value":
        return Object.values(this.#members(type, end, depth - 1, {}))[0] ?? null;
      case "google.protobuf.Timestamp":
        return timestamp(this.#members(type, end, depth - 1, {}));
      default:
        return this.#members(type, end, depth, (earlier ?? {}) as Members);
    }
  }

  #members(type: protobuf.DescMessage, end: number, depth: number, json: Members): Members {
    this.#enter(depth);
    const fields: protobuf.DescField[] = type.fields;
    while (this.#isBefore(end)) {
      const [number, wireType] = this.#input.tag();
      const field = fields.find((it) => it.number === number);
      if (!field) this.#skip(wireType);
      else if (field.fieldKind === "map") this.#entry(field, wireType, depth + 1, json);
      else if (field.fieldKind === "list") this.#items(field, wireType, depth + 1, json);
      else {
        // Of a oneof, the last arm counts.
        for (const { jsonName } of field.oneof?.fields ?? []) {
          if (json[jsonName] !== undefined && jsonName !== field.jsonName) delete json[jsonName];
        }
        json[field.jsonName] = this.#value(field, wireType, depth + 1, json[field.jsonName]);
      }
    }
    return json;
  }

  #items(field: protobuf.DescField, wireType: number, depth: number, json: Members): void {
    this.#enter(depth);
    json[field.jsonName] ??= [];
    const items = json[field.jsonName] as unknown[];
    const own = wireTypeOf(field);
    if (wireType === own) items.push(this.#value(field, own, depth + 1));
    else
      for (const end = this.#end(wireType); this.#isBefore(end); )
        items.push(this.#value(field, own, depth));
  }

  #entry(field: protobuf.DescField, wireType: number, depth: number, json: Members): void {
    this.#enter(depth);
    this.#count();
    let [key, value]: [string, unknown] = ["", undefined];
    for (const end = this.#end(wireType); this.#isBefore(end); ) {
      const [number, inner] = this.#input.tag();
      if (number === 1) key = this.#text(inner);
      else if (number === 2) value = this.#value(field, inner, depth + 1, value);
      else this.#skip(inner);
    }
    if (field.message) value ??= this.message(field.message, this.#input.pos, depth + 1);
    else value ??= DEFAULTS[field.scalar ?? DOUBLE] ?? 0;
    json[field.jsonName] ??= {};
    if (key === "__proto__") define(json[field.jsonName] as Members, key, value);
    else (json[field.jsonName] as Members)[key] = value;
  }

  #value(field: protobuf.DescField, wireType: number, depth: number, earlier?: unknown): unknown {
    const input = this.#input;
    if (field.scalar === STRING) return this.#text(wireType);
    this.#count();
    if (field.message) return this.message(field.message, this.#end(wireType), depth, earlier);
    if (wireType !== wireTypeOf(field)) throw new RangeError();
    if (field.enum) {
      const number = input.int32();
      if (field.enum.typeName === "google.protobuf.NullValue") return null;
      return field.enum.value[number]?.name ?? number;
    }
    if (field.scalar === BYTES) return this.#slice(wireType, "base64");
    if (field.scalar === BOOL) return input.bool();
    const number = field.scalar === DOUBLE ? input.double() : Number(input.int64());
    if (!Number.isFinite(number)) throw new RangeError();
    return number;
  }

  #text(wireType: number): string {
    this.#count();
    const text = this.#slice(wireType, "utf8");
    for (let at = CONTROL.test(text) ? 0 : text.length; at < text.length; at++) {
      const code = text.charCodeAt(at);
      if (code < 32 && code !== 9 && code !== 10 && code !== 13) this.size += table.ESCAPE_BYTES;
    }
    const { maxBodyBytes } = this.limits;
    if (this.size > maxBodyBytes) throw new PayloadTooLargeError(bodyTooLarge(maxBodyBytes));
    return text;
  }

  #slice(wireType: number, encoding: BufferEncoding): string {
    const [end, start] = [this.#end(wireType), this.#input.pos];
    this.#input.pos = end;
    const text = this.data.toString(encoding, start, end);
    if (text.includes("\ufffd") && !isUtf8(this.data.subarray(start, end))) throw new RangeError();
    return text;
  }

  #skip(wireType: number): void {
    this.#count();
    if (wireType === StartGroup) throw new RangeError();
    this.#input.skip(wireType);
  }

  /** Reads a length, and gives where its value ends. */
  #end(wireType: number): number {
    const end = this.#input.uint32() + this.#input.pos;
    if (wireType !== LengthDelimited || end > this.data.length) throw new RangeError();
    return end;
  }

  #isBefore(end: number): boolean {
    if (this.#input.pos > end) throw new RangeError();
    return this.#input.pos < end;
  }

  #count(): void {
    const { maxValues } = this.limits;
    this.values += 1 / table.FIELDS_PER_VALUE;
    if (this.values > maxValues) throw new PayloadTooLargeError(tooManyValues(maxValues));
  }

  #enter(depth: number): void {
    const { maxDepth } = this.limits;
    if (depth > maxDepth || depth > MAX_DEPTH) throw new InvalidRequestError(tooDeep(maxDepth));
  }
}

function timestamp({ seconds = 0, nanos = 0 }: { seconds?: number; nanos?: number }): string {
  if (nanos < 0 || nanos >= 1e9) throw new RangeError();
  const fraction = `.${`${nanos}`.padStart(9, "0")}`.replace(/\.?(000)+$/, "");
  return `${new Date(seconds * 1000).toISOString().slice(0, -".000Z".length)}${fraction}Z`;
}
