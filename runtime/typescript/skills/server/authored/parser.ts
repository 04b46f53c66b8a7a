/** Reads and writes payloads with the author's own Standard Schemas (https://standardschema.dev). */

import { attempt, isObject, ParseError, type Parser } from "../../../core/parser.js";
import { MAX_FAULTS } from "../../../tables/schemas.js";

interface Issue {
  readonly message: string;
  readonly path?: readonly (PropertyKey | { readonly key: PropertyKey })[];
}

type Validated =
  { readonly value: unknown; readonly issues?: undefined } | { readonly issues: readonly Issue[] };

type Convert = (options: {
  readonly target: "draft-2020-12";
  readonly libraryOptions?: Record<string, unknown>;
}) => Record<string, unknown>;

/**
 * A Standard Schema that also gives its JSON Schema: one of zod or ArkType, or one of valibot
 * passed through `toStandardJsonSchema`.
 */
export interface OwnSchema<Input = unknown, Output = Input> {
  readonly "~standard": {
    readonly vendor?: string;
    readonly types?: { readonly input: Input; readonly output: Output };
    readonly validate: (value: unknown) => Validated | Promise<Validated>;
    readonly jsonSchema: { readonly input: Convert; readonly output: Convert };
  };
}

/** What a schema validates. */
export type InputOf<S> = S extends OwnSchema<infer Input, unknown> ? Input : never;
/** What a schema makes of that. */
export type OutputOf<S> = S extends OwnSchema<unknown, infer Output> ? Output : never;

interface ZodSchema extends OwnSchema {
  safeParseAsync(value: unknown): Promise<{ data?: unknown; error?: { issues: readonly Issue[] } }>;
}

/**
 * Its `parse` may give a promise; with `atOnce`, only if the schema needs one. For a result it
 * gives JSON.
 */
export function ownParser(schema: OwnSchema, isResult: boolean, atOnce: boolean): Parser<unknown> {
  const waits = isZod(schema) && (!atOnce || holds(schema, isAsync));
  // Zod's standard `validate` first tries without waiting. It abandons an asynchronous check,
  // whose rejection then ends the process.
  const validate = (value: unknown): Validated | Promise<Validated> =>
    waits
      ? schema.safeParseAsync(value).then(({ data, error }) => error ?? { value: data })
      : schema["~standard"].validate(value);
  const settle = (validated: Validated) => {
    if (validated.issues) throw parseError(validated.issues);
    return isResult ? JSON.parse(JSON.stringify(validated.value ?? null)) : validated.value;
  };
  const parse = (value: unknown) => {
    // A schema may change the value in place, and the task keeps the original.
    const validated = validate(isResult ? value : structuredClone(value));
    return validated instanceof Promise ? validated.then(settle) : settle(validated);
  };
  return { parse } as Parser<unknown>;
}

/** False if the schema refuses the value at once. A card cannot wait for an asynchronous verdict. */
export function mayTake(schema: OwnSchema, value: unknown): boolean {
  if (isZod(schema) && holds(schema, (it) => isAsync(it) || isSuperRefine(it))) return true;
  const { parse } = ownParser(schema, false, true);
  return !!attempt(() => Promise.resolve(parse(value)).catch(() => {}));
}

function isZod(schema: OwnSchema): schema is ZodSchema {
  return schema["~standard"].vendor === "zod" && "safeParseAsync" in schema;
}

function isAsync(value: unknown): boolean {
  return typeof value === "function" && value.constructor.name === "AsyncFunction";
}

/** Such a check hides its function, which may be asynchronous. */
function isSuperRefine(value: unknown): boolean {
  return isObject(value) && value.check === "custom" && !value.fn;
}

/** Whether anything in a zod schema's definition passes the test. */
function holds(node: unknown, test: (value: unknown) => boolean, seen = new Set()): boolean {
  if (typeof node !== "object" || !node || seen.has(node)) return test(node);
  seen.add(node);
  const definition = (node as { _zod?: { def: object } })._zod?.def ?? node;
  return test(definition) || Object.values(definition).some((it) => holds(it, test, seen));
}

function parseError(issues: readonly Issue[]): ParseError {
  const faults = [...issues].slice(0, MAX_FAULTS).map(({ message, path = [] }) => {
    const fault = new ParseError(message);
    for (const step of path) fault.keys.push(String(typeof step === "object" ? step.key : step));
    return fault;
  });
  const error = faults[0] ?? new ParseError("is invalid");
  error.faults = faults;
  return error;
}
