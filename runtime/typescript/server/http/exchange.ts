/** One HTTP request and its response, whichever server carries them. */

import type { HeaderReader } from "../../core/call.js";
import { InvalidRequestError } from "../../errors.js";
import * as table from "../../tables/server.js";

/** A response's headers, by lower-case name. */
export type ResponseHeaders = Record<string, string>;

/** A request being answered. */
export interface Exchange {
  readonly method: string;
  /** Still percent-encoded, and relative to `mount`. */
  readonly path: string;
  /** The prefix that a framework has removed from the path. */
  readonly mount: string;
  readonly query: URLSearchParams | undefined;
  readonly headers: HeaderReader;
  readonly host: string;
  readonly secure: boolean;
  /** The address that the request came from, where the runtime tells. */
  readonly peer: string;
  /** The runtime's own request object. */
  readonly request: unknown;
  /** What the path and headers take of the budget, where the runtime tells. */
  readonly headBytes?: number;
  /** Adds what every response has, at the time that it is sent. */
  finishHeaders?: (headers: ResponseHeaders) => ResponseHeaders;
  /** Hands each piece of the body to `take`, and stops when that throws. */
  readBody(take: (piece: Uint8Array) => void): Promise<void>;
  /** Sends a whole response. */
  respond(status: number, headers: ResponseHeaders, body?: string): void;
  /**
   * Sends the head of a response whose body follows by `write` and `end`.
   * A caller that takes nothing for `stallMs` is disconnected.
   */
  begin(status: number, headers: ResponseHeaders, stallMs: number): void;
  /** Sends a piece of the body, and waits while the caller is behind. */
  write(chunk: string): Promise<void>;
  /** Ends the body. */
  end(): void;
  /** Drops the caller in the middle of the body. */
  abort(): void;
  /** Calls `listener` if the caller goes away. */
  onDisconnect(listener: () => void): void;
}

const HOST = /^([\w.-]+|\[[0-9a-f:.]+\])(:\d{1,5})?$/i;

/** The URL by which the caller reached the server. */
export function baseUrlOf(exchange: Exchange, basePath: string): string {
  if (!HOST.test(exchange.host)) {
    throw new InvalidRequestError(table.MALFORMED_HOST);
  }
  // Each proxy appends to the list, so the caller's own scheme is the first.
  const forwarded = exchange.headers.get("x-forwarded-proto")?.split(",")[0]?.trim().toLowerCase();
  const secure = exchange.secure || forwarded === "https";
  return `${secure ? "https" : "http"}://${exchange.host}${exchange.mount || basePath}`;
}

/** The headers of a response that no cache may keep. */
export function uncached(mediaType: string, others?: ResponseHeaders): ResponseHeaders {
  return { "content-type": mediaType, "cache-control": "no-store", ...others };
}

/** The refusal of a body that never arrived whole. */
export function cutShort(): InvalidRequestError {
  return new InvalidRequestError(table.BODY_CUT_SHORT);
}
