/** Parses a body as JSON, checking it first, and copying its long strings only once. */

import { joinBytes } from "../../core/bytes.js";
import { restoreStrings } from "../../core/rope.js";
import { InvalidRequestError } from "../../errors.js";
import type { Limits } from "../../limits.js";
import * as table from "../../tables/server.js";

const UTF8 = new TextDecoder("utf-8", { fatal: true });
const SAFE_DIGITS = 308;
const ESCAPE = /\\(?:\\|ud[89ab]..\\ud[c-f]|(ud[89a-f]))/gi;
const [QUOTE, BACKSLASH, COMMA, COLON, SPACE, ZERO, NINE] = [34, 92, 44, 58, 32, 48, 57];
const [OPEN_ARRAY, CLOSE_ARRAY, OPEN_OBJECT, CLOSE_OBJECT] = [91, 93, 123, 125];
const [DOT, PLUS, MINUS, LOWER_E, UPPER_E] = [46, 43, 45, 101, 69];

/** Where a string is, with its quotes. A plain one has no escape and no control character. */
interface Span {
  readonly start: number;
  readonly end: number;
  readonly isPlain: boolean;
}

/** What is known of a body before it is parsed. */
export interface Survey {
  /** How many values it has, counted up to the limit. */
  readonly values: number;
  /** Its long strings, other than keys, if it is large. */
  readonly strings: readonly Span[];
}

/** Refuses deep nesting, and a number that `JSON.parse` would turn into infinity. */
export function survey(json: Uint8Array, { maxDepth, maxValues }: Limits): Survey {
  const strings: Span[] = [];
  const isLarge = json.length > table.SMALL_BYTES;
  let depth = 0;
  let values = 0;
  for (let at = 0; at < json.length && values <= maxValues; at++) {
    const byte = json[at] ?? 0;
    if (byte === COMMA || byte === OPEN_ARRAY) values++;
    else if (byte === OPEN_OBJECT) values += table.VALUES_PER_OBJECT;
    if (byte === QUOTE) {
      const span = stringAt(json, at);
      const isLong = isLarge && span.end - at > table.LONG_STRING_BYTES;
      if (isLong && isValue(json, span)) strings.push(span);
      at = span.end - 1;
    } else if (byte >= ZERO && byte <= NINE) at = checkNumber(json, at);
    else if (byte === CLOSE_OBJECT || byte === CLOSE_ARRAY) depth--;
    else if ((byte === OPEN_OBJECT || byte === OPEN_ARRAY) && ++depth > maxDepth) {
      throw new InvalidRequestError(table.tooDeep(maxDepth));
    }
  }
  return { values, strings };
}

/** The body's value. Long strings are decoded apart, so its whole text is never in memory. */
export function parse(json: Uint8Array, { strings }: Survey): unknown {
  if (strings.length === 0) return parseText(UTF8.decode(json));
  const mark = crypto.randomUUID();
  const encoder = new TextEncoder();
  const outline = strings.flatMap(({ start }, index) => [
    json.subarray(strings[index - 1]?.end ?? 0, start),
    encoder.encode(`"${mark}${index}"`),
  ]);
  outline.push(json.subarray(strings.at(-1)?.end));
  const decoded = strings.map(({ start, end, isPlain }) => {
    const text = UTF8.decode(json.subarray(start, end));
    return isPlain ? text.slice(1, -1) : parseText(text);
  });
  return restoreStrings(parseText(UTF8.decode(joinBytes(outline))), mark, decoded);
}

/** Refuses half of a surrogate pair, which no store or peer can hold as UTF-8. */
function parseText(json: string): unknown {
  if (json.includes("\\ud") || json.includes("\\uD")) {
    for (const [, lone] of json.matchAll(ESCAPE)) {
      if (lone) throw new RangeError(table.LONE_SURROGATE);
    }
  }
  return JSON.parse(json);
}

function stringAt(json: Uint8Array, start: number): Span {
  let isPlain = true;
  for (let at = start + 1; at < json.length; at++) {
    const byte = json[at] ?? 0;
    if (byte === QUOTE) return { start, end: at + 1, isPlain };
    if (byte === BACKSLASH) at++;
    if (byte === BACKSLASH || byte < SPACE) isPlain = false;
  }
  return { start, end: json.length, isPlain: false };
}

function isValue(json: Uint8Array, { end }: Span): boolean {
  let at = end;
  while ((json[at] ?? COMMA) <= SPACE) at++;
  return json[at] !== COLON;
}

/** Checks the number at `start`, and gives the place of its last byte. */
function checkNumber(json: Uint8Array, start: number): number {
  let end = start;
  let hasExponent = false;
  for (; ; end++) {
    const byte = json[end] ?? 0;
    if (byte === LOWER_E || byte === UPPER_E) hasExponent = true;
    else if ((byte < ZERO || byte > NINE) && byte !== DOT && byte !== PLUS && byte !== MINUS) break;
  }
  const mayOverflow = hasExponent || end - start > SAFE_DIGITS;
  if (mayOverflow && Number(UTF8.decode(json.subarray(start, end))) === Infinity) {
    throw new RangeError(table.NUMBER_OUT_OF_RANGE);
  }
  return end - 1;
}
