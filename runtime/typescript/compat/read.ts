/**
 * The interpreter's reading half: older or irregular JSON to 1.0.
 *
 * It never fails. What it cannot make sense of passes through, for the model to refuse.
 */

import { isObject } from "../core/wire.js";
import { MAPPING } from "./mapping.js";
import { type Fields, find, has, items, letters, mapValues, put, take } from "./places.js";
import type { Arm, BuiltinRule, Field, RecordRule, UnionRule } from "./rules.js";
import { ENVELOPE_FLAG } from "./write.js";

/** Reads a value of the named type. `undefined` means that it is to be left out. */
export function read(type: string | undefined, value: unknown): unknown {
  const rule = MAPPING.types[type ?? ""];
  if (!rule) return value;
  if ("builtin" in rule) return readBuiltin(rule, value);
  if ("words" in rule) {
    if (typeof value === "string" && Object.hasOwn(rule.words, value)) return rule.words[value];
    const wanted = letters(value);
    return Object.entries(rule.words).find(([word]) => letters(word) === wanted)?.[1] ?? value;
  }
  if ("fields" in rule) return readRecord(rule, value);
  return isObject(value) ? readUnion(rule, { ...value }) : value;
}

function readRecord(rule: RecordRule, value: unknown): unknown {
  let record: Fields;
  if (isObject(value)) record = { ...value };
  else if ("listed" in rule && Array.isArray(value)) {
    const names = value.filter((name) => typeof name === "string");
    record = Object.fromEntries(names.map((name) => [name, rule.listed]));
  } else if (rule.bare) record = { [rule.bare]: value };
  else return value;

  if (rule.kind) for (const key of ["kind", "final"]) take(record, key);
  const { data } = record;
  if (rule.envelope && find(record, ENVELOPE_FLAG) === true && isObject(data) && "value" in data) {
    record.data = data.value;
    take(record, ENVELOPE_FLAG);
  }
  for (const field of rule.fields) readField(field, record);
  if (rule.exclusive) {
    const present = rule.fields.filter((field) => has(record, field.name));
    for (const field of present.slice(1)) take(record, field.name);
  }
  return rule.needs?.some((name) => !has(record, name)) ? undefined : record;
}

function readField(field: Field, record: Fields): void {
  if (field.borrowed) {
    const [parent = "", key = ""] = field.legacy?.split(".") ?? [];
    if (typeof (record[parent] as Fields | undefined)?.[key] !== "string") return;
  }
  const readOne = (item: unknown) => read(field.type, item);
  const place = [field.name, field.legacy, ...(field.also ?? [])].find(
    (it) => it && has(record, it),
  );
  let value = place && take(record, place);
  if (!place) value = field.copy ? find(record, field.copy) : field.assume;
  else if (field.negated && place === field.legacy && typeof value === "boolean") value = !value;
  else if (!field.each) value = readOne(value);
  else if (field.each === "list") {
    value = items(value)
      .map(readOne)
      .filter((item) => item !== undefined);
  } else if (isObject(value)) value = mapValues(value, readOne);
  if (value !== undefined) put(record, field.name, value);
}

function readUnion({ arms, tags, flat }: UnionRule, value: Fields): unknown {
  const wrapped = !flat && arms.find((arm) => isObject(find(value, arm.name)));
  if (wrapped) {
    value[wrapped.name] = read(wrapped.type, take(value, wrapped.name));
    return value;
  }
  // The tag names the arm. Keys decide between several, and when there is no tag.
  const isHinted = (arm: Arm) => arm.hints?.some((key) => has(value, key));
  const tag = letters(tags.map((key) => value[key]).find((tag) => tag != null));
  const named = arms.filter((arm) => arm.kinds.some((kind) => letters(kind) === tag));
  const arm = named.find(isHinted) ?? named.at(-1) ?? (!has(value, tags[0]) && arms.find(isHinted));
  if (!arm) return value;
  const inner = read(arm.type, value) as Fields;
  for (const key of flat ? tags : [tags[0]]) take(inner, key);
  return flat ? inner : { [arm.name]: inner };
}

function readBuiltin({ builtin }: BuiltinRule, value: unknown): unknown {
  const text = typeof value === "string" ? value : JSON.stringify(value);
  switch (builtin) {
    case "text":
      return text;
    case "flag":
      return text === "true" || (text === "false" ? false : undefined);
    case "first":
      return items(value)[0];
    case "taskName":
      return text.split("/")[1];
    case "empty":
      return {};
    case "time":
      // Python agents often send `datetime.now().isoformat()`, which has no offset.
      return text === value ? text.replace(" ", "T").replace(/^[^T]*T[\d:.]*$/, "$&Z") : value;
    case "version": {
      const found = typeof value !== "object" && /(\d+)(?:\.(\d+))?/.exec(text.replace(/a2a/i, ""));
      return found ? `${found[1]}.${found[2] ?? 0}` : undefined;
    }
  }
}
