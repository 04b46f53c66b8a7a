/**
 * Serverless hosts stop a request's code and timers once it is answered. This keeps a request alive
 * for the work that it began.
 */

import type { AsyncLocalStorage } from "node:async_hooks";
import { IS_WORKERD } from "../core/settings.js";
import { milliseconds } from "../core/timers.js";

/** Cloudflare's `ctx`, or `{ waitUntil: after }` in Next.js. */
export interface HostContext {
  waitUntil(work: Promise<unknown>): void;
}

/** Stand-ins for timers, which die with the request that set them. Each request calls them all. */
export const onEachRequest = new Set<() => void>();

// Made on first use, since tracking slows every promise in the process.
let requests: AsyncLocalStorage<Set<Promise<unknown>>> | undefined;

/** Keeps the current request alive until work that never rejects is done. */
export function keepAlive(work: Promise<unknown>): void {
  const pending = requests?.getStore();
  if (pending?.add(work)) work.then(() => pending.delete(work));
}

/** Handles a request, which a serverless host then keeps alive for all that `keepAlive` is given. */
export function withinLifetime(handle: () => Promise<void>, given?: HostContext): void {
  const host = given?.waitUntil ? given : IS_WORKERD && cloudflare();
  if (!host) return void handle();
  const pending = new Set<Promise<unknown>>();
  requests ??= new (process.getBuiltinModule("node:async_hooks").AsyncLocalStorage)();
  requests.run(pending, () => {
    for (const action of onEachRequest) action();
    keepAlive(handle());
  });
  host.waitUntil(settled(pending));
}

/** Stands in for a `ctx` that a router did not pass on. */
function cloudflare(): HostContext | undefined {
  const module = process.getBuiltinModule("cloudflare:workers") as HostContext | undefined;
  return module?.waitUntil && module;
}

async function settled(pending: Set<Promise<unknown>>): Promise<void> {
  // workerd cancels a request as hung if it has no timer and waits only for another request.
  const timer = setTimeout(() => {}, milliseconds(Number.POSITIVE_INFINITY));
  for (const work of pending) await work;
  clearTimeout(timer);
}
