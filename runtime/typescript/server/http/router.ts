/** The card, the health route and both bindings under one base URL. */

import { LEGACY_CARD_PATH, LEGACY_VERSION } from "../../compat/index.js";
import { MethodNotFoundError, PermissionDeniedError } from "../../errors.js";
import { A2A_MEDIA_TYPE, AGENT_CARD_PATH, PROTOCOL_VERSION } from "../../protocol.js";
import * as table from "../../tables/server.js";
import { isAllowed } from "../hosts.js";
import type { Pipeline } from "../pipeline.js";
import { HttpCall } from "./calls.js";
import type { Origins } from "./cors.js";
import { baseUrlOf, type Exchange, type ResponseHeaders, uncached } from "./exchange.js";
import { JsonRpc } from "./jsonrpc.js";
import { allowedMethods, findRoute } from "./rest.js";

const CARD_PATHS: readonly string[] = [AGENT_CARD_PATH, LEGACY_CARD_PATH];
const PROBE_PATHS: readonly string[] = [table.HEALTH_PATH, table.PING_PATH];

/** Finds what answers a request. */
export class Router {
  readonly #basePath: string;
  readonly #versions: readonly string[];

  constructor(
    private readonly pipeline: Pipeline,
    basePath: string,
    legacy: boolean,
    private readonly origins: Origins | undefined,
  ) {
    this.#basePath = trimSlashes(basePath).replace(/^\/$/, "");
    this.#versions = legacy ? [PROTOCOL_VERSION, LEGACY_VERSION] : [PROTOCOL_VERSION];
  }

  /** Answers one request. `isGuarded` says that it answers only to allowed host names. */
  async handle(exchange: Exchange, isGuarded = false): Promise<void> {
    exchange.finishHeaders = (headers) => this.#finishHeaders(exchange, headers);
    try {
      await this.#route(exchange, isGuarded);
    } catch (cause) {
      const error = this.pipeline.publicError(cause, exchange);
      const body = JSON.stringify(error.toStatus());
      exchange.respond(error.httpStatus, uncached(A2A_MEDIA_TYPE), body);
    }
  }

  #route(exchange: Exchange, isGuarded: boolean): Promise<void> | void {
    const { method } = exchange;
    // A framework or a proxy may or may not have removed the prefix.
    const prefixed = `${exchange.path}/`.startsWith(`${this.#basePath}/`);
    const path = trimSlashes(prefixed ? exchange.path.slice(this.#basePath.length) : exchange.path);
    const reads = method === "GET" || method === "HEAD";
    if (reads && PROBE_PATHS.includes(path)) return this.#reportHealth(exchange, path);
    const { publicUrl } = this.pipeline.publisher;
    // A web page can point its own name at 127.0.0.1, and then counts as the same origin.
    if (isGuarded && !publicUrl && !isAllowed(exchange.host)) {
      throw new PermissionDeniedError(table.FOREIGN_HOST);
    }
    const baseUrl = publicUrl ?? baseUrlOf(exchange, this.#basePath);
    if (reads && CARD_PATHS.includes(path)) return this.#serveCard(exchange, baseUrl);
    const allowed = method === "OPTIONS" && this.origins?.preflight(exchange.headers);
    if (allowed) return exchange.respond(204, allowed);
    const binding =
      path === "/" && method === "POST"
        ? new JsonRpc(this.#versions, this.pipeline.limits)
        : findRoute(method, path);
    return binding
      ? new HttpCall(this.pipeline, exchange, binding, baseUrl).answer()
      : refuseRoute(exchange, path);
  }

  #finishHeaders(exchange: Exchange, headers: ResponseHeaders): ResponseHeaders {
    // The caller's next try then goes through the load balancer, to another replica.
    if (this.pipeline.supervisor.isDraining) headers.connection = "close";
    return Object.assign(headers, this.origins?.headers(exchange.headers));
  }

  async #reportHealth(exchange: Exchange, path: string): Promise<void> {
    const { supervisor } = this.pipeline;
    const healthy = await supervisor.healthy();
    let status = healthy ? "ok" : "unavailable";
    if (path === table.PING_PATH && healthy)
      status = supervisor.isBusy() ? "HealthyBusy" : "Healthy";
    const body = JSON.stringify({ status });
    exchange.respond(healthy ? 200 : 503, uncached("application/json"), body);
  }

  async #serveCard(exchange: Exchange, baseUrl: string): Promise<void> {
    const { publisher } = this.pipeline;
    const { body, etag } = await publisher.document(baseUrl);
    // A card made from one caller's Host header must never reach another through a cache.
    const audience = publisher.publicUrl ? "public" : "private";
    const headers = { etag, "cache-control": `${audience}, max-age=${table.CARD_MAX_AGE_SECONDS}` };
    const held = exchange.headers.get("if-none-match");
    if (held === "*" || held?.includes(etag)) exchange.respond(304, headers);
    else exchange.respond(200, { ...headers, "content-type": "application/json" }, body);
  }
}

function refuseRoute(exchange: Exchange, path: string): void {
  const allowed = new Set(allowedMethods(path));
  if (path === "/") allowed.add("POST");
  if (PROBE_PATHS.includes(path) || CARD_PATHS.includes(path)) allowed.add("GET");
  const error = new MethodNotFoundError(table.noRoute(AGENT_CARD_PATH));
  if (allowed.size === 0) throw error;
  const headers = { ...uncached(A2A_MEDIA_TYPE), allow: [...allowed].sort().join(", ") };
  const body = { error: { ...error.toStatus().error, code: 405 } };
  exchange.respond(405, headers, JSON.stringify(body));
}

/** The path with one slash at its start and none at its end. */
function trimSlashes(path: string): string {
  // The lookbehind keeps the time linear.
  return `/${path.replace(/^\/+|(?<!\/)\/+$/g, "")}`;
}
