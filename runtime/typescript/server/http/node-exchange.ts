/** An exchange over Node's own request and response, with no web objects in between. */

import type { IncomingMessage, ServerResponse } from "node:http";
import { Socket } from "node:net";
import type { HeaderReader } from "../../core/call.js";
import { nextRound } from "../../core/timers.js";
import { VALUE_BYTES } from "../../tables/server.js";
import { cutShort, type Exchange, type ResponseHeaders } from "./exchange.js";

/** A request with what Express may have added to it. */
type NodeRequest = IncomingMessage & { baseUrl?: string; ip?: string; body?: unknown };

/** A request of `node:http` or Express. */
export class NodeExchange implements Exchange {
  readonly method: string;
  readonly path: string;
  readonly mount: string;
  readonly query: URLSearchParams | undefined;
  readonly headers: HeaderReader;
  readonly host: string;
  readonly secure: boolean;
  readonly peer: string;
  readonly headBytes: number;
  finishHeaders = (headers: ResponseHeaders) => headers;

  constructor(
    readonly request: NodeRequest,
    private readonly response: ServerResponse,
    private readonly timeoutMs: number,
  ) {
    const target = request.url ?? "/";
    const mark = target.indexOf("?");
    this.method = request.method ?? "GET";
    this.path = mark < 0 ? target : target.slice(0, mark);
    this.mount = request.baseUrl ?? "";
    this.query = mark < 0 ? undefined : new URLSearchParams(target.slice(mark));
    this.headers = { get: (name) => joined(request.headers[name.toLowerCase()]) };
    this.host = request.headers.host ?? "";
    this.secure = "encrypted" in request.socket;
    this.peer = request.ip ?? request.socket.remoteAddress ?? "";
    this.headBytes = headBytes(request);
    if (!response.socket && request.socket instanceof Socket) closeWith(request.socket, response);
  }

  async readBody(take: (piece: Uint8Array) => void): Promise<void> {
    const { request } = this;
    if (request.readableEnded) return take(alreadyRead(request.body));
    if (request.destroyed) throw cutShort();
    await new Promise((resolve, reject) => {
      request.on("end", resolve).on("error", () => reject(cutShort()));
      request.on("data", function collect(piece: Buffer) {
        try {
          take(piece);
        } catch (error) {
          // The rest flows by unread, so that the caller gets to hear the refusal.
          request.off("data", collect);
          reject(error);
        }
      });
    });
    await nextRound();
  }

  respond(status: number, headers: ResponseHeaders, body?: string): void {
    if (this.response.headersSent) return void this.abort();
    // Node would copy a text to join it to the head, and measure it once more.
    const bytes = body === undefined ? undefined : Buffer.from(body);
    if (bytes) headers["content-length"] = `${bytes.length}`;
    // Middleware replaces these methods with ones that cannot be chained.
    const { response } = this;
    response.writeHead(status, this.finishHeaders(headers));
    response.end(bytes);
    if (!response.writableFinished) response.setTimeout(this.timeoutMs, () => response.destroy());
  }

  begin(status: number, headers: ResponseHeaders, stallMs: number): void {
    if (this.response.headersSent) return void this.abort();
    this.response.writeHead(status, this.finishHeaders(headers));
    this.response.setTimeout(stallMs, () => this.abort());
  }

  write(chunk: string): Promise<void> {
    const { response } = this;
    return new Promise((resolve) => {
      if (response.destroyed || response.write(chunk)) return resolve();
      const resume = () => {
        response.off("drain", resume).off("close", resume);
        resolve();
      };
      response.on("drain", resume).on("close", resume);
    });
  }

  end(): void {
    this.response.end();
  }

  abort(): void {
    this.response.destroy();
  }

  onDisconnect(listener: () => void): void {
    if (this.response.destroyed) listener();
    else this.response.once("close", listener);
  }
}

/** What a request's path and headers weigh. Adapters for serverless hosts give no raw headers. */
export function headBytes({ url = "", rawHeaders = [] }: IncomingMessage): number {
  return rawHeaders.reduce((size, text) => size + text.length + VALUE_BYTES / 2, url.length);
}

/** Node never closes a pipelined response whose connection ends before its turn has come. */
function closeWith(socket: Socket, response: ServerResponse): void {
  const close = () => {
    if (response.socket) return;
    response.destroy();
    response.emit("close");
  };
  if (socket.destroyed) return void close();
  socket.setMaxListeners(0).once("close", close);
  response.once("close", () => socket.off("close", close));
}

function joined(value: unknown): string | null {
  return typeof value === "string" ? value : Array.isArray(value) ? value.join(", ") : null;
}

/** The body that a middleware such as `express.json()` has consumed. */
function alreadyRead(body: unknown): Uint8Array {
  if (body instanceof Uint8Array) return body;
  return Buffer.from(typeof body === "string" ? body : (JSON.stringify(body) ?? ""));
}
