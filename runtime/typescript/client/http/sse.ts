import { eventTooLarge, KEEP_ALIVE_EVENTS } from "../../tables/client.js";
import { ResponseTooLargeError } from "../errors.js";
import { jsonObject } from "./exchange.js";

export const EVENT_STREAM = "text/event-stream";

const encoder = /* @__PURE__ */ new TextEncoder();

/** Reads server-sent events from bytes that may be split anywhere. */
export class EventDecoder {
  readonly #text = new TextDecoder();
  #line: string;
  #lineBytes = 0;
  #afterCr = false;
  #event = { name: "", data: "", bytes: 0 };

  /** Holds at most `limit` bytes of an unfinished event. With `isLines`, each line is an event. */
  constructor(
    private readonly limit: number,
    private readonly isLines: boolean,
  ) {
    this.#line = isLines ? "data:" : "";
  }

  /** Takes the body's next bytes, or none at its end, and yields the data of each whole event. */
  *feed(chunk: Uint8Array | undefined): Generator<string> {
    // The end of the body ends an event too, unless that was cut off.
    let text = chunk ? this.#text.decode(chunk, { stream: true }) : "\r\r";
    const isAscii = text.length === chunk?.length;
    if (this.isLines) text = text.replaceAll("\n", "\n\ndata:");
    const start = this.#afterCr && text[0] === "\n" ? 1 : 0;
    if (text) this.#afterCr = text.endsWith("\r");
    const pieces = text.slice(start).replace(/\r\n?/g, "\n").split("\n");
    let left = pieces.length;
    for (const piece of pieces) {
      const [line, event] = [this.#line + piece, this.#event];
      this.#lineBytes += isAscii ? piece.length : encoder.encode(piece).length;
      if (event.bytes + this.#lineBytes > this.limit) {
        throw new ResponseTooLargeError(eventTooLarge(this.limit));
      }
      // The last piece has no line end yet.
      this.#line = --left ? "" : line;
      if (!left) return;
      if (line.startsWith("data:")) {
        event.data += (event.bytes ? "\n" : "") + line.slice(line[5] === " " ? 6 : 5);
        event.bytes += this.#lineBytes;
      } else if (line.startsWith("event:")) {
        event.name = line.slice(line[6] === " " ? 7 : 6);
      } else if (!line) {
        this.#event = { name: "", data: "", bytes: 0 };
        // What is no object carries no event: `ping`, `[DONE]` and their like.
        const isObject = chunk ? event.data.trimStart()[0] === "{" : jsonObject(event.data);
        if (isObject && !KEEP_ALIVE_EVENTS.includes(event.name)) yield event.data;
      }
      this.#lineBytes = 0;
    }
  }
}
