/** Lets the web pages of listed origins call the server. */

import type { HeaderReader } from "../../core/call.js";
import { SetupError } from "../../core/settings.js";
import * as table from "../../tables/server.js";
import type { ResponseHeaders } from "./exchange.js";

const ORIGIN = /^(\*|[a-z][a-z0-9+.-]*:\/\/[^/?#@*\s]+)$/;

/** The origins that may call. */
export class Origins {
  readonly #allowed: readonly string[];

  constructor(listed: readonly string[]) {
    this.#allowed = listed.map((entry) => entry.trim().replace(/\/$/, "").toLowerCase());
    const wrong = this.#allowed.find((origin) => !ORIGIN.test(origin));
    if (wrong !== undefined)
      throw new SetupError(`an origin must look like https://app.example, not "${wrong}"`);
  }

  /** What every response adds. Only an origin that is listed by name may send cookies. */
  headers(request: HeaderReader): ResponseHeaders {
    const origin = request.get("origin");
    const isListed = this.#allowed.includes(origin ?? "");
    if (!origin || !(isListed || this.#allowed.includes("*"))) return { vary: "Origin" };
    return {
      vary: "Origin",
      "access-control-allow-origin": isListed ? origin : "*",
      "access-control-expose-headers": table.EXPOSED_HEADERS,
      ...(isListed && { "access-control-allow-credentials": "true" }),
    };
  }

  /** What the answer to an `OPTIONS` request adds, if an allowed page is asking. */
  preflight(request: HeaderReader): ResponseHeaders | undefined {
    if (!this.headers(request)["access-control-allow-origin"]) return undefined;
    return {
      "access-control-allow-methods": "GET, POST, DELETE",
      "access-control-allow-headers": request.get("access-control-request-headers") ?? "",
      "access-control-max-age": `${table.PREFLIGHT_MAX_AGE_SECONDS}`,
    };
  }
}
