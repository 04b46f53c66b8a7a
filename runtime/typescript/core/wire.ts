/** The readers of the protocol's parsers. They take all of ProtoJSON and give its canonical form. */

import {
  array,
  at,
  attempt,
  fail,
  isObject,
  type JsonObject,
  json,
  missing,
  object,
  type Reader,
  string,
} from "./parser.js";

export * from "./parser.js";

/** An object with exactly one of these properties. `!== undefined` on any of them narrows it. */
export type OneOf<Arms> = {
  [Arm in keyof Arms]: Pick<Arms, Arm> & { [Other in Exclude<keyof Arms, Arm>]?: never };
}[keyof Arms];

const BASE64_PIECE = 65_536;
const NUMBER = /^-?(0|[1-9]\d*)(\.\d+)?(e[+-]?\d+)?$/i;
const TIMESTAMP = /^(\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d)(?:\.(\d{1,9}))?(Z|[+-]\d\d:\d\d)$/;

/** In ProtoJSON, null is the same as absent. */
export function isSet(value: unknown): boolean {
  return value !== undefined && value !== null;
}

export function isZero(value: unknown): boolean {
  return value === 0 || (typeof value === "string" && NUMBER.test(value) && Number(value) === 0);
}

export function isEmptyList(value: unknown): boolean {
  return Array.isArray(value) && value.length === 0;
}

export function isEmptyMap(value: unknown): boolean {
  return isObject(value) && Object.keys(value).length === 0;
}

export function required<T>(key: string, value: unknown, read: Reader<T>): T {
  return at(key, value, isSet(value) ? read : missing);
}

export function nonEmptyString(value: unknown): string {
  return string(value) || missing();
}

export function number(value: unknown): number {
  const read = typeof value === "string" && NUMBER.test(value) ? Number(value) : value;
  return typeof read === "number" && Number.isFinite(read) ? read : fail("expected a number");
}

export function integer(min: number, max: number): Reader<number> {
  return (value) => {
    const read = number(value);
    const fits = Number.isInteger(read) && read >= min && read <= max;
    return fits ? read : fail(`expected an integer from ${min} to ${max}`);
  };
}

export const int32 = /* @__PURE__ */ integer(-(2 ** 31), 2 ** 31 - 1);

export function struct(value: unknown): JsonObject {
  return json(object(value)) as JsonObject;
}

export function list<T>(read: Reader<T>): Reader<T[]> {
  return (value) => {
    const to = array(value).slice();
    for (let index = 0; index < to.length; index++) to[index] = at(index, to[index], read);
    return to as T[];
  };
}

export function nonEmptyList<T>(read: Reader<T>): Reader<T[]> {
  const readList = list(read);
  return (value) => (isEmptyList(value) ? fail("must not be empty") : readList(value));
}

export function map<T>(read: Reader<T>): Reader<Record<string, T>> {
  // Assigning would let a key named `__proto__` replace the prototype.
  return (value) =>
    Object.fromEntries(Object.entries(object(value)).map(([key, it]) => [key, at(key, it, read)]));
}

/** Reads an enum by name or by number. `numbers` gives each name's number, in the same order. */
export function member<const T>(value: unknown, names: T[], numbers: number[]): T {
  return names.includes(value as T)
    ? (value as T)
    : (names[numbers.indexOf(value as number)] ?? fail(`expected one of ${names.join(", ")}`));
}

export function notOneOf(...arms: string[]): never {
  return fail(`exactly one of ${arms.join(", ")} must be set`);
}

/** Reads either alphabet, padded or not, and gives the standard one with padding. */
export function base64(value: unknown): string {
  let text = string(value);
  if (!text.includes("+") && !text.includes("/")) {
    text = text.replaceAll("-", "+").replaceAll("_", "/");
  }
  const padding = text.endsWith("==") ? 2 : text.endsWith("=") ? 1 : 0;
  const length = text.length - padding;
  const spare = length % 4;
  const isValid =
    spare !== 1 && (padding === 0 || spare + padding === 4) && isBase64(text.slice(0, length));
  if (!isValid) fail("expected base64");
  // Encoding the last group again pads it, and clears the bits that belong to no byte.
  const last = btoa(atob(text.slice(length - spare)));
  return text.length % 4 === 0 && text.endsWith(last) ? text : text.slice(0, length - spare) + last;
}

/** Decoding, in pieces that fit the processor's cache, is many times faster than a pattern. */
function isBase64(digits: string): boolean {
  for (let start = 0; start < digits.length; start += BASE64_PIECE) {
    const piece = digits.slice(start, start + BASE64_PIECE);
    // `atob` passes over white space and padding, which leaves too few bytes.
    if (attempt(() => atob(piece))?.length !== (piece.length * 3) >> 2) return false;
  }
  return true;
}

/** Reads RFC 3339, and gives UTC with 0, 3, 6 or 9 decimals. */
export function timestamp(value: unknown): string {
  const [, local, digits = "", zone] = TIMESTAMP.exec(string(value)) ?? [];
  const toSecond = (text: string) => new Date(text).toJSON()?.slice(0, -5);
  const asWritten = toSecond(`${local}Z`);
  const utc = zone === "Z" ? asWritten : toSecond(`${local}${zone}`);
  // `Date` rolls 30 February over into March, and writes a year beyond 9999 with a sign.
  if (asWritten !== local || utc?.length !== 19 || utc < "0001" || asWritten < "0001") {
    fail("expected an RFC 3339 timestamp, such as 2030-01-31T12:00:00Z");
  }
  const fraction = digits.padEnd(9, "0").replace(/(000)+$/, "");
  return `${utc}${fraction && "."}${fraction}Z`;
}
