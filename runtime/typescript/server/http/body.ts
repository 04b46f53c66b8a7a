/** Reads a request's body as JSON, within the limits. */

import type { Hold } from "../../core/budget.js";
import { after, type Timer } from "../../core/timers.js";
import * as errors from "../../errors.js";
import type { Limits } from "../../limits.js";
import * as table from "../../tables/server.js";
import { checkAnnounced, noRoom, reserveRequest, reserveWideText } from "../memory.js";
import { cutShort, type Exchange } from "./exchange.js";
import { parse, survey } from "./json.js";

// A caller must send this share of what it declared before there is a buffer for all of it.
const PROVEN_SHARE = 1 / 8;
const NO_BYTES = new Uint8Array(0);

/** The JSON in a POST's body, or undefined for an empty one. */
export async function readJson(exchange: Exchange, hold: Hold, limits: Limits): Promise<unknown> {
  if (exchange.method !== "POST") return undefined;
  const body = await read(exchange, hold, limits);
  const mediaType = exchange.headers.get("content-type")?.split(";")[0]?.trim().toLowerCase();
  const isJson = table.JSON_MEDIA_TYPES.some((known) => known === mediaType);
  // Any web page can post a form or plain text to any address, but not JSON.
  if (!isJson && (body.length > 0 || exchange.headers.get("origin") !== null)) {
    throw new errors.ContentTypeNotSupportedError(table.WRONG_MEDIA_TYPE);
  }
  if (body.length === 0) return undefined;
  try {
    const found = survey(body, limits);
    reserveRequest(hold, body.length, found.values, limits);
    const json = parse(body, found);
    reserveWideText(hold, json, limits);
    return json;
  } catch (error) {
    if (error instanceof errors.A2AError) throw error;
    throw new errors.JSONParseError(table.notJson((error as Error).message));
  }
}

async function read(exchange: Exchange, hold: Hold, limits: Limits): Promise<Uint8Array> {
  const seconds = limits.requestTimeoutSeconds;
  const declared = Number(exchange.headers.get("content-length")) || 0;
  checkAnnounced(hold, declared, limits);
  let body: Uint8Array | undefined = NO_BYTES;
  let size = 0;
  let watchAt: number = table.FREE_BYTES;
  let timer: Timer | undefined;
  try {
    await new Promise((resolve, reject) => {
      timer = after(seconds, () =>
        reject(new errors.InvalidRequestError(table.bodyTooLate(seconds))),
      );
      const take = (piece: Uint8Array) => {
        if (!body) throw cutShort();
        reserveRequest(hold, size + piece.length, 0, limits);
        body = append(body, size, piece, declared);
        size += piece.length;
        if (hold.size <= watchAt) return;
        watchAt = hold.size + table.PIECE_BYTES;
        hold.watch(limits.stallSeconds, () => reject(noRoom()));
      };
      exchange.readBody(take).then(resolve, reject);
    });
    return body.subarray(0, size);
  } finally {
    body = undefined;
    clearTimeout(timer);
    hold.unwatch();
  }
}

/** Adds a piece after the `size` bytes in a buffer, or in a larger one that it returns. */
function append(buffer: Uint8Array, size: number, piece: Uint8Array, declared: number): Uint8Array {
  if (size === 0) return piece;
  const needed = size + piece.length;
  // Behind middleware that decompresses, more arrives than was declared.
  const most = needed <= declared ? declared : Infinity;
  const isProven = declared > table.SMALL_BYTES && needed >= most * PROVEN_SHARE;
  let room = buffer;
  if (needed > buffer.length) {
    room = new Uint8Array(isProven ? most : Math.min(2 * needed, most));
    room.set(buffer.subarray(0, size));
  }
  room.set(piece, size);
  return room;
}
