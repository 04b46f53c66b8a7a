/** Payloads as text, for callers who send and read nothing else. */

import { equal } from "../../core/equal.js";
import { type Json, ParseError, typeOf } from "../../core/parser.js";
import * as table from "../../tables/skills.js";
import type { Part } from "../../types.js";
import { followsAnObjectStart, JsonReader, latestTurn, unfenced } from "./json-in-text.js";
import { arms, choicesOf, type Schema } from "./outline.js";

// The lookbehinds keep the time linear.
const FINAL_STOPS = /(?<![.!])[.!]+$/;
const QUOTES = /^["'`]+|(?<!["'`])["'`]+$/g;

/** A string as it is, and any other value as JSON followed by `end`. */
export function textPart({ data }: Part, end = ""): Part {
  return { text: typeof data === "string" ? data : JSON.stringify(data) + end };
}

/** The JSON value that text stands for, not yet validated. Throws a `ParseError` if none. */
export function readText(text: string, schema: Schema): Json {
  const allowed = arms(schema, schema);
  const choices = allowed.flatMap(choicesOf);
  const types = allowed.filter((arm) => choicesOf(arm).length === 0).map(({ type }) => type);
  const bare = unfenced(text);
  const meant = named(bare, choices, types);
  if (meant !== undefined) return meant;
  const reader = new JsonReader();
  const whole = reader.parse(bare);
  const takesString = types.includes("string");
  if (whole && (!takesString || typesOf(whole.value).some((type) => types.includes(type)))) {
    return whole.value;
  }
  // Space around a date or a code is no part of it.
  if (takesString) return allowed.some((arm) => arm.format || arm.pattern) ? bare : text;
  const prose = latestTurn(text);
  for (const container of ["object", "array"] as const) {
    if (!types.includes(container) && !types.includes(undefined)) continue;
    const found = reader.search(prose, container);
    if (found.some(({ value }) => !equal(value, found[0]?.value))) {
      throw new ParseError(table.SEVERAL_VALUES);
    }
    if (found[0] && !followsAnObjectStart(prose, found[0])) return found[0].value;
  }
  const needsJson = types.every((type) => type === "object" || type === "array" || type === "null");
  if (choices.length === 0 && needsJson) throw new ParseError(table.NO_JSON);
  return text;
}

/** The one choice, truth value or null that a word names, in any case. */
function named(text: string, choices: Json[], types: unknown[]): Json | undefined {
  if (choices.includes(text)) return text;
  const word = text.replace(FINAL_STOPS, "").replace(QUOTES, "").toLowerCase();
  const found = choices.filter((each) => typeof each === "string" && each.toLowerCase() === word);
  if (found.length > 0 || types.includes("string"))
    return found.length === 1 ? found[0] : undefined;
  const spellings: [Json, readonly string[], string][] = [
    [true, table.YES, "boolean"],
    [false, table.NO, "boolean"],
    [null, table.NOTHING, "null"],
  ];
  const isAllowed = (value: Json, type: string) => types.includes(type) || choices.includes(value);
  return spellings.find(
    ([value, words, type]) => words.includes(word) && isAllowed(value, type),
  )?.[0];
}

/** The types that a value may have, other than a string, which is never unquoted. */
function typesOf(value: Json): string[] {
  if (typeof value === "string") return [];
  if (typeof value === "number") return ["integer", "number"];
  return [typeOf(value)];
}
