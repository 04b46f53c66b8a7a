/** Keeps a serving agent listed in a registry. */

import { Client, type ClientOptions } from "../client/index.js";
import { backoff } from "../client/retry.js";
import { parseUrl } from "../client/urls.js";
import { sleep } from "../client/watchdog.js";
import type { Logger } from "../core/logger.js";
import { SetupError } from "../core/settings.js";
import type { JsonObject } from "../core/wire.js";
import { call } from "./registry.js";

/** Two renewals in a row may fail before an entry expires. */
const RENEWALS_PER_TTL = 3;
const CALL_MS = 5000;

/** The settings of the registry's client, with the credentials that own the entry, and these. */
export interface RegistrationOptions extends Omit<ClientOptions, "signal"> {
  /** How long the entry lasts unless it is renewed. Defaults to a minute. */
  ttlSeconds?: number;
  /** Defaults to `console`. */
  logger?: Logger;
}

/**
 * Registers an agent, renews its entry and removes it. Give it to `serve` as `presence`.
 * A registry that is down or refuses is logged and tried again. The agent serves regardless.
 */
export class Registration {
  readonly #registry: string;
  readonly #ttlSeconds: number;
  readonly #logger: Logger;
  readonly #options: ClientOptions;

  constructor(registry: string, settings: RegistrationOptions = {}) {
    const { ttlSeconds = 60, logger = console, ...options } = settings;
    parseUrl(registry);
    if (!(ttlSeconds >= 1)) throw new RangeError("An entry must last at least a second");
    this.#registry = registry;
    this.#ttlSeconds = ttlSeconds;
    this.#logger = logger;
    this.#options = { retry: { attempts: 1 }, ...options };
  }

  /** The registration that `REGISTRY_URL` and `REGISTRY_KEY` ask for, if any. */
  static fromEnvironment(environment: Partial<Record<string, string>>): Registration | undefined {
    const { REGISTRY_URL: registry, REGISTRY_KEY: key } = environment;
    try {
      return registry ? new Registration(registry, key ? { credentials: key } : {}) : undefined;
    } catch (cause) {
      throw SetupError.from("Cannot use REGISTRY_URL", cause);
    }
  }

  /** Keeps the agent at `url` listed with the card that it serves, until `stop` aborts. */
  async keep(url: string, card: JsonObject, stop: AbortSignal): Promise<void> {
    if (["0.0.0.0", "[::]"].includes(new URL(url).hostname)) {
      this.#logger.error(`Cannot register ${url}, which nobody can call: set PUBLIC_URL`);
      return;
    }
    const entry = { url, instance: crypto.randomUUID() };
    const request = { ...entry, card, ttlSeconds: this.#ttlSeconds };
    const periodMs = (this.#ttlSeconds * 1000) / RENEWALS_PER_TTL;
    for (let wasListed = false, failures = 0; !stop.aborted; ) {
      const isListed = await this.#call("register", request);
      if (isListed && !wasListed) this.#logger.info(`Registered as ${url}`);
      wasListed = isListed;
      failures = isListed ? 0 : failures + 1;
      const delayMs = isListed ? periodMs : Math.min(periodMs, backoff(failures));
      await Promise.allSettled([sleep(delayMs, stop)]);
    }
    await this.#call("remove", entry);
  }

  async #call(skill: string, request: JsonObject): Promise<boolean> {
    const signal = AbortSignal.timeout(CALL_MS);
    try {
      const registry = await Client.connect(this.#registry, { ...this.#options, signal });
      await call(registry, skill, request);
      return true;
    } catch (error) {
      const reason = JSON.stringify(`${error}`);
      this.#logger.warn(`Cannot ${skill} this agent at the registry: ${reason}`);
      return false;
    }
  }
}
