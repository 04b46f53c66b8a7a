/** Carries one call from gRPC into the pipeline, and its answer back. */

import type { CallMetadata } from "../../core/call.js";
import { encode, methodOf } from "../../core/protobuf.js";
import { InternalError, VersionNotSupportedError } from "../../errors.js";
import { type Operation, PROTOCOL_VERSION, VERSION_HEADER } from "../../protocol.js";
import { unsupportedVersion } from "../../tables/server.js";
import { toJson } from "../encoded.js";
import { reserveAnswer } from "../memory.js";
import type { Pipeline } from "../pipeline.js";
import { type Exchange, unreadable } from "./exchange.js";

const VERSION = new RegExp(`^${PROTOCOL_VERSION.replace(".", "\\.")}(\\.\\d+)?$`);

/** Answers one call, whatever goes wrong. */
export async function answer(
  pipeline: Pipeline,
  operation: Operation,
  baseUrl: string,
  exchange: Exchange,
): Promise<void> {
  const { request, response } = methodOf(operation);
  const call = pipeline.open(metadataOf(exchange, baseUrl));
  const send = (result: unknown, repeatable = false) => {
    const data = bytesOf(response, result);
    reserveAnswer(exchange.hold, data.length, repeatable);
    return exchange.write(data, () => pipeline.responseHeaders(call));
  };
  try {
    await pipeline.admit(call);
    if (!VERSION.test(call.headers.get(VERSION_HEADER) ?? PROTOCOL_VERSION)) {
      throw new VersionNotSupportedError(unsupportedVersion(PROTOCOL_VERSION));
    }
    let params = await exchange.read(request);
    if (!params) throw unreadable(request);
    if (operation.streaming) {
      const events = await pipeline.stream(operation, params, call);
      params = undefined;
      exchange.onOver = () => events.return?.();
      if (exchange.isOver) exchange.onOver();
      for await (const event of events) {
        await send(event);
        exchange.hold.release();
      }
    } else {
      const result = pipeline.unary(operation, params, call);
      params = undefined;
      await send(await result, operation.idempotent);
    }
    exchange.end();
  } catch (cause) {
    const error = pipeline.publicError(cause, call);
    exchange.fail(error, pipeline.responseHeaders(call, error));
  } finally {
    exchange.hold.release();
  }
}

function bytesOf(name: string, result: unknown): Buffer {
  // Through its text, so that it is what HTTP would send.
  const json = JSON.parse(toJson(result));
  try {
    return encode(name, json);
  } catch (error) {
    throw new InternalError((error as Error).message);
  }
}

function metadataOf({ call, metadata, hold }: Exchange, baseUrl: string): CallMetadata {
  const get = (name: string) => metadata.get(name).join(name === "cookie" ? "; " : ", ") || null;
  const peer = call.getPeer().replace(/:\d+$/, "");
  const headBytes = Object.values(metadata.getMap()).join("").length;
  return { headers: { get }, peer, baseUrl, request: call, headBytes, hold };
}
