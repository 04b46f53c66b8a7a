/** Connections to the one of a URL's servers that can write, replaced together when one fails. */

import type pg from "pg";
import * as table from "../../tables/store.js";
import { requiringBinding, tlsOf } from "./postgres-tls.js";
import type { Location } from "./postgres-url.js";
import type { ReportOutage, Row, Value } from "./relational.js";
import * as sql from "./sql.js";

const NO_TLS = /does not support SSL/;
const UNIQUE_VIOLATION = "23505";
const READ_ONLY = "25006";
// Bad data, conflicts and exceeded limits, which no second try can cure.
const NEVER_TAKEN = /^(22|23|54)/;

type TimedQuery = pg.QueryConfig & { query_timeout?: number };

interface Candidate {
  readonly config: pg.ClientConfig;
  readonly canWrite: boolean;
  /** False behind a pooler, where a session keeps no prepared statement and hears nothing. */
  readonly isDirect: boolean;
}

/** A server that answered, and a pool of connections to it. */
export interface Server extends Candidate {
  readonly connections: pg.Pool;
  readonly foundAt: number;
}

/** After a failover the old connections are silent or read-only, so none is tried again. */
export class Pool {
  readonly #names = new Map<string, string>();
  readonly #Client: typeof pg.Client;
  #current: Server | undefined;
  #search: Promise<Server> | undefined;

  constructor(
    private readonly driver: typeof pg,
    private readonly location: Location,
    private readonly reportOutage: ReportOutage,
  ) {
    const isBound = location.settings.channel_binding === "require";
    this.#Client = isBound ? requiringBinding(driver.Client) : driver.Client;
  }

  /** The server in use, which is looked for if there is none. */
  async server(): Promise<Server> {
    if (this.#current) return this.#current;
    this.#search ??= this.#findServer().finally(() => {
      this.#search = undefined;
    });
    return this.#search;
  }

  /** Gives a server's statements time to end, and makes the next one look for a server. */
  discard(server: Server): void {
    const age = performance.now() - server.foundAt;
    if (server === this.#current && age >= table.POOL_MIN_AGE_MS) this.close();
  }

  /** Disconnects. */
  close(): void {
    this.#current?.connections.end().catch(ignore);
    this.#current = undefined;
  }

  /** Does some work on a connection of its own. */
  async connected<T>(config: pg.ClientConfig, work: (client: pg.Client) => Promise<T>): Promise<T> {
    // Unheard, a connection's error would end the process.
    const client = new this.#Client(config).on("error", ignore);
    try {
      await client.connect();
      return await work(client);
    } finally {
      client.end().catch(ignore);
    }
  }

  /** Runs a statement as a transaction of its own. */
  async run(text: string, values: readonly Value[], ms: number, writes: boolean): Promise<Row[]> {
    let server: Server | undefined;
    let client: pg.PoolClient | undefined;
    try {
      server = await this.server();
      client = (await server.connections.connect()).on("error", ignore);
      const name = server.isDirect ? this.#nameOf(text) : "";
      const rows = await fetchRows(client, { name, text, values: [...values], query_timeout: ms });
      client.off("error", ignore).release();
      return rows;
    } catch (error) {
      client?.release(true);
      const { code = "", severity } = error instanceof this.driver.DatabaseError ? error : {};
      if (NEVER_TAKEN.test(code)) throw error;
      // Only the server's word proves that a statement which was sent had no effect.
      const isRefused = severity === "ERROR";
      if (server && (!isRefused || code === READ_ONLY)) this.discard(server);
      throw this.reportOutage(error, writes && client !== undefined && !isRefused);
    }
  }

  #nameOf(text: string): string {
    const name = this.#names.get(text) ?? `a2a_${this.#names.size}`;
    this.#names.set(text, name);
    return name;
  }

  /** The first that can write. Failing that, one that can at least be read. */
  async #findServer(): Promise<Server> {
    let found: Candidate | undefined;
    let failure: unknown;
    const mustWrite = (this.location.settings.target_session_attrs ?? "any") !== "any";
    for (const address of this.location.servers) {
      try {
        const candidate = await this.#describe(this.#configOf(address));
        if (mustWrite && !candidate.canWrite) throw new Error(table.READ_ONLY_SERVER);
        found = candidate;
        if (found.canWrite) break;
      } catch (error) {
        failure = error;
      }
    }
    if (!found) throw failure;
    const connections = new this.driver.Pool({
      ...found.config,
      Client: this.#Client,
      max: table.POOL_SIZE,
    });
    this.#current = { ...found, connections, foundAt: performance.now() };
    // The pool drops an idle connection that breaks.
    connections.on("error", ignore);
    return this.#current;
  }

  async #describe(config: pg.ClientConfig): Promise<Candidate> {
    try {
      const query = { text: sql.POSTGRES_DESCRIBE_SESSION };
      const timed = { ...config, query_timeout: config.connectionTimeoutMillis };
      const [row] = await this.connected(timed, (client) => fetchRows(client, query));
      return { config, canWrite: row?.[0] === true, isDirect: row?.[1] === true };
    } catch (error) {
      // The driver cannot use TLS just where the server has it.
      const mayBePlain = ["allow", "prefer"].includes(this.location.settings.sslmode ?? "");
      if (!mayBePlain || !NO_TLS.test(String(error))) throw error;
      return this.#describe({ ...config, ssl: false });
    }
  }

  #configOf({ host, port }: Location["servers"][number]): pg.ClientConfig {
    const { settings } = this.location;
    const types = new this.driver.TypeOverrides();
    types.setTypeParser(this.driver.types.builtins.INT8, Number);
    return {
      host,
      port,
      types,
      user: settings.user,
      password: settings.password,
      database: settings.dbname,
      options: settings.options,
      application_name: settings.application_name ?? table.APPLICATION_NAME,
      connectionTimeoutMillis: Number(settings.connect_timeout) * 1000 || table.CONNECT_MS,
      keepAlive: Number(settings.keepalives ?? 1) > 0,
      keepAliveInitialDelayMillis: Number(settings.keepalives_idle ?? 0) * 1000,
      enableChannelBinding: settings.channel_binding !== "disable",
      ssl: !host.startsWith("/") && settings.sslmode !== "disable" && tlsOf(settings),
    };
  }
}

/** A listener or a handler for a failure that is dealt with elsewhere. */
export function ignore(): void {}

async function fetchRows(client: pg.ClientBase, query: TimedQuery): Promise<Row[]> {
  for (let conflicts = 0; ; conflicts++) {
    try {
      return (await client.query({ ...query, rowMode: "array" })).rows;
    } catch (error) {
      // If a concurrent insert won, the statement checks for that row, and now sees it.
      if (Object(error).code !== UNIQUE_VIOLATION || conflicts >= table.CONFLICT_RETRIES)
        throw error;
    }
  }
}
