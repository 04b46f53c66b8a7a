/** A bounded store in this process's memory. */

import { residentSize } from "../../core/rope.js";
import { TaskNotFoundError, UnavailableError } from "../../errors.js";
import { withDefaultLimits } from "../../limits.js";
import * as table from "../../tables/store.js";
import { isTerminal, TaskState } from "../../types.js";
import { ending } from "../log.js";
import {
  type Change,
  type Cursor,
  type Entry,
  type Head,
  type Kind,
  type Membership,
  type Query,
  type Store,
  sizeOf,
  type Webhook,
} from "./base.js";
import { isKept, isWorthCompacting, mayCompact, wholeArtifacts } from "./compaction.js";
import { Queue, Queued } from "./queue.js";

/** An entry, perhaps with its body as UTF-8. */
type StoredEntry = Entry | (Pick<Entry, "kind" | "size"> & { readonly bytes: Uint8Array });

/** All that is kept of one task. */
class TaskRecord extends Queued<TaskRecord> {
  entries: StoredEntry[] = [];
  /** The memory that the entries take up. */
  logCost = 0;
  /** What a reader of all of a long, finished log is given. */
  summary: Entry[] | undefined;
  resendKeys: string[] = [];
  webhooks: Map<string, Webhook> | undefined;
  /** Each entry's position, as far as anyone has asked. */
  #positions: number[] | undefined;

  constructor(public head: Head) {
    super();
  }

  /** The index of the first entry at `position` or later. */
  indexAt(position: number): number {
    this.#positions ??= [0];
    const positions = this.#positions;
    for (const { size } of this.entries.slice(positions.length - 1)) {
      positions.push((positions.at(-1) ?? 0) + size);
    }
    let [low, high] = [0, positions.length];
    while (low < high) {
      const middle = (low + high) >>> 1;
      if ((positions[middle] ?? position) < position) low = middle + 1;
      else high = middle;
    }
    return low;
  }
}

// The heap grows to a multiple of what lives in it, so sizeable bodies are kept outside. A copy of
// a huge one would cost more than that saves.
const MIN_OFF_HEAP = 2048;
const MAX_OFF_HEAP = 8 * 1024 * 1024;
const encoder = new TextEncoder();
const decoder = new TextDecoder();

/**
 * Makes room by evicting finished tasks, the oldest first, and never working ones.
 *
 * A task that waits is evicted only for its owner's own tasks of its own size, once those take up
 * half of the room that the others leave.
 */
export class MemoryStore implements Store {
  #limits = withDefaultLimits({});
  readonly #records = new Map<string, TaskRecord>();
  readonly #resends = new Map<string, TaskRecord>();
  /** The tasks of each context, indexed once anyone asks. Most have one, which needs no set. */
  #contexts: Map<string, TaskRecord | Set<TaskRecord>> | undefined;
  // Each record is in one queue. A task waits for its caller, or for its webhooks.
  readonly #working = new Queue<TaskRecord>();
  readonly #finished = new Queue<TaskRecord>();
  readonly #waiting = new Map<string, Queue<TaskRecord>>();
  #waitingCount = 0;
  #waitingCost = 0;
  #membership: Membership | undefined;

  async open(membership: Membership): Promise<void> {
    this.#membership = membership;
    this.#limits = membership.limits;
  }

  async close(): Promise<void> {}

  async check(): Promise<void> {}

  notFound(): TaskNotFoundError {
    return new TaskNotFoundError(table.NOT_IN_MEMORY);
  }

