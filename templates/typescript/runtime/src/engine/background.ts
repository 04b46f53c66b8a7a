/** Work that no request waits for. */

import { UnavailableError } from "../errors.js";
import { describe, type Logger } from "../server/logger.js";

const MAX_TIMER_MS = 2 ** 31 - 1;
const POLL_MS = 10;

/** Lets work run on. If the store fails it, it is dropped: the next sweep makes up for it. */
export function detach(work: Promise<unknown>, logger: Logger): Promise<unknown> {
  return work.catch((error) => {
    if (error instanceof UnavailableError) return;
    logger.error(`Background work failed: ${describe(error)}`);
  });
}

/** `setTimeout` in seconds. Past its range, that function would fire at once. */
export function after(seconds: number, action: () => void): ReturnType<typeof setTimeout> {
  return setTimeout(action, Math.min(seconds * 1000, MAX_TIMER_MS));
}

/** Resolves after a while. */
export function sleep(seconds: number): Promise<void> {
  return new Promise((resolve) => after(seconds, resolve));
}

/** Resolves on the event loop's next round. */
export function nextRound(): Promise<unknown> {
  return new Promise(globalThis.setImmediate ?? setTimeout);
}

/** Waits for a condition, or until the time is up. It polls, so it is only for shutting down. */
export async function waitUntil(condition: () => boolean, seconds: number): Promise<void> {
  const deadline = performance.now() + seconds * 1000;
  while (!condition() && performance.now() < deadline) await sleep(POLL_MS / 1000);
}

/** Runs a job every so often and on demand, never two at once. It keeps no process alive. */
export class Chore {
  readonly #job: () => Promise<unknown>;
  readonly #timer: ReturnType<typeof setInterval>;
  #running = false;
  #due = false;
  #stopped = false;

  constructor(seconds: number, job: () => Promise<unknown>) {
    this.#job = job;
    this.#timer = setInterval(() => this.run(), seconds * 1000);
    this.#timer.unref?.();
  }

  /** Runs the job now, or once more after the run under way. The job must not reject. */
  async run(): Promise<void> {
    this.#due = true;
    if (this.#running) return;
    this.#running = true;
    while (this.#due && !this.#stopped) {
      this.#due = false;
      await this.#job();
    }
    this.#running = false;
  }

  /** Runs the job no more. */
  stop(): void {
    this.#stopped = true;
    clearInterval(this.#timer);
  }
}
