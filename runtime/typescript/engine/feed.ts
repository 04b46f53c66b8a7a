/** Following a task's log as it grows. */

import type { Budget, Hold } from "../core/budget.js";
import { sleep, Wakeup } from "../core/timers.js";
import { TaskNotFoundError, UnavailableError } from "../errors.js";
import * as table from "../tables/engine.js";
import { SMALL_BYTES } from "../tables/server.js";
import { type Entry, type Store, sizeOf } from "./store/base.js";

/**
 * Reads one log from a position on, at its own pace, with no gap or repeat.
 *
 * The store is the truth. Entries committed by this replica are also handed over directly, for as
 * long as the follower keeps up and its hold on the budget has room.
 */
export class Follower {
  #inbox: Entry[] = [];
  #start: number;
  #end: number;
  #lent = 0;
  #stale = true;
  #closed = false;
  readonly #news = new Wakeup();

  constructor(
    private readonly store: Store,
    readonly taskId: string,
    position: number,
    readonly hold: Hold,
  ) {
    this.#start = this.#end = position;
  }

  /** The next entries, once there are any. They count as held until the next call. */
  async next(): Promise<Entry[]> {
    this.#lent = 0;
    this.hold.resize(this.#end - this.#start, true);
    while (this.#inbox.length === 0) {
      if (this.#stale) await this.#catchUp();
      else if (this.#closed) throw new UnavailableError(table.STREAM_CLOSED);
      else await this.#news.wait();
    }
    const entries = this.#inbox;
    this.#inbox = [];
    this.#lent = this.#end - this.#start;
    this.#start = this.#end;
    return entries;
  }

  /** Stops counting a large entry that goes to a stream, which counts it from then on. */
  handOver({ size }: Entry): void {
    if (size <= SMALL_BYTES) return;
    this.#lent -= size;
    this.hold.resize(this.hold.size - size);
  }

  /** Takes entries that were just committed, if they come next and there is room. */
  offer(start: number, stop: number, entries: readonly Entry[]): void {
    const comesNext = start === this.#end && this.#end - this.#start < table.READ_BYTES;
    if (comesNext && this.hold.resize(this.#lent + stop - this.#start)) {
      for (const entry of entries) this.#inbox.push(entry);
      this.#end = stop;
    } else if (stop > this.#end) this.#stale = true;
    this.#news.wake();
  }

  /** Says that the store may hold more. */
  wake(): void {
    this.#stale = true;
    this.#news.wake();
  }

  /** Makes `next` reject instead of waiting. */
  close(): void {
    this.#closed = true;
    this.#news.wake();
  }

  async #catchUp(): Promise<void> {
    this.#stale = false;
    const start = this.#start;
    try {
      const head = await this.store.head(this.taskId);
      if (head && head.version <= start) return;
      const span = this.hold.fits(table.READ_BYTES) ? table.READ_BYTES : table.SMALL_READ_BYTES;
      const entries = await this.store.read(this.taskId, start, start + span);
      if (!head || entries.length === 0) throw new TaskNotFoundError(table.DELETED);
      const stop = start + sizeOf(entries);
      if (stop > this.#end && this.hold.resize(stop - start)) {
        this.#inbox = entries;
        this.#end = stop;
      } else if (this.#inbox.length === 0) return this.#waitForRoom(stop - start);
      if (head.version > this.#end) this.#stale = true;
    } catch (error) {
      if (!(error instanceof UnavailableError)) throw error;
      this.#stale = !this.#closed;
      await sleep(table.READ_RETRY_MILLISECONDS / 1000);
    }
  }

  /** Entries that did not fit are read again once the budget has room for them. */
  async #waitForRoom(size: number): Promise<void> {
    while (!this.#closed && this.#inbox.length === 0 && !this.hold.resize(size)) {
      await sleep(table.READ_RETRY_MILLISECONDS / 1000);
    }
    this.#stale = !this.#closed;
  }
}

/** Everyone on this replica who follows a log. */
export class Feed {
  readonly #followers = new Map<string, Set<Follower>>();
  #closed = false;

  constructor(
    private readonly store: Store,
    private readonly budget: Budget,
  ) {}

  /** Whether nobody follows anything. */
  get isIdle(): boolean {
    return this.#followers.size === 0;
  }

  /** The ids of the tasks that have followers. */
  get followed(): Iterable<string> {
    return this.#followers.keys();
  }

  /** Follows a task's log from a position, until `unfollow`, by default within the feed's budget. */
  follow(taskId: string, position: number, budget = this.budget): Follower {
    const follower = new Follower(this.store, taskId, position, budget.hold());
    if (this.#closed) follower.close();
    this.#followers.set(taskId, (this.#followers.get(taskId) ?? new Set()).add(follower));
    return follower;
  }

  /** Forgets a follower. */
  unfollow(follower: Follower): void {
    follower.hold.release();
    const followers = this.#followers.get(follower.taskId);
    followers?.delete(follower);
    if (followers?.size === 0) this.#followers.delete(follower.taskId);
  }

  /** Hands over the entries that this replica committed between two positions. */
  publish(taskId: string, start: number, stop: number, entries: readonly Entry[]): void {
    for (const follower of this.#followers.get(taskId) ?? []) follower.offer(start, stop, entries);
  }

  /** Sends the followers of one task, or of all, to the store. */
  wake(taskId?: string): void {
    for (const key of taskId ? [taskId] : this.#followers.keys()) {
      for (const follower of this.#followers.get(key) ?? []) follower.wake();
    }
  }

  /** Ends every follower, once it has read what there is. */
  close(): void {
    this.#closed = true;
    for (const followers of this.#followers.values()) {
      for (const follower of followers) follower.close();
    }
  }
}
