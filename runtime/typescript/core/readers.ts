/** The readers of generated payload parsers. They hold a value to its JSON Schema. */

import { FORMATS } from "../formats.js";
import type { Pattern } from "./automaton.js";
import { at, faultsOf, isListing, notOneMatch, reportUnion } from "./faults.js";
import {
  array,
  define,
  fail,
  parser as firstFaultParser,
  isObject,
  type Json,
  json,
  missing,
  object,
  ParseError,
  type Parser,
  type Reader,
  string,
} from "./parser.js";

export { at } from "./faults.js";
export * from "./parser.js";

/** Whether the value being read is a result with fields that a newer agent has added. */
let isTolerant = false;

export function isReadingResult(): boolean {
  return isTolerant;
}

/** A parser whose errors list every fault. */
export function parser<T>(read: Reader<T>): Parser<T> {
  return firstFaultParser((value) => {
    try {
      return read(value);
    } catch (error) {
      if (!(error instanceof ParseError)) throw error;
      const faults = faultsOf(value, read);
      const { description, keys, message } = faults[0] ?? error;
      throw Object.assign(new ParseError(description), { keys, message, faults });
    }
  });
}

/** Like `parser.parse`, but passes over fields that a newer agent has added to a closed object. */
export function parseResult<T>(parser: Parser<T>, value: unknown): T {
  try {
    return parser.parse(value);
  } catch {
    isTolerant = true;
    return parser.parse(value);
  } finally {
    isTolerant = false;
  }
}

export function required<T>(key: string, value: unknown, read: Reader<T>): T {
  return at(key, value, value === undefined ? missing : read);
}

export function orDefault(value: unknown, fallback: Json): unknown {
  return value === undefined ? fallback : value;
}

/** What a property such as `constructor` holds when it is left out. */
export type Inherited = (typeof Object.prototype)["constructor"];

/** A property, unless it is only inherited, as `constructor` is. */
export function own(from: Record<string, unknown>, key: string): unknown {
  return Object.hasOwn(from, key) ? from[key] : undefined;
}

export function has(value: unknown, key: string): boolean {
  return isObject(value) && own(value, key) !== undefined;
}

function otherKeys(from: Record<string, unknown>, known: string[]): string[] {
  return Object.keys(from).filter((key) => from[key] !== undefined && !known.includes(key));
}

export function refuseOthers(from: Record<string, unknown>, known: string[]): void {
  if (isTolerant) return;
  for (const key of otherKeys(from, known)) at(key, null, () => fail("is not a known field"));
}

export function keepOthers(
  from: Record<string, unknown>,
  to: object,
  known: string[],
  read: Reader<unknown>,
): void {
  for (const key of otherKeys(from, known)) define(to, key, at(key, from[key], read));
}

export function never(_value?: unknown): never {
  return fail("no value is allowed here");
}

export function member<const T>(value: unknown, allowed: T[]): T {
  if (allowed.includes(value as T)) return value as T;
  return fail(`expected ${allowed.map((one) => JSON.stringify(one)).join(" or ")}`);
}

export function literal<const T>(...allowed: T[]): Reader<T> {
  return (value) => member(value, allowed);
}

export function nullable<T>(read: Reader<T>): Reader<T | null> {
  return (value) => (value === null ? null : read(value));
}

interface Size {
  min?: number;
  max?: number;
}

export function checkSize(size: number, { min = 0, max = Infinity }: Size, unit: string): void {
  if (size < min) fail(`expected at least ${min} ${unit}`);
  if (size > max) fail(`expected at most ${max} ${unit}`);
}

interface TextRules extends Size {
  patterns?: Pattern[];
  format?: keyof typeof FORMATS;
}

export function text(rules: TextRules): Reader<string> {
  const { min = 0, max = Infinity, format, patterns = [] } = rules;
  return (value) => {
    const text = string(value);
    // A character is one or two code units, so most texts need no counting.
    if (text.length < 2 * min || text.length > max) {
      let length = 0;
      for (const _ of text) length++;
      checkSize(length, rules, "characters");
    }
    if (format && !FORMATS[format].test(text)) fail(`expected the format ${format}`);
    for (const it of patterns) if (!it.test(text)) fail(`expected a match for ${it.source}`);
    return text;
  };
}

interface NumberRules extends Size {
  above?: number;
  below?: number;
  multipleOf?: number[];
}

export function number(rules: NumberRules = {}): Reader<number> {
  const { min = -Infinity, max = Infinity, above = -Infinity, below = Infinity } = rules;
  return (value) => {
    if (typeof value !== "number" || !Number.isFinite(value)) return fail("expected a number");
    if (value < min) fail(`expected at least ${min}`);
    if (value > max) fail(`expected at most ${max}`);
    if (value <= above) fail(`expected more than ${above}`);
    if (value >= below) fail(`expected less than ${below}`);
    const unmet = rules.multipleOf?.find((step) => !isMultiple(value, step));
    return unmet ? fail(`expected a multiple of ${unmet}`) : value;
  };
}

