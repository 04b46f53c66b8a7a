/** Between the protocol's objects and a task's log. */

import {
  type Artifact,
  type Message,
  type StreamResponse,
  type Task,
  type TaskArtifactUpdateEvent,
  TaskState,
  type TaskStatus,
} from "../types.js";
import type { Entry, Head, Kind } from "./store/base.js";

const ESCAPE = /\\(?:\\|ud[89a-f][0-9a-f]{2})/g;

let stampedAt = 0;
let stamp = "";

/** Serializes a value, after which nothing that the handler does to it matters. */
export function entryOf(kind: Kind, value: Message | Artifact | TaskStatus): Entry {
  let body = JSON.stringify(value);
  // Slicing a string can split a surrogate pair, and other languages refuse to read a lone half.
  if (body.includes("\\ud")) {
    body = body.replace(ESCAPE, (text) => (text === "\\\\" ? text : "\ufffd"));
  }
  return { kind, body, size: body.length };
}

/** A status as of a time in microseconds. Its timestamp shows milliseconds. */
export function statusEntry(state: TaskState, at: number, message?: Message): Entry {
  const milliseconds = Math.floor(at / 1000);
  if (milliseconds !== stampedAt) {
    stampedAt = milliseconds;
    stamp = new Date(milliseconds).toISOString().replace(".000Z", "Z");
  }
  return entryOf("status", { state, message, timestamp: stamp });
}

/** What subscribers and webhooks are told of an entry. Messages only go into the history. */
export function eventOf({ id: taskId, contextId }: Head, entry: Entry): StreamResponse | undefined {
  const { kind, body } = entry;
  if (kind === "message") return undefined;
  if (kind === "status") return { statusUpdate: { taskId, contextId, status: statusOf(body) } };
  const artifactUpdate: TaskArtifactUpdateEvent = { taskId, contextId, artifact: JSON.parse(body) };
  if (appends(kind)) artifactUpdate.append = true;
  if (kind === "artifact" || kind === "last_chunk") artifactUpdate.lastChunk = true;
  return { artifactUpdate };
}

/** Whether an entry is a terminal or an interrupted status. */
export function endsTurn({ kind, body }: Entry): boolean {
  return kind === "status" && statusOf(body).state !== TaskState.Working;
}

/** The task that a log adds up to. */
export function taskOf(head: Head, entries: readonly Entry[], historyLength?: number): Task {
  const messages: string[] = [];
  const artifacts = new Map<string, Artifact>();
  for (const { kind, body } of entries) {
    if (kind === "message") messages.push(body);
    else if (kind !== "status") {
      const artifact: Artifact = JSON.parse(body);
      const whole = appends(kind) && artifacts.get(artifact.artifactId);
      if (whole) {
        for (const part of artifact.parts) whole.parts.push(part);
        if (artifact.metadata) whole.metadata = { ...whole.metadata, ...artifact.metadata };
      } else artifacts.set(artifact.artifactId, artifact);
    }
  }
  const task: Task = { id: head.id, contextId: head.contextId, status: statusOf(head.status) };
  if (artifacts.size > 0) task.artifacts = [...artifacts.values()];
  if (historyLength !== 0 && messages.length > 0) {
    task.history = messages.slice(-(historyLength ?? 0)).map((body) => JSON.parse(body));
  }
  return task;
}

/** The message that a handler gave instead of a task, if it did. */
export function replyOf(head: Head): Message | undefined {
  return head.listed ? undefined : statusOf(head.status).message;
}

function statusOf(json: string): TaskStatus {
  return JSON.parse(json);
}

function appends(kind: Kind): boolean {
  return kind === "chunk" || kind === "last_chunk";
}
