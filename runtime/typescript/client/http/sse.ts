import { eventTooLarge, KEEP_ALIVE_EVENTS } from "../../tables/client.js";
import { ResponseTooLargeError } from "../errors.js";
import { jsonObject } from "./exchange.js";

export const EVENT_STREAM = "text/event-stream";

const encoder = /* @__PURE__ */ new TextEncoder();

/** Reads server-sent events from bytes that may be split anywhere. */
export class EventDecoder {
  readonly #text = new TextDecoder();
  readonly #limit: number;
  readonly #isLines: boolean;
  #line: string;
  #lineBytes = 0;
  #data: string[] = [];
  #dataBytes = 0;
  #afterCr = false;
  #name = "";

  /** Holds at most `limit` bytes of an unfinished event. */
  constructor(limit: number, isLines: boolean) {
    this.#isLines = isLines;
    this.#line = isLines ? "data:" : "";
    this.#limit = limit;
  }

  /** Takes the body's next bytes, or none at its end, and yields the data of each whole event. */
  *feed(chunk: Uint8Array | undefined): Generator<string> {
    // The end of the body ends an event too, unless that was cut off.
    let text = chunk ? this.#text.decode(chunk, { stream: true }) : "\r\r";
    // Each line of JSON is framed as an event.
    if (this.#isLines) text = text.replaceAll("\n", "\n\ndata:");
    const pieces = text.slice(this.#afterCr && text[0] === "\n" ? 1 : 0).split(/\r\n?|\n/);
    if (text) this.#afterCr = text.endsWith("\r");
    let left = pieces.length;
    for (const piece of pieces) {
      this.#line += piece;
      this.#lineBytes += /[\u0080-\uffff]/.test(piece)
        ? encoder.encode(piece).length
        : piece.length;
      if (this.#dataBytes + this.#lineBytes > this.#limit) {
        throw new ResponseTooLargeError(eventTooLarge(this.#limit));
      }
      // The last piece has no line end yet.
      if (!--left) return;
      const line = this.#line;
      if (line.startsWith("data:")) {
        this.#data.push(line.slice(line[5] === " " ? 6 : 5));
        this.#dataBytes += this.#lineBytes;
      } else if (line.startsWith("event:")) {
        this.#name = line.slice(line[6] === " " ? 7 : 6);
      }
      this.#line = "";
      this.#lineBytes = 0;
      if (line) continue;
      const data = this.#data.splice(0).join("\n");
      this.#dataBytes = 0;
      const isKeepAlive = KEEP_ALIVE_EVENTS.some((name) => name === this.#name);
      this.#name = "";
      if (data && !isKeepAlive && (chunk || jsonObject(data))) yield data;
    }
  }
}
