/** The contract of skills that are declared in code. */

import { isObject, type Json } from "../../../core/parser.js";
import { SetupError } from "../../../core/settings.js";
import * as table from "../../../tables/skills.js";
import type { SecurityRequirement } from "../../../types.js";
import { arms, choicesOf, type Schema } from "../outline.js";
import { jsonSchemaOf } from "./json-schema.js";
import { mayTake, type OwnSchema } from "./parser.js";

/** What a media type calls the payload under each key of a skill. */
export const ROLES = {
  input: "input",
  output: "output",
  stream: "chunk",
  inputMetadata: "input-metadata",
  outputMetadata: "output-metadata",
} as const;

export type PayloadKey = keyof typeof ROLES;

/** The keys of a contract's skill that hold no schema. */
export interface SkillKeys {
  name?: string;
  description?: string;
  tags?: string[];
  timeoutSeconds?: number;
  securityRequirements?: SecurityRequirement[];
  extendedOnly?: boolean;
  inputFiles?: string[];
  outputFiles?: string[];
}

type WithSchemas<S> = SkillKeys & { [Key in PayloadKey]?: S } & { asks?: Record<string, S> };

/** A skill as its author gives it. `examples` are inputs. */
export type Declaration = WithSchemas<OwnSchema> & { examples?: readonly unknown[] };

/** A skill as its contract has it. */
export type SkillContract = WithSchemas<Schema> & { id: string; examples?: string[] };

/** The keys of a contract that we read. */
export interface ContractJson {
  readonly name: string;
  readonly version: string;
  readonly id?: string;
  readonly capabilities?: { readonly extensions?: readonly unknown[] };
  readonly skills: SkillContract[];
  readonly $defs: Record<string, Schema>;
}

const FORMAT_EXAMPLES = Object.fromEntries(table.FORMAT_EXAMPLES.map((it) => it.split(" ")));

/** Whether the payload under a key goes to the caller. */
export function isResult(key: string): boolean {
  return key === "output" || key === "stream" || key === "outputMetadata";
}

/** Adds a skill with its schemas as the generator would spell them, so that it gives the same card. */
export function addSkill(
  contract: ContractJson,
  id: string,
  { asks, examples, ...keys }: Declaration,
): SkillContract {
  const $defs = { ...contract.$defs };
  const convert = (schema: OwnSchema | undefined, key: string, name: string) => {
    try {
      return share(jsonSchemaOf(schema, isResult(key)), pascal(`${id} ${name}`), $defs);
    } catch (cause) {
      const reason = cause instanceof Error ? cause.message : cause;
      throw new SetupError(`The ${name} of the skill ${id} has no JSON Schema: ${reason}`);
    }
  };
  const skill = { id, ...keys } as SkillContract;
  skill.input = { type: "object", properties: {}, additionalProperties: false };
  for (const [key, role] of Object.entries(ROLES) as [PayloadKey, string][]) {
    if (keys[key]) skill[key] = convert(keys[key], key, role);
  }
  if (skill.outputMetadata && !skill.output) {
    throw new SetupError(`The outputMetadata of the skill ${id} needs an output to travel with.`);
  }
  for (const [name, schema] of Object.entries(asks ?? {})) {
    skill.asks = { ...skill.asks, [name]: convert(schema, "", `${name} answer`) };
  }
  const takes = (input: unknown) => !keys.input || mayTake(keys.input, input);
  const inputs = examples ?? example(skill.input, { $defs }, 0).filter(takes);
  if (examples && !examples.every(takes)) {
    throw new SetupError(`An example of the skill ${id} does not fit its input.`);
  }
  skill.examples = inputs.map((input) => JSON.stringify({ skill: id, input }));
  contract.skills.push(skill);
  Object.assign(contract.$defs, $defs);
  return skill;
}

