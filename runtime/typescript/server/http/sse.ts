/** Turns a service's events into Server-Sent Events. */

import type { Hold } from "../../core/budget.js";
import { concat, type Text } from "../../core/rope.js";
import { after, nextRound, type Timer } from "../../core/timers.js";
import * as table from "../../tables/server.js";
import { reserveAnswer } from "../memory.js";

/** A comment, which keeps proxies from closing an idle stream. */
const KEEP_ALIVE = ": keep-alive\n\n";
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

/** Sends a stream's frames, all those that are ready in one write, and fills its silences. */
export class Frames {
  /** Whether the response has begun, which the first frame makes it do. */
  hasBegun = false;
  #batch: Text = "";
  #writingLength = 0;
  #sending: Promise<void> | undefined;
  #keepAliveAt = 0;
  #timer: Timer;

  constructor(
    private readonly response: { begin(): void; write(frames: Text): Promise<void> },
    private readonly hold: Hold,
    private readonly keepAliveSeconds: number,
  ) {
    this.#timer = after(keepAliveSeconds, () => this.#keepAlive());
  }

  /** Queues an event. Past one batch it gives a wait, so that a slow caller slows the service. */
  addEvent(json: Text): Promise<void> | undefined {
    const frame = concat("data: ", json, "\n\n");
    reserveAnswer(this.hold, this.#writingLength + this.#batch.length + frame.length, false);
    this.add(frame);
    return this.#batch.length >= table.BATCH_BYTES ? this.#sending : undefined;
  }

  /** Queues a frame, whatever the budget says. */
  add(frame: Text): void {
    if (!this.hasBegun) this.response.begin();
    this.hasBegun = true;
    this.#keepAliveAt = performance.now() / 1000 + this.keepAliveSeconds;
    this.#batch = concat(this.#batch, frame);
    this.#sending ??= this.#sendAll();
  }

  /** Resolves when all that is queued has been written. */
  async close(): Promise<void> {
    clearTimeout(this.#timer);
    await this.#sending;
  }

  async #sendAll(): Promise<void> {
    while (this.#batch !== "") {
      // One round of the event loop lets the service give all that is ready, and other calls run.
      await nextRound();
      const batch = this.#batch;
      this.#batch = "";
      this.#writingLength = batch.length;
      await this.response.write(batch);
      this.#writingLength = 0;
      this.hold.resize(Math.floor(this.#batch.length / table.ANSWER_DIVISOR));
    }
    this.#sending = undefined;
  }

  /** Idle streams wake together, at a few moments of each period. */
  #keepAlive(): void {
    const now = performance.now() / 1000;
    const moment = this.keepAliveSeconds / table.KEEP_ALIVE_MOMENTS;
    if (now + moment >= this.#keepAliveAt) this.add(KEEP_ALIVE);
    const due = this.#keepAliveAt - (this.#keepAliveAt % moment);
    this.#timer = after(due - now, () => this.#keepAlive());
  }
}
