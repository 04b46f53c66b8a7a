/** Runs a server on Node's HTTP server. */

import { consoleLog, describe } from "../core/logger.js";
import { env, SetupError } from "../core/settings.js";
import type { JsonObject } from "../core/wire.js";
import * as table from "../tables/server.js";
import type { Server } from "./app.js";
import { HttpListener } from "./http/listener.js";

const SIGNALS = ["SIGINT", "SIGTERM"] as const;

/** Makes a server known for as long as it listens. A `Registration` is one. */
export interface Presence {
  /** Is given the base URL and the card as served, and resolves soon after `stop` aborts. */
  keep(url: string, card: JsonObject, stop: AbortSignal): Promise<void>;
}

/** Where to listen. */
export interface ListenOptions {
  /** By default `HOST`, or else 127.0.0.1. */
  host?: string;
  /** By default `PORT`, or else 8000. With 0 the system chooses. */
  port?: number;
  /** Runs from when the port is open until the drain. */
  presence?: Presence;
}

/** A server that is taking requests. */
export interface Listener {
  /** The local URL, with the port in use. */
  readonly url: string;
  /** Drains the server and closes its port. */
  close(): Promise<void>;
}

/**
 * Serves until SIGTERM or Ctrl-C, then drains and ends the process. A second signal ends it at once.
 * Resolves when the port is open. If the port or the store cannot be opened, it logs why and ends the
 * process with status 1.
 */
export async function serve(server: Server, options: ListenOptions = {}): Promise<Listener> {
  consoleLog.hasTurns = true;
  tuneGarbageCollector();
  const listener = await open(server, options, Boolean(env("GRPC_PORT"))).catch((error) => {
    if (!(error instanceof SetupError)) throw error;
    server.logger.error(`cannot start: ${error.message}`);
    return process.exit(1);
  });
  const close = () => {
    for (const signal of SIGNALS) process.off(signal, exit);
    return listener.close();
  };
  const exit = async () => {
    try {
      await close();
      process.exit(0);
    } catch (error) {
      server.logger.error(`the drain failed: ${describe(error)}`);
      process.exit(1);
    }
  };
  for (const signal of SIGNALS) process.on(signal, exit);
  return { url: listener.url, close };
}

/** Serves until `close` is called. Signals and a `SetupError` are left to the application. */
export function listen(server: Server, options: ListenOptions = {}): Promise<Listener> {
  return open(server, options, false);
}

function tuneGarbageCollector(): void {
  if (process.versions.bun || !process.getBuiltinModule) return;
  const { setFlagsFromString: set } = process.getBuiltinModule("node:v8");
  // Collect when the heap has doubled. V8 would wait for four times, past the bound on memory.
  set("--heap-growing-percent=100");
  // V8 takes some objects of a busy HTTP/2 connection for long-lived, and makes the next ones in
  // the old generation. There each keeps its finished call alive until a full collection.
  set("--no-allocation-site-pretenuring");
  // On one core, the collector's threads would only wait for each other.
  if (process.getBuiltinModule("node:os").availableParallelism() === 1)
    set("--no-parallel-scavenge");
}

async function open(server: Server, options: ListenOptions, withGrpc: boolean): Promise<Listener> {
  const host = (options.host ?? env("HOST") ?? table.DEFAULT_HOST).replace(/^\[|\]$/g, "");
  const port = options.port ?? portFrom("PORT");
  const http = new HttpListener(server, host, port);
  // A second copy fails before it touches the store, and the port opens only once calls can run.
  await http.checkPortIsFree();
  const grpc = withGrpc
    ? await grpcListener(server, () => server.pipeline.publisher.publicUrl ?? url)
    : undefined;
  await server.start();
  let url = "";
  try {
    if (grpc) {
      const grpcPort = await grpc.open(host, portFrom("GRPC_PORT"));
      server.pipeline.publisher.addGrpc(grpcPort);
      server.logger.info(`serving gRPC on port ${grpcPort}`);
    }
    url = await http.open();
  } catch (error) {
    await server.drain();
    throw error;
  }
  server.logger.info(`listening on ${url}`);
  const stop = new AbortController();
  const { presence } = options;
  const keeping =
    presence &&
    server.pipeline.publisher
      .published(url)
      .then((own) => presence.keep(own.url, own.card, stop.signal));
  return {
    url,
    async close() {
      server.logger.info("draining");
      stop.abort();
      try {
        await Promise.all([server.drain(), keeping]);
      } finally {
        await Promise.all([http.close(), grpc?.close()]);
      }
    },
  };
}

async function grpcListener(server: Server, baseUrl: () => string) {
  // Through a variable, so that no bundler follows it to the optional packages.
  const path = "./grpc/listener.js";
  const module: typeof import("./grpc/listener.js") = await import(
    /* webpackIgnore: true */ path
  ).catch((cause) => {
    const message = "GRPC_PORT needs two packages: npm install @grpc/grpc-js @bufbuild/protobuf";
    throw new SetupError(message, { cause });
  });
  return new module.GrpcListener(server.pipeline, baseUrl);
}

function portFrom(variable: string): number {
  const text = env(variable) ?? `${table.DEFAULT_PORT}`;
  if (/^\d+$/.test(text) && Number(text) <= 65535) return Number(text);
  throw new SetupError(`${variable} must be a number from 0 to 65535, not "${text}"`);
}
