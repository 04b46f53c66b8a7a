/**
 * Finding and moving values by their place: a key, or `parent.key`.
 *
 * Only the object that is passed in changes. A parent is copied first, as it may be the caller's.
 */

import { isObject } from "../core/wire.js";

export type Fields = Record<string, unknown>;

/** Places and keys come from the mapping, so there are few, and each is worked out once. */
function remembered<T>(compute: (text: string) => T): (text: string) => T {
  const known = new Map<string, T>();
  return (text) => known.get(text) ?? (known.set(text, compute(text)).get(text) as T);
}

const keysOf = /* @__PURE__ */ remembered((place) => place.split("."));
const snakeCase = /* @__PURE__ */ remembered((key) => key.replace(/[A-Z]/g, "_$&").toLowerCase());

function spelling(owner: Fields, key: string): string {
  return owner[key] != null ? key : snakeCase(key);
}

/** The value at a place. Null counts as missing. */
export function find(owner: unknown, place: string): unknown {
  let found = owner;
  for (const key of keysOf(place)) found = isObject(found) ? found[spelling(found, key)] : null;
  return found ?? undefined;
}

export function has(owner: unknown, place: string): boolean {
  return find(owner, place) !== undefined;
}

/** Removes and returns the value at a place, and a parent that this empties. */
export function take(owner: Fields, place: string): unknown {
  const value = find(owner, place);
  if (value !== undefined) {
    const [first = "", rest] = keysOf(place);
    const key = spelling(owner, first);
    const parent = rest && { ...(owner[key] as Fields) };
    if (parent) take(parent, rest);
    if (parent && Object.keys(parent).length > 0) owner[key] = parent;
    else delete owner[key];
  }
  return value;
}

/** Sets the value at a place, unless that would overwrite one of the user's. */
export function put(owner: Fields, place: string, value: unknown): void {
  const [key = "", rest] = keysOf(place);
  const parent = owner[key] ?? {};
  if (!rest) owner[key] = value;
  else if (isObject(parent)) owner[key] = { [rest]: value, ...parent };
}

/** A list's items, or any other value as the only one. */
export function items(value: unknown): unknown[] {
  return Array.isArray(value) ? value : [value];
}

export function mapValues<T>(object: Fields, change: (value: unknown) => T): Record<string, T> {
  return Object.fromEntries(Object.entries(object).map(([key, value]) => [key, change(value)]));
}

/** A word without its case and punctuation, for comparing. */
export function letters(word: unknown): string {
  return typeof word === "string" ? word.replace(/[-_ +.]/g, "").toLowerCase() : "";
}
