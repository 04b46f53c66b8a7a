/** Work that no request waits for. */

import { describe, type Logger } from "../core/logger.js";
import { UnavailableError } from "../errors.js";
import { keepAlive, onEachRequest } from "../server/request-lifetime.js";

/** Lets work run on. If the store fails it, it is dropped: the next sweep makes up for it. */
export function detach(work: Promise<unknown>, logger: Logger): Promise<unknown> {
  const caught = work.catch((error) => {
    if (error instanceof UnavailableError) return;
    logger.error(`Background work failed: ${describe(error)}`);
  });
  keepAlive(caught);
  return caught;
}

/** Runs a job every so often and on demand, never two at once. It keeps no process alive. */
export class PeriodicJob {
  readonly #job: () => Promise<unknown>;
  readonly #timer: ReturnType<typeof setInterval>;
  readonly #runIfOverdue: () => void;
  #ranAt = Date.now();
  #running = false;
  #due = false;
  #stopped = false;

  constructor(seconds: number, logger: Logger, job: () => Promise<unknown>) {
    this.#job = () => detach(job(), logger);
    this.#timer = setInterval(() => this.run(), seconds * 1000);
    this.#timer.unref?.();
    this.#runIfOverdue = () => {
      if (Date.now() - this.#ranAt > seconds * 1000) this.run();
    };
    onEachRequest.add(this.#runIfOverdue);
  }

  /** Runs the job now, or once more after the run under way. */
  async run(): Promise<void> {
    this.#due = true;
    this.#ranAt = Date.now();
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
    onEachRequest.delete(this.#runIfOverdue);
  }
}
