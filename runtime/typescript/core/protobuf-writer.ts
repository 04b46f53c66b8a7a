/** Turns ProtoJSON values into protobuf's bytes. The library's way is three to ten times as slow. */

import { protobuf, wire } from "./grpc-libraries.js";

const { BYTES, DOUBLE, STRING } = protobuf.ScalarType;
const { Bit64, LengthDelimited, Varint } = wire.WireType;

/** Enough for most messages, so that the buffer need not grow. */
const FIRST_BYTES = 1024;
const MAX_VARINT_BYTES = 10;
/** The position among a `Value`'s fields of the one for each type. */
const ARMS: Record<string, number> = { number: 1, string: 2, boolean: 3, object: 4 };

/** How one value of a field is laid out. */
export function wireTypeOf({ message, scalar }: protobuf.DescField): number {
  if (message || scalar === STRING || scalar === BYTES) return LengthDelimited;
  return scalar === DOUBLE ? Bit64 : Varint;
}

/** Writes one message. Throws for a value that is not of its field's type. */
export class Writer {
  #bytes = Buffer.allocUnsafe(FIRST_BYTES);
  #at = 0;

  write(type: protobuf.DescMessage, json: unknown): Buffer {
    this.#message(type, json);
    return this.#bytes.subarray(0, this.#at);
  }

  #message({ typeName, fields }: protobuf.DescMessage, json: unknown): void {
    if (typeName === "google.protobuf.Value") {
      const arm = json === null ? 0 : Array.isArray(json) ? 5 : (ARMS[typeof json] ?? -1);
      this.#field(fields[arm] as protobuf.DescField, json);
    } else if (typeName === "google.protobuf.Struct" || typeName === "google.protobuf.ListValue") {
      this.#field(fields[0] as protobuf.DescField, json);
    } else {
      const members = typeName === "google.protobuf.Timestamp" ? instant(`${json}`) : json;
      for (const field of fields) {
        const value = (members as Record<string, unknown>)[field.jsonName];
        const isSet = value === null ? field.message?.name === "Value" : value !== undefined;
        if (isSet) this.#field(field, value);
      }
    }
  }

  #field(field: protobuf.DescField, json: unknown): void {
    if (field.fieldKind === "list") for (const item of json as unknown[]) this.#value(field, item);
    else if (field.fieldKind !== "map") this.#value(field, json);
    else {
      for (const [key, value] of Object.entries(json as object)) {
        this.#tag(field.number, LengthDelimited);
        const start = ++this.#at;
        this.#tag(1, LengthDelimited);
        this.#text(key, "utf8");
        this.#value(field, value, 2);
        this.#prefixLength(start);
      }
    }
  }

  #value(field: protobuf.DescField, json: unknown, number: number = field.number): void {
    const wireType = wireTypeOf(field);
    this.#tag(number, wireType);
    if (field.message) {
      const start = ++this.#at;
      this.#message(field.message, json);
      this.#prefixLength(start);
    } else if (wireType === LengthDelimited) {
      this.#text(json as string, field.scalar === BYTES ? "base64" : "utf8");
    } else if (wireType === Bit64) {
      this.#at = this.#bytes.writeDoubleLE(json as number, this.#at);
    } else {
      const named = field.enum?.values.find(({ name }: protobuf.DescEnumValue) => name === json);
      this.#varint(named?.number ?? Number(json));
    }
  }

  #tag(number: number, wireType: number): void {
    this.#reserve(2 * MAX_VARINT_BYTES);
    this.#varint(number * 8 + wireType);
  }

  #text(text: string, encoding: BufferEncoding): void {
    if (encoding === "utf8" && text.length <= 127 && this.#ascii(text)) return;
    const size = Buffer.byteLength(text, encoding);
    this.#varint(size);
    this.#reserve(size);
    if (this.#bytes.write(text, this.#at, encoding) !== size) throw new RangeError();
    this.#at += size;
  }

  /** Writes a short text if it is all ASCII, which costs less than two calls into Node. */
  #ascii(text: string): boolean {
    this.#reserve(text.length + 1);
    const bytes = this.#bytes;
    const start = this.#at + 1;
    for (let index = 0; index < text.length; index++) {
      const code = text.charCodeAt(index);
      if (code > 127) return false;
      bytes[start + index] = code;
    }
    bytes[this.#at] = text.length;
    this.#at = start + text.length;
    return true;
  }

  /** Fills in the byte that was left before `start`, and moves what follows if that takes more. */
  #prefixLength(start: number): void {
    const size = this.#at - start;
    if (size > 127) {
      this.#reserve(MAX_VARINT_BYTES);
      this.#bytes.copyWithin(start + Math.floor((31 - Math.clz32(size)) / 7), start, this.#at);
    }
    this.#at = start - 1;
    this.#varint(size);
    this.#at += size;
  }

  #varint(value: number): void {
    if (!Number.isSafeInteger(value)) throw new RangeError();
    // Dividing keeps a negative number's sign, so it takes all ten bytes.
    let rest = value;
    for (let count = 1; rest > 127 || (rest < 0 && count < MAX_VARINT_BYTES); count++) {
      this.#bytes[this.#at++] = (rest & 127) | 128;
      rest = Math.floor(rest / 128);
    }
    this.#bytes[this.#at++] = rest < 0 ? 1 : rest;
  }

  #reserve(size: number): void {
    if (this.#at + size <= this.#bytes.length) return;
    const larger = Buffer.allocUnsafe(2 * (this.#at + size) + FIRST_BYTES);
    this.#bytes.copy(larger, 0, 0, this.#at);
    this.#bytes = larger;
  }
}

function instant(text: string): { seconds: number; nanos: number } {
  const fraction = /\.(\d{1,9})/.exec(text)?.[1] ?? "";
  return { seconds: Math.floor(Date.parse(text) / 1000), nanos: Number(fraction.padEnd(9, "0")) };
}
