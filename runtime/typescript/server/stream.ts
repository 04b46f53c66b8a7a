/** A service's stream, as the pipeline hands it to a binding. */

import type { Span } from "../telemetry/index.js";

const DONE = { done: true, value: undefined } as const;

/** Events that can be ended from outside, even while the service is waiting for the next. */
export class OpenStream implements AsyncIterableIterator<unknown> {
  #events: AsyncIterator<unknown> | undefined;
  #end: { error: unknown } | undefined;
  #interrupt: (() => void) | undefined;

  constructor(
    private readonly open: () => unknown,
    private readonly span: Pick<Span, "run" | "end">,
    private readonly onClose: () => void,
  ) {}

  [Symbol.asyncIterator](): this {
    return this;
  }

  /** The next event. The first call is what reaches the service. */
  next(): Promise<IteratorResult<unknown>> {
    return new Promise((resolve, reject) => {
      this.#interrupt = () =>
        this.#end?.error === undefined ? resolve(DONE) : reject(this.#end.error);
      if (this.#end) return this.#interrupt();
      this.span
        .run(() => this.#read())
        .then(
          (next) => (next.done ? this.close() : resolve(next)),
          (error) => this.close(error ?? new Error("the stream failed")),
        );
    });
  }

  /** Closes the stream, as when its caller has gone. */
  async return(): Promise<IteratorResult<unknown>> {
    this.close();
    return DONE;
  }

  /** Ends the stream, with an error if one is given, and closes the service's iterator. */
  close(error?: unknown): void {
    if (this.#end) return;
    this.#end = { error };
    this.span.end(error);
    this.onClose();
    this.#interrupt?.();
    // What an iterator throws as it is torn down has no caller left to hear it.
    this.#events?.return?.().catch(() => {});
  }

  async #read(): Promise<IteratorResult<unknown>> {
    this.#events ??= ((await this.open()) as AsyncIterable<unknown>)[Symbol.asyncIterator]();
    return (await (this.#end ? this.#events.return?.() : this.#events.next())) ?? DONE;
  }
}
