/** Requests over the host's own `fetch`. In a browser's bundle this stands in for `node.ts`. */

import { setImmediate } from "../../core/timers.js";
import { PAUSE_MS } from "../../tables/client.js";
import { untraced } from "../../telemetry/index.js";
import type { Fetch } from "./exchange.js";

/**
 * Adds what the built-in ways to send share. First the event loop may notice the connections that
 * closed while the process was busy or frozen: a send written to one fails, and cannot be repeated.
 */
export function overNetwork(fetch: Fetch): Fetch {
  let answeredAt = 0;
  return async (url, init) => {
    if (setImmediate && Date.now() - answeredAt > PAUSE_MS) {
      await new Promise((resolve) => setImmediate(() => setImmediate(resolve)));
    }
    // An instrumented library would add a second `traceparent`, and a receiver then reads neither.
    const send = () => fetch(url, init);
    const response = await (init.headers.traceparent ? untraced(send) : send());
    answeredAt = Date.now();
    return response;
  };
}

/** For a client's `fetch` option: calls the global `fetch`, with its mocks and its dispatcher. */
export const globalFetch = /* @__PURE__ */ overNetwork((url, init) => fetch(url, init));

export const defaultFetch = (): Fetch => globalFetch;
