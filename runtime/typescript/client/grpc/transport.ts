/** The transport of the gRPC binding. */

import { PassThrough } from "node:stream";
import { isLegacyVersion } from "../../compat/versions.js";
import { grpc } from "../../core/grpc-libraries.js";
import { decodeStatus } from "../../core/grpc-status.js";
import { decode, encode, methodOf } from "../../core/protobuf.js";
import * as errors from "../../errors.js";
import { DEFAULT_LIMITS } from "../../limits.js";
import { EXTENSIONS_HEADER, PROTOCOL_VERSION, VERSION_HEADER } from "../../protocol.js";
import { BINDING_NOT_IN_USE, USER_AGENT } from "../../tables/client.js";
import * as table from "../../tables/grpc.js";
import type { AgentInterface, StreamResponse } from "../../types.js";
import {
  CredentialsError,
  DiscoveryError,
  markNotRun,
  ResponseTooLargeError,
  TransportError,
} from "../errors.js";
import { checkedHeaders } from "../http/exchange.js";
import type { ClientCall, Transport } from "../transport.js";
import { abortable, Watchdog } from "../watchdog.js";

/** Settings for the gRPC binding. */
export interface GrpcOptions {
  /** Whether to use TLS, or how. By default it is used, except on loopback and for `http:` URLs. */
  tls?: boolean | grpc.ChannelCredentials;
  /** The largest answer or event. */
  maxResponseBytes?: number;
}

/** What a client needs to speak gRPC: `{ transports: { GRPC: grpcTransport() } }`. */
export function grpcTransport(options: GrpcOptions = {}): (entry: AgentInterface) => Transport {
  return ({ url, protocolVersion }) => {
    if (isLegacyVersion(protocolVersion)) throw new DiscoveryError(BINDING_NOT_IN_USE);
    const [, scheme = "grpc", host, port] = url.toLowerCase().match(table.ADDRESS_PATTERN) ?? [];
    if (!host) throw new DiscoveryError(table.BAD_ADDRESS);
    const isPlain = scheme === "http" || (scheme === "grpc" && host.match(table.LOOPBACK_PATTERN));
    const target = `${host}:${port ?? (scheme === "http" ? 80 : 443)}`;
    return new GrpcTransport(target, { ...options, tls: options.tls ?? !isPlain });
  };
}

class GrpcTransport implements Transport {
  #client: grpc.Client | undefined;

  constructor(
    private readonly target: string,
    private readonly options: GrpcOptions,
  ) {}

  async unary(call: ClientCall): Promise<unknown> {
    let answer: unknown;
    for await (answer of this.#answers(call));
    if (answer === undefined) throw new errors.InvalidAgentResponseError();
    return answer;
  }

  stream(call: ClientCall): AsyncGenerator<StreamResponse, void> {
    return this.#answers(call) as AsyncGenerator<StreamResponse, void>;
  }

  /** On the wire, a unary answer is a stream of one. */
  async *#answers(call: ClientCall): AsyncGenerator<unknown, void> {
    const { path, request, response } = methodOf(call.operation);
    const [data, metadata] = encodeCall(call, request);
    const client = await abortable(this.#connect(), call.signal);
    const watchdog = new Watchdog(call.signal);
    const asItIs = (bytes: Buffer) => bytes;
    const answers = client.makeServerStreamRequest(path, asItIs, asItIs, data, metadata);
    // As an error, the status would discard the events that came before it.
    const status = new Promise<grpc.StatusObject>((resolve) => answers.on("status", resolve));
    const messages = answers.on("error", () => {}).pipe(new PassThrough({ objectMode: true }));
    watchdog.signal.addEventListener("abort", () => answers.cancel());
    try {
      for await (const bytes of messages) {
        watchdog.disarm();
        if (watchdog.signal.aborted) break;
        yield decodeAnswer(call, response, bytes);
        watchdog.arm(call.idleTimeoutMs);
      }
      watchdog.signal.throwIfAborted();
      const failure = this.#error(await status, data.length);
      if (failure) throw failure;
    } finally {
      watchdog.release();
      answers.cancel();
    }
  }

  /** Connects before the call is made, so that a failure here proves that it did not run. */
  async #connect(): Promise<grpc.Client> {
    const { tls, maxResponseBytes = DEFAULT_LIMITS.maxResponseBytes } = this.options;
    const { createSsl, createInsecure } = grpc.credentials;
    this.#client ??= new grpc.Client(
      `dns:${this.target}`,
      tls === true ? createSsl() : tls || createInsecure(),
      {
        "grpc.max_receive_message_length": maxResponseBytes,
        "grpc.primary_user_agent": USER_AGENT,
        "grpc.keepalive_time_ms": 1000 * table.PING_SECONDS,
        // Otherwise a new channel inherits the pause that follows another's failure.
        "grpc.use_local_subchannel_pool": 1,
      },
    );
    const client = this.#client;
    const { IDLE, CONNECTING, READY } = grpc.connectivityState;
    for (const channel = client.getChannel(); ; ) {
      const state = channel.getConnectivityState(true);
      if (state === READY) return client;
      if (state !== IDLE && state !== CONNECTING) break;
      await new Promise((resolve) => channel.watchConnectivityState(state, Infinity, resolve));
    }
    if (this.#client === client) this.#client = undefined;
    client.close();
    const message = table.failed(this.target, "UNAVAILABLE", "cannot connect");
    throw markNotRun(new TransportError(message));
  }

  #error({ code, details, metadata }: grpc.StatusObject, sentBytes: number): Error | undefined {
    if (code === grpc.status.OK) return undefined;
    const [status] = metadata.get(table.STATUS_TRAILER);
    const error = decodeStatus(code, details, status as Buffer | undefined);
    // A server's library refuses a large request as ours does a large answer, but gives its size.
    if (!error && details.includes(`max (${sentBytes} vs`))
      return new errors.PayloadTooLargeError(details);
    if (!error) {
      const Kind = code === grpc.status.RESOURCE_EXHAUSTED ? ResponseTooLargeError : TransportError;
      return new Kind(table.failed(this.target, table.STATUSES[code] ?? code, details));
    }
    const seconds = `${metadata.get("retry-after")}`;
    if (!/^\d+$/.test(seconds)) return error;
    error.retryAfter = +seconds;
    return markNotRun(error, error instanceof errors.UnavailableError);
  }
}

function encodeCall(call: ClientCall, name: string): [Buffer, grpc.Metadata] {
  try {
    if (Object.keys(call.query).length) throw new CredentialsError(table.NO_QUERY);
    const metadata = new grpc.Metadata();
    metadata.set(VERSION_HEADER, PROTOCOL_VERSION);
    if (call.extensions.length) metadata.set(EXTENSIONS_HEADER, call.extensions.join());
    const headers = checkedHeaders({ ...call.trace, ...call.headers });
    for (const [header, value] of Object.entries(headers)) metadata.set(header, value);
    // Through its text, which leaves out the fields that are undefined.
    const text = JSON.stringify(errors.checkedParams(call.operation.request, call.request));
    return [encode(name, JSON.parse(text)), metadata];
  } catch (error) {
    throw markNotRun(
      error instanceof RangeError ? new errors.InvalidParamsError(error.message) : error,
    );
  }
}

function decodeAnswer({ operation }: ClientCall, name: string, bytes: Buffer): unknown {
  try {
    return operation.response.parse(decode(name, bytes));
  } catch (cause) {
    throw new errors.InvalidAgentResponseError((cause as Error).message, { cause });
  }
}
