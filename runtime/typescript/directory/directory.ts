/** A set of known agents, kept fresh. */

import type { CardCache } from "../client/http/card-cache.js";
import { cacheFor, discover, parseCard } from "../client/http/discovery.js";
import { Client, type ClientOptions, type Credentials, DiscoveryError } from "../client/index.js";
import { origin, parseUrl } from "../client/urls.js";
import { DEFAULT_LIMITS } from "../limits.js";
import { MAX_REGISTERED, PROBE_TIMEOUT_MS } from "../tables/client.js";
import type { AgentCard, AgentSkill } from "../types.js";
import { type Query, rank } from "./ranking.js";
import { search } from "./registry.js";

/** Settings for a directory. */
export interface DirectoryOptions {
  /** The URL of a registry agent. */
  registry?: string;
  /** Credentials by origin. They go nowhere else. */
  credentials?: Record<string, Credentials>;
  /** How long until a card is loaded again. Defaults to a minute. */
  refreshMs?: number;
  /** How long until an agent that is down is tried again. Defaults to five seconds. */
  retryMs?: number;
  /** Settings for every client, which therefore hold no credentials or headers. */
  options?: Omit<ClientOptions, "credentials" | "headers">;
  /** Told of each agent that is skipped. Defaults to `console`. */
  logger?: Pick<Console, "warn">;
}

/** A skill that meets a query, with a client of its agent. */
export interface Match {
  client: Client;
  card: AgentCard;
  skill: AgentSkill;
  /** How well it fits the text. Only scores from one `find` compare. */
  score: number;
  /** The URL or file that the card came from. */
  source: string;
}

interface Entry {
  source: string;
  isFile?: boolean;
  client?: Client;
  isUp?: boolean;
  due?: number;
  loading?: Promise<void>;
}

/** Every `find` waits for the cards that are due, so an agent gets one short try. */
const PROBE = { timeoutMs: PROBE_TIMEOUT_MS, retry: { attempts: 1 } };

/** Finds agents among URLs, card files and a registry. Cards load on the first `find`. */
export class Directory {
  readonly #settings: DirectoryOptions;
  readonly #options: ClientOptions;
  readonly #cache: CardCache;
  readonly #credentials: Map<string, Credentials>;
  readonly #listed: Map<string, Entry>;
  readonly #registered = new Map<string, Entry>();
  readonly #registry: Entry | undefined;

  /** Each source is an agent's URL or, outside browsers, the path of a card. */
  constructor(sources: readonly string[] = [], settings: DirectoryOptions = {}) {
    const { registry, credentials = {} } = settings;
    this.#settings = settings;
    this.#options = settings.options ?? {};
    if (this.#options.credentials || this.#options.headers) {
      throw new TypeError("These options would go to every agent: give credentials by origin");
    }
    this.#cache = cacheFor(this.#options);
    this.#credentials = new Map(
      Object.entries(credentials).map(([url, each]) => [origin(parseUrl(url)), each]),
    );
    this.#listed = new Map(
      sources.map((source) => [source, { source, isFile: !source.includes("://") }]),
    );
    this.#registry = registry ? { source: registry } : undefined;
  }

  /** The skills of live agents that meet a query or a line of text, best first. */
  async find(wanted: Query | string = {}): Promise<Match[]> {
    const query = typeof wanted === "string" ? { text: wanted } : wanted;
    const entries = [...this.#listed.values(), ...(await this.#askRegistry(query))];
    await Promise.all(entries.map((entry) => this.#refresh(entry)));
    const live = entries.flatMap(({ client, source, isUp }) =>
      client && isUp ? [{ client, card: client.card, source }] : [],
    );
    const cards = live.map(({ card }) => card);
    return rank(cards, query).flatMap(({ position, ...found }) => {
      const agent = live[position];
      return agent ? [{ ...agent, ...found }] : [];
    });
  }

  /** Leaves out an agent that could not be reached, until it is time to try it again. */
  reportDown({ source }: Match): void {
    const entry = this.#listed.get(source) ?? this.#registered.get(source);
    if (entry) this.#setDown(entry, "reported down");
  }

  /** The registry's answer, or while it is down, every agent that it has named. */
  async #askRegistry(query: Query): Promise<Entry[]> {
    const registry = this.#registry;
    if (!registry) return [];
    await this.#refresh(registry);
    if (registry.client && registry.isUp) {
      try {
        const urls = await search(registry.client, query);
        const unlisted = [...new Set(urls)].filter((url) => !this.#listed.has(url));
        return unlisted.map((url) => this.#remember(url));
      } catch (error) {
        this.#setDown(registry, error);
      }
    }
    return [...this.#registered.values()];
  }

  #remember(source: string): Entry {
    const entry = this.#registered.get(source) ?? { source };
    this.#registered.delete(source);
    this.#registered.set(source, entry);
    const [oldest = source] = this.#registered.keys();
    if (this.#registered.size > MAX_REGISTERED) this.#registered.delete(oldest);
    return entry;
  }

  #refresh(entry: Entry): Promise<void> | undefined {
    if (Date.now() < (entry.due ?? 0)) return;
    entry.loading ??= this.#load(entry)
      .then((card) => {
        if (JSON.stringify(entry.client?.card) !== JSON.stringify(card)) {
          entry.client = this.#client(entry, card);
        }
        entry.isUp = true;
        entry.due = Date.now() + (this.#settings.refreshMs ?? 60_000);
      })
      .catch((error) => this.#setDown(entry, error))
      .finally(() => {
        entry.loading = undefined;
      });
    return entry.loading;
  }

  async #load({ source, isFile }: Entry): Promise<AgentCard> {
    if (!isFile) {
      const url = parseUrl(source);
      const credentials = this.#credentials.get(origin(url));
      return discover(url, this.#cache, { ...this.#options, ...PROBE, credentials });
    }
    const limit = this.#options.limits?.maxCardBytes ?? DEFAULT_LIMITS.maxCardBytes;
    return parseCard(await readFile(source, limit), source, this.#options);
  }

  #client(entry: Entry, card: AgentCard): Client {
    const options = { ...this.#options, ...(entry === this.#registry && PROBE) };
    const homes = card.supportedInterfaces.map(({ url }) => url).filter((url) => /^http/.test(url));
    for (const home of entry.isFile ? homes : [entry.source]) {
      const credentials = this.#credentials.get(origin(parseUrl(home)));
      if (credentials) return new Client(card, { ...options, credentials }, home);
    }
    return new Client(card, options, entry.isFile ? undefined : entry.source);
  }

  #setDown(entry: Entry, reason: unknown): void {
    const { retryMs = 5000, logger = console } = this.#settings;
    entry.isUp = false;
    entry.due = Date.now() + retryMs;
    // The user name and the query of a URL may hold a secret.
    const source = entry.source.replace(/\?.*/s, "").replace(/^.*@/s, "");
    logger.warn(`Skipping ${JSON.stringify(source)}: ${JSON.stringify(`${reason}`)}`);
  }
}

async function readFile(path: string, limit: number): Promise<string> {
  // An import, even a dynamic one, would keep this module out of browser bundles.
  const { createReadStream } = process.getBuiltinModule("node:fs");
  const body = Buffer.concat(await createReadStream(path, { end: limit }).toArray());
  if (body.length > limit) throw new DiscoveryError(`${path} is larger than ${limit} bytes`);
  return new TextDecoder().decode(body);
}
