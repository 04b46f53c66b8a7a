/** Gathers the writes that are waiting, so that they share a commit. */

import { UnavailableError } from "../../errors.js";

interface Job<T, R> {
  readonly write: T;
  resolve(result: R): void;
  reject(error: unknown): void;
}

/** A write that comes alone does not wait for others. */
export class GroupCommit<T, R> {
  readonly #waiting: Job<T, R>[] = [];
  #workers = 0;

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
    const waiting = this.#waiting;
    while (waiting.length > 0) await this.#apply(waiting.splice(0, this.fitting(waiting)));
    this.#workers--;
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
