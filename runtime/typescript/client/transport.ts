/** What carries a call to an agent, and what may stand in its way. Neither knows HTTP. */

import type { Operation } from "../protocol.js";
import { STREAM_ENDED } from "../tables/client.js";
import {
  type AgentInterface,
  isInterrupted,
  isTerminal,
  type StreamResponse,
  type TaskState,
} from "../types.js";
import { StreamEndedError } from "./errors.js";

/** One try of an operation at one interface. An interceptor may change it. */
export interface ClientCall {
  readonly operation: Operation<unknown, unknown>;
  /** Of the operation's request type. Replace it to change it: a retry sends it again. */
  request: unknown;
  readonly interface: AgentInterface;
  /** The caller's headers and credentials, by lower-case name. */
  headers: Record<string, string>;
  /** The credentials that the card wants in the query of a URL. */
  query: Record<string, string>;
  /** The URIs of the extensions to request. */
  extensions: string[];
  /** The headers that carry the caller's trace. */
  trace: Record<string, string>;
  /** The silence, after its first event, at which a stream fails. */
  idleTimeoutMs: number;
  /** Once it aborts, the call must fail with its reason. */
  signal: AbortSignal;
}

/**
 * Carries calls to one interface of an agent. It throws the agent's error as its type and its own
 * as a `TransportError`, through `markNotRun` if the request surely never left. Retries and
 * timeouts are the client's.
 */
export interface Transport {
  /** Gives the answer, of the operation's response type. */
  unary(call: ClientCall): Promise<unknown>;
  /** Gives the events of a streaming operation. */
  stream(call: ClientCall): AsyncGenerator<StreamResponse, void>;
}

/** The rest of a call. It gives the response, or a stream's events once the first has come. */
export type Proceed = (call: ClientCall) => Promise<unknown>;

/** Runs around each try of a call, as in `return proceed(call)`. */
export type ClientInterceptor = (call: ClientCall, proceed: Proceed) => Promise<unknown>;

/** The way of a call through the interceptors, in order, to the transport. */
export function chain(interceptors: readonly ClientInterceptor[], transport: Transport): Proceed {
  return interceptors.reduceRight<Proceed>(
    (rest, intercept) => (call) => intercept(call, rest),
    (call) =>
      call.operation.streaming ? afterFirstEvent(transport.stream(call)) : transport.unary(call),
  );
}

/** All the events, once the first has come. A generator around them would slow each down. */
async function afterFirstEvent(events: AsyncGenerator<StreamResponse, void>) {
  let first: IteratorResult<StreamResponse, void> | undefined = await events.next();
  if (first.done) throw new StreamEndedError(STREAM_ENDED);
  const whole: AsyncIterableIterator<StreamResponse> = {
    next() {
      const next = Promise.resolve(first ?? events.next());
      first = undefined;
      return next;
    },
    return: () => events.return(),
    [Symbol.asyncIterator]: () => whole,
  };
  return whole;
}

/** The state that an event reports, if it reports one. */
export function stateOf(event: StreamResponse): TaskState | undefined {
  return (event.statusUpdate ?? event.task)?.status.state;
}

/** Whether nothing more happens after this event unless the caller acts. */
export function endsStream(event: StreamResponse): boolean {
  const state = stateOf(event);
  return state ? isTerminal(state) || isInterrupted(state) : !!event.message;
}