  async write({ head, entries, base, resendKey }: Change): Promise<boolean> {
    if (resendKey && this.#resends.has(resendKey)) return false;
    const found = this.#records.get(head.id);
    const start = found?.head.version ?? 0;
    if (found ? isTerminal(found.head.state) || (base ?? start) !== start : base !== 0)
      return false;
    if (entries[0]?.kind === "message" && head.replica) this.#requireRoom(entries[0].size, !found);
    if (found && head.state === TaskState.Working && this.#overflows(found, entries)) {
      await this.write(ending(found.head, TaskState.Failed, table.MEMORY_FULL, null));
      this.#membership?.onChange(head.id);
      return false;
    }
    const record = found ?? new TaskRecord(head);
    if (!found) {
      this.#records.set(head.id, record);
      this.#index(record);
    }
    for (const entry of entries) {
      const stored = toStored(entry);
      record.entries.push(stored);
      record.logCost += table.MEMORY_ENTRY_BYTES + costOf(stored);
    }
    const end = start + sizeOf(entries);
    record.head = head.version === end ? head : { ...head, version: end };
    // Growing an array reserves room that a task at rest would only waste.
    if (!head.replica) record.entries = record.entries.slice();
    if (resendKey) {
      record.resendKeys = record.resendKeys.concat(resendKey);
      this.#resends.set(resendKey, record);
    }
    this.#enqueue(record);
    this.#evict(record);
    return true;
  }

  async head(taskId: string): Promise<Head | undefined> {
    return this.#records.get(taskId)?.head;
  }

  async findResend(key: string): Promise<Head | undefined> {
    return this.#resends.get(key)?.head;
  }

  async read(taskId: string, start: number, stop: number, kind?: Kind): Promise<Entry[]> {
    const record = this.#records.get(taskId);
    if (!record) return [];
    const { head, entries } = record;
    const isWhole = start === 0 && stop >= head.version;
    if (isWhole && !kind) {
      if (record.summary) return record.summary.slice();
      const all = entries.map(toEntry);
      if (!mayCompact(head) || !isWorthCompacting(head, all.length)) return all;
      record.summary = [...wholeArtifacts(head, all), ...all.filter(isKept)];
      return record.summary.slice();
    }
    const range = entries.slice(record.indexAt(start), record.indexAt(stop));
    return range.filter((entry) => !kind || entry.kind === kind).map(toEntry);
  }

  async page(query: Query): Promise<{ heads: Head[]; total: number }> {
    const { owner, contextId, state, since, before, limit, withReplies } = query;
    const rest: Head[] = [];
    let total = 0;
    for (const { head } of contextId ? this.#inContext(contextId) : this.#records.values()) {
      if (head.owner !== owner || !(head.listed || withReplies) || head.updatedAt < since) continue;
      if (state && head.state !== state) continue;
      total++;
      if (newestFirst(before, head) < 0) rest.push(head);
    }
    return { heads: rest.sort(newestFirst).slice(0, limit), total };
  }

  async unattended(): Promise<Head[]> {
    return this.#working.items().flatMap(({ head }) => (head.replica ? [head] : []));
  }

  async overdue(now: number, askedBefore: number): Promise<Head[]> {
    const records = askedBefore ? this.#unfinished() : this.#working.items();
    return records.flatMap(({ head }) => (isOverdue(head, now, askedBefore) ? [head] : []));
  }

  async purge(before: number): Promise<void> {
    for (const record of this.#finished.items()) {
      if (record.head.updatedAt < before) this.#delete(record);
    }
  }

  async putWebhook(webhook: Webhook, limit: number): Promise<boolean> {
    const record = this.#records.get(webhook.taskId);
    if (!record) return false;
    record.webhooks ??= new Map();
    const old = record.webhooks.get(webhook.id);
    if (!old && record.webhooks.size >= limit) return false;
    record.webhooks.set(webhook.id, { ...webhook, position: (old ?? webhook).position });
    this.#enqueue(record);
    this.#evict(record);
    return true;
  }

  async webhooks(taskId: string): Promise<Webhook[]> {
    return webhooksOf(this.#records.get(taskId));
  }

  async deleteWebhook(taskId: string, webhookId: string): Promise<void> {
    const record = this.#records.get(taskId);
    if (record?.webhooks?.delete(webhookId)) this.#enqueue(record);
  }

  async dueWebhooks(taskId?: string): Promise<Webhook[]> {
    const records = taskId ? [this.#records.get(taskId)] : this.#unfinished();
    return records.flatMap((record) => (record ? dueWebhooksOf(record) : []));
  }

  async advanceWebhook({ taskId, id }: Webhook, position: number): Promise<Webhook | undefined> {
    const record = this.#records.get(taskId);
    const current = record?.webhooks?.get(id);
    if (!record || !current || current.position > position) return undefined;
    const advanced = { ...current, position };
    record.webhooks?.set(id, advanced);
    this.#enqueue(record);
    return advanced;
  }

  async releaseWebhook(): Promise<void> {}

  #index(record: TaskRecord): void {
    const { contextId } = record.head;
    const context = this.#contexts?.get(contextId);
    if (context instanceof Set) context.add(record);
    else this.#contexts?.set(contextId, context ? new Set([context, record]) : record);
  }

  #inContext(contextId: string): Iterable<TaskRecord> {
    if (!this.#contexts) {
      this.#contexts = new Map();
      for (const record of this.#records.values()) this.#index(record);
    }
    const context = this.#contexts.get(contextId);
    return context instanceof Set ? context : context ? [context] : [];
  }

  #unfinished(): TaskRecord[] {
    return [this.#working, ...this.#waiting.values()].flatMap((queue) => queue.items());
  }

  /** Refuses a message. Large ones leave an eighth of the room for small ones. */
  #requireRoom(size: number, isNew: boolean): void {
    const { maxMemoryTasks: most, maxMemoryBytes: room } = this.#limits;
    const held = this.#working.cost + this.#waitingCost;
    const isFull =
      size >= table.MEMORY_LARGE_BYTES
        ? held > room / 8 && held + size > (room * 7) / 8
        : isNew && (held > room || this.#waitingCount > most);
    if (isFull) throw new UnavailableError(table.MEMORY_FULL, { retryAfter: 1 });
  }

  /** Whether a task's output no longer fits beside the others. Large tasks give way first. */
  #overflows({ cost }: TaskRecord, entries: readonly Entry[]): boolean {
    const room = this.#limits.maxMemoryBytes;
    const held = this.#working.cost + this.#waitingCost;
    if (held - cost <= room / 8 || entries[0]?.kind === "message") return false;
    const size = sizeOf(entries);
    return held + size > (cost + size >= table.MEMORY_LARGE_BYTES ? room : room * 1.5);
  }

  #enqueue(record: TaskRecord): void {
    const { state } = record.head;
    this.#dequeue(record);
    record.cost = table.MEMORY_TASK_BYTES + record.logCost;
    for (const hook of webhooksOf(record))
      record.cost += hook.config.length + table.MEMORY_ENTRY_BYTES;
    if (state === TaskState.Working) this.#working.push(record);
    else if (isTerminal(state) && dueWebhooksOf(record).length === 0) this.#finished.push(record);
    else {
      const queue = this.#waiting.get(waitingKeyOf(record)) ?? new Queue();
      this.#waiting.set(waitingKeyOf(record), queue);
      queue.push(record);
      this.#waitingCount++;
      this.#waitingCost += record.cost;
    }
  }

