/** One HTTP request to a webhook. */

import http from "node:http";
import https from "node:https";
import { isIP, type LookupFunction } from "node:net";
import { NOTIFICATION_TOKEN_HEADER } from "../../protocol.js";
import type { TaskPushNotificationConfig } from "../../types.js";
import type { Guard } from "./guard.js";

const MAX_CONCURRENT_REQUESTS = 100;
const MAX_RESPONSE_BYTES = 64 * 1024;
const POOL = { keepAlive: true, maxFreeSockets: 20, timeout: 4000 };

/** What to post. */
export interface Payload {
  readonly mediaType: string;
  readonly body: string;
}

/** Posts through no proxy, and follows no redirect. */
export class Sender {
  readonly #plain = new http.Agent(POOL);
  readonly #secure = new https.Agent(POOL);
  readonly #queue = new Set<() => void>();
  #active = 0;

  constructor(
    private readonly guard: Guard,
    private readonly timeoutSeconds: number,
  ) {}

  /** Posts with the config's credentials, and gives the response's status. */
  async post(config: TaskPushNotificationConfig, payload: Payload): Promise<number> {
    if (++this.#active > MAX_CONCURRENT_REQUESTS) {
      await new Promise<void>((resolve) => this.#queue.add(resolve));
    }
    try {
      return await this.#request(config, payload);
    } finally {
      this.#active--;
      const [next] = this.#queue;
      if (next && this.#queue.delete(next)) next();
    }
  }

  /** Closes every connection. */
  close(): void {
    this.#plain.destroy();
    this.#secure.destroy();
  }

  async #request(config: TaskPushNotificationConfig, payload: Payload): Promise<number> {
    const { token, authentication } = config;
    const signal = AbortSignal.timeout(Math.ceil(this.timeoutSeconds * 1000));
    const url = new URL(config.url);
    const addresses = await this.guard.addresses(url);
    if (addresses.length === 0) throw new RangeError("The webhook's address is refused.");
    const headers: Record<string, string> = { "content-type": payload.mediaType };
    if (token) headers[NOTIFICATION_TOKEN_HEADER] = token.trim();
    if (authentication) {
      headers.authorization = `${authentication.scheme} ${authentication.credentials ?? ""}`.trim();
    }
    const [client, agent] = url.protocol === "https:" ? [https, this.#secure] : [http, this.#plain];
    const options = { method: "POST", headers, agent, signal, autoSelectFamily: true };
    const response = await new Promise<http.IncomingMessage>((resolve, reject) => {
      const request = client.request(url, { ...options, lookup: pinned(addresses) }, resolve);
      request.on("error", reject).end(payload.body);
      request.on("close", () => reject(new Error("The connection closed without a response.")));
    });
    // Reading a short body to its end frees the connection for the next event.
    let size = 0;
    for await (const chunk of response) {
      size += chunk.length;
      if (size > MAX_RESPONSE_BYTES) break;
    }
    return response.statusCode ?? 0;
  }
}

/** Connects to the very addresses that passed the guard, so a second lookup cannot swap them. */
function pinned(addresses: readonly string[]): LookupFunction {
  const found = addresses.map((address) => ({ address, family: isIP(address) }));
  return (_host, _options, callback) => setImmediate(callback, null, found);
}
