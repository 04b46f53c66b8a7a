/** Finds the skill that a message calls, and its input. The data's shape never decides. */

import { equal } from "../../core/equal.js";
import { textOf } from "../../core/fold.js";
import { isObject, type Json, type JsonObject, ParseError } from "../../core/parser.js";
import { invalid } from "../../engine/identity.js";
import * as table from "../../tables/skills.js";
import type { Message, Part } from "../../types.js";
import { essence, labels } from "../media-types.js";
import type { Skill } from "../skill.js";
import { JsonReader, latestTurn } from "./json-in-text.js";
import { arms, type Schema } from "./outline.js";
import { readText } from "./text.js";

/** The skill that a message names, which the agent may not have. */
export interface Selection {
  readonly skillId: string;
  /** Its input, if that came with the name. */
  readonly part?: Part;
  /** Where in the message the input is. */
  readonly field?: string;
  /** Whether the skill's own media type selected it. Any other caller gets text too. */
  readonly isLabelled?: boolean;
}

/** Selects in a time that does not depend on the number of skills. */
export class Selector {
  readonly #ids: Set<string>;
  readonly #byEssence = new Map<string, Skill[]>();

  constructor(routes: readonly { skill: Skill }[], ids: Iterable<string>) {
    this.#ids = new Set(ids);
    // Among media types that differ only in their parameters, the most specific one wins.
    const specificity = ({ skill }: { skill: Skill }) => skill.input.mediaType.split(";").length;
    for (const { skill } of routes.toSorted((a, b) => specificity(b) - specificity(a))) {
      const key = essence(skill.input.mediaType);
      this.#byEssence.set(key, [...(this.#byEssence.get(key) ?? []), skill]);
    }
  }

  /** By media type, by the message's or the request's metadata, or by an envelope. */
  select(message: Message, metadata: JsonObject | undefined): Selection | undefined {
    const labelled = this.byMediaType(message);
    if (labelled) return labelled;
    const names = [message.metadata, metadata]
      .flatMap((each) => table.SKILL_ID_KEYS.map((key) => each?.[key]))
      .flatMap((skillId) => (typeof skillId === "string" && skillId ? [{ skillId }] : []));
    const isKnown = ({ skillId }: Selection) => this.#ids.has(skillId);
    const named = names.find(isKnown);
    const reader = new JsonReader();
    const envelopes = message.parts.flatMap((part, index) => this.#envelopes(part, index, reader));
    if (named) return only(envelopes.filter(({ skillId }) => skillId === named.skillId)) ?? named;
    return only(envelopes.filter(isKnown)) ?? envelopes[0] ?? names[0];
  }

  /** The skill whose input's media type a part has. */
  byMediaType(message: Message): Selection | undefined {
    let found: Selection | undefined;
    for (const [index, part] of message.parts.entries()) {
      const candidates = this.#byEssence.get(essence(part.mediaType));
      const skill = candidates?.find(({ input }) => labels(input, part));
      if (!skill) continue;
      if (found) throw invalid(`message.parts[${index}]`, table.SECOND_INPUT);
      found = { skillId: skill.id, part, field: `message.parts[${index}].data`, isLabelled: true };
    }
    return found;
  }

  #envelopes(part: Part, index: number, reader: JsonReader): Selection[] {
    let values = isPlainData(part) ? [part.data] : [];
    if (part.text?.includes('"skill"')) {
      const whole = reader.parse(part.text);
      const found = whole ? [whole] : reader.search(latestTurn(part.text), "object");
      values = found.flatMap(({ value }) => {
        const calls = this.#callsIn(value);
        return calls.length ? calls : [value];
      });
    }
    const field = `message.parts[${index}].${part.text === undefined ? "data" : "text"}`;
    return values.flatMap((value) => {
      if (!isObject(value) || typeof value.skill !== "string") return [];
      const { skill: skillId, input = {} } = value;
      const isBare = Object.keys(value).length === 1 && this.#ids.has(skillId);
      return "input" in value || isBare ? [{ skillId, part: { data: input as Json }, field }] : [];
    });
  }

  /** The outermost envelopes in a value that give an input to one of these skills. */
  #callsIn(value: Json): Json[] {
    if (typeof value !== "object" || value === null) return [];
    if ("input" in value && typeof value.skill === "string") {
      return this.#ids.has(value.skill) ? [value] : [];
    }
    return Object.values(value).flatMap((item) => this.#callsIn(item as Json));
  }
}

/** Where a message has an input that nothing marks: in its plain data, or else in its text. */
export function inputField({ parts }: Message): string {
  const [data, second] = parts.flatMap((part, index) => (isPlainData(part) ? [index] : []));
  if (second !== undefined) throw invalid(`message.parts[${second}]`, table.SECOND_INPUT);
  if (data !== undefined) return `message.parts[${data}].data`;
  const text = parts.findIndex((part) => part.text !== undefined);
  return `message.parts[${Math.max(text, 0)}].text`;
}

/** The input at `inputField`. Throws a `ParseError` if there is none. */
export function unmarkedInput(message: Message, skillId: string, schema: Schema): Part {
  const part = dataOrText(message, schema);
  // Taken for the input, a miswritten envelope would run the skill without its arguments.
  const isEnvelope = isObject(part.data) && part.data.skill === skillId;
  if (isEnvelope && !arms(schema, schema).some((it) => "skill" in Object(it.properties))) {
    throw new ParseError(table.NO_INPUT_KEY);
  }
  return part;
}

function dataOrText(message: Message, schema: Schema): Part {
  const data = message.parts.find(isPlainData);
  if (data) return data;
  const [first = {}, another] = arms(schema, schema);
  const text = textOf(message);
  // A skill that takes nothing needs no JSON.
  if (!another && first.type === "null") return { data: null };
  const hasFields = Object.keys(first.properties ?? {}).length > 0 || first.patternProperties;
  if (!another && first.additionalProperties === false && !hasFields && !text.includes("{")) {
    return { data: {} };
  }
  if (message.parts.every((part) => part.text === undefined)) throw new ParseError(table.NO_JSON);
  return { data: readText(text, schema) };
}

/** A message's metadata as the skill takes it, less what selects a skill. Throws a `ParseError`. */
export function readMetadata({ inputMetadata }: Skill, { metadata = {} }: Message): unknown {
  if (!inputMetadata) return undefined;
  const own = Object.entries(metadata).filter(([key]) => !table.SKILL_ID_KEYS.includes(key));
  return inputMetadata.parser.parse(Object.fromEntries(own));
}

/** The first data part that is labelled for something else, such as another version. */
export function foreignField({ parts }: Message): string | undefined {
  const index = parts.findIndex((part) => part.data !== undefined && !isPlainData(part));
  return index < 0 ? undefined : `message.parts[${index}]`;
}

function isPlainData({ data, mediaType }: Part): boolean {
  return data !== undefined && ["", "application/json"].includes(essence(mediaType));
}

/** The one call that they all make. */
function only([first, ...others]: Selection[]): Selection | undefined {
  const other = others.find((it) => it.skillId !== first?.skillId || !equal(it.part, first.part));
  if (other) throw invalid(other.field ?? "", table.SECOND_INPUT);
  return first;
}
