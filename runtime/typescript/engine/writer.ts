/** Committing the output of a running handler. */

import type { Hold } from "../core/budget.js";
import { describe, type Logger } from "../core/logger.js";
import { nextRound, Wakeup } from "../core/timers.js";
import { UnavailableError } from "../errors.js";
import * as table from "../tables/engine.js";
import type { Committer } from "./commit.js";
import type { Output } from "./output.js";
import type { Change, Entry, Head } from "./store/base.js";

interface Listener {
  /** The handler has written something, so there is a task for certain. */
  reveal(): void;
  /** The task has ended, and `lost` was not stored. This must close the writer. */
  abandon(lost?: Change): void;
}

/** When the newest batch of any writer is to be committed. */
let lastSlot = 0;

/**
 * Commits output in order and in batches, and holds back a handler that outruns the store.
 *
 * While many turns write, each gathers its output for a moment, so that several tokens share a
 * commit and a write to the socket.
 */
export class Writer {
  /** Whether the handler may write no more. */
  isOver = false;
  /** The last of the writes that wait for the store. */
  held: Promise<void> | undefined;
  #flusher: Promise<void> | undefined;
  #yieldBy = Number.POSITIVE_INFINITY;
  #commitAt = 0;
  #gathering: Wakeup | undefined;
  #closed = false;
  #stopped = false;
  #controller: AbortController | undefined;

  constructor(
    /** The head as committed. */
    public head: Head,
    readonly output: Output,
    private readonly host: { committer: Pick<Committer, "commit">; logger: Logger },
    private readonly committed: Entry[] | undefined,
    private readonly listener: Listener,
    private readonly hold: Hold,
  ) {}

  /** Aborts when the handler is to stop. Few handlers ask for it, so it is made on demand. */
  get signal(): AbortSignal {
    this.#controller ??= new AbortController();
    if (this.#stopped) this.#controller.abort();
    return this.#controller.signal;
  }

  /**
   * Runs `write` now, or in its turn once the store has caught up.
   * A handler that does not await the result keeps its order, and cannot crash the process.
   */
  write(write: (output: Output) => void): Promise<void> {
    const isFull = this.output.queue.size >= table.BATCH_BYTES;
    if (!this.held && !isFull && !this.isOver && performance.now() <= this.#yieldBy) {
      this.#write(write);
      return Promise.resolve();
    }
    this.#stopGathering();
    const held = (this.held ?? this.#flush()).then(() => this.#write(write));
    const release = () => {
      if (this.held === held) this.held = undefined;
    };
    held.then(release, release);
    this.held = held;
    return held;
  }

  /** Tells a handler that is still running to stop. */
  stopHandler(): void {
    if (this.isOver) return;
    this.isOver = this.#stopped = true;
    this.#controller?.abort();
  }

  /** Commits all that is queued, when nothing more will be. It never rejects. */
  finish(): Promise<void> {
    this.#stopGathering();
    return this.#flusher ?? this.#commitAll();
  }

  /** Drops what is queued, and stops retrying. */
  close(): void {
    this.#closed = true;
    this.#stopGathering();
    this.hold.release();
  }

  #write(write: (output: Output) => void): void {
    if (this.isOver) throw new DOMException("The task's turn is over.", "AbortError");
    if (this.#gathering && !this.held && this.output.queue.entries.length === 0) {
      const now = performance.now();
      const slot = Math.max(lastSlot + 1000 / table.BATCHES_PER_SECOND, now);
      this.#commitAt = lastSlot = Math.min(slot, now + table.MAX_GATHER_MILLISECONDS);
    }
    write(this.output);
    // A turn's first output never waits.
    this.#gathering ??= new Wakeup();
    this.listener.reveal();
    this.#flush();
  }

  #stopGathering(): void {
    this.#commitAt = 0;
    this.#gathering?.wake();
  }

  #flush(): Promise<void> {
    if (!this.#flusher) {
      this.#flusher = nextRound().then(() => this.#commitAll());
      this.#yieldBy = performance.now() + table.TIME_SLICE_MILLISECONDS;
    }
    return this.#flusher;
  }

  async #commitAll(): Promise<void> {
    this.#yieldBy = Number.POSITIVE_INFINITY;
    const { output, hold } = this;
    while (output.queue.entries.length > 0 && !this.#closed) {
      const wait = this.#commitAt && this.#commitAt - performance.now();
      if (wait > 1) await this.#gathering?.wait(wait / 1000);
      if (this.#closed) break;
      const [change, fits] = output.change(this.head);
      const held = hold.size;
      hold.resize(held + output.queue.size, true);
      output.queue.clear();
      let stored = false;
      try {
        stored = await this.host.committer.commit(change, () => !this.#closed);
      } catch (error) {
        const line = `Could not store task ${this.head.id}: ${describe(error)}`;
        if (!(error instanceof UnavailableError)) this.host.logger.error(line);
      }
      if (stored) this.head = change.head;
      if (stored && this.committed) for (const entry of change.entries) this.committed.push(entry);
      else hold.resize(Math.min(held, hold.size), true);
      if (!this.#closed && !(stored && fits)) {
        const rest = output.queue.change(change.head);
        const lost = { ...change, head: rest.head, entries: change.entries.concat(rest.entries) };
        this.listener.abandon(stored ? undefined : lost);
      }
    }
    this.#flusher = undefined;
  }
}
