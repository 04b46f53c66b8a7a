/** One call's messages in both directions, within the limits and on the memory budget. */

import type { Hold } from "../../core/budget.js";
import { grpc } from "../../core/grpc-libraries.js";
import { codeOf, encodeStatus, shortText } from "../../core/grpc-status.js";
import { Exceeded, Reader } from "../../core/protobuf-reader.js";
import { messageNamed } from "../../core/protobuf-schema.js";
import { after, type Timer } from "../../core/timers.js";
import type { JsonObject } from "../../core/wire.js";
import { type A2AError, InvalidRequestError, PayloadTooLargeError } from "../../errors.js";
import type { Limits } from "../../limits.js";
import * as table from "../../tables/grpc.js";
import * as serverTable from "../../tables/server.js";
import { noRoom, reserveRequest, reserveWideText } from "../memory.js";

type Headers = Record<string, string>;

/** It listens to the library's call itself, which spares a Node stream for each. */
export class Exchange {
  /** Whether the caller has gone, or the call has ended. */
  isOver = false;
  /** Runs when that happens. */
  onOver: (() => void) | undefined;
  metadata!: grpc.Metadata;
  /** Ends the wait of the read or write that is under way. */
  #resume: ((data?: Buffer) => void) | undefined;
  #hasHeaders = false;

  constructor(
    readonly call: grpc.ServerInterceptingCallInterface,
    readonly hold: Hold,
    private readonly limits: Limits,
    private readonly handle: (exchange: Exchange) => unknown,
  ) {}

  onReceiveMetadata(metadata: grpc.Metadata): void {
    this.metadata = metadata;
    this.handle(this);
  }

  onReceiveMessage(data: Buffer): void {
    this.#resume?.(data);
  }

  onReceiveHalfClose(): void {
    this.#resume?.();
  }

  onCancel(): void {
    this.isOver = true;
    this.#resume?.();
    this.onOver?.();
  }

  /** The next message, or undefined at the end. It is not received before it is asked for. */
  async read(name: string): Promise<JsonObject | undefined> {
    const { hold, limits } = this;
    const data = this.isOver ? undefined : await this.#receive();
    if (!data) return undefined;
    hold.release();
    reserveRequest(hold, data.length, 0, limits);
    const reader = new Reader(data, limits);
    let json: JsonObject;
    try {
      json = reader.read(messageNamed(name));
    } catch (error) {
      throw error instanceof Exceeded ? overLimit(error, limits) : unreadable(name);
    }
    reserveRequest(hold, reader.size, reader.values, limits);
    if (data.length > table.UNCOUNTED_BYTES) reserveWideText(hold, reader.wideLength, limits);
    return json;
  }

  /** Resolves when the message has left. Only the first one's headers are asked for. */
  write(data: Buffer, headers?: () => Headers): Promise<unknown> | undefined {
    if (this.isOver) return undefined;
    if (headers && !this.#hasHeaders) this.call.sendMetadata(toMetadata(headers()));
    this.#hasHeaders = true;
    return new Promise((resolve) => {
      this.#resume = resolve;
      this.call.sendMessage(data, () => resolve(undefined));
    });
  }

  end(code: number = grpc.status.OK): void {
    this.call.sendStatus({ code, details: "" });
  }

  fail(error: A2AError, headers: Headers = {}): void {
    const metadata = toMetadata(headers);
    metadata.set(table.STATUS_TRAILER, encodeStatus(error));
    this.call.sendStatus({ code: codeOf(error), details: shortText(error), metadata });
  }

  /** The library shows no message until it is whole, so its share grows with the time it takes. */
  #receive(): Promise<Buffer | undefined> {
    const { hold, limits } = this;
    const most = Math.floor(limits.maxBodyBytes / table.ARRIVAL_DIVISOR);
    return new Promise((resolve, reject) => {
      let timer: Timer | undefined;
      const stop = () => {
        clearTimeout(timer);
        hold.unwatch();
      };
      const refuse = (error: Error = noRoom()) => {
        stop();
        reject(error);
      };
      // In steps, so that a pause of the event loop is not held against a request.
      const grow = (step: number) => {
        const size = Math.min(Math.max(step - table.FREE_STEPS, 0) * table.STEP_BYTES, most);
        if (!hold.resize(size)) return refuse();
        const seconds = limits.requestTimeoutSeconds;
        const left = seconds - (step * table.ARRIVAL_STEP_MS) / 1000;
        if (size < most && left > 0) {
          timer = setTimeout(grow, table.ARRIVAL_STEP_MS, step + 1);
          return;
        }
        hold.watch(limits.stallSeconds, refuse);
        timer = after(Math.max(left, 0), () =>
          refuse(new InvalidRequestError(serverTable.bodyTooLate(seconds))),
        );
      };
      timer = setTimeout(grow, table.ARRIVAL_STEP_MS, 1);
      this.#resume = (data) => {
        stop();
        resolve(data);
      };
      this.call.startRead();
    });
  }
}

/** The refusal of a request that has no such message. */
export function unreadable(name: string): A2AError {
  return new InvalidRequestError(table.unreadable(name));
}

function overLimit({ bound }: Exceeded, limits: Limits): A2AError {
  if (bound === "maxDepth") return new InvalidRequestError(serverTable.tooDeep(limits.maxDepth));
  const explain = bound === "maxValues" ? serverTable.tooManyValues : serverTable.bodyTooLarge;
  return new PayloadTooLargeError(explain(limits[bound]));
}

function toMetadata(headers: Headers): grpc.Metadata {
  const metadata = new grpc.Metadata();
  for (const [name, value] of Object.entries(headers)) metadata.set(name, value);
  return metadata;
}
