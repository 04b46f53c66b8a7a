/**
 * Between the protocol's objects and a task's log.
 *
 * A value is validated and serialized once, on its way in. Tasks and events are then put together
 * from that JSON, which costs a fraction of parsing it only to serialize it again.
 */

import { TaskFold } from "../core/fold.js";
import { concat, join, parse, quote, stringify, type Text } from "../core/rope.js";
import type { Json } from "../core/wire.js";
import { type Message, type StreamResponse, type Task, TaskState } from "../types.js";
import { now } from "./identity.js";
import { agentMessage } from "./outcome.js";
import type { Change, Entry, Head, Kind } from "./store/base.js";

const FLAGS: Partial<Record<Kind, string>> = {
  artifact: ',"lastChunk":true',
  first_chunk: "",
  chunk: ',"append":true',
  last_chunk: ',"append":true,"lastChunk":true',
};

/** Serializes a value, after which nothing that the handler does to it matters. */
export function entryOf(kind: Kind, value: unknown): Entry {
  const text = stringify(value);
  if (typeof text === "string") return { kind, body: text, size: text.length };
  return {
    kind,
    size: text.length,
    rope: text,
    get body() {
      return text.toString();
    },
  };
}

// A busy agent writes the same status many times in a millisecond.
const bareStatuses = new Map<TaskState, { milliseconds: number; entry: Entry }>();

/** A status as of a time in microseconds. Its timestamp shows milliseconds. */
export function statusEntry(state: TaskState, at: number, message?: Message): Entry {
  const milliseconds = Math.floor(at / 1000);
  const last = bareStatuses.get(state);
  if (!message && last?.milliseconds === milliseconds) return last.entry;
  const timestamp = new Date(milliseconds).toISOString().replace(".000Z", "Z");
  const entry = entryOf("status", { state, message, timestamp });
  if (!message) bareStatuses.set(state, { milliseconds, entry });
  return entry;
}

/** Ends a task from outside its handler. With a null `base`, a busy handler cannot outrun it. */
export function ending(task: Head, state: TaskState, reason: string, base: number | null): Change {
  const updatedAt = now();
  const message = reason ? agentMessage(reason, task.id, task.contextId) : undefined;
  const entry = statusEntry(state, updatedAt, message);
  const ended = { state, status: entry.body, updatedAt, replica: null, deadline: null };
  const head = { ...task, ...ended, version: task.version + entry.size };
  return { head, entries: [entry], base, resendKey: null };
}

/** Whether an entry is a terminal or an interrupted status. */
export function endsTurn(entry: Entry): boolean {
  return entry.kind === "status" && JSON.parse(entry.body).state !== TaskState.Working;
}

/** The JSON in the newest entry of a kind, if there is one. */
export function lastValue(log: readonly Entry[], kind: Kind): Json | undefined {
  const entry = log.findLast((each) => each.kind === kind);
  return entry && JSON.parse(entry.body);
}

/** The members that every event of a task starts with. */
export function eventIds({ id, contextId }: Head): string {
  return `"taskId":"${id}","contextId":${quote(contextId)}`;
}

/** The `StreamResponse` that tells of an entry. Messages and private entries have none. */
export function eventJson(ids: string, entry: Entry): Text | undefined {
  const { kind } = entry;
  if (kind === "status") return concat(`{"statusUpdate":{${ids},"status":`, bodyOf(entry), "}}");
  if (!(kind in FLAGS)) return undefined;
  return concat(`{"artifactUpdate":{${ids},"artifact":`, bodyOf(entry), `${FLAGS[kind]}}}`);
}

/** The `Task` that a log adds up to. */
export function taskJson(head: Head, entries: readonly Entry[], historyLength?: number): Text {
  const messages: Text[] = [];
  const outputs: Entry[] = [];
  for (const entry of entries) {
    if (entry.kind === "message") messages.push(bodyOf(entry));
    else if (entry.kind in FLAGS) outputs.push(entry);
  }
  const contextId = quote(head.contextId);
  let json = concat(`{"id":"${head.id}","contextId":${contextId},"status":`, head.status);
  if (outputs.length > 1) {
    const { artifacts } = replay(new TaskFold(), head, outputs);
    json = concat(json, ',"artifacts":', stringify(artifacts));
  } else if (outputs[0]) json = concat(json, ',"artifacts":[', bodyOf(outputs[0]), "]");
  if (historyLength === 0 || messages.length === 0) return concat(json, "}");
  return concat(json, ',"history":[', join(messages.slice(-(historyLength ?? 0)), ","), "]}");
}

/** The same task as values, for the application's code. */
export function taskOf(head: Head, entries: readonly Entry[]): Task {
  return parse(taskJson(head, entries)) as Task;
}

/** What a sender is told first: the task, or the message that its handler gave instead. */
export function answerJson(head: Head, entries: readonly Entry[], historyLength?: number): Text {
  if (head.listed) return concat('{"task":', taskJson(head, entries, historyLength), "}");
  return JSON.stringify({ message: JSON.parse(head.status).message });
}

/** Applies entries to a fold, as the events and messages that they stand for. Gives its task. */
export function replay(fold: TaskFold, head: Head, entries: readonly Entry[]): Task {
  const ids = eventIds(head);
  const task = { id: head.id, contextId: head.contextId, status: { state: head.state } };
  if (!fold.task) fold.apply({ task });
  for (const entry of entries) {
    const json = entry.kind === "message" ? `{"message":${entry.body}}` : eventJson(ids, entry);
    if (json) fold.apply(parse(json) as StreamResponse);
  }
  return fold.task ?? task;
}

function bodyOf(entry: Entry): Text {
  return entry.rope ?? entry.body;
}
