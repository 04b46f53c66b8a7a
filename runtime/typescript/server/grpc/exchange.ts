/** One call's messages in both directions, within the limits and on the memory budget. */

import type { Hold } from "../../core/budget.js";
import { grpc } from "../../core/grpc-libraries.js";
import { codeOf, encodeStatus, shortText } from "../../core/grpc-status.js";
import { messageNamed } from "../../core/protobuf.js";
import { Reader } from "../../core/protobuf-reader.js";
import type { JsonObject } from "../../core/wire.js";
import { A2AError, InternalError, InvalidRequestError } from "../../errors.js";
import type { Limits } from "../../limits.js";
import * as table from "../../tables/grpc.js";
import { PIECE_BYTES } from "../../tables/server.js";
import { reserveRequest, reserveWideText } from "../memory.js";
import { type Connection, Upload, type Uploads } from "./uploads.js";

/** Answers the calls of one method. */
export type Handler = (exchange: Exchange) => Promise<void>;

type Headers = Record<string, string>;

/** How often an answer that has yet to leave is looked at. */
const SENDING_STEP_MS = 250;

/** It listens to the library's call itself, which spares a Node stream for each. */
export class Exchange {
  /** Whether the caller has gone, or the call has ended. */
  isOver = false;
  /** Runs when that happens. */
  onOver: (() => void) | undefined;
  metadata!: grpc.Metadata;
  /** Ends the wait of the read or write that is under way. */
  #resume: ((outcome?: Buffer | Error) => void) | undefined;

  constructor(
    readonly call: grpc.ServerInterceptingCallInterface,
    readonly hold: Hold,
    private readonly limits: Limits,
    private readonly connection: Connection,
    private readonly uploads: Uploads,
    private readonly handle: Handler,
  ) {}

  onReceiveMetadata(metadata: grpc.Metadata): void {
    this.metadata = metadata;
    this.handle(this)
      .catch((error) => this.fail(error instanceof A2AError ? error : new InternalError()))
      .finally(() => this.hold.release());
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

  /** Gives up the request that is arriving. */
  refuse(error: Error): void {
    this.#resume?.(error);
  }

  /** The next message, or undefined at the end. It is not received before it is asked for. */
  async read(name: string): Promise<JsonObject | undefined> {
    const { hold, limits } = this;
    const data = this.isOver ? undefined : await this.#receive();
    if (data instanceof Error) throw data;
    if (!data) return undefined;
    reserveRequest(hold, data.length, 0, limits);
    try {
      const reader = new Reader(data, limits);
      const json = reader.message(messageNamed(name)) as JsonObject;
      reserveRequest(hold, reader.size, reader.values, limits);
      reserveWideText(hold, json, limits);
      return json;
    } catch (error) {
      throw error instanceof A2AError ? error : new InvalidRequestError(table.unreadable(name));
    }
  }

  /** Sets the headers of the answer, unless they have left. */
  begin(headers: Headers): void {
    this.call.sendMetadata(toMetadata(headers));
  }

  /**
   * Resolves when the message has left. A caller that takes nothing for `seconds`, or that stalls
   * while others need its share, loses its connection: the library cannot reset one call.
   */
  write(data: Buffer, seconds = this.limits.requestTimeoutSeconds): Promise<void> | undefined {
    if (this.isOver) return undefined;
    const { socket } = this.connection;
    let [watchAt, due] = [0, 0];
    const timer = setInterval(() => {
      if (socket.bytesWritten >= watchAt) {
        [watchAt, due] = [socket.bytesWritten + PIECE_BYTES, Date.now() + seconds * 1000];
        this.hold.watch(this.limits.stallSeconds, () => socket.destroy());
      } else if (Date.now() > due) socket.destroy();
    }, SENDING_STEP_MS);
    const sent = new Promise<void>((resolve) => {
      this.#resume = () => {
        this.#resume = undefined;
        clearInterval(timer);
        this.hold.unwatch();
        resolve();
      };
    });
    this.call.sendMessage(data, () => this.#resume?.());
    return sent;
  }

  /** Sends the only message, and with it the status. */
  respond(data: Buffer): Promise<void> | undefined {
    const sent = this.write(data);
    this.end();
    return sent;
  }

  end(code: number = grpc.status.OK): void {
    this.call.sendStatus({ code, details: "" });
  }

  fail(error: A2AError, headers: Headers = {}): void {
    const metadata = toMetadata(headers);
    metadata.set(table.STATUS_TRAILER, encodeStatus(error));
    this.call.sendStatus({ code: codeOf(error), details: shortText(error), metadata });
  }

  #receive(): Promise<Buffer | Error | undefined> {
    return new Promise((resolve) => {
      const upload = new Upload(this.connection, this.hold, this);
      this.#resume = (outcome) => {
        this.#resume = undefined;
        this.uploads.end(upload, outcome instanceof Buffer ? outcome.length : 0);
        resolve(outcome);
      };
      this.uploads.begin(upload);
    });
  }
}

function toMetadata(headers: Headers): grpc.Metadata {
  const metadata = new grpc.Metadata();
  for (const name in headers) metadata.set(name, `${headers[name]}`);
  return metadata;
}
