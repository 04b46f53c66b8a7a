/**
 * Bounds the requests that are still arriving. The library shows nothing of one until it is whole,
 * so their size is taken from what their connections have received.
 */

import type { Socket } from "node:net";
import type { Hold } from "../../core/budget.js";
import { after } from "../../core/timers.js";
import { InvalidRequestError } from "../../errors.js";
import type { Limits } from "../../limits.js";
import { ARRIVAL_STEP_MS } from "../../tables/grpc.js";
import { bodyTooLate, PIECE_BYTES, RESERVE_DIVISOR, TINY_BYTES } from "../../tables/server.js";
import { noRoom } from "../memory.js";

/** What HTTP/2 lets a caller send before any of it is read. */
const WINDOW_BYTES = 65_536;
/** The steps of the timer after which a turn ends: in all, and with little arriving or inflating. */
const [MAX_STEPS, MAX_SLOW_STEPS] = [50, 4];

export interface Connection {
  readonly socket: Socket;
  /** The socket's count of bytes when its latest request became whole. */
  lastWholeAt: number;
}

/** One request on its way in. */
export class Upload {
  readonly began = Date.now();
  /** The socket's count of bytes when reading began. */
  readFrom = Infinity;
  /** The share past which it has made progress. */
  watchAt = 0;

  constructor(
    readonly connection: Connection,
    readonly hold: Hold,
    /** The call that it is for, until it is whole or refused. */
    public receiver: { call: { startRead(): void }; refuse(error: Error): void } | undefined,
  ) {}
}

/** All of a server's. */
export class Uploads {
  #reading: Upload[] = [];
  /** Large ones start one at a time, since any may be compressed, and inflate unseen. */
  #queued: Upload[] = [];
  #turn: { upload: Upload; steps: number; slowSteps: number } | undefined;
  #bufferBytes = 0;
  #timer: ReturnType<typeof setInterval> | undefined;

  constructor(private readonly limits: Limits) {}

  /** Starts to read a request, now or in its turn. Its receiver must call `end`. */
  begin(upload: Upload): void {
    const { connection } = upload;
    this.#timer ??= setInterval(() => this.#check(), ARRIVAL_STEP_MS).unref();
    if (connection.socket.bytesRead - connection.lastWholeAt <= TINY_BYTES) this.#start(upload);
    else if (this.#queued.push(upload) === 1 && !this.#turn) this.#nextTurn();
  }

  /** After a huge request the turn lasts until it is answered, which takes more memory still. */
  end(upload: Upload, size: number): void {
    upload.hold.release();
    upload.receiver = undefined;
    upload.connection.lastWholeAt = upload.connection.socket.bytesRead;
    const isHuge = size > this.limits.maxBufferedBytes / RESERVE_DIVISOR;
    if (upload === this.#turn?.upload && !isHuge) this.#nextTurn();
  }

  #start(upload: Upload): void {
    upload.readFrom = upload.connection.socket.bytesRead;
    this.#reading.push(upload);
    upload.receiver?.call.startRead();
  }

  #nextTurn(): void {
    let upload = this.#queued.shift();
    while (upload && !upload.receiver) upload = this.#queued.shift();
    this.#turn = upload && { upload, steps: 0, slowSteps: 0 };
    if (upload) this.#start(upload);
  }

  #check(): void {
    this.#reading = this.#reading.filter((it) => it.receiver);
    this.#queued = this.#queued.filter((it) => it.receiver);
    // A connection's bytes count once: for its oldest request, as far as that can hold them.
    const uncounted = new Map<Connection, number>();
    for (const upload of [...this.#reading, ...this.#queued]) {
      const { connection, readFrom } = upload;
      const received = Math.max(connection.socket.bytesRead - readFrom, 0);
      const most = Math.min(received, uncounted.get(connection) ?? received);
      const size = Math.min(most, this.limits.maxBodyBytes);
      uncounted.set(connection, most - size);
      this.#charge(upload, size + WINDOW_BYTES);
    }
    const turn = this.#turn;
    if (turn) {
      // A slow request goes on, but keeps nobody waiting. Only the buffers show one that inflates.
      const { arrayBuffers } = process.memoryUsage();
      const isSlow = Math.abs(arrayBuffers - this.#bufferBytes) < PIECE_BYTES;
      this.#bufferBytes = arrayBuffers;
      const isBeingAnswered = !turn.upload.receiver && turn.upload.hold.size > 0;
      turn.slowSteps = isSlow && !isBeingAnswered ? turn.slowSteps + 1 : 0;
      if (++turn.steps >= MAX_STEPS || turn.slowSteps >= MAX_SLOW_STEPS) this.#nextTurn();
    } else if (this.#reading.length === 0) {
      clearInterval(this.#timer);
      this.#timer = undefined;
    }
  }

  #charge(upload: Upload, size: number): void {
    const { hold, began, readFrom, watchAt } = upload;
    // Charging an earlier one may have evicted it.
    if (!upload.receiver) return;
    const { requestTimeoutSeconds: seconds, stallSeconds } = this.limits;
    if (Date.now() - began > seconds * 1000) {
      this.#refuse(upload, new InvalidRequestError(bodyTooLate(seconds)));
    } else if (!hold.resize(size)) this.#refuse(upload, noRoom());
    else if (size > watchAt && readFrom < Infinity) {
      upload.watchAt = size + PIECE_BYTES;
      hold.watch(stallSeconds, () => this.#refuse(upload, noRoom()));
    }
  }

  #refuse({ receiver, connection, readFrom }: Upload, error: Error): void {
    receiver?.refuse(error);
    const { socket } = connection;
    const { bytesRead } = socket;
    if (!receiver || bytesRead - readFrom <= WINDOW_BYTES) return;
    // The library keeps what has arrived until the caller resets the call, or the connection ends.
    after(this.limits.stallSeconds, () => socket.bytesRead > bytesRead || socket.destroy()).unref();
  }
}
