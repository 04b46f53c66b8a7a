import { MAX_CACHED_CARDS } from "../../tables/client.js";
import type { HttpResponse } from "./exchange.js";

/** A card's text, unverified, with the headers that say how long it keeps. */
export interface CachedCard {
  body: string;
  headers: Record<string, string>;
  /** From when the agent must be asked again, by `Date.now()`. */
  staleAt: number;
}

/** Cards by URL, kept for as long as their HTTP headers allow. */
export type CardCache = Map<string, CachedCard>;

/** Stores a card, or forgets it if the headers forbid storing. A 304 updates those it had. */
export function store(cache: CardCache, url: string, body: string, response: HttpResponse): void {
  const headers = { ...(response.status === 304 && cache.get(url)?.headers) };
  for (const name of ["cache-control", "age", "expires", "etag", "last-modified"]) {
    headers[name] = response.headers.get(name) ?? headers[name] ?? "";
  }
  const { "cache-control": control = "", age, expires = "" } = headers;
  const maxAge = /\bmax-age="?(\d+)/i.exec(control)?.[1];
  const expiry = maxAge ? Date.now() + (+maxAge - (Number(age) || 0)) * 1000 : Date.parse(expires);
  const staleAt = /no-cache/i.test(control) ? 0 : expiry || 0;
  cache.delete(url);
  if (!/no-store/i.test(control)) cache.set(url, { body, headers, staleAt });
  const [oldest = ""] = cache.keys();
  if (cache.size > MAX_CACHED_CARDS) cache.delete(oldest);
}

/** The request headers that let the agent answer 304. */
export function conditions(cached: CachedCard | undefined): Record<string, string> {
  const { etag, "last-modified": modified } = cached?.headers ?? {};
  return {
    ...(etag && { "if-none-match": etag }),
    ...(modified && { "if-modified-since": modified }),
  };
}
