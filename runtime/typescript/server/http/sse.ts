/** Turns a service's events into Server-Sent Events. */

import type { Hold } from "../../core/budget.js";
import { concat, type Text } from "../../core/rope.js";
import { nextRound, Wakeup } from "../../core/timers.js";
import * as table from "../../tables/server.js";
import { reserveAnswer } from "../memory.js";

/** A comment, which keeps proxies from closing an idle stream. */
export const KEEP_ALIVE = ": keep-alive\n\n";
/** The headers of a stream. */
export const STREAM_HEADERS = {
  "content-type": "text/event-stream",
  "cache-control": table.STREAM_CACHE_CONTROL,
  "x-accel-buffering": "no",
};

/** The event that ends a stream with an error. */
export function errorFrame(json: string): string {
  return `event: error\ndata: ${json}\n\n`;
}

/**
 * Reads events on its own, so that all those that are ready go out in one write.
 * It reads at most one batch ahead: a slow caller slows the service's iterator.
 */
export class EventPump {
  /** Why the stream ended, if it failed. */
  error: unknown;
  #finished = false;
  #batch: Text = "";
  #taken = 0;
  readonly #news = new Wakeup();
  readonly #room = new Wakeup();

  constructor(
    private readonly events: AsyncIterator<unknown>,
    encode: (event: unknown) => Text,
    private readonly hold: Hold,
  ) {
    this.#read(encode).catch((error) => this.stop(error));
  }

  /** Whether the last frame has been taken. */
  get exhausted(): boolean {
    return this.#finished && this.#batch === "";
  }

  /** The frames that are ready. Empty after about `seconds` with none, or at the end. */
  async take(seconds: number): Promise<Text> {
    if (this.#taken > 0) this.hold.resize(Math.floor(this.#batch.length / table.ANSWER_DIVISOR));
    this.#taken = 0;
    if (!this.#finished && this.#batch === "") {
      const sinceMoment = (performance.now() / 1000) % (seconds / table.KEEP_ALIVE_MOMENTS);
      await this.#news.wait(seconds - sinceMoment);
    }
    // One round of the event loop lets the reader take all that is ready, and other calls run.
    if (!this.#finished) await nextRound();
    const batch = this.#batch;
    this.#taken = batch.length;
    this.#batch = "";
    this.#room.wake();
    return batch;
  }

  /** Ends the stream after the frames already read, and closes the service's iterator. */
  stop(error?: unknown): void {
    if (this.#finished) return;
    this.#finished = true;
    this.error = error;
    this.events.return?.();
    this.#news.wake();
    this.#room.wake();
  }

  async #read(encode: (event: unknown) => Text): Promise<void> {
    while (!this.#finished) {
      const next = await this.events.next();
      if (next.done || this.#finished) return this.stop();
      const batch = concat(this.#batch, "data: ", encode(next.value), "\n\n");
      reserveAnswer(this.hold, this.#taken + batch.length, false);
      this.#batch = batch;
      this.#news.wake();
      if (this.#batch.length >= table.BATCH_BYTES) await this.#room.wait();
    }
  }
}
