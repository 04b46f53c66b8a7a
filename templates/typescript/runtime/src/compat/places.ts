/**
 * Finding and moving values by their place: a key, or `parent.key`.
 *
 * Only the object that is passed in changes. A parent is copied first, as it may be the caller's.
 */

export type Fields = Record<string, unknown>;

export function isObject(value: unknown): value is Fields {
  return typeof value === "object" && value !== null && !Array.isArray(value);
}

function spelling(owner: Fields, key: string): string {
  return owner[key] != null ? key : key.replace(/[A-Z]/g, "_$&").toLowerCase();
}

/** The value at a place. Null counts as missing. */
export function find(owner: unknown, place: string): unknown {
  return place
    .split(".")
    .reduce((it, key) => (isObject(it) ? (it[spelling(it, key)] ?? undefined) : undefined), owner);
}

export function has(owner: unknown, place: string): boolean {
  return find(owner, place) !== undefined;
}

/** Removes and returns the value at a place, and a parent that this empties. */
export function take(owner: Fields, place: string): unknown {
  const value = find(owner, place);
  if (value !== undefined) {
    const [first = "", rest] = place.split(".");
    const key = spelling(owner, first);
    const parent = rest ? { ...(owner[key] as Fields) } : {};
    if (rest) take(parent, rest);
    if (Object.keys(parent).length > 0) owner[key] = parent;
    else delete owner[key];
  }
  return value;
}

/** Sets the value at a place, unless that would overwrite one of the user's. */
export function put(owner: Fields, place: string, value: unknown): void {
  const [key = "", rest] = place.split(".");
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

/** The action's result, or `undefined` if it throws. */
export function attempt<T>(action: () => T): T | undefined {
  try {
    return action();
  } catch {
    return undefined;
  }
}
