/** The JSON Schema of an author's own schema. */

import type { Schema } from "../outline.js";
import type { OwnSchema } from "./parser.js";

const TIMESTAMP = { type: "string", format: "date-time" };
/** Valibot's actions that keep a value's type. They run, though no keyword describes them. */
const KEEPS_TYPE = /check|^trim|_case$|^(normalize|brand|readonly)$/;

interface Place {
  readonly zodSchema: { readonly def?: { readonly type: string; readonly coerce?: boolean } };
  readonly valibotSchema: { readonly type: string };
  readonly valibotAction: { readonly type: string };
  readonly jsonSchema: object;
}

/** Describes what the schema takes or, for a result, what it makes. Throws if it cannot. */
export function jsonSchemaOf(schema: OwnSchema | undefined, isResult: boolean): Schema {
  const { jsonSchema, vendor } = schema?.["~standard"] ?? {};
  if (!jsonSchema) throw new Error("for valibot, pass it through toStandardJsonSchema");
  return jsonSchema[isResult ? "output" : "input"]({
    target: "draft-2020-12",
    libraryOptions: libraryOptions(vendor, isResult),
  });
}

/** Lets through what a library would refuse although it travels well. JSON writes a date as text. */
function libraryOptions(vendor: string | undefined, isResult: boolean) {
  if (vendor === "zod") {
    return {
      unrepresentable: ({ zodSchema: { def } }: Place) =>
        def?.type === "date" && (isResult || def.coerce) ? TIMESTAMP : "throw",
    };
  }
  if (vendor !== "valibot") return undefined;
  return {
    overrideSchema: ({ valibotSchema: { type } }: Place) =>
      type === "date" && isResult ? TIMESTAMP : undefined,
    overrideAction: ({ valibotAction: { type }, jsonSchema }: Place) =>
      KEEPS_TYPE.test(type) ? jsonSchema : undefined,
  };
}
