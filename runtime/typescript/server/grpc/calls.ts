/** Carries one call from gRPC into the pipeline, and its answer back. */

import type { CallMetadata } from "../../core/call.js";
import { encode, type Method } from "../../core/protobuf.js";
import { parse } from "../../core/rope.js";
import { nextRound, sleep } from "../../core/timers.js";
import { InternalError, InvalidRequestError, VersionNotSupportedError } from "../../errors.js";
import { type Operation, PROTOCOL_VERSION, VERSION_HEADER } from "../../protocol.js";
import { unreadable } from "../../tables/grpc.js";
import { RESERVE_DIVISOR, STALL_PERIODS, unsupportedVersion } from "../../tables/server.js";
import { toText } from "../encoded.js";
import { reserveAnswer } from "../memory.js";
import type { Pipeline } from "../pipeline.js";
import type { Exchange } from "./exchange.js";

const COLLECTION_SECONDS = 0.05;
const VERSION = new RegExp(`^${PROTOCOL_VERSION.replace(".", "\\.")}(\\.\\d+)?$`);

/** Answers one call, whatever goes wrong. */
export async function answer(
  pipeline: Pipeline,
  operation: Operation,
  { request, response }: Method,
  baseUrl: string,
  exchange: Exchange,
): Promise<void> {
  const call = pipeline.open(metadataOf(exchange, baseUrl));
  const prepare = (result: unknown, repeatable = false) => {
    const data = bytesOf(response, result);
    reserveAnswer(exchange.hold, data.length, repeatable);
    exchange.begin(pipeline.responseHeaders(call));
    return data;
  };
  try {
    await nextRound();
    await pipeline.admit(call);
    if (!VERSION.test(call.headers.get(VERSION_HEADER) ?? PROTOCOL_VERSION)) {
      throw new VersionNotSupportedError(unsupportedVersion(PROTOCOL_VERSION));
    }
    let params = await exchange.read(request);
    if (!params) throw new InvalidRequestError(unreadable(request));
    // In a pause V8 collects the library's copies of a huge request, before the answer makes more.
    if (exchange.hold.size > pipeline.limits.maxBufferedBytes / RESERVE_DIVISOR)
      await sleep(COLLECTION_SECONDS);
    if (operation.streaming) {
      const events = await pipeline.stream(operation, params, call);
      params = undefined;
      exchange.onOver = () => events.return();
      if (exchange.isOver) exchange.onOver();
      const seconds = STALL_PERIODS * (pipeline.limits.keepAliveSeconds || 1);
      for await (const event of events) {
        await exchange.write(prepare(event), seconds);
        exchange.hold.release();
      }
      exchange.end();
    } else {
      const result = pipeline.unary(operation, params, call);
      params = undefined;
      await exchange.respond(prepare(await result, operation.idempotent));
    }
  } catch (cause) {
    const error = pipeline.publicError(cause, call);
    exchange.fail(error, pipeline.responseHeaders(call, error));
  }
}

function bytesOf(name: string, result: unknown): Buffer {
  // Through its text, so that it is what HTTP would send.
  const json = parse(toText(result));
  try {
    return encode(name, json);
  } catch (error) {
    throw new InternalError((error as Error).message);
  }
}

function metadataOf({ call, metadata, hold }: Exchange, baseUrl: string): CallMetadata {
  const get = (name: string) => metadata.get(name).join(name === "cookie" ? "; " : ", ") || null;
  const peer = call.getConnectionInfo().remoteAddress;
  const headBytes = Object.values(metadata.getMap()).join("").length;
  return { headers: { get }, peer, baseUrl, request: call, headBytes, hold };
}
