/** Carries operations to one agent, with retries and failover. */

import { checkedParams, InvalidParamsError } from "../errors.js";
import { requestTimeoutSeconds } from "../limits.js";
import type { Operation } from "../protocol.js";
import * as table from "../tables/client.js";
import { clientSpan, type Span } from "../telemetry/index.js";
import {
  type AgentCard,
  isTerminal,
  type SendMessageRequest,
  type StreamResponse,
} from "../types.js";
import type { Endpoint } from "./endpoints.js";
import { didNotRun, isAmong, markNotRun, StreamEndedError, TransportError } from "./errors.js";
import type { CallOptions, ClientOptions } from "./options.js";
import { withRetries } from "./retry.js";
import { endsStream, stateOf } from "./transport.js";
import { Watchdog } from "./watchdog.js";

/** An agent's interfaces, with the defaults of its calls. */
export class Channel {
  /** The interface that the next call tries first. */
  endpoint: Endpoint;
  /** Whether the card promises streams, and the agent has not shown that it has none. */
  streams: boolean;

  constructor(
    readonly card: AgentCard,
    private readonly endpoints: [Endpoint, ...Endpoint[]],
    readonly defaults: ClientOptions,
  ) {
    this.endpoint = endpoints[0];
    this.streams = !!card.capabilities.streaming;
  }

  /** The milliseconds allowed to a call with these options. */
  timeoutMs(options: CallOptions, waitsForTask: boolean): number {
    const { limits, timeoutMs } = this.defaults;
    const seconds = limits?.requestTimeoutSeconds ?? requestTimeoutSeconds;
    return options.timeoutMs ?? timeoutMs ?? (waitsForTask ? table.SEND_TIMEOUT_MS : seconds * 1e3);
  }

  /** Performs an operation that has one answer. */
  async call<Req, Res>(
    operation: Operation<Req, Res>,
    request: Req,
    options: CallOptions = {},
  ): Promise<Res> {
    const watchdog = new Watchdog(options.signal ?? this.defaults.signal);
    const span = clientSpan(operation.name, this.endpoint.address);
    let failure: unknown;
    try {
      return (await this.#perform(operation, request, options, watchdog, span)) as Res;
    } catch (error) {
      failure = error;
      throw error;
    } finally {
      watchdog.release();
      span.end(failure);
    }
  }

  /** Performs a streaming operation. Only the wait for its first event is retried. */
  async *stream<Req>(
    operation: Operation<Req, StreamResponse>,
    request: Req,
    options: CallOptions = {},
  ): AsyncGenerator<StreamResponse, void> {
    const watchdog = new Watchdog(options.signal ?? this.defaults.signal);
    const span = clientSpan(operation.name, this.endpoint.address);
    let failure: unknown;
    let [hasEnded, mayEnd] = [false, false];
    try {
      const events = await this.#perform(operation, request, options, watchdog, span);
      for await (const event of events as AsyncIterable<StreamResponse>) {
        watchdog.disarm();
        const state = stateOf(event);
        hasEnded ||= !!state && isTerminal(state);
        mayEnd = endsStream(event);
        yield event;
        if (hasEnded) watchdog.arm(table.CLOSE_TIMEOUT_MS);
      }
      if (!mayEnd) throw new StreamEndedError(table.STREAM_ENDED);
    } catch (error) {
      // Once the task has ended, nothing that befalls the connection is an error.
      if (hasEnded && (error instanceof TransportError || watchdog.signal.aborted)) return;
      failure = error;
      watchdog.abort(error);
      throw error;
    } finally {
      watchdog.release();
      span.end(failure);
    }
  }

  #perform<Req>(
    operation: Operation<Req, unknown>,
    given: Req,
    options: CallOptions,
    watchdog: Watchdog,
    span: Span,
  ): Promise<unknown> {
    const { defaults, endpoints } = this;
    const request = this.#checked(operation, given);
    const { message, configuration } = request as Partial<SendMessageRequest>;
    const waitsForTask = !!message && (operation.streaming || !configuration?.returnImmediately);
    const { signal } = watchdog.arm(this.timeoutMs(options, waitsForTask));
    const headers = [defaults, options].flatMap((each) => Object.entries(each.headers ?? {}));

    /** Makes the call at the first interface that takes a connection. */
    const attempt = async () => {
      const first = this.endpoint;
      for (let endpoint = first; ; ) {
        try {
          return await endpoint.send({
            operation,
            request,
            interface: endpoint.interface,
            headers: Object.fromEntries(headers.map(([key, value]) => [key.toLowerCase(), value])),
            query: {},
            extensions: [...new Set([defaults, options].flatMap((each) => each.extensions ?? []))],
            trace: span.headers(),
            idleTimeoutMs: options.idleTimeoutMs ?? defaults.idleTimeoutMs ?? table.IDLE_TIMEOUT_MS,
            signal,
          });
        } catch (error) {
          if (isAmong(error, table.REFUSALS)) markNotRun(error);
          if (!(error instanceof TransportError && didNotRun(error))) throw error;
          endpoint = endpoints[endpoints.indexOf(endpoint) + 1] ?? endpoints[0];
          this.endpoint = endpoint;
          if (endpoint === first) throw error;
        }
      }
    };
    return withRetries(attempt, watchdog, operation.idempotent, options.retry ?? defaults.retry);
  }

  /** The request in its canonical form, with the interface's tenant. */
  #checked<Req>(operation: Operation<Req, unknown>, request: Req): Req {
    const { name, capability, refusal: Refusal } = operation;
    const { tenant } = this.endpoint.interface;
    const given = (request as { tenant?: string } | undefined)?.tenant;
    try {
      if (capability && Refusal && !this.card.capabilities[capability]) {
        throw new Refusal(table.lacksCapability(name, capability));
      }
      if (tenant && given && given !== tenant) {
        throw new InvalidParamsError(table.otherTenant(tenant, given));
      }
      return checkedParams(operation.request, tenant ? { ...request, tenant } : request);
    } catch (error) {
      throw markNotRun(error);
    }
  }
}
