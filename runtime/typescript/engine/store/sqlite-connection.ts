/** One connection to a SQLite file. */

import type Driver from "better-sqlite3";
import { nextRound } from "../../core/timers.js";
import type { Row, Value } from "./relational.js";

/** Keeps its statements prepared. It never waits for a lock, which would stop the event loop. */
export class Connection {
  readonly driver: Driver.Database;
  readonly #prepared = new Map<string, Driver.Statement>();
  #counting: Promise<unknown> = Promise.resolve();

  constructor(driver: typeof Driver, path: string) {
    this.driver = new driver(path, { timeout: 0 });
  }

  run(text: string, parameters: readonly Value[] = []): Row[] {
    let statement = this.#prepared.get(text);
    if (!statement) {
      statement = this.driver.prepare(text);
      this.#prepared.set(text, statement.reader ? statement.raw() : statement);
    }
    // The driver takes `?1` for a name, and has no booleans.
    const named: Record<number, Value> = {};
    parameters.forEach((value, index) => {
      named[index + 1] = typeof value === "boolean" ? Number(value) : value;
    });
    if (statement.reader) return statement.all(named) as Row[];
    statement.run(named);
    return [];
  }

  /** Counts tasks in one snapshot, and lets the event loop run after each slice of them. */
  count(slice: string, [owner, since, ...filters]: readonly Value[]): Promise<Row[]> {
    const counted = this.#counting.then(async () => {
      let [total, updatedAt, id] = [0, since, "" as Value];
      this.run("BEGIN");
      try {
        while (id !== null) {
          const [row] = this.run(slice, [owner, updatedAt, ...filters, id] as Value[]);
          let size: number;
          [size, updatedAt, id] = row as [number, number, string | null];
          total += size;
          await nextRound();
        }
        return [[total]];
      } finally {
        if (this.driver.inTransaction) this.run("COMMIT");
      }
    });
    this.#counting = counted.catch(() => {});
    return counted;
  }

  /** Closes the connection, once its counts are done. */
  async close(): Promise<void> {
    await this.#counting;
    this.driver.close();
  }
}