  #dequeue(record: TaskRecord): void {
    const own = this.#waitingQueueOf(record);
    record.queue?.remove(record);
    if (!own) return;
    this.#waitingCount--;
    this.#waitingCost -= record.cost;
    if (!own.first) this.#waiting.delete(waitingKeyOf(record));
  }

  #waitingQueueOf({ queue }: TaskRecord): Queue<TaskRecord> | undefined {
    return queue === this.#working || queue === this.#finished ? undefined : queue;
  }

  /** Spares the task that just changed, whose readers have yet to see the change. */
  #evict(changed: TaskRecord): void {
    const { maxMemoryTasks: most, maxMemoryBytes: room } = this.#limits;
    const own = this.#waitingQueueOf(changed);
    while (own?.first && own.first !== changed) {
      if (this.#waitingCount + own.count <= most && this.#waitingCost + own.cost <= room) break;
      const { id } = own.first.head;
      this.#delete(own.first);
      this.#membership?.onChange(id);
    }
    const finished = this.#finished;
    const left = room - this.#working.cost - this.#waitingCost;
    while (finished.first && finished.first !== changed) {
      if (this.#records.size <= most && finished.cost <= left) break;
      this.#delete(finished.first);
    }
  }

  #delete(record: TaskRecord): void {
    const { id, contextId } = record.head;
    this.#dequeue(record);
    this.#records.delete(id);
    const context = this.#contexts?.get(contextId);
    if (context instanceof Set && context.size > 1) context.delete(record);
    else this.#contexts?.delete(contextId);
    for (const key of record.resendKeys) this.#resends.delete(key);
  }
}

/** Anonymous callers share an owner, and one's uploads must not evict another's question. */
function waitingKeyOf({ head, cost }: TaskRecord): string {
  return `${head.owner} ${cost >= table.MEMORY_LARGE_BYTES}`;
}

function toStored(entry: Entry): StoredEntry {
  const { kind, size } = entry;
  const staysOnHeap = size < MIN_OFF_HEAP || size > MAX_OFF_HEAP;
  return staysOnHeap ? entry : { kind, size, bytes: encoder.encode(entry.body) };
}

function toEntry(entry: StoredEntry): Entry {
  if (!("bytes" in entry)) return entry;
  return { kind: entry.kind, size: entry.size, body: decoder.decode(entry.bytes) };
}

function costOf(entry: StoredEntry): number {
  return "bytes" in entry ? entry.bytes.length : residentSize(entry.rope ?? entry.body);
}

function webhooksOf(record: TaskRecord | undefined): Webhook[] {
  return record?.webhooks ? [...record.webhooks.values()] : [];
}

function dueWebhooksOf(record: TaskRecord): Webhook[] {
  const { state, version } = record.head;
  return webhooksOf(record).filter((it) => state === TaskState.Working || it.position < version);
}

function isOverdue(head: Head, now: number, askedBefore: number): boolean {
  const { state, replica, deadline, updatedAt } = head;
  if (state === TaskState.Working) return !replica && deadline !== null && deadline <= now;
  return !isTerminal(state) && updatedAt < askedBefore;
}

function newestFirst(a: Cursor, b: Cursor): number {
  return b.updatedAt - a.updatedAt || Number(b.id > a.id) - Number(b.id < a.id);
}
