/** The descriptors, in the form that reading and writing need. */

import { DESCRIPTORS } from "./descriptors.js";
import { protobuf, wellKnown, wire } from "./grpc-libraries.js";

const SET = protobuf.fromBinary(wellKnown.FileDescriptorSetSchema, wire.base64Decode(DESCRIPTORS));
export const FILES: wellKnown.FileDescriptorProto[] = SET.file;
export const REGISTRY = protobuf.createFileRegistry(SET);

export const Wire = { Varint: 0, Fixed64: 1, Delimited: 2, Fixed32: 5 } as const;

export interface Message {
  /** What it is in JSON. A container is its one field, and an entry is a map's key and value. */
  readonly form: "object" | "container" | "value" | "timestamp" | "entry";
  readonly byNumber: Map<number, Field>;
  readonly byName: Map<string, Field>;
}

export interface Field {
  /** As JSON has it. */
  readonly name: string;
  readonly number: number;
  readonly wire: number;
  readonly type: string;
  readonly isList: boolean;
  readonly isMap: boolean;
  /** The other arms of its oneof. */
  readonly rivals: readonly string[];
  readonly message: Message | undefined;
  /** An enum's values. */
  readonly names: Map<number, string> | undefined;
  readonly numbers: Map<string, number> | undefined;
}

const FORMS: Record<string, Message["form"]> = {
  "google.protobuf.Struct": "container",
  "google.protobuf.ListValue": "container",
  "google.protobuf.Value": "value",
  "google.protobuf.Timestamp": "timestamp",
};
const MESSAGES = new Map<string, Message>();

/** The message with this full name. */
export function messageNamed(name: string): Message {
  const known = MESSAGES.get(name);
  if (known) return known;
  const description = REGISTRY.getMessage(name);
  if (!description) throw new TypeError(`The descriptors have no message ${name}`);
  return compile(name, description.proto);
}

function compile(name: string, proto: wellKnown.DescriptorProto): Message {
  const form = FORMS[name] ?? (proto.options?.mapEntry ? "entry" : "object");
  const message: Message = { form, byNumber: new Map(), byName: new Map() };
  // Before its fields, which may lead back to it.
  MESSAGES.set(name, message);
  for (const nested of proto.nestedType) compile(`${name}.${nested.name}`, nested);
  const siblings: protobuf.DescField[] = REGISTRY.getMessage(name)?.fields ?? [];
  for (const { jsonName, number, label, type: code, typeName } of proto.field) {
    const kind = `${wellKnown.FieldDescriptorProto_Type[code]}`.toLowerCase();
    const inner = kind === "message" ? messageNamed(typeName.slice(1)) : undefined;
    const values: protobuf.DescEnumValue[] | undefined = REGISTRY.getEnum(
      typeName.slice(1),
    )?.values;
    const arms: protobuf.DescField[] =
      siblings.find((it) => it.number === number)?.oneof?.fields ?? [];
    const isMap = inner?.form === "entry";
    const isDelimited = inner || kind === "string" || kind === "bytes";
    const field: Field = {
      name: jsonName,
      number,
      wire: isDelimited ? Wire.Delimited : kind === "double" ? Wire.Fixed64 : Wire.Varint,
      type: typeName === ".google.protobuf.NullValue" ? "null" : kind,
      isList: label === wellKnown.FieldDescriptorProto_Label.REPEATED && !isMap,
      isMap,
      rivals: arms.map((it) => it.jsonName).filter((it) => it !== jsonName),
      message: inner,
      names: values && new Map(values.map((it) => [it.number, it.name])),
      numbers: values && new Map(values.map((it) => [it.name, it.number])),
    };
    message.byNumber.set(number, field);
    message.byName.set(jsonName, field);
  }
  return message;
}
