/** Serves the pipeline on a port of its own, with `@grpc/grpc-js`. */

import { once } from "node:events";
import { type AddressInfo, createServer, type Socket } from "node:net";
import { Budget } from "../../core/budget.js";
import { grpc } from "../../core/grpc-libraries.js";
import { methodOf } from "../../core/protobuf.js";
import { SetupError } from "../../core/settings.js";
import { after } from "../../core/timers.js";
import { OPERATIONS } from "../../protocol.js";
import { FLUSH_SECONDS } from "../../tables/server.js";
import type { Pipeline } from "../pipeline.js";
import { answer } from "./calls.js";
import { Exchange } from "./exchange.js";
import { standardMethods } from "./standard.js";
import { type Connection, Uploads } from "./uploads.js";

export class GrpcListener {
  readonly #server: grpc.Server;
  /** The port is ours, so that each call's connection is known. */
  readonly #port = createServer();
  readonly #connections = new Map<string, Connection>();

  /** `baseUrl` gives the URL of the HTTP bindings, for the extended card. */
  constructor(pipeline: Pipeline, baseUrl: () => string) {
    const { limits } = pipeline;
    const uploads = new Uploads(limits);
    const standard = standardMethods(pipeline.supervisor);
    const methods = new Map(standard);
    // The standard methods take no credentials, so they must not draw on the callers' budget.
    const anonymous = new Budget(limits.maxBufferedBytes);
    for (const each of OPERATIONS) {
      const method = methodOf(each);
      methods.set(method.path, (exchange) => answer(pipeline, each, method, baseUrl(), exchange));
    }
    const intercept = ({ path }: { path: string }, call: grpc.ServerInterceptingCallInterface) => {
      const budget = standard.has(path) ? anonymous : pipeline.budget;
      const connection = this.#connections.get(keyOf(call.getConnectionInfo()));
      const handle = methods.get(path);
      const start = () => {
        if (!connection || !handle)
          return call.sendStatus({ code: grpc.status.UNAVAILABLE, details: "" });
        call.start(new Exchange(call, budget.hold(), limits, connection, uploads, handle));
      };
      return new grpc.ServerInterceptingCall(call, { start });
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
  async open(host: string, port: number): Promise<number> {
    const injector = this.#server.createConnectionInjector(grpc.ServerCredentials.createInsecure());
    this.#port.on("connection", (socket) => {
      const key = keyOf(socket);
      this.#connections.set(key, { socket, lastWholeAt: 0 });
      injector.injectConnection(socket.once("close", () => this.#connections.delete(key)));
    });
    await once(this.#port.listen(port, host), "listening").catch(() => {
      throw new SetupError(`${host} port ${port}, which GRPC_PORT sets, is not free`);
    });
    return (this.#port.address() as AddressInfo).port;
  }

  async close(): Promise<void> {
    this.#port.close();
    await new Promise<unknown>((resolve) => {
      this.#server.tryShutdown(resolve);
      after(FLUSH_SECONDS, () => resolve(undefined)).unref?.();
    });
    this.#server.forceShutdown();
  }
}

function keyOf({ remoteAddress, remotePort, localAddress }: Partial<Socket>): string {
  return `${remoteAddress} ${remotePort} ${localAddress}`;
}
