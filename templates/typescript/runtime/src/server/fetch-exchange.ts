/** An exchange over the web's `Request` and `Response`. */

import { readAtMost } from "./body.js";
import { cutShort, type Exchange, type ResponseHeaders, tooLarge } from "./exchange.js";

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
  #body: ReadableStreamDefaultController<Uint8Array> | undefined;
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
    this.host = url.host;
    this.secure = url.protocol === "https:";
  }

  async readBody(limit: number): Promise<Uint8Array> {
    const body = await readAtMost(this.request.body, limit).catch(() => {
      throw cutShort();
    });
    if (body === undefined) throw tooLarge(limit);
    return body;
  }

  respond(status: number, headers: ResponseHeaders, body?: string): void {
    this.deliver(new Response(this.method === "HEAD" ? null : body, { status, headers }));
  }

  begin(headers: ResponseHeaders): void {
    const body = new ReadableStream<Uint8Array>({
      start: (controller) => {
        this.#body = controller;
      },
      pull: () => this.#onPull?.(),
      cancel: () => {
        this.#body = undefined;
        this.#disconnect();
      },
    });
    this.deliver(new Response(body, { headers }));
  }

  async write(chunk: string): Promise<void> {
    this.#body?.enqueue(UTF8.encode(chunk));
    if (this.#body?.desiredSize === undefined || this.request.signal.aborted) return;
    if ((this.#body.desiredSize ?? 0) > 0) return;
    await new Promise<void>((resolve) => {
      this.#onPull = resolve;
    });
  }

  end(chunk: string): void {
    if (chunk) this.#body?.enqueue(UTF8.encode(chunk));
    this.#body?.close();
  }

  onDisconnect(listener: () => void): void {
    this.#onDisconnect = listener;
    if (this.request.signal.aborted) listener();
    else this.request.signal.addEventListener("abort", () => this.#disconnect());
  }

  #disconnect(): void {
    this.#onDisconnect?.();
    this.#onPull?.();
  }
}
