/** SQLite: one durable commit for all the writes that are waiting, and a lock file per replica. */

import { closeSync, existsSync, mkdirSync, openSync, realpathSync, rmSync } from "node:fs";
import { dirname } from "node:path";
import { setTimeout as delay } from "node:timers/promises";
import type Driver from "better-sqlite3";
import { SetupError } from "../../core/settings.js";
import * as table from "../../tables/store.js";
import type { Membership } from "./base.js";
import { GroupCommit } from "./group.js";
import { type Database, outageReporter, type Row, type Value, type Write } from "./relational.js";
import * as sql from "./sql.js";
import { Connection } from "./sqlite-connection.js";

const NEVER_STORABLE = /^SQLITE_(TOOBIG|CONSTRAINT|CORRUPT)/;
const SLICES = new Map([
  [sql.SQLITE.countTasks, sql.SQLITE_COUNT_SLICE],
  [sql.SQLITE.countStateTasks, sql.SQLITE_COUNT_STATE_SLICE],
  [sql.SQLITE.countContextTasks, sql.SQLITE_COUNT_CONTEXT_SLICE],
]);

type Job = () => Row[];

/** The driver is synchronous, so a transaction is never seen half done. */
export class Sqlite implements Database {
  readonly sql = sql.SQLITE;
  readonly #reportOutage: ReturnType<typeof outageReporter>;
  readonly #lock: Driver.Database;
  readonly #watcher: NodeJS.Timeout;
  readonly #counter: Connection;
  readonly #group: GroupCommit<Job, Row[]>;
  #polls = 0;
  #lastChange = 0;

  /** Opens or creates the file at `path`. */
  static async open(driver: typeof Driver, path: string, membership: Membership): Promise<Sqlite> {
    let connection: Connection | undefined;
    try {
      mkdirSync(dirname(path), { recursive: true });
      // The file holds callers' messages and webhook credentials.
      if (!existsSync(path)) closeSync(openSync(path, "a", 0o600));
      const opened = new Connection(driver, path);
      connection = opened;
      await whenFree(() => migrate(opened.driver), table.SQLITE_START_MS);
      const database = new Sqlite(driver, realpathSync(path), opened, membership);
      await database.execute(sql.SQLITE_ADD_REPLICA, [membership.replica]);
      await database.#removeDeadReplicas();
      return database;
    } catch (cause) {
      await connection?.close();
      throw SetupError.from(`Cannot open the SQLite file ${path}`, cause);
    }
  }

  private constructor(
    private readonly driver: typeof Driver,
    private readonly path: string,
    private readonly connection: Connection,
    private readonly membership: Membership,
  ) {
    this.#reportOutage = outageReporter(membership.logger);
    const runAll = connection.driver.transaction((jobs: Job[]) => jobs.map((job) => job()));
    this.#group = new GroupCommit((jobs) => this.#attempt(() => runAll.immediate(jobs)));
    this.#counter = new Connection(driver, path);
    this.#lock = holdLock(driver, this.#lockPath(membership.replica));
    this.#watcher = setInterval(() => this.#watch(), table.SQLITE_POLL_MS).unref();
  }

