/** PostgreSQL: a pool for statements, and one connection that listens and renews the lease. */

import type pg from "pg";
import { SetupError } from "../../core/settings.js";
import * as table from "../../tables/store.js";
import type { Membership } from "./base.js";
import { GroupCommit } from "./group.js";
import { Listener } from "./postgres-listener.js";
import { ignore, Pool } from "./postgres-pool.js";
import type { Location } from "./postgres-url.js";
import { type Database, outageReporter, type Row, type Value, type Write } from "./relational.js";
import * as sql from "./sql.js";

/** The database that replicas share. */
export class Postgres implements Database {
  readonly sql = sql.POSTGRES;
  readonly #replica: string;
  readonly #pool: Pool;
  readonly #listener: Listener;
  readonly #group = new GroupCommit(this.#commit.bind(this), table.GROUPS_AT_ONCE, fitting);
  readonly #statementMs: number;

  /** Connects, sets up the tables if need be, and takes out this replica's lease. */
  static async open(
    driver: typeof pg,
    location: Location,
    membership: Membership,
  ): Promise<Postgres> {
    const database = new Postgres(driver, location, membership);
    const pool = database.#pool;
    try {
      await pool.connected((await pool.server()).config, async (client) => {
        await client.query(sql.POSTGRES_MIGRATE);
        await database.#listener.start(client);
      });
      return database;
    } catch (cause) {
      pool.close();
      throw SetupError.from("Cannot use PostgreSQL", cause);
    }
  }

  private constructor(driver: typeof pg, location: Location, membership: Membership) {
    const reportOutage = outageReporter(membership.logger);
    const mostOfLease = membership.limits.replicaLeaseSeconds * 750;
    this.#replica = membership.replica;
    this.#pool = new Pool(driver, location, reportOutage);
    this.#listener = new Listener(this.#pool, membership, reportOutage);
    this.#statementMs = Math.max(table.COMMIT_MS, Math.min(table.STATEMENT_MS, mostOfLease));
  }

  async close(): Promise<void> {
    await this.#listener.stop();
    // If this fails, the lease runs out instead.
    await this.#pool
      .run(this.sql.removeReplica, [this.#replica], table.COMMIT_MS, true)
      .catch(ignore);
    this.#pool.close();
  }

  query(statement: string, parameters: readonly Value[]): Promise<Row[]> {
    return this.#pool.run(statement, parameters, this.#statementMs, false);
  }

  execute(statement: string, parameters: readonly Value[]): Promise<Row[]> {
    return this.#pool.run(statement, parameters, this.#statementMs, true);
  }

  write(write: Write): Promise<boolean> {
    return this.#group.submit(write);
  }

  async #commit(group: Write[]): Promise<boolean[]> {
    const tasks = JSON.stringify(Object.fromEntries(group.map((it) => [it.taskId, it.task])));
    const entries = JSON.stringify(group.flatMap((it) => it.entries));
    const ms = table.COMMIT_MS + entries.length / table.COMMIT_BYTES_PER_MS;
    const parameters = [tasks, entries, this.#replica];
    const rows = await this.#pool.run(sql.POSTGRES_WRITE_TASKS, parameters, ms, true);
    const changed = new Set(rows.map(([taskId]) => taskId));
    return group.map(({ taskId }) => changed.has(taskId));
  }
}

/** One statement takes a bounded size, and at most one write to a task. */
function fitting(waiting: readonly { write: Write }[]): number {
  const taskIds = new Set<string>();
  let size = 0;
  for (const { write } of waiting) {
    if (size >= table.GROUP_BYTES || taskIds.has(write.taskId)) break;
    taskIds.add(write.taskId);
    size += write.size + table.WRITE_OVERHEAD_BYTES;
  }
  return taskIds.size;
}
