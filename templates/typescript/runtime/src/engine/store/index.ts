/** Where tasks are kept: in memory, in SQLite or in PostgreSQL. */

import type { Limits } from "../../limits.js";
import type { Store } from "./base.js";
import { MemoryStore } from "./memory.js";
import { type Membership, RelationalStore } from "./relational.js";

/** The store that `url` names, not yet open. Its driver is loaded when it opens. */
export function createStore(url: string, membership: Membership, limits: Limits): Store {
  const path = /^sqlite:(.+)$/s.exec(url)?.[1];
  if (url === "memory:") return new MemoryStore(limits);
  if (path && path !== ":memory:") {
    return new RelationalStore(membership, async () => {
      const { Sqlite } = await import("./sqlite.js").catch(needs("SQLite", "better-sqlite3"));
      return Sqlite.open(path, membership);
    });
  }
  if (/^postgres(ql)?:/.test(url)) {
    return new RelationalStore(membership, async () => {
      const { Postgres } = await import("./postgres.js").catch(needs("PostgreSQL", "pg"));
      return Postgres.open(url, membership, limits.replicaLeaseSeconds * 1000);
    });
  }
  // The URL may hold a password, so it stays out of the message.
  throw new Error("The database URL must be memory:, sqlite:PATH or postgres://...");
}

function needs(store: string, driver: string): (cause: unknown) => never {
  return (cause) => {
    throw new Error(`A ${store} store needs its driver: npm install ${driver}`, { cause });
  };
}
