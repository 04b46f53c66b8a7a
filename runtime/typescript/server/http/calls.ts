/** Carries one call from an HTTP request into the pipeline, and its answer back. */

import type { Call } from "../../core/call.js";
import { type Text, writesOf } from "../../core/rope.js";
import { milliseconds } from "../../core/timers.js";
import * as table from "../../tables/server.js";
import { reserveAnswer } from "../memory.js";
import type { Pipeline } from "../pipeline.js";
import type { OpenStream } from "../stream.js";
import type { Binding } from "./binding.js";
import { readJson } from "./body.js";
import { type Exchange, type ResponseHeaders, uncached } from "./exchange.js";
import { errorFrame, Frames, STREAM_HEADERS } from "./sse.js";

/** One call over HTTP. */
export class HttpCall {
  readonly #call: Call;

  constructor(
    private readonly pipeline: Pipeline,
    private readonly exchange: Exchange,
    private readonly binding: Binding,
    baseUrl: string,
  ) {
    const { headers, query, peer, request, headBytes } = exchange;
    this.#call = pipeline.open({ headers, query, peer, request, headBytes, baseUrl });
  }

  /** Answers the call, whatever goes wrong. */
  async answer(): Promise<void> {
    const { pipeline, exchange, binding } = this;
    const call = this.#call;
    try {
      await pipeline.admit(call);
      const { operation, params } = binding.decode(
        exchange,
        await readJson(exchange, call.hold, pipeline.limits),
      );
      call.version = binding.version;
      if (operation.streaming)
        return await this.#stream(await pipeline.stream(operation, params, call));
      const body = binding.encode(await pipeline.unary(operation, params, call));
      reserveAnswer(call.hold, body.length, operation.idempotent ?? false);
      await this.#respond(200, uncached(binding.mediaType, pipeline.responseHeaders(call)), body);
    } catch (cause) {
      const error = pipeline.publicError(cause, call);
      const [status, body] = binding.encodeError(error);
      const headers = uncached(binding.mediaType, pipeline.responseHeaders(call, error));
      if (status !== 200 || !binding.expectsEvents) await this.#respond(status, headers, body);
      else await this.#respond(status, { ...STREAM_HEADERS }, errorFrame(body));
    } finally {
      call.hold.release();
    }
  }

  async #respond(status: number, headers: ResponseHeaders, body: Text): Promise<void> {
    if (body.length <= table.PIECE_BYTES) return this.exchange.respond(status, headers, `${body}`);
    this.exchange.begin(status, headers, milliseconds(this.pipeline.limits.requestTimeoutSeconds));
    await this.#write(body);
    this.exchange.end();
  }

  /** Sends a stream. An error before the first event is thrown, to be an ordinary response. */
  async #stream(events: OpenStream): Promise<void> {
    const { pipeline, exchange, binding } = this;
    const period = pipeline.limits.keepAliveSeconds || 1;
    const begin = () => {
      const headers = { ...STREAM_HEADERS, ...pipeline.responseHeaders(this.#call) };
      exchange.begin(200, headers, milliseconds(table.STALL_PERIODS * period));
    };
    const write = (text: Text) => this.#write(text).catch(() => exchange.abort());
    const frames = new Frames({ begin, write }, this.#call.hold, period);
    exchange.onDisconnect(() => events.close());
    try {
      for await (const event of events) {
        const room = frames.addEvent(binding.encode(event));
        if (room) await room;
      }
      if (!frames.hasBegun) begin();
    } catch (cause) {
      if (!frames.hasBegun) throw cause;
      frames.add(errorFrame(binding.encodeError(pipeline.publicError(cause, this.#call))[1]));
    } finally {
      await frames.close();
    }
    exchange.end();
  }

  /** Writes in pieces, and is cut off if it stalls while other calls need its share of the budget. */
  async #write(text: Text): Promise<void> {
    for (const piece of text.length <= table.PIECE_BYTES ? [`${text}`] : writesOf(text)) {
      this.#call.hold.watch(this.pipeline.limits.stallSeconds, () => this.exchange.abort());
      await this.exchange.write(piece);
    }
    this.#call.hold.unwatch();
  }
}
