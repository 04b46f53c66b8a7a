/** Gathers the writes that are waiting, so that they share a commit. */

import { nextRound, sleep } from "../../core/timers.js";
import { UnavailableError } from "../../errors.js";

interface Job<T, R> {
  readonly write: T;
  resolve(result: R): void;
  reject(error: unknown): void;
}

/**
 * A write that comes alone does not wait for others.
 *
 * Commits are spread over the time that one takes. Far from the database they would otherwise
 * leave together, and a write that just missed them would wait a whole round trip.
 */
export class GroupCommit<T, R> {
  readonly #waiting: Job<T, R>[] = [];
  #workers = 0;
  #began = 0;
  #milliseconds = 1;

  constructor(
    /** Applies writes as one transaction, and gives the result of each. */
    private readonly commit: (writes: T[]) => Promise<R[]>,
    /** How many commits may be under way. */
    private readonly atOnce = 1,
    /** How many of the waiting writes the next commit takes. */
    private readonly fitting = (waiting: readonly { write: T }[]) => waiting.length,
  ) {}

  /** The write's result, once it is committed. */
  submit(write: T): Promise<R> {
    if (this.#waiting.length === 0 && this.#workers < this.atOnce) {
      this.#workers++;
      setImmediate(() => this.#work());
    }
    return new Promise((resolve, reject) => this.#waiting.push({ write, resolve, reject }));
  }

  async #work(): Promise<void> {
    while (this.#waiting.length > 0) {
      const pause = this.#began + this.#milliseconds / this.atOnce - performance.now();
      await (pause > 1 ? sleep(pause / 1000) : this.#takeGroup());
    }
    this.#workers--;
  }

  async #takeGroup(): Promise<void> {
    const began = performance.now();
    this.#began = began;
    await this.#apply(this.#waiting.splice(0, this.fitting(this.#waiting)));
    // One slow commit must not hold back the next ones.
    this.#milliseconds = Math.min(performance.now() - began, 2 * this.#milliseconds + 1);
    // Most of those who waited write again at once, and so still catch the next commit.
    await nextRound();
  }

  async #apply(group: Job<T, R>[]): Promise<void> {
    try {
      const results = await this.commit(group.map(({ write }) => write));
      for (const [index, result] of results.entries()) group[index]?.resolve(result);
    } catch (error) {
      // A write that the database refuses is no reason to fail the others.
      const isShared = error instanceof UnavailableError || group.length === 1;
      for (const job of group) {
        if (isShared) job.reject(error);
        else await this.#apply([job]);
      }
    }
  }
}