  async close(): Promise<void> {
    const { replica } = this.membership;
    clearInterval(this.#watcher);
    // If this fails, the next process to open the file finds the lock free.
    await this.execute(this.sql.removeReplica, [replica]).catch(() => {});
    await this.#counter.close();
    await this.connection.close();
    this.#lock.close();
    rmSync(this.#lockPath(replica), { force: true });
  }

  query(statement: string, parameters: readonly Value[]): Promise<Row[]> {
    const [, since, , contextId] = parameters;
    // Other counts are kept as running totals.
    const slice = (since || contextId) && SLICES.get(statement);
    return this.#attempt(() =>
      slice ? this.#counter.count(slice, parameters) : this.connection.run(statement, parameters),
    );
  }

  execute(statement: string, parameters: readonly Value[]): Promise<Row[]> {
    return this.#group.submit(() => this.connection.run(statement, parameters));
  }

  async write({ task, entries }: Write): Promise<boolean> {
    const written = await this.#group.submit(() => {
      const rows = this.connection.run(sql.SQLITE_WRITE_TASK, task);
      if (rows[0]) for (const entry of entries) this.connection.run(sql.SQLITE_INSERT_ENTRY, entry);
      return rows;
    });
    return written.length > 0;
  }

  /** SQLite cannot notify, so this looks for other processes' commits, and their deaths. */
  async #watch(): Promise<void> {
    if (!this.connection.driver.open) return;
    try {
      const parameters = [this.#lastChange, this.membership.replica];
      const [last, hasGap, taskIds] =
        this.connection.run(sql.SQLITE_POLL_CHANGES, parameters)[0] ?? [];
      this.#lastChange = Number(last);
      if (hasGap) this.membership.onChange();
      for (const id of taskIds ? String(taskIds).split(",") : []) this.membership.onChange(id);
      if (++this.#polls % table.SQLITE_POLLS_PER_REAP === 0) await this.#removeDeadReplicas();
    } catch (error) {
      if (!isBusy(error)) this.#reportOutage(error);
    }
  }

  async #removeDeadReplicas(): Promise<void> {
    const others = await this.query(sql.SQLITE_LIST_OTHER_REPLICAS, [this.membership.replica]);
    for (const [id] of others) {
      const path = this.#lockPath(String(id));
      try {
        holdLock(this.driver, path).close();
      } catch {
        continue;
      }
      rmSync(path, { force: true });
      await this.execute(this.sql.removeReplica, [String(id)]);
      this.membership.onChange();
    }
  }

  #attempt<T>(work: () => T | Promise<T>): Promise<T> {
    return whenFree(work).catch((error) => {
      // Only a busy, full or failing disk is worth another try.
      const passes = error instanceof this.driver.SqliteError && !NEVER_STORABLE.test(error.code);
      throw passes ? this.#reportOutage(error) : error;
    });
  }

  #lockPath(replica: string): string {
    return `${this.path}-replica-${replica}`;
  }
}

/** Waits out another process's lock. The driver's own wait would stop the event loop. */
async function whenFree<T>(work: () => T, ms: number = table.SQLITE_BUSY_MS): Promise<Awaited<T>> {
  const deadline = performance.now() + ms;
  for (let pause = 1; ; pause = Math.min(pause + 1, table.SQLITE_BUSY_PAUSE_MS)) {
    try {
      return await work();
    } catch (error) {
      if (!isBusy(error) || performance.now() > deadline) throw error;
      await delay(pause);
    }
  }
}

function isBusy(error: unknown): boolean {
  return String(Object(error).code).startsWith("SQLITE_BUSY");
}

function migrate(connection: Driver.Database): void {
  connection.exec(sql.SQLITE_CONFIGURE);
  const create = connection.transaction(() => {
    connection.exec(sql.SQLITE_CREATE_FORMAT);
    const found = Number(connection.prepare(sql.SQLITE_GET_FORMAT).pluck().get());
    if (found > table.FORMAT_VERSION)
      throw new Error(table.newerFormat(found, table.FORMAT_VERSION));
    for (const step of [sql.SQLITE_FORMAT_1, sql.SQLITE_FORMAT_2].slice(found))
      connection.exec(step);
  });
  create.immediate();
  connection.exec(sql.SQLITE_CREATE_HELPERS);
}

/** Locks a file until the connection closes. Throws at once if it is locked already. */
function holdLock(driver: typeof Driver, path: string): Driver.Database {
  const connection = new driver(path, { timeout: 0 });
  try {
    return connection.exec(sql.SQLITE_HOLD_LOCK);
  } catch (error) {
    connection.close();
    throw error;
  }
}
