/** Serves HTTP on Node's own server. */

import { once } from "node:events";
import { createServer, type Server as HttpServer, type RequestListener } from "node:http";
import { type AddressInfo, connect } from "node:net";
import { SetupError } from "../../core/settings.js";
import { after, milliseconds, POLL_SECONDS, waitUntil } from "../../core/timers.js";
import * as table from "../../tables/server.js";
import type { Server } from "../app.js";
import { guardsHosts } from "../hosts.js";
import { NodeExchange } from "./node-exchange.js";
import { Waiting } from "./waiting.js";

const CHECKS_PER_TIMEOUT = 4;

/** A handler for `http.createServer`, or for Express: `app.use("/a2a", nodeHandler(server))`. */
export function nodeHandler(server: Server): RequestListener {
  return handler(server, false);
}

/** An HTTP server for one agent. */
export class HttpListener {
  readonly #http: HttpServer;
  readonly #name: string;
  readonly #waiting: Waiting;

  constructor(
    server: Server,
    private readonly host: string,
    private readonly port: number,
  ) {
    const { limits } = server.pipeline;
    const timeout = milliseconds(limits.requestTimeoutSeconds || 1);
    const options = {
      keepAliveTimeout: milliseconds(limits.idleTimeoutSeconds),
      headersTimeout: timeout,
      requestTimeout: 0, // The router times a body, and says why it gave up.
      connectionsCheckingInterval: Math.ceil(timeout / CHECKS_PER_TIMEOUT),
      maxHeaderSize: table.MAX_HEAD_BYTES,
      joinDuplicateHeaders: true,
    };
    this.#name = host.includes(":") ? `[${host}]` : host;
    this.#http = createServer(options, handler(server, guardsHosts(this.#name)));
    this.#waiting = new Waiting(this.#http, limits);
  }

  /** Throws if the port is taken. Node cannot bind one without opening it, so this connects. */
  async checkPortIsFree(): Promise<void> {
    if (this.port === 0) return;
    const probe = connect({ host: this.host, port: this.port, signal: AbortSignal.timeout(1000) });
    const isTaken = await once(probe, "connect").catch(() => false);
    probe.destroy();
    if (isTaken) throw new SetupError(`Cannot open port ${this.port}: address already in use`);
  }

  /** Opens the port, and gives the local URL. */
  async open(): Promise<string> {
    await once(this.#http.listen(this.port, this.host), "listening").catch((cause) => {
      throw SetupError.from(`Cannot open port ${this.port}`, cause);
    });
    return `http://${this.#name}:${(this.#http.address() as AddressInfo).port}`;
  }

  /** Closes the port, and each connection once its answer has left. */
  async close(): Promise<void> {
    await waitUntil(() => this.#waiting.connections === 0, table.LINGER_MILLISECONDS / 1000);
    const sweep = setInterval(() => this.#http.closeIdleConnections(), POLL_SECONDS * 1000);
    const cutOff = after(table.CLOSE_SECONDS, () => this.#http.closeAllConnections());
    await new Promise((resolve) => this.#http.close(resolve));
    clearInterval(sweep);
    clearTimeout(cutOff);
  }
}

function handler({ router, pipeline }: Server, isGuarded: boolean): RequestListener {
  const timeout = milliseconds(pipeline.limits.requestTimeoutSeconds);
  return (request, response) =>
    router.handle(new NodeExchange(request, response, timeout), isGuarded);
}
