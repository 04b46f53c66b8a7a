/** Entries on their way to a task's log. */

import { type Message, TaskState } from "../types.js";
import { now } from "./identity.js";
import { statusEntry } from "./log.js";
import type { Change, Entry, Head } from "./store/base.js";

/** What has been written and has yet to be committed. */
export class Queue {
  entries: Entry[] = [];
  size = 0;
  /** Set when the handler lets go of a task that goes on. */
  deferral: { deadline: number | null } | undefined;
  #status: Pick<Head, "state" | "status" | "updatedAt" | "listed"> | undefined;

  append(entry: Entry): void {
    this.entries.push(entry);
    this.size += entry.size;
  }

  setStatus(state: TaskState, message: Message | undefined, listed = true): void {
    const updatedAt = now();
    const entry = statusEntry(state, updatedAt, message);
    this.append(entry);
    this.#status = { state, status: entry.body, updatedAt, listed };
  }

  /** Whether an entry is still queued, and so may be changed. */
  holds(entry: Entry): boolean {
    return this.entries.lastIndexOf(entry) >= 0;
  }

  /** The change that adds what is queued to a head. */
  change(base: Head): Change {
    const { state, status, updatedAt, listed } = this.#status ?? base;
    const isWorking = state === TaskState.Working;
    const version = base.version + this.size;
    const replica = isWorking && !this.deferral ? base.replica : null;
    const deadline = isWorking ? (base.deadline ?? this.deferral?.deadline ?? null) : null;
    const head = { ...base, state, status, updatedAt, version, replica, listed, deadline };
    return { head, entries: this.entries, base: base.version, resendKey: null };
  }

  clear(): void {
    this.entries = [];
    this.size = 0;
    this.deferral = this.#status = undefined;
  }
}
