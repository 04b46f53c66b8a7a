/** An issuer's published keys, cached. */

import type { JWK } from "jose";
import { readAtMost } from "../core/bytes.js";
import type { Logger } from "../core/logger.js";
import { SetupError } from "../core/settings.js";
import { isObject } from "../core/wire.js";
import { UnavailableError } from "../errors.js";
import { USER_AGENT } from "../tables/client.js";
import * as table from "../tables/identity.js";
import { isLoopback } from "./hosts.js";

/** The keys of a JWKS, or the one key of a JWK. */
export function parseKeys(text: string): JWK[] {
  const json: unknown = JSON.parse(text);
  const listed = isObject(json) && Array.isArray(json.keys) ? json.keys : [json];
  const keys = listed.filter((key) => isObject(key) && typeof key.kty === "string");
  if (keys.length === 0) throw new TypeError("the JWKS holds no key");
  return keys;
}

/** A JWKS that is fetched again when it is old, or lacks the key that a token names. */
export class RemoteKeys {
  #keys: JWK[] = [];
  #freshUntil = 0;
  #pausedUntil = 0;
  #fetching: Promise<void> | undefined;

  constructor(
    private readonly issuer: string,
    private readonly url: string | undefined,
  ) {
    checked(url ?? issuer);
  }

  /** The current keys. While the issuer is down, those are the last that it gave. */
  async get(kid: string | undefined, logger: Logger): Promise<JWK[]> {
    const now = performance.now();
    // While one request renews old keys, the others go on with them.
    if (this.#has(kid) && (now < this.#freshUntil || this.#fetching)) return this.#keys;
    if (now >= this.#pausedUntil) {
      this.#fetching ??= this.#refresh(logger).then(() => {
        this.#fetching = undefined;
        // Made-up key ids and outages must not turn every request into a fetch.
        if (!this.#has(kid) || this.#freshUntil <= now) {
          this.#pausedUntil = performance.now() + table.KEYS_PAUSE_SECONDS * 1000;
        }
      });
      await this.#fetching;
    }
    if (this.#keys.length > 0) return this.#keys;
    throw new UnavailableError(table.KEYS_UNAVAILABLE, { retryAfter: table.KEYS_PAUSE_SECONDS });
  }

  #has(kid: string | undefined): boolean {
    return this.#keys.some((key) => kid === undefined || key.kid === kid);
  }

  async #refresh(logger: Logger): Promise<void> {
    try {
      const signal = AbortSignal.timeout(table.KEYS_TIMEOUT_SECONDS * 1000);
      this.#keys = parseKeys(await download(this.url ?? (await this.#discover(signal)), signal));
      this.#freshUntil = performance.now() + table.KEYS_FRESH_SECONDS * 1000;
    } catch (error) {
      logger.warn(`cannot read the JWKS: ${error}`);
    }
  }

  async #discover(signal: AbortSignal): Promise<string> {
    const text = await download(
      this.issuer.replace(/\/$/, "") + table.ISSUER_METADATA_PATH,
      signal,
    );
    const { issuer, jwks_uri: url } = JSON.parse(text);
    if (typeof url !== "string") throw new Error("the issuer's metadata names no keys");
    if (issuer !== this.issuer)
      throw new Error(`the issuer calls itself ${JSON.stringify(issuer)}`);
    return checked(url);
  }
}

function checked(url: string): string {
  const { protocol, host = "" } = URL.canParse(url) ? new URL(url) : {};
  if (protocol === "https:" || (protocol === "http:" && isLoopback(host))) return url;
  throw new SetupError("an issuer's keys must come over https, or over http on loopback");
}

async function download(url: string, signal: AbortSignal): Promise<string> {
  const headers = { "user-agent": USER_AGENT };
  const response = await fetch(url, { headers, signal, redirect: "manual" });
  if (!response.ok) throw new Error(`HTTP ${response.status}`);
  const reader = response.body?.getReader();
  const body = await readAtMost(async () => (await reader?.read())?.value, table.MAX_ISSUER_BYTES);
  if (body === undefined) throw new Error("it is too large");
  return body;
}
