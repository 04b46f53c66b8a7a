// The controls of a form, made from a JSON Schema.
//
// A control has an `element`, `set(value)`, and `read(pointer, places)`, which gives its value or
// undefined. Reading notes each field in `places` by its JSON Pointer, so that faults can find it.

import { Refusal } from "./api.mjs";
import { base64 } from "./attachments.mjs";
import { button, fill, h, newId, prose } from "./dom.mjs";
import { arms, choices, fieldsOf, flatten, heading, plain, summary, typeOf } from "./schema.mjs";

/** Deeper objects are built when asked for, since a schema may refer to itself. */
const EAGER_DEPTH = 4;
const PROSE = /text|body|content|description|message|note|prompt|query|question/i;
const EXAMPLES = { "date-time": "2026-01-31T12:00:00Z", time: "12:00:00Z", duration: "PT1H" };

const child = (pointer, key) =>
  `${pointer}/${`${key}`.replaceAll("~", "~0").replaceAll("/", "~1")}`;
const unchosen = (isRequired) => (isRequired ? "Choose…" : "Not set");
const isObject = (value) => typeof value === "object" && value !== null && !Array.isArray(value);

/** A control with its name, its description and a place for its fault. */
export function field({ name, label, schema: given, isRequired }, root, depth = 0) {
  const schema = flatten(given, root);
  const id = newId();
  const inner = control(schema, { root, depth, name: name ?? label, isRequired });
  const fault = h("p.fault", { id: `${id}-fault` });
  const isInput = inner.element.matches("input, select, textarea");
  if (!isInput) inner.element.setAttribute("role", "group");
  inner.element.id = id;
  inner.element.setAttribute("aria-label", name ?? label);
  inner.element.setAttribute("aria-describedby", fault.id);
  if (isInput && isRequired) inner.element.setAttribute("aria-required", "true");
  const title = name !== undefined && h("label.name", { for: id }, name);
  const hint = name !== undefined && prose(schema.description, "hint");
  const head = title && h("div.label", {}, heading(title, schema, root, isRequired));
  const body = isInput ? [inner.element, fault, hint] : [hint, inner.element, fault];
  return {
    element: h("div.field", {}, head, body),
    set: inner.set,
    read(pointer, places) {
      places.set(pointer, { fault, control: inner.element });
      return inner.read(pointer, places);
    },
  };
}

export function control(schema, context) {
  const all = arms(schema, context.root);
  if (all.every(choices)) return choice(all.flatMap(choices), schema, context);
  const others = all.filter((arm) => arm.type !== "null");
  const inner =
    others.length === 1
      ? single(others[0], context, others.length < all.length)
      : union(others, context);
  if (others.length === all.length || !context.isRequired) return inner;
  return { ...inner, read: (pointer, places) => inner.read(pointer, places) ?? null };
}

function single(schema, context, isNullable) {
  const type = typeOf(schema);
  if (choices(schema)) return choice(choices(schema), schema, context);
  if (type === "object" && fieldsOf(schema).length > 0) {
    const isEager = context.isRequired && !isNullable && context.depth < EAGER_DEPTH;
    return isEager ? object(schema, context) : optional(() => object(schema, context), context);
  }
  if (type === "array" && !schema.prefixItems) return list(schema, context);
  if (type === "string" && schema.contentEncoding === "base64") return file();
  if (["string", "integer", "number"].includes(type)) return scalar(schema, type, context);
  return json(context.isRequired && type === "object" ? {} : undefined);
}

function choice(values, schema, { isRequired }) {
  const unset = "default" in schema ? `Default: ${plain(schema.default)}` : unchosen(isRequired);
  const options = values.map((value, index) => h("option", { value: index }, plain(value)));
  const isFixed = isRequired && values.length === 1;
  const element = h("select", {}, !isFixed && h("option", { value: "" }, unset), options);
  return {
    element,
    read: () => values[element.value],
    set(value) {
      const index = values.findIndex((each) => JSON.stringify(each) === JSON.stringify(value));
      if (!isFixed) element.value = index < 0 ? "" : index;
    },
  };
}

function scalar(schema, type, { name }) {
  const isText = type === "string";
  const isLong = isText && !schema.format && !schema.pattern && PROSE.test(name);
  const element = h(isLong ? "textarea" : "input", {
    type: schema.format === "date" && "date",
    inputmode: !isText && "decimal",
    placeholder: placeholder(schema),
    autocomplete: "off",
  });
  return {
    element,
    read() {
      const text = isText ? element.value : element.value.trim();
      if (text === "") return undefined;
      return isText || !Number.isFinite(Number(text)) ? text : Number(text);
    },
    set(value) {
      element.value = value === undefined || value === null ? "" : plain(value);
    },
  };
}

function placeholder(schema) {
  const { minimum, maximum, examples, format, pattern } = schema;
  if ((schema.default ?? null) !== null) return `Default: ${plain(schema.default)}`;
  if (examples?.length) return plain(examples[0]);
  if (minimum !== undefined)
    return maximum === undefined ? `${minimum} or more` : `${minimum} to ${maximum}`;
  return maximum === undefined ? (EXAMPLES[format] ?? format ?? pattern) : `${maximum} or less`;
}

