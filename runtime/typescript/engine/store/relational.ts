/** The store on a SQL database, whichever it is. */

import { type Logger, throttled } from "../../core/logger.js";
import { UnavailableError } from "../../errors.js";
import * as table from "../../tables/store.js";
import { isTerminal, type TaskState } from "../../types.js";
import {
  type Change,
  type Entry,
  type Head,
  type Kind,
  type Membership,
  type Query,
  type Store,
  sizeOf,
  type Webhook,
} from "./base.js";
import { compact, isWorthCompacting, mayCompact, type Stored, unpack } from "./compaction.js";
import type { Statements } from "./sql.js";

/** A statement's parameter. */
export type Value = string | number | boolean | null;
/** A result's columns, in order. */
export type Row = readonly unknown[];

/** A change, as the parameters of SQLite's `write_task` and `insert_entry`. */
export interface Write {
  readonly taskId: string;
  readonly size: number;
  readonly task: readonly Value[];
  readonly entries: readonly Value[][];
}

type HeadRow = [string, string, string, TaskState, string, number, number, string, unknown, number];
type WebhookRow = [string, string, string, string, number];

/** What differs between SQLite and PostgreSQL. It also keeps the table of live replicas. */
export interface Database {
  readonly sql: Statements;
  /** See `Store.close`. */
  close(): Promise<void>;
  /** Runs a statement that only reads. */
  query(statement: string, parameters: readonly Value[]): Promise<Row[]>;
  /** Runs a statement that writes, and commits it. */
  execute(statement: string, parameters: readonly Value[]): Promise<Row[]>;
  /** See `Store.write`. */
  write(write: Write): Promise<boolean>;
}

/** Logs why the database failed, and gives the error that callers may see. */
export type ReportOutage = (cause: unknown, inDoubt?: boolean) => UnavailableError;

/** Reports a database's failures without a line in the log for every call. */
export function outageReporter(logger: Logger): ReportOutage {
  const warn = throttled(logger, table.OUTAGE_LOG_PAUSE_MS);
  return (cause, inDoubt = false) => {
    warn(`The task store is unavailable: ${cause}`);
    const retryAfter = inDoubt ? undefined : 1;
    return new UnavailableError(table.STORE_UNAVAILABLE, { retryAfter, cause });
  };
}

/** Turns each request of the engine into one of the shared statements. */
export class RelationalStore implements Store {
  #connected: Database | undefined;
  readonly #toCompact: string[] = [];
  #compactor: Promise<void> | undefined;
  #logger: Logger = console;
  #agent = "";
  #replica = "";
  #writtenAt = Number.NEGATIVE_INFINITY;
  #isFailing = false;

  constructor(private readonly connect: (membership: Membership) => Promise<Database>) {}

  async open(membership: Membership): Promise<void> {
    this.#logger = membership.logger;
    this.#agent = membership.agent;
    this.#replica = membership.replica;
    this.#connected = await this.connect(membership);
  }

  async close(): Promise<void> {
    this.#toCompact.length = 0;
    await this.#compactor;
    const database = this.#connected;
    this.#connected = undefined;
    await database?.close();
  }

