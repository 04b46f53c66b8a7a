/** The one way by which a change reaches the store. */

import { sleep } from "../core/timers.js";
import { UnavailableError } from "../errors.js";
import * as table from "../tables/engine.js";
import type { Feed } from "./feed.js";
import { type Change, type Head, isInDoubt, type Store } from "./store/base.js";

/** Writes changes, finds out what became of one whose answer was lost, and tells followers. */
export class Committer {
  constructor(
    readonly store: Store,
    private readonly feed: Feed,
    private readonly patienceSeconds: number,
    /** Is given the id of a task that was ended or resumed from outside a turn. */
    readonly onOutsideChange: (taskId: string) => void,
  ) {}

  /**
   * Whether the change was stored. False if another change to the task came first.
   *
   * With `isWanted` it waits out a store that is down for as long as that holds. Without, it throws
   * `UnavailableError`: at once if nothing was written, or else when its patience ends.
   */
  async commit(change: Change, isWanted?: () => boolean): Promise<boolean> {
    const { head, base, entries } = change;
    const deadline = performance.now() + this.patienceSeconds * 1000;
    for (let failures = 0; ; failures++) {
      try {
        // An attempt that seemed to fail may be the very write that this one loses to.
        const stored =
          (await this.store.write(change)) || (failures > 0 && (await this.holds(change)));
        if (stored && base !== null) this.feed.publish(head.id, base, head.version, entries);
        else this.feed.wake(head.id);
        return stored;
      } catch (cause) {
        if (!(cause instanceof UnavailableError)) throw cause;
        if (!isWanted && failures === 0 && !isInDoubt(cause)) throw cause;
        if (!(isWanted?.() ?? performance.now() < deadline)) {
          throw new UnavailableError(table.OUTCOME_UNKNOWN, { cause });
        }
      }
      const pause = table.FIRST_RETRY_MILLISECONDS * 2 ** failures;
      await sleep(Math.min(pause, table.MAX_RETRY_MILLISECONDS) / 1000);
    }
  }

  /** Repeats a step that follows a claim while the store is down. False if the task was lost. */
  async followUp(claimed: Head, step: () => unknown, isWanted: () => boolean): Promise<boolean> {
    let attempts = 0;
    const attempt = async () => {
      attempts++;
      await step();
      return attempts === 1 || (await this.store.head(claimed.id))?.replica === claimed.replica;
    };
    return (await patiently(attempt, isWanted)) ?? false;
  }

  /** Commits a change that ends a task from outside its turn. */
  end(ending: Change): Promise<boolean> {
    return this.commit(ending).finally(() => this.onOutsideChange(ending.head.id));
  }

  /** Whether the store has this very change. */
  async holds({ head, base, entries }: Change): Promise<boolean> {
    const stored = await this.store.head(head.id);
    if (!stored || (head.replica && head.replica !== stored.replica)) return false;
    if (base === null) return stored.status === head.status && stored.updatedAt === head.updatedAt;
    const found = await this.store.read(head.id, base, head.version);
    return entries.every(({ body }, index) => body === found[index]?.body);
  }
}

/** Repeats a step for as long as the store is down and the step is wanted. */
export async function patiently<T>(step: () => Promise<T>, isWanted: () => boolean) {
  while (isWanted()) {
    try {
      return await step();
    } catch (cause) {
      if (!(cause instanceof UnavailableError)) throw cause;
    }
    await sleep(table.READ_RETRY_MILLISECONDS / 1000);
  }
  return undefined;
}
