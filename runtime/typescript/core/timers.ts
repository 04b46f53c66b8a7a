/** Waiting, in any JavaScript runtime. */

import { IS_WORKERD } from "./settings.js";

/** Longer delays overflow `setTimeout`, which then fires at once. */
const MAX_DELAY_MS = 2 ** 31 - 1;
/** How often a shutdown looks at what it waits for. */
export const POLL_SECONDS = 0.01;

/** Taken now, before a test can swap it for a timer that never fires. Browsers have none. */
export const { setImmediate } = globalThis;
let round: Promise<void> | undefined;

export type Timer = ReturnType<typeof setTimeout>;

/** Seconds as a delay that any timer takes. */
export function milliseconds(seconds: number): number {
  return Math.min(Math.ceil(seconds * 1000), MAX_DELAY_MS);
}

/** `setTimeout` in seconds, for a delay of any length. */
export function after(seconds: number, action: () => void): Timer {
  return setTimeout(action, milliseconds(seconds));
}

/** Resolves after a while. */
export function sleep(seconds: number): Promise<void> {
  return new Promise((resolve) => after(seconds, resolve));
}

/**
 * Resolves for all at once, when the event loop has read every socket that is ready.
 * Calls that arrived together then go through each step together, which halves their cost: the
 * step's code stays in the processor's caches, and the answers leave in one burst.
 */
export function nextRound(): Promise<unknown> {
  const soon = setImmediate ?? setTimeout;
  // In workerd a timer dies with the request that set it, so none is shared.
  if (IS_WORKERD) return new Promise(soon);
  round ??= new Promise(soon).then(() => {
    round = undefined;
  });
  return round;
}

/** Lets one async function sleep until another wakes it. */
export class Wakeup {
  #resolve: (() => void) | undefined;
  #timer: Timer | undefined;

  /** Resolves on the next `wake`, or after `seconds`. */
  wait(seconds?: number): Promise<void> {
    if (seconds !== undefined) this.#timer = after(seconds, () => this.wake());
    return new Promise((resolve) => {
      this.#resolve = resolve;
    });
  }

  /** Ends the wait, if there is one. */
  wake(): void {
    if (!this.#resolve) return;
    clearTimeout(this.#timer);
    this.#resolve();
    this.#resolve = this.#timer = undefined;
  }
}

/** Waits for a condition, or until the time is up. It polls, so it is only for shutting down. */
export async function waitUntil(condition: () => boolean, seconds: number): Promise<void> {
  const deadline = performance.now() + seconds * 1000;
  while (!condition() && performance.now() < deadline) await sleep(POLL_SECONDS);
}
