/** Finds JSON in text that a person or a model wrote, in time linear in its length. */

import { attempt, type Json } from "../../core/parser.js";
import { DEFAULT_LIMITS } from "../../limits.js";
import { VALUES_PER_OBJECT } from "../../tables/server.js";
import { MAX_SEARCHED_BRACKETS } from "../../tables/skills.js";

/** How a value starts, and what ends a run of its scalars: a bracket, a quote or no JSON at all. */
const SYNTAX = {
  object: { opening: /\{\s*["}]/g, stop: /[^\s,:0-9.eE+\-truefalsn[\]]/g, open: "{", close: "}" },
  array: { opening: /\[/g, stop: /[^\s,:0-9.eE+\-truefalsn{}]/g, open: "[", close: "]" },
};
const STRING_STOP = /["\\\n]/g;
const FENCE = /^```[A-Za-z]*\r?\n(.*)```$/s;
const LONE_SURROGATE = /\p{Cs}/u;
const OBJECT_START = /\{\s*(?:["']|\w+\s*:)/;

/** A JSON value, and where in the text it starts. */
export interface Found {
  readonly value: Json;
  readonly start: number;
}

/** The text without the space and the code fence around it. */
export function unfenced(text: string): string {
  return (FENCE.exec(text.trim())?.[1] ?? text).trim();
}

/** The last user's turn, if the text is a whole chat with its roles, as LiteLLM sends it. */
export function latestTurn(text: string): string {
  const turn = /^(system|developer|user): /.test(text) ? text.lastIndexOf("\nuser: ") : -1;
  return turn < 0 ? text : text.slice(turn);
}

/** Reads JSON in one message's text. The server saw only a string, so its limits apply here. */
export class JsonReader {
  #valuesLeft: number = DEFAULT_LIMITS.maxValues;

  /** The value, if the whole text is JSON. */
  parse(text: string, start = 0): Found | undefined {
    const values = countValues(text, this.#valuesLeft);
    if (values > this.#valuesLeft) return undefined;
    const value: Json | undefined = attempt(() => JSON.parse(text));
    if (value === undefined) return undefined;
    this.#valuesLeft -= values;
    return fits(value, DEFAULT_LIMITS.maxDepth) ? { value, start } : undefined;
  }

  /** The outermost objects or arrays. No character is looked at again after a false start. */
  search(text: string, container: keyof typeof SYNTAX): Found[] {
    const { opening, stop, open, close } = SYNTAX[container];
    const found: Found[] = [];
    let brackets = 0;
    let position = next(opening, text, 0);
    while (position < text.length && brackets < MAX_SEARCHED_BRACKETS) {
      const start = position++;
      let depth = 1;
      while (depth > 0 && brackets++ < MAX_SEARCHED_BRACKETS) {
        position = nextOutsideStrings(stop, text, position);
        if (text[position] !== open && text[position] !== close) break;
        depth += text[position++] === open ? 1 : -1;
      }
      const value = depth === 0 && this.parse(text.slice(start, position), start);
      if (value) found.push(value);
      position = next(opening, text, position);
    }
    return found;
  }
}

/** Whether the value may be only a piece of an object, such as a malformed one. */
export function followsAnObjectStart(text: string, { start }: Found): boolean {
  return OBJECT_START.test(text.slice(0, start));
}

/** Like `next`, but past whole strings. A string that does not end on its line stops it. */
function nextOutsideStrings(stop: RegExp, text: string, from: number): number {
  let position = next(stop, text, from);
  while (text[position] === '"') {
    let end = next(STRING_STOP, text, position + 1);
    while (text[end] === "\\") end = next(STRING_STOP, text, end + 2);
    if (text[end] !== '"') break;
    position = next(stop, text, end + 1);
  }
  return position;
}

/** Where the pattern next matches, or else the text's end. */
function next(pattern: RegExp, text: string, from: number): number {
  pattern.lastIndex = from;
  return pattern.exec(text)?.index ?? text.length;
}

/** Counts as the server does in a body, up to the limit. */
function countValues(json: string, limit: number): number {
  let values = 0;
  let isInString = false;
  for (let at = 0; at < json.length && values <= limit; at++) {
    const char = json[at];
    if (char === '"') isInString = !isInString;
    else if (isInString) at += char === "\\" ? 1 : 0;
    else if (char === "," || char === "[") values++;
    else if (char === "{") values += VALUES_PER_OBJECT;
  }
  return values;
}

/** Whether a value is no deeper than this, and has no infinity or half of a surrogate pair. */
function fits(value: Json, depth: number): boolean {
  if (typeof value === "number") return Number.isFinite(value);
  if (typeof value === "string") return !LONE_SURROGATE.test(value);
  if (typeof value !== "object" || value === null) return true;
  const items = Array.isArray(value) ? value : Object.entries(value).flat();
  return depth > 0 && items.every((item) => fits(item, depth - 1));
}
