/** The protocol's errors as gRPC carries them. */

import { type A2AError, errorFromStatus } from "../errors.js";
import { ERROR_DOMAIN } from "../protocol.js";
import * as table from "../tables/grpc.js";
import { decode, encode } from "./protobuf.js";
import type { JsonObject } from "./wire.js";

const STATUS = "google.rpc.Status";
const STRUCT = "google.protobuf.Struct";

/** The code of the error's status. */
export function codeOf({ grpcStatus }: A2AError): number {
  return table.STATUSES.indexOf(grpcStatus);
}

/** The start of the error's text, which ends with a whole character. */
export function shortText({ message }: A2AError): string {
  return message.slice(0, table.MAX_MESSAGE_CHARACTERS).replace(/\p{Surrogate}/gu, "");
}

/** The error as a `google.rpc.Status` that fits in a trailer. */
export function encodeStatus(error: A2AError): Buffer {
  const code = codeOf(error);
  try {
    const { details } = error.toStatus().error as { details: JsonObject[] };
    const data = encode(STATUS, { code, message: error.message, details: details.map(pack) });
    if (data.length <= table.MAX_STATUS_BYTES) return data;
  } catch {
    // The reason is what matters.
  }
  return encode(STATUS, { code, message: shortText(error), details: [pack(info(error.reason))] });
}

/** The agent's error, or undefined if the status may as well be that of the connection. */
export function decodeStatus(
  code: number,
  text: string,
  data: Buffer = Buffer.of(),
): A2AError | undefined {
  let status = { message: text, details: [] as JsonObject[] };
  try {
    const { message = text, details = [] } = decode(STATUS, data);
    status = { message: `${message}`, details: (details as JsonObject[]).flatMap(unpack) };
  } catch {
    // The code is left to go by.
  }
  if (!status.details.some((detail) => detail.reason)) {
    const reason = table.BARE_REASONS[code];
    if (!reason) return undefined;
    status.details.push(info(reason));
  }
  return errorFromStatus(500, status);
}

function info(reason: string): JsonObject {
  return { "@type": `${table.TYPE_PREFIX}google.rpc.ErrorInfo`, reason, domain: ERROR_DOMAIN };
}

function pack(detail: JsonObject): JsonObject {
  const isNamed = (name: string) => detail["@type"] === table.TYPE_PREFIX + name;
  const name = table.KNOWN_DETAILS.find(isNamed) ?? STRUCT;
  return { typeUrl: table.TYPE_PREFIX + name, value: encode(name, detail).toString("base64") };
}

function unpack({ typeUrl = "", value = "" }: JsonObject): JsonObject[] {
  const name = [...table.KNOWN_DETAILS, STRUCT].find((it) => typeUrl === table.TYPE_PREFIX + it);
  return name ? [{ "@type": typeUrl, ...decode(name, Buffer.from(`${value}`, "base64")) }] : [];
}
