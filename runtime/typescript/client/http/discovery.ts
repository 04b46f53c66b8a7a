/** Finds an agent's card. */

import { equal } from "../../core/equal.js";
import { attempt } from "../../core/parser.js";
import { maxCardBytes, requestTimeoutSeconds } from "../../limits.js";
import {
  HTTP_JSON_BINDING,
  JSONRPC_BINDING,
  PROTOCOL_VERSION,
  VERSION_HEADER,
} from "../../protocol.js";
import { CARD_ENDINGS, CARD_PATHS, httpStatus, noCard } from "../../tables/client.js";
import { AgentCard } from "../../types.js";
import { Authorizer, base64, isSingle } from "../credentials.js";
import { DiscoveryError, markNotRun } from "../errors.js";
import type { ClientOptions } from "../options.js";
import { withRetries } from "../retry.js";
import { withoutQuery } from "../urls.js";
import { Watchdog } from "../watchdog.js";
import { httpError } from "./answers.js";
import { type CardCache, conditions, store } from "./card-cache.js";
import { checkedHeaders, type HttpResponse, send } from "./exchange.js";

type Fields = Record<string, string>;

const BINDINGS = [JSONRPC_BINDING, HTTP_JSON_BINDING, "GRPC"];
const sharedCache: CardCache = new Map();

/** The process's cache, unless the options could change what a URL answers. */
export function cacheFor(options: ClientOptions): CardCache {
  return options.headers || options.fetch || options.sign ? new Map() : sharedCache;
}

/** Fetches the card of the agent at `url`, from the first place that has one. */
export async function discover(
  url: URL,
  cache: CardCache,
  options: ClientOptions,
): Promise<AgentCard> {
  const maxBytes = options.limits?.maxCardBytes ?? maxCardBytes;
  const seconds = options.limits?.requestTimeoutSeconds ?? requestTimeoutSeconds;
  const watchdog = new Watchdog(options.signal);
  const { signal } = watchdog.arm(options.timeoutMs ?? seconds * 1000);

  async function get(url: URL, given: Fields, validators: Fields): Promise<[HttpResponse, string]> {
    const request = { method: "GET", url, headers: { ...checkedHeaders(given), ...validators } };
    const response = await send(request, signal, options, true);
    return [response, await response.text(maxBytes)];
  }

  async function load(place: URL): Promise<AgentCard> {
    const source = withoutQuery(place);
    const cached = cache.get(place.href);
    if (cached && Date.now() < cached.staleAt) return parseCard(cached.body, source, options);
    const headers = {
      accept: "application/json",
      [VERSION_HEADER]: PROTOCOL_VERSION,
      ...options.headers,
    };
    let [response, text] = await get(place, headers, conditions(cached));
    let offer: Fields | undefined;
    const isRefused = () => response.status === 401 || response.status === 403;
    for await (offer of isRefused() ? offers(response, options, signal) : []) {
      [response, text] = await get(place, { ...headers, ...offer }, {});
      if (!isRefused()) break;
    }
    const { status } = response;
    const unchanged = status === 304 ? cached : undefined;
    if (status === 429 || status > 501) {
      throw httpError(response, text, Object.values({ ...options.headers, ...offer }));
    }
    if (status >= 300 && !unchanged) {
      throw new DiscoveryError(httpStatus(source, status));
    }
    const body = unchanged?.body ?? text;
    const card = await parseCard(body, source, options);
    if (!offer) store(cache, place.href, body, response);
    return card;
  }

  async function search(): Promise<AgentCard> {
    const reasons = [];
    for (const place of cardUrls(url)) {
      try {
        return await load(place);
      } catch (error) {
        if (!(error instanceof DiscoveryError)) throw error;
        reasons.push(error.message);
      }
    }
    throw new DiscoveryError(noCard(reasons.join("; ")));
  }

  try {
    return await withRetries(search, watchdog, true, options.retry);
  } catch (error) {
    throw markNotRun(error);
  } finally {
    watchdog.release();
  }
}

/** Reads a card of any generation, checking its signature if the options name trusted keys. */
export async function parseCard(
  text: string,
  source: string,
  { trust }: ClientOptions,
): Promise<AgentCard> {
  try {
    const document = JSON.parse(text);
    if (trust) return await trust.verifyCard(document);
    return attempt(() => plainCard(document)) ?? (await import("./lenient.js")).readCard(document);
  } catch (cause) {
    throw new DiscoveryError(`${source}: ${(cause as Error).message}`, { cause });
  }
}

/** The card, if it is 1.0 with nothing that the lenient reading would change. */
function plainCard(document: Record<string, unknown>): AgentCard | undefined {
  // These count for nothing beside a list of interfaces.
  const { url, preferredTransport, additionalInterfaces, protocolVersion, ...rest } = document;
  const card = AgentCard.parse(rest);
  const { skills, defaultInputModes, defaultOutputModes } = card;
  const modes = skills.flatMap((it) => [it.inputModes ?? [], it.outputModes ?? []]);
  const isPlain =
    equal(card, rest) &&
    !card.securitySchemes &&
    [defaultInputModes, defaultOutputModes, ...modes].flat().every((it) => it.includes("/")) &&
    card.supportedInterfaces.every(
      (it) => /^\d\.\d$/.test(it.protocolVersion) && BINDINGS.includes(it.protocolBinding),
    );
  return isPlain ? card : undefined;
}

/** The well-known paths below the URL, itself, and those at its origin; or a file's URL. */
function cardUrls(url: URL): URL[] {
  const base = url.pathname.replace(/\/+$/, "");
  if (CARD_ENDINGS.some((ending) => base.endsWith(ending))) return [url];
  const paths = [CARD_PATHS.map((path) => base + path), base ? [url.pathname, ...CARD_PATHS] : []];
  return paths.flat().map((pathname) => Object.assign(new URL(url), { pathname }));
}

/** The headers in which to offer each credential. With no card, only a challenge says how. */
async function* offers(
  refusal: HttpResponse,
  { credentials = {}, fetch }: ClientOptions,
  signal: AbortSignal,
): AsyncGenerator<Fields> {
  const challenge = refusal.headers.get("www-authenticate") ?? "";
  const [isBearer, isBasic] = [/bearer/i.test(challenge), /basic/i.test(challenge)];
  for (const credential of isSingle(credentials) ? [credentials] : Object.values(credentials)) {
    const setting = { trusts: () => false, fetch };
    const authorizer = attempt(() => new Authorizer({ skills: [] } as never, credential, setting));
    // OAuth with no token URL of its own needs the card.
    if (!authorizer) continue;
    const headers: Fields = {};
    await authorizer.place({ headers, query: {}, signal });
    const secret = `${headers.authorization}`.slice("Bearer ".length);
    if (isBearer || !isBasic) yield headers;
    if (isBasic) yield { authorization: `Basic ${base64(secret)}` };
    else if (!isBearer) yield { "x-api-key": secret };
  }
}
