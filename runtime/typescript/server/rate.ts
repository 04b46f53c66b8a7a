/** Limits how often each caller may call, and how often an address may guess credentials. */

import { sleep } from "../core/timers.js";
import { RateLimitedError } from "../errors.js";
import * as table from "../tables/server.js";

const MINUTE_MS = 60_000;

/** Gives each caller a minute's allowance, which refills evenly. */
export class RateLimiter {
  readonly #refilledAt = new Map<string, number>();
  #sweepAt: number = table.FIRST_SWEEP_CALLERS;

  constructor(private readonly perMinute: number) {}

  /** The seconds until the caller has an allowance again, or 0. */
  wait(caller: string): number {
    const spent = (this.#refilledAt.get(caller) ?? -Infinity) - performance.now();
    return Math.max(spent + MINUTE_MS / this.perMinute - MINUTE_MS, 0) / 1000;
  }

  /** Counts one request, or gives its refusal if the caller's allowance is spent. */
  count(caller: string, message = table.overRate(this.perMinute)): RateLimitedError | undefined {
    const retryAfter = Math.ceil(this.wait(caller));
    if (retryAfter > 0) return new RateLimitedError(message, { retryAfter });
    const now = performance.now();
    const from = Math.max(this.#refilledAt.get(caller) ?? now, now);
    this.#refilledAt.set(caller, from + MINUTE_MS / this.perMinute);
    if (this.#refilledAt.size < this.#sweepAt) return undefined;
    for (const [key, at] of this.#refilledAt) {
      if (at <= now) this.#refilledAt.delete(key);
    }
    this.#sweepAt = Math.max(2 * this.#refilledAt.size, table.FIRST_SWEEP_CALLERS);
    return undefined;
  }
}

/**
 * Slows an address that sends wrong credentials, and never refuses a right one.
 *
 * Behind a proxy all callers share an address. The wait comes before the verdict, so that a guess
 * learns nothing sooner, and a credential that has passed once is spared it.
 */
export class GuessLimiter {
  readonly #failures: RateLimiter | undefined;
  readonly #accepted = new Set<string>();

  constructor(perMinute: number) {
    if (perMinute > 0) this.#failures = new RateLimiter(perMinute);
  }

  /** Waits if the credential may be a guess, and says whether it did. */
  async delay(peer: string, credential: string): Promise<boolean> {
    if (!this.#failures?.wait(peer) || this.#accepted.has(credential)) return false;
    await sleep(table.GUESS_DELAY_MILLISECONDS / 1000);
    return true;
  }

  /** Spares a credential the next delay. */
  accepted(credential: string): void {
    if (this.#accepted.size >= table.REMEMBERED_CREDENTIALS) this.#accepted.clear();
    this.#accepted.add(credential);
  }

  /** Counts a wrong credential. Past the limit, gives the error to answer with. */
  refused(peer: string): RateLimitedError | undefined {
    return this.#failures?.count(peer, table.TOO_MANY_FAILURES);
  }
}
