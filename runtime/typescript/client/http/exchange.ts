/** One HTTP exchange: redirects, size limits, and network faults as our own errors. */

import { readAtMost } from "../../core/bytes.js";
import { attempt, isObject, type JsonObject } from "../../core/parser.js";
import { after } from "../../core/timers.js";
import { InvalidAgentResponseError, InvalidParamsError } from "../../errors.js";
import * as table from "../../tables/client.js";
import { CallTimeoutError, markNotRun, ResponseTooLargeError, TransportError } from "../errors.js";
import { origin, parseUrl, withoutQuery } from "../urls.js";
import { abortable } from "../watchdog.js";
import { defaultFetch } from "./node.js";

/** A request as HTTP carries it. Header names are in lower case. */
export interface HttpRequest {
  method: string;
  url: URL;
  headers: Record<string, string>;
  body?: string | undefined;
}

/** The part of `fetch` that the client uses. It must not follow redirects itself. */
export type Fetch = (
  url: URL,
  init: Omit<HttpRequest, "url"> & { signal: AbortSignal; redirect: "manual" },
) => Promise<FetchResponse>;

/** The part of a `Response` that the client reads. */
export interface FetchResponse {
  readonly status: number;
  readonly headers: Pick<Headers, "get">;
  readonly body: { getReader(): BodyReader } | null;
}

type BodyReader = { read(): Promise<{ value?: Uint8Array }>; cancel(): Promise<unknown> };

/** How requests are sent. */
export interface HttpOptions {
  /** Carries the requests. Defaults to `nodeFetch()` under Node, and else to `globalFetch`. */
  fetch?: Fetch;
  /**
   * Adds the headers that sign each HTTP request to the agent, its card's included, once nothing
   * else will change it. It is guarded like credentials.
   */
  sign?: (request: HttpRequest) => void | Promise<void>;
}

/** The error codes that Node, Bun and undici give when no request was written. */
const NEVER_CONNECTED = /CONN.*REFUSED|ENOTFOUND|EAI_AGAIN|CONNECT_TIMEOUT|CERT|VERIFY/i;

let shared: Fetch | undefined;

function sharedFetch(): Fetch {
  shared ??= defaultFetch();
  return shared;
}

/** Sends a request, and follows redirects. One that leaves the origin drops the headers. */
export async function send(
  { method, url, headers, body }: HttpRequest,
  signal: AbortSignal,
  { fetch = sharedFetch(), sign }: HttpOptions,
  mayLeaveOrigin = false,
): Promise<HttpResponse> {
  for (let redirects = 0; ; redirects++) {
    // A page sends its browser's name, and any other would need the agent's consent.
    const name = globalThis.location?.origin ? undefined : { "user-agent": table.USER_AGENT };
    const sent: HttpRequest = { method, url, headers: { ...name, ...headers }, body };
    if (sign) await abortable(Promise.resolve(sign(sent)), signal);
    let response: HttpResponse;
    try {
      const init = { method, headers: sent.headers, body, signal, redirect: "manual" } as const;
      response = new HttpResponse(await fetch(sent.url, init), url, signal);
    } catch (error) {
      signal.throwIfAborted();
      throw networkError(url, error);
    }
    const { status } = response;
    const location = status > 300 && status < 400 && response.headers.get("location");
    if (!location && status) return response;
    response.close();
    // A browser hides where a redirect leads, and gives the status 0.
    const target = location && parseUrl(location, url, InvalidAgentResponseError);
    const leaves = !target || origin(target) !== origin(url);
    if (
      !target ||
      redirects === table.MAX_REDIRECTS ||
      (leaves && (!mayLeaveOrigin || (url.protocol === "https:" && target.protocol === "http:"))) ||
      (method !== "GET" && status < 307)
    ) {
      const where = target ? withoutQuery(target) : "a hidden URL";
      throw new InvalidAgentResponseError(table.badRedirect(withoutQuery(url), where));
    }
    url = target;
    if (leaves) [headers, sign] = [{}, undefined];
  }
}

/** A response whose body is read piece by piece, which fails as soon as `signal` aborts. */
export class HttpResponse {
  readonly status: number;
  readonly headers: FetchResponse["headers"];
  readonly #reader: BodyReader | undefined;

  constructor(
    response: FetchResponse,
    readonly url: URL,
    private readonly signal: AbortSignal,
  ) {
    this.status = response.status;
    this.headers = response.headers;
    this.#reader = response.body?.getReader();
  }

  /** The next bytes, or undefined at the end. Fails if they take longer than `idleMs`. */
  async next(idleMs = Infinity): Promise<Uint8Array | undefined> {
    // Node's `fetch` may never settle a read that begins after the abort.
    this.signal.throwIfAborted();
    let failure: Error | undefined;
    const giveUp = () => {
      failure = new CallTimeoutError(table.noAnswer(idleMs / 1000));
      this.close();
    };
    const timer = idleMs < Infinity ? after(idleMs / 1000, giveUp) : undefined;
    const read = await this.#reader?.read().catch((error): undefined => {
      failure ??= markNotRun(networkError(this.url, error), false);
    });
    clearTimeout(timer);
    this.signal.throwIfAborted();
    if (failure) throw failure;
    return read?.value;
  }

  /** The whole body, which may be at most `limit` bytes. */
  async text(limit: number): Promise<string> {
    const text = await readAtMost(() => this.next(), limit);
    if (text !== undefined) return text;
    this.close();
    throw new ResponseTooLargeError(table.responseTooLarge(withoutQuery(this.url), limit));
  }

  /** Drops what is left. */
  close(): void {
    this.#reader?.cancel().catch(() => {});
  }
}

/** Shows only the cause's code: its text may quote a header or the URL's query. */
function networkError(url: URL, error: unknown): TransportError {
  type Fault = { code?: unknown; syscall?: string; cause?: Fault } | undefined;
  const { code = "network error", syscall } = (error as Fault)?.cause ?? (error as Fault) ?? {};
  return markNotRun(
    new TransportError(table.connectionFailed(url.origin, `${code}`)),
    syscall === "connect" || NEVER_CONNECTED.test(`${code}`),
  );
}

/** Lower-cases the names, and refuses what HTTP cannot carry without showing the value. */
export function checkedHeaders(headers: Record<string, string> = {}): Record<string, string> {
  const checked: Record<string, string> = {};
  for (const [name, value] of Object.entries(headers)) {
    if (!/^[\w!#$%&'*+.^`|~-]+$/.test(name) || /^\s|[^\t -~]|\s$/.test(value)) {
      throw new InvalidParamsError(table.badHeader(JSON.stringify(name)));
    }
    checked[name.toLowerCase()] = value;
  }
  return checked;
}

/** The seconds that a response's `Retry-After` asks for. */
export function retryAfter(response: HttpResponse): number | undefined {
  const value = response.headers.get("retry-after") ?? "";
  const seconds = /^\d+$/.test(value) ? Number(value) : (Date.parse(value) - Date.now()) / 1000;
  return Number.isNaN(seconds) ? undefined : Math.max(0, seconds);
}

/** The JSON object in `text`, if that is what it holds. */
export function jsonObject(text: string): JsonObject | undefined {
  const value = attempt(() => JSON.parse(text));
  return isObject(value) ? (value as JsonObject) : undefined;
}
