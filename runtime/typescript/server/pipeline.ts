/** The steps that every call takes, in order, whichever binding carries it. */

import { LEGACY_EXTENSIONS_HEADER } from "../compat/index.js";
import { Budget } from "../core/budget.js";
import { Call, type CallContext, type CallMetadata } from "../core/call.js";
import { describe, type Logger } from "../core/logger.js";
import { isObject } from "../core/wire.js";
import * as errors from "../errors.js";
import type { Limits } from "../limits.js";
import {
  EXTENSIONS_HEADER,
  GET_EXTENDED_AGENT_CARD,
  type Operation,
  PROTOCOL_VERSION,
} from "../protocol.js";
import * as table from "../tables/server.js";
import { serverSpan } from "../telemetry/index.js";
import { type AgentCard, SendMessageRequest } from "../types.js";
import { type Access, RequestCredentials } from "./access.js";
import type { CardPublisher } from "./card.js";
import type { Shortcuts } from "./encoded.js";
import { type Lifecycle, Supervisor } from "./lifecycle.js";
import { overlongList, reserveCall } from "./memory.js";
import { RateLimiter } from "./rate.js";
import { repairMessage } from "./repairs.js";
import type { Service } from "./service.js";
import { OpenStream } from "./stream.js";

/**
 * Runs around a call of the service, and usually returns `proceed(request)`.
 * The result of a streaming operation is an async iterable of its events.
 */
export type ServerInterceptor = (
  operation: Operation,
  request: unknown,
  call: CallContext,
  proceed: (request: unknown) => Promise<unknown>,
) => unknown;

/** Any method of a service. The operation's table entry vouches for the types. */
type Method = (request: unknown, call: CallContext) => unknown;

const EXTENSIONS = EXTENSIONS_HEADER.toLowerCase();
const LEGACY_EXTENSIONS = LEGACY_EXTENSIONS_HEADER.toLowerCase();

/**
 * Authenticate, rate, capability, extensions, parameters, room, interceptors, service.
 *
 * A binding calls `open`, `admit`, and then `unary` or `stream`. It sends `responseHeaders` with
 * the answer, and a failure as its `publicError`.
 */
export class Pipeline {
  readonly budget: Budget;
  readonly supervisor: Supervisor;
  readonly #rate: RateLimiter | undefined;
  readonly #required: readonly string[];

  constructor(
    private readonly service: Partial<Service> & Lifecycle & { shortcuts?: Shortcuts },
    private readonly card: AgentCard,
    private readonly access: Access,
    readonly publisher: CardPublisher,
    readonly limits: Limits,
    private readonly interceptors: readonly ServerInterceptor[],
    private readonly logger: Logger,
  ) {
    this.budget = new Budget(limits.maxBufferedBytes);
    this.supervisor = new Supervisor(service, limits, logger);
    if (limits.requestsPerMinute > 0) this.#rate = new RateLimiter(limits.requestsPerMinute);
    const extensions = card.capabilities.extensions ?? [];
    this.#required = extensions.flatMap(({ uri, required }) => (required && uri ? [uri] : []));
  }

  /** The context of a new call. */
  open(metadata: CallMetadata): Call {
    const { access } = this;
    const credentials = access.schemes.size ? new RequestCredentials(access, metadata) : undefined;
    const listed = metadata.headers.get(EXTENSIONS) || metadata.headers.get(LEGACY_EXTENSIONS);
    const extensions = listed ? [...new Set(listed.match(/[^\s,]+/g))] : [];
    return new Call(metadata, credentials, extensions, this.budget);
  }

  /** Authenticates and rates the caller, so that a stranger's parameters are never read. */
  async admit(call: Call): Promise<void> {
    if (call.credentials) call.caller = await call.credentials.authenticate();
    const refusal = this.#rate?.count(call.caller?.id ?? `@${call.peer}`);
    if (refusal) throw refusal;
  }

