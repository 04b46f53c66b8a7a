/** Requests over Node's own HTTP modules, which cost much less than its `fetch`. */

import type { IncomingMessage } from "node:http";
import type { AgentOptions } from "node:https";
import type { Socket } from "node:net";
import type { Readable } from "node:stream";
import { env } from "../../core/settings.js";
import { after } from "../../core/timers.js";
import { CONNECT_TIMEOUT_MS, KEEP_ALIVE_MS } from "../../tables/client.js";
import type { Fetch, FetchResponse } from "./exchange.js";
import { globalFetch, overNetwork } from "./global-fetch.js";

const NO_REUSE_SECONDS = 60;

/**
 * `nodeFetch` under Node itself. Elsewhere the global `fetch` is the native way, and where the
 * environment names a proxy it is what an application has set up for that.
 */
export function defaultFetch(): Fetch {
  const { process, navigator } = globalThis as Partial<typeof globalThis>;
  const isNode = process?.versions?.node && /^Node/.test(navigator?.userAgent ?? "Node");
  const hasProxy = () => ["HTTP_PROXY", "HTTPS_PROXY", "http_proxy", "https_proxy"].some(env);
  return isNode && "getBuiltinModule" in process && !hasProxy() ? nodeFetch() : globalFetch;
}

/**
 * A `fetch` for a client's options, with TLS settings such as a client certificate (`cert`, `key`)
 * or a private authority (`ca`).
 */
export function nodeFetch(tls: AgentOptions = {}): Fetch {
  // An import, even a dynamic one, would keep the client out of browser bundles.
  const { getBuiltinModule } = globalThis.process;
  const [http, https] = [getBuiltinModule("node:http"), getBuiltinModule("node:https")];
  const pooling = { keepAlive: true, timeout: KEEP_ALIVE_MS };
  const [plain, secure] = [new http.Agent(pooling), new https.Agent({ ...pooling, ...tls })];
  // Some servers close after each answer without saying so. For a while, those get no reuse.
  const closing = new Set<string>();
  const avoidReuse = (host: string) => {
    if (!closing.has(host)) after(NO_REUSE_SECONDS, () => closing.delete(host)).unref?.();
    closing.add(host);
  };
  return overNetwork(
    (url, { method, headers, body, signal }) =>
      new Promise((resolve, reject) => {
        signal.throwIfAborted();
        const [module, agent] = url.protocol === "https:" ? [https, secure] : [http, plain];
        headers = { "accept-encoding": "gzip", ...headers };
        if (closing.has(url.host)) headers.connection = "close";
        const request = module.request(url, { method, headers, agent });
        // Given the signal, Node may raise its error on a socket that has gone back to the pool.
        const abort = () => request.destroy();
        signal.addEventListener("abort", abort);
        request.on("socket", limitConnecting).on("error", (error) => {
          if (request.reusedSocket && !signal.aborted) avoidReuse(url.host);
          reject(error);
        });
        request.on("close", () => {
          signal.removeEventListener("abort", abort);
          // An answer that switches protocols closes the request with no error.
          reject();
        });
        request.on("response", (message) => resolve(toResponse(message))).end(body);
      }),
  );
}

/** Gives up on a host that takes no connection, so that the client can try another. */
function limitConnecting(socket: Socket): void {
  if (!socket.connecting) return;
  const timeOut = () => socket.destroy(Object.assign(new Error(), { code: "CONNECT_TIMEOUT" }));
  const timer = setTimeout(timeOut, CONNECT_TIMEOUT_MS);
  const ready = "encrypted" in socket ? "secureConnect" : "connect";
  for (const event of [ready, "close"]) socket.once(event, () => clearTimeout(timer));
}

function toResponse(message: IncomingMessage): FetchResponse {
  const get = (name: string) => message.headers[name]?.toString() ?? null;
  const body = /gzip|deflate/i.test(get("content-encoding") ?? "") ? inflated(message) : message;
  const chunks = body[Symbol.asyncIterator]();
  const cancel = async () => {
    // What has arrived whole is read to its end, which keeps the connection.
    if (!message.complete || body !== message) message.destroy();
    else for await (const _ of chunks);
  };
  const reader = { read: () => chunks.next(), cancel };
  return { status: message.statusCode ?? 0, headers: { get }, body: { getReader: () => reader } };
}

function inflated(message: IncomingMessage): Readable {
  const { getBuiltinModule } = globalThis.process;
  const { createUnzip, constants } = getBuiltinModule("node:zlib");
  // An empty body is no fault. Any fault reaches the reader through the last stream.
  const unzip = createUnzip({ finishFlush: constants.Z_SYNC_FLUSH });
  return getBuiltinModule("node:stream").pipeline(message, unzip, () => {});
}
