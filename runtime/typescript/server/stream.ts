/** A service's stream, as the pipeline hands it to a binding. */

import type { Span } from "../telemetry/index.js";

type Next = IteratorResult<unknown>;

const DONE = { done: true, value: undefined } as const;

/** Events that can be ended from outside, even while the service is waiting for the next. */
export class OpenStream implements AsyncIterableIterator<unknown> {
  #events: AsyncIterator<unknown> | undefined;
  #end: { error: unknown } | undefined;
  /** The latest read, which an end interrupts. */
  #reader: { resolve(next: Next): void; reject(error: unknown): void } | undefined;

  constructor(
    private readonly open: () => unknown,
    private readonly span: Pick<Span, "run" | "end">,
    private readonly onClose: () => void,
  ) {}

  [Symbol.asyncIterator](): this {
    return this;
  }

  /** The next event. The first call is what reaches the service. */
  next(): Promise<Next> {
    return new Promise((resolve, reject) => {
      this.#reader = { resolve, reject };
      if (this.#end) this.#tellOfEnd();
      else Promise.resolve(this.span.run(this.#read)).then(this.#deliver, this.#fail);
    });
  }

  /** Closes the stream, as when its caller has gone. */
  async return(): Promise<Next> {
    this.close();
    return DONE;
  }

  /** Ends the stream, with an error if one is given, and closes the service's iterator. */
  close(error?: unknown): void {
    if (this.#end) return;
    this.#end = { error };
    this.span.end(error);
    this.onClose();
    this.#tellOfEnd();
    // What an iterator throws as it is torn down has no caller left to hear it.
    this.#events?.return?.().catch(() => {});
  }

  // Made once, since a stream may have many events.
  readonly #read = () => this.#events?.next() ?? this.#readFirst();
  readonly #deliver = (next: Next) => (next.done ? this.close() : this.#reader?.resolve(next));
  readonly #fail = (error: unknown) => this.close(error ?? new Error("the stream failed"));

  async #readFirst(): Promise<Next> {
    this.#events = ((await this.open()) as AsyncIterable<unknown>)[Symbol.asyncIterator]();
    return (await (this.#end ? this.#events.return?.() : this.#events.next())) ?? DONE;
  }

  #tellOfEnd(): void {
    if (this.#end?.error === undefined) this.#reader?.resolve(DONE);
    else this.#reader?.reject(this.#end.error);
  }
}