function file() {
  let content;
  const onchange = async () => {
    content = element.files[0] && (await base64(element.files[0]));
  };
  const element = h("input", { type: "file", onchange });
  return {
    element,
    read: () => content,
    set(value) {
      content = value;
    },
  };
}

export function json(empty) {
  const element = h("textarea.json", { placeholder: "JSON", spellcheck: "false" });
  return {
    element,
    read(pointer) {
      try {
        return element.value.trim() ? JSON.parse(element.value) : empty;
      } catch (error) {
        throw new Refusal([{ pointer, description: `is not JSON: ${error.message}` }]);
      }
    },
    set(value) {
      element.value = JSON.stringify(value, null, 2) ?? "";
    },
  };
}

function object(schema, { root, depth }) {
  const fields = new Map(fieldsOf(schema).map((each) => [each.name, field(each, root, depth + 1)]));
  // What came from the JSON view, and has no control here.
  let others = [];
  return {
    element: h(
      "div.fields",
      {},
      [...fields.values()].map((each) => each.element),
    ),
    read(pointer, places) {
      const entries = [...fields].map(([name, each]) => [
        name,
        each.read(child(pointer, name), places),
      ]);
      return Object.fromEntries([...entries.filter(([, value]) => value !== undefined), ...others]);
    },
    set(value) {
      const given = new Map(Object.entries(isObject(value) ? value : {}));
      for (const [name, each] of fields) each.set(given.get(name));
      others = [...given].filter(([name]) => !fields.has(name));
    },
  };
}

function removable(element, label, onRemove) {
  const remove = button("quiet", "✕", onRemove, { "aria-label": `Remove ${label}` });
  return h("div.item", {}, element, remove);
}

const focusIn = (element) => element.querySelector("input, select, textarea, button")?.focus();

function optional(build, { name }) {
  let inner;
  const element = h("div.group");
  const show = (isPresent) => {
    inner = isPresent ? build() : undefined;
    fill(element, inner ? removable(inner.element, name, () => toggle(false)) : add);
  };
  const toggle = (isPresent) => {
    show(isPresent);
    focusIn(element);
  };
  const add = button("add", `+ Add ${name}`, () => toggle(true));
  show(false);
  return {
    element,
    read: (pointer, places) => inner?.read(pointer, places),
    set(value) {
      show(isObject(value));
      inner?.set(value);
    },
  };
}

function list(schema, { root, depth, name, isRequired }) {
  const items = new Map();
  const append = () => {
    const label = `${name} item`;
    const item = field({ label, schema: schema.items ?? {}, isRequired: true }, root, depth + 1);
    const row = removable(item.element, label, () => {
      items.delete(item);
      row.remove();
      add.focus();
    });
    items.set(item, row);
    add.before(row);
    return item;
  };
  const add = button("add", "+ Add item", () => focusIn(append().element));
  const element = h("div.group", {}, add);
  if (isRequired && schema.minItems > 0 && depth < EAGER_DEPTH) append();
  return {
    element,
    read(pointer, places) {
      if (items.size === 0 && !isRequired) return undefined;
      return [...items.keys()].map(
        (item, index) => item.read(child(pointer, index), places) ?? null,
      );
    },
    set(value) {
      items.clear();
      fill(element, add);
      for (const each of Array.isArray(value) ? value : []) append().set(each);
    },
  };
}

function union(alternatives, context) {
  let inner;
  const tagOf = (arm) => {
    const fields = fieldsOf(arm).map(({ name, schema }) => [
      name,
      choices(flatten(schema, context.root)),
    ]);
    return fields.find(([, values]) => values?.length === 1);
  };
  const title = (arm) => {
    const names = fieldsOf(arm).map((each) => each.name);
    const tag = tagOf(arm)?.[1].map(plain)[0];
    return (
      arm.title ?? tag ?? (names.length ? `{ ${names.join(", ")} }` : summary(arm, context.root))
    );
  };
  const fits = (arm, value) => {
    if (choices(arm)) return choices(arm).includes(value);
    if (!isObject(value)) {
      const type = Array.isArray(value) ? "array" : typeof value;
      return typeOf(arm) === type || (typeOf(arm) === "integer" && Number.isInteger(value));
    }
    const [tag, values] = tagOf(arm) ?? [];
    const hasRequired = (arm.required ?? []).every((name) => Object.hasOwn(value, name));
    return typeOf(arm) === "object" && hasRequired && (!tag || value[tag] === values[0]);
  };
  const show = () => {
    const arm = alternatives[select.value];
    inner = arm && single(arm, { ...context, isRequired: true, depth: context.depth + 1 });
    inner?.element.setAttribute("aria-label", `${context.name} value`);
    fill(element, select, inner?.element);
  };
  const options = alternatives.map((arm, index) => h("option", { value: index }, title(arm)));
  const onchange = () => {
    show();
    select.focus();
  };
  const select = h(
    "select",
    { "aria-label": `Kind of ${context.name}`, onchange },
    h("option", { value: "" }, unchosen(context.isRequired)),
    options,
  );
  const element = h("div.group", {}, select);
  return {
    element,
    read: (pointer, places) => inner?.read(pointer, places),
    set(value) {
      const index = alternatives.findIndex((arm) => value !== undefined && fits(arm, value));
      select.value = index < 0 ? "" : index;
      show();
      inner?.set(value);
    },
  };
}
