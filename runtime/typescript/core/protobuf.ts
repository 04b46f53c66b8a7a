/** Between ProtoJSON values and protobuf's bytes. */

import type { Operation } from "../protocol.js";
import * as table from "../tables/grpc.js";
import { DESCRIPTORS } from "./descriptors.js";
import { protobuf, wellKnown, wire } from "./grpc-libraries.js";
import { Reader } from "./protobuf-reader.js";
import { Writer } from "./protobuf-writer.js";
import type { JsonObject } from "./wire.js";

const SET = protobuf.fromBinary(wellKnown.FileDescriptorSetSchema, wire.base64Decode(DESCRIPTORS));
export const FILES: wellKnown.FileDescriptorProto[] = SET.file;
const REGISTRY = protobuf.createFileRegistry(SET);
const UNBOUNDED = { maxBodyBytes: Infinity, maxDepth: Infinity, maxValues: Infinity };
const SERVICE = `${table.PACKAGE}.${table.SERVICE}`;

/** The path of an operation's method, and the full names of its messages. */
export type Method = Record<"path" | "request" | "response", string>;

export function methodOf({ name }: Pick<Operation, "name">): Method {
  const methods: protobuf.DescMethod[] = REGISTRY.getService(SERVICE)?.methods ?? [];
  const { input, output } = methods.find((it) => it.name === name) as protobuf.DescMethod;
  return { path: `/${SERVICE}/${name}`, request: input.typeName, response: output.typeName };
}

/** The message type with this full name. */
export function messageNamed(name: string): protobuf.DescMessage {
  const type = REGISTRY.getMessage(name);
  if (!type) throw new TypeError(`The descriptors have no message ${name}`);
  return type;
}

/** The message as JSON values. Throws a `RangeError`. */
export function decode(name: string, data: Buffer): JsonObject {
  try {
    return new Reader(data, UNBOUNDED).message(messageNamed(name)) as JsonObject;
  } catch {
    throw new RangeError(table.unreadable(name));
  }
}

/** The bytes of a message. Throws a `RangeError`. */
export function encode(name: string, json: unknown): Buffer {
  try {
    return new Writer().write(messageNamed(name), json);
  } catch {
    throw new RangeError(table.unreadable(name));
  }
}
