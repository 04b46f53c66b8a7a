// Reads a JSON Schema for display. The command does the checking.

import { h, prose } from "./dom.mjs";

const MAX_DOCS_DEPTH = 3;

/** The schema with its `$ref` and `allOf` merged in. */
export function flatten(schema, root, seen = new Set()) {
  if (typeof schema !== "object" || schema === null || seen.has(schema)) return {};
  seen.add(schema);
  const { $ref, allOf = [], ...own } = schema;
  const parts = [$ref && resolve($ref, root), ...allOf].map((part) => flatten(part, root, seen));
  return [...parts, own].reduce(merge);
}

function resolve(reference, root) {
  const tokens = decodeURIComponent(reference).split("/").slice(1);
  const keys = tokens.map((token) => token.replaceAll("~1", "/").replaceAll("~0", "~"));
  return keys.reduce((schema, key) => schema?.[key], root);
}

function merge(first, second) {
  const merged = { ...first, ...second };
  if (first.required && second.required) merged.required = [...first.required, ...second.required];
  if (first.properties && second.properties) {
    const both = Object.entries(second.properties).map(([name, schema]) => [
      name,
      Object.hasOwn(first.properties, name) ? { allOf: [first.properties[name], schema] } : schema,
    ]);
    merged.properties = { ...first.properties, ...Object.fromEntries(both) };
  }
  return merged;
}

/** The alternatives of a flat schema, each flat and of one type. */
export function arms(schema, root, depth = 0) {
  const { anyOf, oneOf, ...rest } = schema;
  const union = anyOf ?? oneOf;
  if (union && depth < 4) {
    const { title, description, ...shared } = rest;
    return union.flatMap((arm) => arms(merge(shared, flatten(arm, root)), root, depth + 1));
  }
  if (Array.isArray(rest.type) && !choices(rest))
    return rest.type.map((type) => ({ ...rest, type }));
  return [rest];
}

export function choices(schema) {
  if ("const" in schema) return [schema.const];
  return schema.enum ?? { boolean: [true, false], null: [null] }[schema.type];
}

export function typeOf(schema) {
  if (typeof schema.type === "string") return schema.type;
  if (schema.properties || schema.additionalProperties) return "object";
  if (schema.items || schema.prefixItems) return "array";
  if (schema.pattern || schema.format || "minLength" in schema) return "string";
  return "minimum" in schema || "maximum" in schema ? "number" : undefined;
}

/** An object's fields: the required ones in their order, and then the others. */
export function fieldsOf(schema) {
  const properties = new Map(Object.entries(schema.properties ?? {}));
  const required = new Set(schema.required);
  const names = [...new Set([...required, ...properties.keys()])];
  return names
    .map((name) => ({ name, schema: properties.get(name) ?? {}, isRequired: required.has(name) }))
    .filter((field) => field.schema !== false);
}

export const plain = (value) => (typeof value === "string" ? value : JSON.stringify(value));

/** The type in a few words. */
export function summary(schema, root, depth = 0) {
  const words = arms(schema, root).map((arm) => {
    const type = typeOf(arm) ?? "any JSON";
    if ("const" in arm || arm.enum) {
      const values = choices(arm);
      return values.length > 6 ? `one of ${values.length}` : values.map(plain).join(" | ");
    }
    const isList = type === "array" && arm.items && !arm.prefixItems;
    if (!isList || depth > 1) return arm.format ?? type;
    return `array of ${summary(flatten(arm.items, root), root, depth + 1)}`;
  });
  return [...new Set(words)].join(" | ");
}

/** A payload on one line: its fields' names, or its type. */
export function outline(root) {
  const schema = flatten(root, root);
  const names = fieldsOf(schema).map(({ name, isRequired }) => (isRequired ? name : `${name}?`));
  return names.length > 0 ? `{ ${names.join(", ")} }` : summary(schema, root);
}

/** A field's name, type and need, as a form and the docs both head it. */
export function heading(name, schema, root, isRequired) {
  return [
    name,
    h("span.type", {}, summary(schema, root)),
    isRequired && h("span.required", {}, "required"),
    schema.deprecated && h("span.tag", {}, "deprecated"),
  ];
}

/** A payload's type and fields, to read. */
export function docs(root, name) {
  const schema = flatten(root, root);
  const fields = nested(schema, root, 0);
  if (fields && typeOf(schema) === "object" && !name) return fields;
  return h("ul.docs", {}, entry({ name, schema: root }, root, 0));
}

function entry({ name, schema: given, isRequired }, root, depth) {
  const schema = flatten(given, root);
  const label = heading(name && h("span.name", {}, name), schema, root, isRequired);
  const description = prose(schema.description, "hint");
  return h("li", {}, h("div.label", {}, label), description, nested(schema, root, depth + 1));
}

function nested(schema, root, depth) {
  const inner = arms(schema, root).map((arm) => (arm.items ? flatten(arm.items, root) : arm));
  const objects = inner.filter((arm) => arm.properties);
  if (objects.length !== 1 || depth >= MAX_DOCS_DEPTH) return undefined;
  const entries = fieldsOf(objects[0]).map((field) => entry(field, root, depth));
  return h("ul.docs", {}, entries);
}