/** Moves a schema's definitions into `shared`, and gives what is left of it. */
function share(schema: Schema, name: string, shared: Record<string, Schema>): Schema {
  const { $defs = {}, ...root } = schema;
  const own = new Map(Object.entries($defs).map(([key, it]) => [`#/$defs/${key}`, it]));
  // A root that has a title or refers to itself needs a name.
  if (root.title || JSON.stringify(schema).includes('"$ref":"#"')) own.set("#", root);
  for (let attempt = 0; ; attempt++) {
    // Definitions that differ from an earlier payload's get this one's name before theirs.
    const prefix = attempt === 0 ? "" : `${name}${attempt === 1 ? "" : attempt}`;
    const nameOf = (reference: string) => {
      const key =
        reference === "#" ? String(root.title ?? name) : reference.slice("#/$defs/".length);
      return prefix + (pascal(key.replace(/^(__schema)?(?=\d+$)/, `${name} part `)) || name);
    };
    const link = (reference: string) => `#/$defs/${nameOf(reference)}`;
    const moved = [...own].map(([at, it]) => [nameOf(at), respelt(it, link) as Schema] as const);
    const isFree = ([key, it]: (typeof moved)[0]) =>
      JSON.stringify(shared[key] ?? it) === JSON.stringify(it);
    if (new Map(moved).size < moved.length) throw new Error("two of its definitions have one name");
    if (moved.every(isFree)) {
      Object.assign(shared, Object.fromEntries(moved));
      return own.has("#") ? { $ref: link("#") } : (respelt(root, link) as Schema);
    }
  }
}

/** A schema, or the value of its `keyword`, without what a card leaves out. */
function respelt(value: unknown, link: (reference: string) => string, keyword = ""): unknown {
  if (Array.isArray(value)) return value.map((item) => respelt(item, link, keyword));
  if (keyword === "$ref") return link(String(value));
  if (!isObject(value) || ["const", "default", "enum", "examples"].includes(keyword)) return value;
  const hasNames = keyword === "properties" || keyword === "patternProperties";
  const dropped = hasNames ? [] : table.DROPPED_KEYWORDS;
  const kept = Object.entries(value).filter(([key]) => !dropped.includes(key));
  return Object.fromEntries(kept.map(([key, it]) => [key, respelt(it, link, hasNames ? "" : key)]));
}

function pascal(text: string): string {
  const words = text.match(/[A-Za-z0-9]+/g) ?? [];
  return words.map((word) => word.charAt(0).toUpperCase() + word.slice(1)).join("");
}

/** A plausible value, or none. */
function example(schema: Schema | undefined, root: Schema, depth: number): Json[] {
  const [arm = {}] = arms(schema, root);
  const bound = (keyword: string, otherwise: number) => Number(arm[keyword] ?? otherwise);
  const given = Array.isArray(arm.examples) ? arm.examples : choicesOf(arm);
  if (given.length > 0) return given.slice(0, 1);
  if (depth > table.MAX_OUTLINE_DEPTH || arm.prefixItems || bound("minItems", 0) > 1) return [];
  switch (arm.type) {
    case "string": {
      const text = "example".slice(0, bound("maxLength", 7)).padEnd(bound("minLength", 0), "x");
      const found = arm.format || arm.pattern ? FORMAT_EXAMPLES[`${arm.format}`] : text;
      return found === undefined ? [] : [found];
    }
    case "integer":
    case "number": {
      const least = Math.max(bound("minimum", 1), bound("exclusiveMinimum", 0) + 1);
      const fits = least <= bound("maximum", least) && least < bound("exclusiveMaximum", least + 1);
      return fits && !arm.multipleOf ? [least] : [];
    }
    case "array": {
      const items = example(arm.items, root, depth + 1);
      return items.length >= bound("minItems", 0) ? [items] : [];
    }
    case "object": {
      const required = arm.required ?? [];
      const fields = required.flatMap((name) =>
        example(arm.properties?.[name], root, depth + 1).map((value) => [name, value]),
      );
      return fields.length === required.length ? [Object.fromEntries(fields)] : [];
    }
    default:
      return [arm.type === "boolean" ? true : null];
  }
}
