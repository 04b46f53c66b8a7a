/** The connections that are not being answered. */

import type { IncomingMessage, Server } from "node:http";
import type { Socket } from "node:net";
import type { Limits } from "../../limits.js";
import * as table from "../../tables/server.js";
import { headBytes } from "./node-exchange.js";

/**
 * Bounds the memory of connections that are idle or still sending a request, by closing those that
 * have been silent longest. Connections with large headers are queued apart, so that a flood of
 * them does not push out a new caller.
 */
export class Waiting {
  /** How many connections are open, waiting or not. */
  connections = 0;
  readonly #light = { total: 0, weights: new Map<Socket, number>() };
  readonly #heavy = { total: 0, weights: new Map<Socket, number>() };
  readonly #onRequest = new WeakMap<Socket, (request: IncomingMessage) => () => void>();
  readonly #limit: number;

  constructor(server: Server, limits: Limits) {
    this.#limit = limits.maxBufferedBytes / table.WAITING_DIVISOR;
    server.on("connection", (socket) => {
      socket.once("close", () => {
        this.connections--;
        this.#remove(socket);
      });
      if (++this.connections > table.UNWEIGHED_CONNECTIONS) this.#watch(socket);
    });
    server.on("request", (request, response) => {
      const onAnswered = this.#onRequest.get(request.socket)?.(request);
      if (onAnswered) response.once("close", onAnswered);
    });
  }

  #watch(socket: Socket): void {
    let arriving: IncomingMessage | undefined;
    let head = 0;
    let unanswered = 0;
    const weigh = () => (unanswered && !arriving ? this.#remove(socket) : this.#put(socket, head));
    this.#put(socket, head);
    this.#onRequest.set(socket, (request) => {
      arriving = request;
      head = headBytes(request);
      unanswered++;
      return () => {
        unanswered--;
        weigh();
      };
    });
    // Node's parser has seen each piece by now.
    socket.on("data", (piece: Buffer) => {
      if (!arriving) head += piece.length;
      if (!arriving?.complete) return this.#put(socket, head);
      arriving = undefined;
      head = 0;
      weigh();
    });
  }

  #put(socket: Socket, head: number): void {
    this.#remove(socket);
    if (socket.destroyed) return;
    const [light, heavy] = [this.#light, this.#heavy];
    while (light.total + heavy.total > this.#limit) {
      const [oldest] = (heavy.total > light.total ? heavy : light).weights.keys();
      if (!oldest) break;
      this.#remove(oldest);
      oldest.destroy();
    }
    const weight = table.CONNECTION_BYTES + head;
    const line = weight > table.TINY_BYTES ? heavy : light;
    line.weights.set(socket, weight);
    line.total += weight;
  }

  #remove(socket: Socket): void {
    for (const line of [this.#light, this.#heavy]) {
      line.total -= line.weights.get(socket) ?? 0;
      line.weights.delete(socket);
    }
  }
}
