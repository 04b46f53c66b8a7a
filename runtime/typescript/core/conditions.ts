/**
 * Checks what no type can express, such as an `if` or a `contains`, by JSON Schema 2020-12.
 *
 * The validators on npm compile code at run time, which edge runtimes forbid, or match patterns by
 * backtracking. This one has little to do, since the generator has resolved every reference.
 */

import type { FORMATS } from "../formats.js";
import { automaton, type Pattern } from "./automaton.js";
import { at, faultsOf, isListing, report, reportUnion } from "./faults.js";
import { isObject, type Json, ParseError, typeOf } from "./parser.js";
import { checkItems, checkSize, has, identity, isReadingResult, number, text } from "./readers.js";

type Schema = boolean | Keywords;

interface Keywords {
  $ref?: string;
  type?: string | string[];
  enum?: Json[];
  const?: Json;
  allOf?: Schema[];
  anyOf?: Schema[];
  oneOf?: Schema[];
  not?: Schema;
  if?: Schema;
  then?: Schema;
  else?: Schema;
  minLength?: number;
  maxLength?: number;
  pattern?: string;
  format?: keyof typeof FORMATS;
  minimum?: number;
  maximum?: number;
  exclusiveMinimum?: number;
  exclusiveMaximum?: number;
  multipleOf?: number;
  prefixItems?: Schema[];
  items?: Schema;
  unevaluatedItems?: Schema;
  minItems?: number;
  maxItems?: number;
  uniqueItems?: boolean;
  contains?: Schema;
  minContains?: number;
  maxContains?: number;
  required?: string[];
  properties?: Record<string, Schema>;
  patternProperties?: Record<string, Schema>;
  additionalProperties?: Schema;
  unevaluatedProperties?: Schema;
  propertyNames?: Schema;
  minProperties?: number;
  maxProperties?: number;
  dependentRequired?: Record<string, string[]>;
  dependentSchemas?: Record<string, Schema>;
}

type Key = string | number;
/** The keys or indexes of a value that a schema has looked at. */
type Evaluated = Set<Key>;

/** Takes each schema as JSON text by its key, and the automata of some patterns by their source. */
export function conditions(
  schemas: Record<string, string>,
  automata: [source: string, compiled: string][] = [],
): Conditions {
  return new Conditions(schemas, new Map(automata));
}

class Conditions {
  readonly #schemas = new Map<string, Schema>();
  readonly #patterns = new Map<string, Pattern>();
  /** How many of the schemas being checked are only tried, as an `if` or an arm is. */
  #trials = 0;

  constructor(
    private readonly texts: Record<string, string>,
    private readonly automata: Map<string, string>,
  ) {}

  /** Reports where a value does not meet the condition with this key. */
  check(key: string, value: unknown): void {
    const read = () => this.#check(this.#schema(key), value, new Set());
    if (isListing()) faultsOf(value, read).forEach(report);
    else read();
  }

