/** Building a task from the events of its stream, and reading its text. */

import { InvalidAgentResponseError } from "../errors.js";
import { UNKNOWN_ID } from "../tables/client.js";
import type { Artifact, Message, StreamResponse, Task, TaskArtifactUpdateEvent } from "../types.js";
import { define } from "./parser.js";

/**
 * The text parts, joined. For a task, the text of its artifacts, each on lines of its own; for a
 * completed one with none, that of its status message, or else of the agent's last message.
 */
export function textOf(holder: Message | Artifact | Task): string {
  if ("parts" in holder) return holder.parts.map((part) => part.text ?? "").join("");
  const { artifacts = [], history = [], status } = holder;
  const text = artifacts.map(textOf).filter(Boolean).join("\n");
  if (text || status.state !== "TASK_STATE_COMPLETED") return text;
  const said = [...history.filter((it) => it.role === "ROLE_AGENT"), status.message];
  return said.map((it) => it && textOf(it)).findLast(Boolean) ?? "";
}

/**
 * Folds stream events into the task that they describe, without changing the events.
 *
 * An event costs time in proportion to its own size, however large the task has grown.
 */
export class TaskFold {
  /** The task so far. There is none before the first event, or after only a direct reply. */
  task: Task | undefined;
  #positions = new Map<string, number>();
  #complete = new Set<string>();

  constructor(task?: Task) {
    if (task) this.#replace(task);
  }

  /** Whether the artifact's last chunk has arrived. */
  isComplete(artifactId: string): boolean {
    return this.#complete.has(artifactId);
  }

  /**
   * Applies one event.
   *
   * A task replaces everything, and a status update the status. A message joins the history if
   * there is a task. An artifact update replaces the artifact with its id, or with `append` extends
   * it. An update that comes before any task starts one.
   *
   * An event about another task changes nothing and throws an `InvalidAgentResponseError`.
   */
  apply({ task, message, statusUpdate, artifactUpdate }: StreamResponse): void {
    if (artifactUpdate) {
      this.#updateArtifact(this.#started(artifactUpdate), artifactUpdate);
    } else if (statusUpdate) {
      this.#started(statusUpdate).status = statusUpdate.status;
    } else if (task) {
      this.#expect(task.id);
      this.#replace(task);
    } else if (this.task) {
      this.#expect(message.taskId ?? this.task.id);
      this.task.history ??= [];
      this.task.history.push(message);
    }
  }

  #expect(id: string, contextId?: string): void {
    if (!this.task || this.task.id === id) return;
    if (this.task.id !== UNKNOWN_ID) {
      const [ours, theirs] = [this.task.id, id].map((text) => JSON.stringify(text));
      throw new InvalidAgentResponseError(
        `The stream of task ${ours} has an event for task ${theirs}`,
      );
    }
    // The events before this one named no task.
    Object.assign(this.task, { id }, contextId && { contextId });
  }

  #started({ taskId, contextId }: { taskId: string; contextId: string }): Task {
    this.#expect(taskId, contextId);
    this.task ??= { id: taskId, contextId, status: { state: "TASK_STATE_UNSPECIFIED" } };
    return this.task;
  }

  #replace(task: Task): void {
    this.task = { ...task };
    if (task.artifacts) this.task.artifacts = task.artifacts.map(own);
    if (task.history) this.task.history = [...task.history];
    this.#positions = new Map(task.artifacts?.map(({ artifactId }, at) => [artifactId, at]));
    this.#complete = new Set([...this.#complete].filter((id) => this.#positions.has(id)));
  }

  #updateArtifact(task: Task, update: TaskArtifactUpdateEvent): void {
    const chunk = update.artifact;
    if (update.lastChunk) this.#complete.add(chunk.artifactId);
    else this.#complete.delete(chunk.artifactId);
    task.artifacts ??= [];
    const position = this.#positions.get(chunk.artifactId) ?? task.artifacts.length;
    const artifact = task.artifacts[position];
    if (artifact && update.append) {
      for (const part of chunk.parts) artifact.parts.push(part);
      if (chunk.metadata) {
        artifact.metadata ??= {};
        for (const [key, it] of Object.entries(chunk.metadata)) define(artifact.metadata, key, it);
      }
    } else {
      this.#positions.set(chunk.artifactId, position);
      task.artifacts[position] = own(chunk);
    }
  }
}

/** A copy that later chunks can extend. */
function own(artifact: Artifact): Artifact {
  const { parts, metadata } = artifact;
  return { ...artifact, parts: [...parts], ...(metadata && { metadata: { ...metadata } }) };
}
