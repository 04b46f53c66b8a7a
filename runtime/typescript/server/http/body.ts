/** Reads a request's body as JSON, within the limits. */

import type { Hold } from "../../core/budget.js";
import { joinBytes } from "../../core/bytes.js";
import { after, type Timer } from "../../core/timers.js";
import * as errors from "../../errors.js";
import type { Limits } from "../../limits.js";
import * as table from "../../tables/server.js";
import { checkAnnounced, noRoom, reserveRequest, reserveWideText } from "../memory.js";
import { cutShort, type Exchange } from "./exchange.js";
import { parse, survey, wideLength } from "./json.js";

// A caller must send this share of what it declared before there is a buffer for all of it.
const PROVEN_SHARE = 1 / 8;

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
    if (body.length > table.TINY_BYTES) reserveWideText(hold, wideLength(json), limits);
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
  const body = new Collector(declared);
  let watchAt: number = table.FREE_BYTES;
  let timer: Timer | undefined;
  let isOver = false;
  try {
    await new Promise((resolve, reject) => {
      timer = after(seconds, () =>
        reject(new errors.InvalidRequestError(table.bodyTooLate(seconds))),
      );
      const take = (piece: Uint8Array) => {
        if (isOver) throw cutShort();
        reserveRequest(hold, hold.size + piece.length, 0, limits);
        body.add(piece);
        if (hold.size <= watchAt) return;
        watchAt = hold.size + table.PIECE_BYTES;
        hold.watch(limits.stallSeconds, () => reject(noRoom()));
      };
      exchange.readBody(take).then(resolve, reject);
    });
    return body.bytes();
  } finally {
    isOver = true;
    body.clear();
    clearTimeout(timer);
    hold.unwatch();
  }
}

/** Gathers a body. A large one of known length goes into one buffer, so it is not held twice. */
class Collector {
  #pieces: Uint8Array[] = [];
  #buffer: Uint8Array | undefined;
  #size = 0;

  constructor(private readonly declared: number) {}

  add(piece: Uint8Array): void {
    const { declared } = this;
    const start = this.#size;
    this.#size += piece.length;
    // Behind middleware that decompresses, more arrives than was declared.
    const fits = declared > table.SMALL_BYTES && this.#size <= declared;
    if (fits && !this.#buffer && this.#size >= declared * PROVEN_SHARE) {
      this.#buffer = new Uint8Array(declared);
      this.#buffer.set(joinBytes(this.#pieces));
    }
    if (fits && this.#buffer) {
      this.#buffer.set(piece, start);
      this.#pieces = [this.#buffer.subarray(0, this.#size)];
    } else this.#pieces.push(piece);
  }

  bytes(): Uint8Array {
    return joinBytes(this.#pieces);
  }

  clear(): void {
    this.#pieces = [];
    this.#buffer = undefined;
  }
}
