/** Requests over the host's own `fetch`. In a browser's bundle this stands in for `node.ts`. */

import { PAUSE_MS } from "../../tables/client.js";
import type { Fetch } from "./exchange.js";

// Taken now, before a test can swap it for a timer that never fires.
const { setImmediate } = globalThis;

/**
 * Lets the event loop notice the connections that closed while the process was busy or frozen. A
 * send that is written to one of them fails, and cannot be repeated.
 */
export function afterPauses(fetch: Fetch): Fetch {
  let answeredAt = 0;
  return async (url, init) => {
    if (setImmediate && Date.now() - answeredAt > PAUSE_MS) {
      await new Promise((resolve) => setImmediate(() => setImmediate(resolve)));
    }
    const response = await fetch(url, init);
    answeredAt = Date.now();
    return response;
  };
}

export function defaultFetch(): Fetch {
  return afterPauses((url, init) => fetch(url, init));
}