  /** Takes an admitted call, whose parameters are parsed JSON, to its result. */
  async unary(operation: Operation, params: unknown, call: Call): Promise<unknown> {
    if (!this.supervisor.started) await this.supervisor.tryToStart();
    const { request, span } = this.#accept(operation, params, call);
    try {
      const result = await span.run(() => this.#invoke(operation, request, call));
      span.end();
      return result;
    } catch (error) {
      span.end(error);
      throw error;
    }
  }

  /** Like `unary`, for events. The binding reads them to the end, or calls their `return`. */
  async stream(operation: Operation, params: unknown, call: Call): Promise<OpenStream> {
    const { supervisor } = this;
    if (!supervisor.started) await supervisor.tryToStart();
    const { request, span } = this.#accept(operation, params, call);
    const invoke = () => this.#invoke(operation, request, call);
    const stream = new OpenStream(invoke, span, () => {
      supervisor.openStreams.delete(stream);
      call.end();
    });
    supervisor.openStreams.add(stream);
    return stream;
  }

  /** What goes back beside a result, or beside an error. */
  responseHeaders(call: Call, error?: errors.A2AError): Record<string, string> {
    const headers: Record<string, string> = {};
    const name = call.version === PROTOCOL_VERSION ? EXTENSIONS : LEGACY_EXTENSIONS;
    if (call.activated.length > 0 && !error) headers[name] = call.activated.join(", ");
    if (error?.retryAfter !== undefined) headers["retry-after"] = `${Math.ceil(error.retryAfter)}`;
    const challenge = error && call.credentials?.challenge(error);
    if (challenge) headers["www-authenticate"] = challenge;
    return headers;
  }

  /** The error as the caller may see it. Any other exception's text goes to the log alone. */
  publicError(error: unknown, { peer }: { peer: string }): errors.A2AError {
    if (
      error instanceof errors.UnauthenticatedError ||
      error instanceof errors.PermissionDeniedError
    ) {
      this.logger.info(`refused a call from ${peer || "a peer"}: ${error.reason}`);
    }
    if (error instanceof errors.A2AError) return error;
    this.logger.error(`a call failed: ${describe(error)}`);
    return new errors.InternalError();
  }

  /** Gives the request and counts it as open until its span ends. Or refuses it. */
  #accept(operation: Operation, params: unknown, call: Call) {
    const { supervisor } = this;
    const span = serverSpan(operation.name, call.headers);
    const sends = sendsMessage(operation);
    try {
      const request = this.#check(operation, params, call);
      supervisor.admit(sends, operation.streaming);
      // The other calls are short, and a cancel must get through.
      const hold = sends || operation.streaming ? reserveCall(call) : undefined;
      if (sends) supervisor.openSends++;
      const end = (error?: unknown) => {
        span.end(error);
        if (sends) supervisor.openSends--;
        hold?.release();
      };
      return { request, span: { run: span.run, end } };
    } catch (error) {
      span.end(error);
      throw error;
    }
  }

  #check(operation: Operation, params: unknown, call: Call): unknown {
    const { capability, refusal: Refusal } = operation;
    if (capability && Refusal && !this.card.capabilities[capability]) {
      throw new Refusal(table.notDeclared(operation.name));
    }
    if (operation !== GET_EXTENDED_AGENT_CARD) {
      const missing = this.#required.find((uri) => !call.extensions.includes(uri));
      if (missing) throw new errors.ExtensionSupportRequiredError(table.extensionRequired(missing));
      for (const uri of this.#required) call.activate(uri);
    } else if (!call.caller) {
      throw new errors.UnauthenticatedError(table.EXTENDED_CARD_NEEDS_CALLER);
    }
    if (!isObject(params)) throw new errors.InvalidParamsError(table.PARAMS_NOT_OBJECT);
    const overlong = sendsMessage(operation) && overlongList(params, this.limits);
    if (overlong) throw overlong;
    repairMessage(params.message, call.version);
    const request = errors.checkedParams(operation.request, params);
    call.tenant = request.tenant || undefined;
    return request;
  }

  async #invoke(operation: Operation, request: unknown, call: Call, step = 0): Promise<unknown> {
    const interceptor = this.interceptors[step];
    const proceed = (next: unknown) => this.#invoke(operation, next, call, step + 1);
    if (interceptor) return interceptor(operation, request, call, proceed);
    // Interceptors get values, not the JSON of a shortcut.
    const shortcut = step === 0 ? this.service.shortcuts?.[operation.name] : undefined;
    const method = shortcut ?? this.service[operation.method as keyof Service];
    if (!method) throw new errors.UnsupportedOperationError(table.notOffered(operation.name));
    const result = await (method as Method).call(this.service, request, call);
    if (result === undefined) throw new TypeError(`${operation.method} returned nothing`);
    if (operation !== GET_EXTENDED_AGENT_CARD) return result;
    return this.publisher.complete(result as AgentCard, call.baseUrl);
  }
}

function sendsMessage(operation: Operation): boolean {
  return operation.request === SendMessageRequest;
}