  async check(): Promise<void> {
    const isProven = performance.now() - this.#writtenAt < table.PROVEN_WRITABLE_MS;
    if (isProven && !this.#isFailing) return void (await this.head(""));
    await this.#execute("putProbe", this.#replica, this.#isFailing ? table.PROBE_BYTES : 0);
    await this.#execute("deleteProbe", this.#replica);
    this.#writtenAt = performance.now();
    this.#isFailing = false;
  }

  async write({ head, entries: added, base, resendKey }: Change): Promise<boolean> {
    const { id, state, status, updatedAt, replica, listed, owner, contextId, deadline } = head;
    const size = sizeOf(added);
    const task = [id, state, status, updatedAt, replica, isTerminal(state), listed, size];
    task.push(this.#agent, owner, contextId, deadline, resendKey, base);
    let rest = size;
    const entries = added.map(({ kind, body, size }, index) => {
      rest -= size;
      return [id, rest + size, size, kind, index === 0 ? resendKey : null, body];
    });
    try {
      const isWritten = await this.#database.write({ taskId: id, size, task, entries });
      if (isWritten && mayCompact(head) && this.#toCompact.length < table.COMPACT_BACKLOG) {
        this.#toCompact.push(id);
        this.#compactor ??= this.#compactAll();
      }
      return isWritten;
    } catch (error) {
      this.#isFailing ||= error instanceof UnavailableError;
      throw error;
    }
  }

  async head(taskId: string): Promise<Head | undefined> {
    return (await this.#query("getTask", taskId, this.#agent)).map(headOf)[0];
  }

  async findResend(key: string): Promise<Head | undefined> {
    return (await this.#query("findResend", key)).map(headOf)[0];
  }

  async read(taskId: string, start: number, stop: number, kind?: Kind): Promise<Entry[]> {
    const rows = await this.#query("readLog", taskId, start, stop, kind ?? "");
    return unpack(rows as Stored[], start, stop, kind);
  }

  async page(query: Query): Promise<{ heads: Head[]; total: number }> {
    const { owner, contextId = "", state, since, before, limit, withReplies = false } = query;
    const filters = [owner, since, state ?? "", contextId, withReplies];
    const index = contextId ? "Context" : state ? "State" : "";
    const [rows, counted] = await Promise.all([
      this.#query(`list${index}Tasks`, ...filters, before.updatedAt, before.id, limit),
      this.#query(`count${index}Tasks`, ...filters),
    ]);
    return { heads: rows.map(headOf), total: Number(counted[0]?.[0]) };
  }

  async unattended(): Promise<Head[]> {
    return (await this.#query("listUnattendedTasks", this.#agent, this.#replica)).map(headOf);
  }

  async overdue(now: number, askedBefore: number): Promise<Head[]> {
    const parameters = [this.#agent, now, askedBefore, table.SWEEP_TASKS];
    return (await this.#query("listOverdueTasks", ...parameters)).map(headOf);
  }

  async purge(before: number): Promise<void> {
    let deleted: Row[];
    do deleted = await this.#execute("purgeTasks", this.#agent, before, table.SWEEP_TASKS);
    while (deleted.length > 0);
  }

  async putWebhook(webhook: Webhook, limit: number): Promise<boolean> {
    const { taskId, id, config, protocolVersion, position } = webhook;
    const parameters = [taskId, id, config, protocolVersion, position, limit];
    return (await this.#execute("putWebhook", ...parameters)).length > 0;
  }

  async webhooks(taskId: string): Promise<Webhook[]> {
    return (await this.#query("listWebhooks", taskId)).map(webhookOf);
  }

  async deleteWebhook(taskId: string, webhookId: string): Promise<void> {
    await this.#execute("deleteWebhook", taskId, webhookId);
  }

  async dueWebhooks(taskId?: string): Promise<Webhook[]> {
    const name = taskId ? "listDueTaskWebhooks" : "listDueWebhooks";
    return (await this.#query(name, taskId ?? this.#agent, this.#replica)).map(webhookOf);
  }

  async advanceWebhook({ taskId, id }: Webhook, position: number): Promise<Webhook | undefined> {
    const rows = await this.#execute("advanceWebhook", taskId, id, this.#replica, position);
    return rows.map(webhookOf)[0];
  }

  async releaseWebhook({ taskId, id }: Webhook): Promise<void> {
    await this.#execute("releaseWebhook", taskId, id, this.#replica);
  }

  async #compactAll(): Promise<void> {
    for (let id = this.#toCompact.shift(); id; id = this.#toCompact.shift()) {
      await this.#compact(id).catch((error) => {
        this.#logger.warn(`Task ${id} stays uncompacted: ${error}`);
      });
    }
    this.#compactor = undefined;
  }

  async #compact(taskId: string): Promise<void> {
    const count = Number((await this.#query("countEntries", taskId))[0]?.[0]);
    const head = count >= table.COMPACT_MIN_ENTRIES ? await this.head(taskId) : undefined;
    if (head && mayCompact(head) && isWorthCompacting(head, count)) {
      const rows = await compact(head, await this.read(taskId, 0, head.version));
      await this.#execute("compactLog", taskId, rows);
    }
  }

  get #database(): Database {
    if (this.#connected) return this.#connected;
    throw new UnavailableError(table.STORE_CLOSED, { retryAfter: 1 });
  }

  #query(name: keyof Statements, ...parameters: Value[]): Promise<Row[]> {
    return this.#database.query(this.#database.sql[name], parameters);
  }

  #execute(name: keyof Statements, ...parameters: Value[]): Promise<Row[]> {
    return this.#database.execute(this.#database.sql[name], parameters);
  }
}

function headOf(row: Row): Head {
  const [id, owner, contextId, state, status, updatedAt, version, replica, flag, deadline] =
    row as HeadRow;
  const listed = Boolean(flag);
  return { id, owner, contextId, state, status, updatedAt, version, replica, listed, deadline };
}

function webhookOf(row: Row): Webhook {
  const [taskId, id, config, protocolVersion, position] = row as WebhookRow;
  return { taskId, id, config, protocolVersion, position };
}
