/** One HTTP request to a webhook. */

import http from "node:http";
import https from "node:https";
import { isIP, type LookupFunction } from "node:net";
import { IS_WORKERD } from "../../core/settings.js";
import { after } from "../../core/timers.js";
import { NOTIFICATION_TOKEN_HEADER } from "../../protocol.js";
import { USER_AGENT } from "../../tables/client.js";
import { IDLE_SECONDS, MAX_RESPONSE_BYTES } from "../../tables/push.js";
import type { TaskPushNotificationConfig } from "../../types.js";
import type { Guard } from "./guard.js";
import { Slots } from "./slots.js";

const POOL = { keepAlive: true, timeout: IDLE_SECONDS * 1000 };

/** What to post. */
export interface Payload {
  readonly mediaType: string;
  readonly body: string;
}

/** Posts to the addresses that one guard permits, through no proxy, and follows no redirect. */
export class Sender {
  readonly #plain = new http.Agent(POOL);
  readonly #secure = new https.Agent(POOL);
  readonly #slots = new Slots();
  #isClosed = false;

  constructor(
    readonly guard: Guard,
    private readonly timeoutSeconds: number,
  ) {}

  /** Posts with the config's credentials, and gives the response's status. */
  async post(config: TaskPushNotificationConfig, payload: Payload): Promise<number> {
    const { token, authentication } = config;
    const url = new URL(config.url);
    const addresses = await this.guard.addresses(url);
    if (addresses.length === 0) throw new RangeError("The webhook's address is refused.");
    const headers: Record<string, string> = {
      "content-type": payload.mediaType,
      "user-agent": USER_AGENT,
    };
    if (token) headers[NOTIFICATION_TOKEN_HEADER] = token.trim();
    if (authentication) {
      headers.authorization = `${authentication.scheme} ${authentication.credentials ?? ""}`.trim();
    }
    const [client, agent] = url.protocol === "https:" ? [https, this.#secure] : [http, this.#plain];
    // workerd takes no lookup. It keeps a worker's requests off private networks itself.
    const lookup = IS_WORKERD ? undefined : pinned(addresses);
    const options = { method: "POST", headers, agent, lookup, autoSelectFamily: true };
    return this.#slots.run(url.host, () => {
      if (this.#isClosed) throw new DOMException("The agent has stopped.", "AbortError");
      return statusOf(client.request(url, options).end(payload.body), this.timeoutSeconds);
    });
  }

  /** Closes every connection. */
  close(): void {
    this.#isClosed = true;
    this.#plain.destroy();
    this.#secure.destroy();
  }
}

async function statusOf(request: http.ClientRequest, timeoutSeconds: number): Promise<number> {
  const timeout = () => request.destroy(new DOMException("No answer in time.", "TimeoutError"));
  const timer = after(timeoutSeconds, timeout);
  try {
    const response = await new Promise<http.IncomingMessage>((resolve, reject) => {
      request.on("response", resolve).on("error", reject);
      request.on("close", () => reject(new Error("The connection closed without a response.")));
    });
    // Reading a short body to its end frees the connection for the next event.
    let size = 0;
    for await (const chunk of response) {
      size += chunk.length;
      if (size > MAX_RESPONSE_BYTES) break;
    }
    return response.statusCode ?? 0;
  } finally {
    clearTimeout(timer);
  }
}

/** Connects to the very addresses that passed the guard, so a second lookup cannot swap them. */
function pinned(addresses: readonly string[]): LookupFunction {
  const found = addresses.map((address) => ({ address, family: isIP(address) }));
  return (_host, _options, callback) => setImmediate(callback, null, found);
}
