/** An exchange over the web's `Request` and `Response`. */

import { cutShort, type Exchange, type ResponseHeaders } from "./exchange.js";

const UTF8 = new TextEncoder();

/** Hands the response to `deliver` as soon as its head is known. */
export class FetchExchange implements Exchange {
  readonly method: string;
  readonly path: string;
  readonly mount = "";
  readonly query: URLSearchParams | undefined;
  readonly headers: Headers;
  readonly host: string;
  readonly secure: boolean;
  readonly peer = "";
  finishHeaders = (headers: ResponseHeaders) => headers;
  #body: ReadableStreamDefaultController<Uint8Array> | undefined;
  #stallMs = 0;
  #onPull: (() => void) | undefined;
  #onDisconnect: (() => void) | undefined;

  constructor(
    readonly request: Request,
    private readonly deliver: (response: Response) => void,
  ) {
    const url = new URL(request.url);
    this.method = request.method;
    this.path = url.pathname;
    this.query = url.search ? url.searchParams : undefined;
    this.headers = request.headers;
    // Next.js puts its own address in the URL.
    this.host = request.headers.get("host") ?? url.host;
    this.secure = url.protocol === "https:";
  }

  async readBody(take: (piece: Uint8Array) => void): Promise<void> {
    const reader = this.request.body?.getReader();
    const next = () => reader?.read().catch(() => Promise.reject(cutShort()));
    for (let read = await next(); read?.value; read = await next()) take(read.value);
  }

  respond(status: number, headers: ResponseHeaders, body?: string): void {
    const init = { status, headers: this.finishHeaders(headers) };
    this.deliver(new Response(this.method === "HEAD" ? null : body, init));
  }

  begin(status: number, headers: ResponseHeaders, stallMs: number): void {
    this.#stallMs = stallMs;
    const body = new ReadableStream<Uint8Array>({
      start: (controller) => {
        this.#body = controller;
      },
      pull: () => this.#onPull?.(),
      cancel: () => {
        this.#body = undefined;
        this.abort();
      },
    });
    this.deliver(new Response(body, { status, headers: this.finishHeaders(headers) }));
  }

  async write(chunk: string): Promise<void> {
    this.#body?.enqueue(UTF8.encode(chunk));
    if (!this.#body || (this.#body.desiredSize ?? 0) > 0) return;
    const timer = setTimeout(() => this.abort(), this.#stallMs);
    await new Promise<void>((resolve) => {
      this.#onPull = resolve;
    });
    clearTimeout(timer);
  }

  end(): void {
    this.#body?.close();
    this.#body = undefined;
  }

  onDisconnect(listener: () => void): void {
    this.#onDisconnect = listener;
    if (this.request.signal.aborted) listener();
    else this.request.signal.addEventListener("abort", () => this.abort());
  }

  abort(): void {
    this.end();
    this.#onDisconnect?.();
    this.#onPull?.();
  }
}
