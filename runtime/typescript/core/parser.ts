/** What every generated parser is made of: errors that know their path, and the plain readers. */

import { isInstance, KIND } from "./copies.js";

/** Any JSON value. */
export type Json = null | boolean | number | string | Json[] | JsonObject;

/** Any JSON object. */
export interface JsonObject {
  [key: string]: Json;
}

/** Returns a value as a `T`, or throws a `ParseError`. */
export type Reader<T> = (value: unknown) => T;

/** A value that does not have the expected shape. */
export class ParseError extends Error {
  static readonly [KIND] = "ParseError";

  /** Another copy of the bindings has its own class, whose instances count too. */
  static override [Symbol.hasInstance](value: unknown): boolean {
    return isInstance(value, ParseError);
  }

  override readonly name = "ParseError";
  /** The keys and indexes that lead to the faulty value. */
  readonly keys: (string | number)[] = [];

  /** For a payload: every fault that it has, up to a limit. */
  faults: ParseError[] = [];

  constructor(readonly description: string) {
    super(description);
  }

  /** The place of the faulty value, such as `message.parts[0].raw`. */
  get path(): string {
    const steps = this.keys.map((key) => (typeof key === "number" ? `[${key}]` : `.${key}`));
    return steps.join("").replace(/^\./, "");
  }

  /** The same place as a JSON Pointer. */
  get pointer(): string {
    return this.keys.map((key) => `/${`${key}`.replace(/~/g, "~0").replace(/\//g, "~1")}`).join("");
  }
}

/** Checks values of one type. It is also a Standard Schema (https://standardschema.dev). */
export interface Parser<T> {
  /** Returns a canonical copy of the value, or throws a `ParseError`. */
  parse(value: unknown): T;
  readonly "~standard": {
    readonly version: 1;
    readonly vendor: string;
    readonly types?: { readonly input: unknown; readonly output: T };
    validate(
      value: unknown,
    ):
      | { value: T; issues?: undefined }
      | { issues: { message: string; path: (string | number)[] }[] };
  };
}

export function parser<T>(read: Reader<T>): Parser<T> {
  const parse = (value: unknown): T => {
    try {
      return read(value);
    } catch (error) {
      // The stack overflows on a value that holds itself.
      throw error instanceof RangeError ? new ParseError("nested too deeply") : error;
    }
  };
  const validate: Parser<T>["~standard"]["validate"] = (value) => {
    try {
      return { value: parse(value) };
    } catch (error) {
      if (!(error instanceof ParseError)) throw error;
      return { issues: allFaults(error).map((it) => ({ message: it.description, path: it.keys })) };
    }
  };
  return { parse, "~standard": { version: 1, vendor: "a2a-bindings", validate } };
}

/** A parser that also names the members of its enum. */
export function enumeration<T, const Members>(
  read: Reader<T>,
  members: Members,
): Parser<T> & Members {
  return { ...members, ...parser(read) };
}

/** The faults that an error lists, or else the error itself. */
export function allFaults(error: ParseError): ParseError[] {
  return error.faults.length > 0 ? error.faults : [error];
}

export function fail(description: string): never {
  throw new ParseError(description);
}

/** Reads the value under `key`, which an error then has in its path. */
export function at<T>(key: string | number, value: unknown, read: Reader<T>): T {
  try {
    return read(value);
  } catch (error) {
    if (error instanceof ParseError) {
      error.keys.unshift(key);
      error.message = `${error.path}: ${error.description}`;
    }
    throw error;
  }
}

export function missing(): never {
  return fail("is required");
}

export function isObject(value: unknown): value is Record<string, unknown> {
  return typeof value === "object" && value !== null && !Array.isArray(value);
}

export function object(value: unknown): Record<string, unknown> {
  return isObject(value) ? value : fail("expected an object");
}

export function array(value: unknown): unknown[] {
  return Array.isArray(value) ? value : fail("expected an array");
}

export function string(value: unknown): string {
  return typeof value === "string" ? value : fail("expected a string");
}

export function boolean(value: unknown): boolean {
  return typeof value === "boolean" ? value : fail("expected true or false");
}

/**
 * Free-form JSON belongs to the user, so it is not copied. It is refused if writing would change it:
 * without a word, `JSON.stringify` makes null of NaN, and an empty object of a `Map`.
 */
export function json(value: unknown): Json {
  if (value === undefined) missing();
  if (Array.isArray(value)) {
    for (let index = 0; index < value.length; index++) {
      if (!isScalar(value[index])) at(index, value[index], json);
    }
  } else if (!isObject(value)) {
    if (!isScalar(value)) unwritable(typeof value === "number" ? value : `a ${typeof value}`);
  } else if (typeof value.toJSON !== "function") {
    if (value instanceof Map || value instanceof Set) unwritable("a Map or a Set");
    for (const key in value) {
      const member = value[key];
      if (!isScalar(member) && member !== undefined) at(key, member, json);
    }
  }
  return value as Json;
}

function isScalar(value: unknown): boolean {
  return (
    typeof value === "string" ||
    typeof value === "boolean" ||
    value === null ||
    Number.isFinite(value)
  );
}

function unwritable(what: string | number): never {
  return fail(`JSON cannot hold ${what}`);
}

/** Sets a property, even one named `__proto__`. */
export function define(to: object, key: string, value: unknown): void {
  Object.defineProperty(to, key, { value, enumerable: true, writable: true, configurable: true });
}

/** The action's result, or `undefined` if it throws. */
export function attempt<T>(action: () => T): T | undefined {
  try {
    return action();
  } catch {
    return undefined;
  }
}

/** The name that JSON Schema has for a value's type. An integer is a `number`. */
export function typeOf(value: unknown): string {
  return value === null ? "null" : Array.isArray(value) ? "array" : typeof value;
}
