/** One bound on the bytes that all calls together keep in memory. */

import * as table from "../tables/server.js";

/**
 * The bytes that calls, bodies, answers and backlogs share.
 *
 * The smaller a holder, the further it may go past the limit, so that large transfers cannot starve
 * ordinary calls. Tiny holders fill a pool first, so that those cannot starve a large transfer.
 */
export class Budget {
  /** The sums of the shares up to `TINY_BYTES`, and of the larger ones. */
  tiny = 0;
  larger = 0;
  readonly watched = new Map<Hold, { due: number; evict: () => void }>();

  constructor(readonly limit: number) {}

  /** An empty share, which its holder must release. */
  hold(): Hold {
    return new Hold(this);
  }

  /** Takes their shares from the watched holders whose time is up. */
  evictStalled(but: Hold): void {
    const now = performance.now();
    for (const [hold, { due, evict }] of this.watched) {
      if (due > now || hold === but) continue;
      hold.release();
      evict();
    }
  }
}

/** One holder's share of a budget. */
export class Hold {
  #size = 0;

  constructor(readonly budget: Budget) {}

  /** The bytes that are held. */
  get size(): number {
    return this.#size;
  }

  /** Whether the share could be `size` bytes now. Alone, it may exceed the limit. */
  fits(size: number, spare = 0): boolean {
    if (size <= this.#size || size <= table.FREE_BYTES) return true;
    if (!this.#hasRoom(size, spare)) this.budget.evictStalled(this);
    return this.#hasRoom(size, spare);
  }

  /** Makes the share `size` bytes. Returns false, and changes nothing, if they do not fit. */
  resize(size: number, force = false): boolean {
    if (!force && !this.fits(size)) return false;
    this.#count(this.#size, -1);
    this.#count(size, 1);
    this.#size = size;
    return true;
  }

  /** Like `resize`, for a holder that may stay long. It leaves half a reserve for events. */
  occupy(size: number): boolean {
    const spare = this.budget.limit / table.RESERVE_DIVISOR / 2;
    return this.fits(size, spare) && this.resize(size, true);
  }

  /** Lets others take the share, and call `evict`, unless `watch` is renewed in time. */
  watch(seconds: number, evict: () => void): void {
    const due = performance.now() + seconds * 1000;
    if (this.#size > table.FREE_BYTES) this.budget.watched.set(this, { due, evict });
  }

  /** Makes the share safe again. */
  unwatch(): void {
    this.budget.watched.delete(this);
  }

  /** Gives everything back. */
  release(): void {
    this.unwatch();
    this.resize(0);
  }

  #hasRoom(size: number, spare: number): boolean {
    this.#count(this.#size, -1);
    const { limit, tiny, larger } = this.budget;
    this.#count(this.#size, 1);
    const pool = limit / table.POOL_DIVISOR;
    if (size <= table.TINY_BYTES && tiny + size <= pool) return true;
    const others = larger + Math.max(tiny - pool, 0) + spare;
    const reserve = limit / table.RESERVE_DIVISOR;
    const reserves = size <= table.TINY_BYTES ? 2 : size <= table.SMALL_BYTES ? 1 : 0;
    return others <= reserve || others + size <= limit + reserves * reserve;
  }

  /** Adds a share to the budget's sums, or takes it out. No one share counts against a reserve. */
  #count(size: number, sign: 1 | -1): void {
    const { budget } = this;
    if (size > table.TINY_BYTES) budget.larger += sign * Math.min(size, budget.limit);
    else if (size > table.FREE_BYTES) budget.tiny += sign * size;
  }
}
