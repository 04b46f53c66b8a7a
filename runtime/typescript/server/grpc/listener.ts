/** Serves the pipeline on a port of its own, with `@grpc/grpc-js`. */

import { Budget } from "../../core/budget.js";
import { grpc } from "../../core/grpc-libraries.js";
import { methodOf } from "../../core/protobuf.js";
import { SetupError } from "../../core/settings.js";
import { after } from "../../core/timers.js";
import { OPERATIONS } from "../../protocol.js";
import * as table from "../../tables/grpc.js";
import { FLUSH_SECONDS } from "../../tables/server.js";
import type { Pipeline } from "../pipeline.js";
import { answer } from "./calls.js";
import { Exchange } from "./exchange.js";
import { standardMethods } from "./standard.js";

export class GrpcListener {
  readonly #server: grpc.Server;

  /** `baseUrl` gives the URL of the HTTP bindings, for the extended card. */
  constructor(pipeline: Pipeline, baseUrl: () => string) {
    const { limits } = pipeline;
    const methods = standardMethods(pipeline.supervisor);
    // They take no credentials, so they must not draw on the callers' budget.
    const strangers = new Budget(limits.maxBufferedBytes);
    for (const each of OPERATIONS) {
      methods.set(methodOf(each).path, (exchange) => answer(pipeline, each, baseUrl(), exchange));
    }
    const intercept = ({ path }: { path: string }, call: grpc.ServerInterceptingCallInterface) => {
      const budget = path.startsWith(`/${table.PACKAGE}.`) ? pipeline.budget : strangers;
      const exchange = new Exchange(call, budget.hold(), limits, (it) => methods.get(path)?.(it));
      return new grpc.ServerInterceptingCall(call, { start: () => call.start(exchange) });
    };
    this.#server = new grpc.Server({
      "grpc.max_receive_message_length": limits.maxBodyBytes,
      "grpc.keepalive_time_ms": 1000 * (limits.keepAliveSeconds || 1),
      "grpc.enable_channelz": 0,
      interceptors: [intercept],
    });
    const asItIs = (bytes: Buffer) => bytes;
    // The interceptor answers every call, so no handler is reached.
    for (const path of methods.keys())
      this.#server.register(path, () => {}, asItIs, asItIs, "bidi");
  }

  /** Starts to answer, and gives the port in use. */
  open(host: string, port: number): Promise<number> {
    const address = host.includes(":") ? `[${host}]:${port}` : `${host}:${port}`;
    const taken = new SetupError(`${host} port ${port}, which GRPC_PORT sets, is not free`);
    return new Promise((resolve, reject) => {
      const credentials = grpc.ServerCredentials.createInsecure();
      this.#server.bindAsync(address, credentials, (error: unknown, bound: number) =>
        error ? reject(taken) : resolve(bound),
      );
    });
  }

  async close(): Promise<void> {
    await new Promise<unknown>((resolve) => {
      this.#server.tryShutdown(resolve);
      after(FLUSH_SECONDS, () => resolve(undefined)).unref?.();
    });
    this.#server.forceShutdown();
  }
}
