/**
 * Finds every fault of a payload. Readers stop at the first, so a value that fails is read again
 * with `at` noting each fault and going on.
 */

import { MAX_FAULTS } from "../tables/schemas.js";
import { at as atKey, ParseError, type Reader } from "./parser.js";

/** While faults are listed: those found so far, and the keys that lead to the value being read. */
let listing: { faults: ParseError[]; keys: (string | number)[] } | undefined;

export function isListing(): boolean {
  return listing !== undefined;
}

/** Reads the value under `key`, which an error then has in its path. */
export function at<T>(key: string | number, value: unknown, read: Reader<T>): T {
  if (listing === undefined) return atKey(key, value, read);
  listing.keys.push(key);
  const result = attempt(value, read);
  listing.keys.pop();
  return result;
}

/** While listing, what this returns for a faulty value is never used. */
function attempt<T>(value: unknown, read: Reader<T>): T {
  try {
    if (listing && listing.faults.length < MAX_FAULTS) return read(value);
  } catch (error) {
    if (!(error instanceof ParseError)) throw error;
    report(error);
  }
  return undefined as T;
}

/** Throws a fault of the value being read or, while listing, notes it. */
export function report(fault: ParseError): void {
  if (listing === undefined) throw fault;
  const { faults, keys } = listing;
  fault.keys.unshift(...keys);
  if (fault.keys.length > 0) fault.message = `${fault.path}: ${fault.description}`;
  if (faults.length < MAX_FAULTS && faults.every((it) => it.pointer !== fault.pointer)) {
    faults.push(fault);
  }
}

/** The first fault at each place in the value. */
export function faultsOf(value: unknown, read: Reader<unknown>): ParseError[] {
  const outer = listing;
  const faults: ParseError[] = [];
  listing = { faults, keys: [] };
  try {
    attempt(value, read);
  } finally {
    listing = outer;
  }
  return faults;
}

/** Given the faults of a value in each arm of a union, reports those of the union. */
export function reportUnion(value: unknown, arms: ParseError[][], exclusive: boolean): void {
  const matches = arms.filter((faults) => faults.length === 0).length;
  if (matches === 1 || (matches > 1 && !exclusive)) return;
  const nearest = matches === 0 ? nearestArm(value, arms) : undefined;
  (nearest ?? [notOneMatch(matches)]).forEach(report);
}

export function notOneMatch(matches: number): ParseError {
  return new ParseError(`fits ${matches > 1 ? "more than one" : "none"} of the allowed schemas`);
}

/**
 * Of the arms whose faults are all inside the value: that which misses the fewest fields, then that
 * with the fewest faults, then that with the deepest.
 */
function nearestArm(value: unknown, arms: ParseError[][]): ParseError[] | undefined {
  const missing = (faults: ParseError[]) =>
    faults.filter((it) => !Object.hasOwn(Object(value), it.keys[0] ?? "")).length;
  const depth = (faults: ParseError[]) => Math.max(...faults.map((it) => it.keys.length));
  return arms
    .filter((faults) => faults.every((it) => it.keys.length > 0))
    .sort((a, b) => missing(a) - missing(b) || a.length - b.length || depth(b) - depth(a))[0];
}
