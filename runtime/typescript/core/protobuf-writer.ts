/** Turns ProtoJSON values into protobuf's bytes. The library's way is several times as slow. */

import { type Field, type Message, Wire } from "./protobuf-schema.js";

/** Enough for most messages, so that the buffer need not grow. */
const FIRST_BYTES = 1024;
const MAX_VARINT_BYTES = 10;
/** The field of a `Value` for each type. */
const ARMS: Record<string, number> = { number: 2, string: 3, boolean: 4, object: 5 };

/** Writes one message. Throws for a value that is not of its field's type. */
export class Writer {
  #bytes = Buffer.allocUnsafe(FIRST_BYTES);
  #at = 0;

  write(message: Message, json: unknown): Buffer {
    this.#message(message, json);
    return this.#bytes.subarray(0, this.#at);
  }

  #message({ form, byName, byNumber }: Message, json: unknown): void {
    if (form === "container" || form === "value") {
      const arm = json === null ? 1 : Array.isArray(json) ? 6 : (ARMS[typeof json] ?? 0);
      this.#field(byNumber.get(form === "value" ? arm : 1) as Field, json);
      return;
    }
    const members = (form === "timestamp" ? instant(`${json}`) : json) as Record<string, unknown>;
    for (const name in members) {
      const field = byName.get(name);
      const value = members[name];
      if (!field || value === undefined) continue;
      if (value !== null || field.message?.form === "value") this.#field(field, value);
    }
  }

  #field(field: Field, json: unknown): void {
    if (field.isList) for (const item of json as unknown[]) this.#value(field, item);
    else if (!field.isMap) this.#value(field, json);
    else
      for (const [key, value] of Object.entries(json as object)) this.#value(field, { key, value });
  }

  #value(field: Field, json: unknown): void {
    this.#reserve(2 * MAX_VARINT_BYTES);
    this.#varint(field.number * 8 + field.wire);
    if (field.message) {
      this.#delimited(field.message, json);
    } else if (field.wire === Wire.Delimited) {
      this.#text(json as string, field.type === "bytes" ? "base64" : "utf8");
    } else if (field.wire === Wire.Fixed64) {
      this.#at = this.#bytes.writeDoubleLE(json as number, this.#at);
    } else {
      this.#varint(field.numbers?.get(json as string) ?? Number(json));
    }
  }

  #text(text: string, encoding: BufferEncoding): void {
    const size = Buffer.byteLength(text, encoding);
    this.#varint(size);
    this.#reserve(size);
    if (this.#bytes.write(text, this.#at, encoding) !== size) throw new RangeError();
    this.#at += size;
  }

  /** Leaves one byte for the message's length, and moves the message if that takes more. */
  #delimited(message: Message, json: unknown): void {
    const start = ++this.#at;
    this.#message(message, json);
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
    const larger = Buffer.allocUnsafe(Math.max(2 * this.#at, this.#at + size + FIRST_BYTES));
    this.#bytes.copy(larger, 0, 0, this.#at);
    this.#bytes = larger;
  }
}

function instant(text: string): { seconds: number; nanos: number } {
  const fraction = /\.(\d+)/.exec(text)?.[1] ?? "";
  const nanos = Number(fraction.slice(0, 9).padEnd(9, "0"));
  return { seconds: Math.floor(Date.parse(text) / 1000), nanos };
}