  #check(schema: Schema, value: unknown, outer: Evaluated): void {
    if (schema === false) refuse("no value is allowed here");
    if (typeof schema === "boolean") return;
    const evaluated: Evaluated = new Set();
    const types = [schema.type ?? typeOf(value)].flat();
    if (!types.includes(typeOf(value)) && !(types.includes("integer") && Number.isInteger(value))) {
      refuse(`expected the type ${types.join(" or ")}`);
    }
    for (const allowed of [schema.enum, "const" in schema ? [schema.const] : undefined]) {
      const own = allowed && identity(value);
      if (allowed?.every((it) => identity(it) !== own))
        refuse(`expected one of ${identity(allowed)}`);
    }
    this.#combinations(schema, value, evaluated);
    if (Array.isArray(value)) this.#array(schema, value, evaluated);
    else if (isObject(value)) this.#object(schema, value, evaluated);
    else if (typeof value === "string") this.#string(schema, value);
    else if (typeof value === "number") checkNumber(schema, value);
    for (const key of evaluated) outer.add(key);
  }

  /** The faults of a value, which are not reported. If it has none, it counts as evaluated. */
  #try(schema: Schema, value: unknown, outer: Evaluated = new Set()): ParseError[] {
    const evaluated: Evaluated = new Set();
    this.#trials++;
    try {
      const faults = faultsOf(value, () => this.#check(schema, value, evaluated));
      if (faults.length === 0) for (const key of evaluated) outer.add(key);
      return faults;
    } finally {
      this.#trials--;
    }
  }

  #combinations(schema: Keywords, value: unknown, evaluated: Evaluated): void {
    if (schema.$ref)
      this.#check(this.#schema(schema.$ref.slice("#/$defs/".length)), value, evaluated);
    for (const part of schema.allOf ?? []) this.#check(part, value, evaluated);
    for (const arms of [schema.anyOf, schema.oneOf]) {
      if (arms === undefined) continue;
      const faults = arms.map((arm) => this.#try(arm, value, evaluated));
      reportUnion(value, faults, arms === schema.oneOf);
    }
    if (schema.not !== undefined && this.#try(schema.not, value).length === 0) {
      refuse(`must not fit ${JSON.stringify(schema.not)}`);
    }
    if (schema.if !== undefined) {
      const holds = this.#try(schema.if, value, evaluated).length === 0;
      this.#check((holds ? schema.then : schema.else) ?? true, value, evaluated);
    }
  }

  #member(schema: Schema | undefined, key: Key, value: unknown, evaluated: Evaluated): void {
    if (schema === undefined) return;
    evaluated.add(key);
    at(key, value, () => this.#check(schema, value, new Set()));
  }

  #array(schema: Keywords, items: unknown[], evaluated: Evaluated): void {
    const { contains, minContains: min = 1, maxContains: max } = schema;
    let matches = 0;
    for (const [index, item] of items.entries()) {
      this.#member(schema.prefixItems?.[index] ?? schema.items, index, item, evaluated);
      if (contains !== undefined && this.#try(contains, item).length === 0) {
        matches++;
        evaluated.add(index);
      }
      if (!evaluated.has(index)) this.#member(schema.unevaluatedItems, index, item, evaluated);
    }
    if (contains !== undefined) checkSize(matches, { min, max }, "items that fit `contains`");
    checkItems(items, { min: schema.minItems, max: schema.maxItems, unique: schema.uniqueItems });
  }

  #object(schema: Keywords, from: Record<string, unknown>, evaluated: Evaluated): void {
    const dependents = <T>(named: Record<string, T> = {}) =>
      Object.entries(named).flatMap(([key, dependent]) => (has(from, key) ? [dependent] : []));
    for (const key of [schema.required ?? [], ...dependents(schema.dependentRequired)].flat()) {
      if (!has(from, key)) at(key, undefined, () => refuse("is required"));
    }
    for (const dependent of dependents(schema.dependentSchemas))
      this.#check(dependent, from, evaluated);
    const keys = Object.keys(from).filter((key) => from[key] !== undefined);
    const patterned = Object.entries(schema.patternProperties ?? {});
    for (const key of keys) {
      const own = patterned
        .filter(([source]) => this.#pattern(source).test(key))
        .map((it) => it[1]);
      if (has(schema.properties, key)) own.push(schema.properties?.[key] ?? true);
      for (const inner of own) this.#member(inner, key, from[key], evaluated);
      if (own.length === 0) this.#other(schema.additionalProperties, key, from[key], evaluated);
      if (!evaluated.has(key)) this.#other(schema.unevaluatedProperties, key, from[key], evaluated);
      this.#member(schema.propertyNames, key, key, new Set());
    }
    checkSize(keys.length, { min: schema.minProperties, max: schema.maxProperties }, "entries");
  }

  /** Checks a property that the schema does not name. A result may have gained one. */
  #other(schema: Schema | undefined, key: string, value: unknown, evaluated: Evaluated): void {
    if (schema !== false) this.#member(schema, key, value, evaluated);
    else if (this.#trials > 0 || !isReadingResult())
      at(key, value, () => refuse("is not a known field"));
  }

  #string({ minLength: min, maxLength: max, format, pattern }: Keywords, value: string): void {
    const patterns = pattern === undefined ? [] : [this.#pattern(pattern)];
    text({ min, max, format, patterns })(value);
  }

  #schema(key: string): Schema {
    const schema = this.#schemas.get(key) ?? JSON.parse(this.texts[key] ?? "false");
    this.#schemas.set(key, schema);
    return schema;
  }

  #pattern(source: string): Pattern {
    const compiled = this.automata.get(source);
    const pattern =
      this.#patterns.get(source) ??
      (compiled ? automaton(source, compiled) : new RegExp(source, "u"));
    this.#patterns.set(source, pattern);
    return pattern;
  }
}

function refuse(description: string): void {
  report(new ParseError(description));
}

function checkNumber(schema: Keywords, value: number): void {
  const { minimum: min, maximum: max, exclusiveMinimum: above, exclusiveMaximum: below } = schema;
  const multipleOf = schema.multipleOf ? [schema.multipleOf] : [];
  number({ min, max, above, below, multipleOf })(value);
}