export function integer(rules: NumberRules = {}): Reader<number> {
  const read = number(rules);
  return (value) =>
    Number.isSafeInteger(value) ? read(value) : fail("expected an integer within ±(2^53 - 1)");
}

/** In decimal arithmetic, so that 0.3 is a multiple of 0.1. */
function isMultiple(value: number, step: number): boolean {
  const [digits, exponent] = decimal(value);
  const [stepDigits, stepExponent] = decimal(step);
  const scale = (by: number) => 10n ** BigInt(Math.max(by, 0));
  const shift = exponent - stepExponent;
  return (digits * scale(shift)) % (stepDigits * scale(-shift)) === 0n;
}

function decimal(value: number): [digits: bigint, exponent: number] {
  const [mantissa = "", exponent] = value.toExponential().split("e");
  const [whole, fraction = ""] = mantissa.split(".");
  return [BigInt(`${whole}${fraction}`), Number(exponent) - fraction.length];
}

interface ListRules extends Size {
  unique?: boolean;
}

export function checkItems(items: unknown[], rules: ListRules): void {
  checkSize(items.length, rules, "items");
  if (rules.unique && new Set(items.map(identity)).size < items.length) {
    fail("expected no item twice");
  }
}

export function list<T>(read: Reader<T>, rules: ListRules = {}): Reader<T[]> {
  return (value) => {
    const from = array(value);
    checkItems(from, rules);
    const to = from.slice() as T[];
    for (let index = 0; index < from.length; index++) to[index] = at(index, from[index], read);
    return to;
  };
}

/** The same for values that JSON Schema takes as equal, whatever the order of their keys. */
export function identity(value: unknown): string {
  return JSON.stringify(value, (_, inner: unknown) =>
    isObject(inner)
      ? Object.fromEntries(Object.entries(inner).sort(([a], [b]) => (a < b ? -1 : 1)))
      : inner,
  );
}

/** A list of plain JSON, whose first items and other items must fit these readers. */
export function positions(
  first: Reader<unknown>[],
  others: Reader<unknown>,
  rules?: ListRules,
): Reader<Json[]> {
  return (value) => {
    const all = list(json, rules)(value);
    for (const [index, item] of all.entries()) at(index, item, first[index] ?? others);
    return all;
  };
}

export function tuple<T extends unknown[]>(
  ...readers: { [Index in keyof T]: Reader<T[Index]> }
): Reader<T> {
  return (value) => {
    const from = array(value);
    checkSize(from.length, { min: readers.length, max: readers.length }, "items");
    return readers.map((read, index) => at(index, from[index], read)) as T;
  };
}

interface MapRules extends Size {
  keys?: Reader<string>;
}

export function map<T>(read: Reader<T>, rules: MapRules = {}): Reader<Record<string, T>> {
  return (value) => {
    const from = object(value);
    const keys = Object.keys(from);
    checkSize(keys.length, rules, "entries");
    for (const key of keys) at(key, key, rules.keys ?? string);
    // Assigning would let a key named `__proto__` replace the prototype.
    return Object.fromEntries(keys.map((key) => [key, at(key, from[key], read)]));
  };
}

/** A map of plain JSON, in which the values under keys that match must fit `read`. */
export function whereKey(
  pattern: Pattern,
  read: Reader<unknown>,
  rules?: MapRules,
): Reader<Record<string, Json>> {
  return (value) => {
    const all = map(json, rules)(value);
    for (const key of Object.keys(all)) if (pattern.test(key)) at(key, all[key], read);
    return all;
  };
}

/** Reads a union whose arm is named by the property `key`. */
export function tagged<T>(value: unknown, key: string, arms: Record<string, Reader<T>>): T {
  const tag = required(key, own(object(value), key), literal(...Object.keys(arms)));
  // While faults are listed, a wrong tag is noted and reads as undefined.
  return tag === undefined ? tag : (arms[tag] ?? never)(value);
}

/**
 * Reads a union as the first arm that fits and, if `exclusive`, allows no other to fit. To spare
 * the cost of throwing, `kinds` has the first letter of each arm's JSON type, or `*`.
 */
export function firstMatch<T>(value: unknown, arms: Reader<T>[], exclusive = false, kinds = ""): T {
  const takesFirst = !exclusive || isTolerant;
  if (isListing()) {
    const faults: ParseError[][] = [];
    for (const read of arms) {
      faults.push(faultsOf(value, read));
      if (takesFirst && faults.at(-1)?.length === 0) break;
    }
    reportUnion(value, faults, exclusive);
    return value as T;
  }
  const matches: T[] = [];
  const kind = Array.isArray(value) ? "a" : (typeof value)[0];
  for (const [index, read] of arms.entries()) {
    if (kinds && kinds[index] !== kind && kinds[index] !== "*") continue;
    try {
      matches.push(read(value));
      if (takesFirst) break;
    } catch (error) {
      if (!(error instanceof ParseError)) throw error;
    }
  }
  if (matches.length !== 1) throw notOneMatch(matches.length);
  return matches[0] as T;
}
