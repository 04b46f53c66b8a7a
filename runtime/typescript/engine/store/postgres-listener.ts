/** One connection that shows that this replica lives, and hears of the others' changes. */

import { setTimeout as delay } from "node:timers/promises";
import type pg from "pg";
import * as table from "../../tables/store.js";
import type { Membership } from "./base.js";
import { ignore, type Pool, type Server } from "./postgres-pool.js";
import type { ReportOutage } from "./relational.js";
import * as sql from "./sql.js";

const SESSION = { application_name: table.LISTENER_NAME, query_timeout: table.COMMIT_MS };

/** It polls the watched tasks. A notification only shortens the wait for the next poll. */
export class Listener {
  readonly #leaseMs: number;
  readonly #closing = new AbortController();
  #running: Promise<void> | undefined;
  #versions = new Map<string, number>();
  #renewedAt = Number.POSITIVE_INFINITY;
  #steadySince = Number.NEGATIVE_INFINITY;

  constructor(
    private readonly pool: Pool,
    private readonly membership: Membership,
    private readonly reportOutage: ReportOutage,
  ) {
    this.#leaseMs = Math.round(membership.limits.replicaLeaseSeconds * 1000);
  }

  /** Takes out this replica's lease, and keeps it until `stop`. */
  async start(client: pg.Client): Promise<void> {
    await client.query(sql.POSTGRES_RENEW_LEASE, [this.membership.replica, this.#leaseMs]);
    this.#running = this.#keepConnected();
  }

  /** Disconnects. */
  async stop(): Promise<void> {
    this.#closing.abort();
    await this.#running;
  }

  async #keepConnected(): Promise<void> {
    while (!this.#closing.signal.aborted) {
      let server: Server | undefined;
      try {
        server = await this.pool.server();
        const { config, isDirect } = server;
        await this.pool.connected({ ...config, ...SESSION }, (it) => this.#listen(it, isDirect));
      } catch (error) {
        this.reportOutage(error);
        if (server) this.pool.discard(server);
      }
      await this.#pause(table.RECONNECT_MS);
    }
  }

  async #listen(client: pg.Client, hears: boolean): Promise<void> {
    const { membership } = this;
    client.on("notification", ({ payload = "" }) => {
      const [writer, taskId] = payload.split(" ");
      if (writer !== membership.replica) membership.onChange(taskId);
    });
    if (hears) await client.query(`LISTEN ${sql.POSTGRES_CHANNEL}`);
    // Whatever was announced while nobody listened is in the tables.
    membership.onChange();
    const pause = hears ? table.POLL_MS : table.POOLED_POLL_MS;
    for (let renewAt = 0; !this.#closing.signal.aborted; ) {
      if (performance.now() >= renewAt) {
        renewAt = performance.now() + this.#leaseMs / 4;
        await this.#renewLease(client);
      }
      const watched = [...membership.watched()];
      if (watched.length > 0) await this.#poll(client, watched);
      const untilRenewal = Math.max(0, Math.ceil(renewAt - performance.now()));
      await this.#pause(Math.min(pause + watched.length / table.WATCHED_PER_MS, untilRenewal));
    }
  }

  async #poll(client: pg.Client, ids: string[]): Promise<void> {
    const values = [ids.join(" "), this.membership.replica];
    const text = sql.POSTGRES_POLL_TASKS;
    const { rows } = await client.query<[string, number]>({ text, values, rowMode: "array" });
    for (const [taskId, version] of rows) {
      if (this.#versions.get(taskId) !== version) this.membership.onChange(taskId);
    }
    this.#versions = new Map(rows);
  }

  async #renewLease(client: pg.Client): Promise<void> {
    await client.query(sql.POSTGRES_END_STALLED_WRITES);
    await client.query(sql.POSTGRES_RENEW_LEASE, [this.membership.replica, this.#leaseMs]);
    // After an outage every lease looks expired, so the others first get time to renew theirs.
    const now = performance.now();
    const grace = Math.round(this.#leaseMs / 2);
    if (now - this.#renewedAt > grace) this.#steadySince = now;
    this.#renewedAt = now;
    if (now - this.#steadySince < grace) return;
    const { rowCount } = await client.query(sql.POSTGRES_REMOVE_EXPIRED_REPLICAS, [grace]);
    if (rowCount) this.membership.onChange();
  }

  #pause(ms: number): Promise<void> {
    return delay(ms, undefined, { signal: this.#closing.signal }).catch(ignore);
  }
}
