import { after, type Timer } from "../core/timers.js";
import { noAnswer } from "../tables/client.js";
import { CallTimeoutError } from "./errors.js";

/** Aborts one call when its time is up, or when its caller's signal says so. */
export class Watchdog {
  readonly #controller = new AbortController();
  readonly signal = this.#controller.signal;
  readonly #abort = () => this.#controller.abort(this.outer?.reason);
  #timer: Timer | undefined;
  /** When the time is up, by `Date.now()`. */
  deadline = Infinity;

  constructor(private readonly outer?: AbortSignal) {
    outer?.throwIfAborted();
    outer?.addEventListener("abort", this.#abort, { once: true });
  }

  /** Allows `ms` from now, in place of any earlier allowance. */
  arm(ms: number): this {
    this.disarm();
    this.deadline = Date.now() + ms;
    const expire = () => this.abort(new CallTimeoutError(noAnswer(ms / 1000)));
    this.#timer = after(ms / 1000, expire);
    return this;
  }

  abort(reason: unknown): void {
    this.#controller.abort(reason);
  }

  disarm(): void {
    clearTimeout(this.#timer);
  }

  /** Lets go of the timer and of the caller's signal. */
  release(): void {
    this.disarm();
    this.outer?.removeEventListener("abort", this.#abort);
  }
}

/** Waits for work that cannot be aborted, but no longer than `signal` allows. */
export function abortable<T>(work: Promise<T>, signal?: AbortSignal | null): Promise<T> {
  return new Promise((resolve, reject) => {
    const abort = () => reject(signal?.reason);
    signal?.addEventListener("abort", abort, { once: true });
    work.then(resolve, reject).finally(() => signal?.removeEventListener("abort", abort));
    if (signal?.aborted) abort();
  });
}

/** Waits `ms`, or rejects as soon as `signal` aborts. */
export function sleep(ms: number, signal?: AbortSignal): Promise<void> {
  let timer: Timer;
  const elapsed = new Promise<void>((resolve) => {
    timer = after(ms / 1000, resolve);
  });
  return abortable(elapsed, signal).finally(() => clearTimeout(timer));
}
