/** The transport of the JSON-RPC and HTTP+JSON bindings. */

import { isLegacyVersion } from "../../compat/versions.js";
import { TaskNotFoundError } from "../../errors.js";
import { maxEventBytes, maxResponseBytes } from "../../limits.js";
import { JSONRPC_BINDING, VERSION_HEADER } from "../../protocol.js";
import { JSON_LINES } from "../../tables/client.js";
import type { AgentInterface, StreamResponse } from "../../types.js";
import { markNotRun } from "../errors.js";
import type { ClientOptions } from "../options.js";
import type { ClientCall, Transport } from "../transport.js";
import { parseUrl } from "../urls.js";
import { AnswerReader, httpError } from "./answers.js";
import { type Binding, HTTP_JSON, JSON_RPC } from "./binding.js";
import { checkedHeaders, type HttpRequest, type HttpResponse, send } from "./exchange.js";
import { EVENT_STREAM, EventDecoder } from "./sse.js";

const OPEN_BRACE = 0x7b;

/** Carries calls to one interface over HTTP. */
export class HttpTransport implements Transport {
  readonly #isRpc: boolean;
  readonly #isLegacy: boolean;
  readonly #logged = new Set<string>();
  #binding: Binding | undefined;
  readonly #url: URL;
  readonly #options: ClientOptions;
  readonly #maxBytes: number;

  constructor({ url, protocolBinding, protocolVersion }: AgentInterface, options: ClientOptions) {
    this.#isRpc = protocolBinding.toUpperCase() === JSONRPC_BINDING;
    this.#isLegacy = isLegacyVersion(protocolVersion);
    if (!this.#isLegacy) this.#binding = this.#isRpc ? JSON_RPC : HTTP_JSON;
    this.#url = parseUrl(url);
    this.#options = options;
    this.#maxBytes = options.limits?.maxResponseBytes ?? maxResponseBytes;
  }

  async unary(call: ClientCall): Promise<unknown> {
    const [response, reader] = await this.#open(call);
    return reader.read(await response.text(this.#maxBytes));
  }

  async *stream(call: ClientCall): AsyncGenerator<StreamResponse, void> {
    const [response, reader] = await this.#open(call);
    const type = response.headers.get("content-type")?.toLowerCase() ?? "";
    const isLines = JSON_LINES.some((word) => type.includes(word));
    if (!isLines && !type.includes(EVENT_STREAM)) {
      // Some agents answer with one plain result, and most send an early error that way.
      for (const data of documents(await response.text(this.#maxBytes))) {
        const event = await reader.read(data);
        if (event) yield event as StreamResponse;
      }
      return;
    }
    const limit = this.#options.limits?.maxEventBytes ?? maxEventBytes;
    let decoder: EventDecoder | undefined;
    // Until the first event, the call's own timeout applies.
    let idleMs: number | undefined;
    try {
      for (;;) {
        const chunk = await response.next(idleMs);
        // Some agents label lines of JSON as server-sent events.
        decoder ??= new EventDecoder(limit, isLines || chunk?.[0] === OPEN_BRACE);
        for (const data of decoder.feed(chunk)) {
          let event = reader.read(data);
          if (event instanceof Promise) event = await event;
          if (!event) continue;
          idleMs = call.idleTimeoutMs;
          yield event as StreamResponse;
        }
        if (!chunk) return;
      }
    } finally {
      response.close();
    }
  }

  /** Sends the call, and returns a successful response with its reader. */
  async #open(call: ClientCall): Promise<[HttpResponse, AnswerReader]> {
    this.#binding ??= (await import("./lenient.js"))[
      this.#isRpc ? "LEGACY_JSON_RPC" : "LEGACY_HTTP_JSON"
    ];
    const response = await send(this.#encode(call, this.#binding), call.signal, this.#options);
    if (response.status < 300) {
      return [response, new AnswerReader(call, this.#binding, this.#logged, this.#options.logger)];
    }
    const body = await response.text(this.#maxBytes);
    const error = httpError(response, body, [call.headers, call.query].flatMap(Object.values));
    // In 0.3 only the status tells what went wrong.
    const namesTask = this.#isLegacy && !this.#isRpc && call.operation.routes[0].path.includes("{");
    throw namesTask && response.status === 404 ? new TaskNotFoundError(error.message) : error;
  }

  #encode({ operation, request, extensions, ...call }: ClientCall, binding: Binding): HttpRequest {
    const { encode, mediaType, version, extensionsHeader } = binding;
    try {
      const { method, url, body } = encode(new URL(this.#url), operation, request);
      for (const [name, value] of Object.entries(call.query)) url.searchParams.set(name, value);
      const headers = checkedHeaders({
        accept: mediaType,
        // A compressor may hold events back until it has a block's worth.
        ...(operation.streaming && { accept: EVENT_STREAM, "accept-encoding": "identity" }),
        ...(body && { "content-type": mediaType }),
        [VERSION_HEADER]: version,
        ...(extensions.length > 0 && { [extensionsHeader]: extensions.join() }),
        ...call.trace,
        ...call.headers,
      });
      return { method, url, headers, body };
    } catch (error) {
      throw markNotRun(error);
    }
  }
}

/** A body, or each of its lines if it has one object after another. */
function documents(body: string): string[] {
  return /}\r?\n{/.test(body) ? body.split("\n").filter((line) => line[0] === "{") : [body];
}
