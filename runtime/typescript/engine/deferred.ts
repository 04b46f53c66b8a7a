/** Carrying on a task that no handler runs. */

import { sleep } from "../core/timers.js";
import type { Json, JsonObject } from "../core/wire.js";
import { TaskNotFoundError } from "../errors.js";
import type { Limits } from "../limits.js";
import * as table from "../tables/engine.js";
import { type Artifact, type Message, type Task, TaskState } from "../types.js";
import type { Committer } from "./commit.js";
import type { ChunkOptions } from "./context.js";
import { deadlineAfter, isStorable, now } from "./identity.js";
import { entryOf, lastValue, taskOf } from "./log.js";
import { agentMessage, Outcome, type Parts, type Result } from "./outcome.js";
import { Output } from "./output.js";
import type { Change, Entry, Head } from "./store/base.js";

/**
 * A task whose handler returned `Outcome.defer()`, or that requires authorization.
 *
 * Each write is committed when it resolves. It gives false, and changes nothing, once the task has
 * finished, was canceled, ran out of time or waits for its caller's input. A handle is good for
 * one turn: after the caller's next message, take the task again.
 */
export class DeferredTask {
  /** The task as it stood when it was taken. */
  readonly task: Task;
  /** What the deferring turn left, such as the `skillId` that it was admitted to. */
  readonly note: JsonObject & { skillId?: string };
  readonly #committer: Committer;
  readonly #limits: Limits;
  readonly #output: Output;
  #state: Json | undefined;
  #version: number;
  #writing: Promise<unknown> = Promise.resolve();

  constructor(committer: Committer, limits: Limits, head: Head, log: readonly Entry[]) {
    this.task = taskOf(head, log);
    this.note = (lastValue(log, "deferral") ?? {}) as typeof this.note;
    this.#committer = committer;
    this.#limits = limits;
    this.#output = new Output(head, this.task.artifacts, limits.maxTaskBytes, this.note.skillId);
    this.#state = lastValue(log, "state");
    this.#version = head.version;
  }

  /** The task's private JSON, if it has any. */
  get state(): Json | undefined {
    return this.#state;
  }

  /** Whether the work should stop, because the task takes no more of it. */
  async canceled(): Promise<boolean> {
    return !(await this.#inOrder(() => this.#openHead()));
  }

  /** Tells subscribers how the work is going. */
  progress(message: Parts | Message): Promise<boolean> {
    return this.#write((output) => output.progress(message));
  }

  /** Appends to the artifact called `name`, or to the one with the given artifact's id. */
  chunk(content: Parts | Artifact, options?: ChunkOptions): Promise<boolean> {
    return this.#write(({ artifacts }) => artifacts.chunk(content, options?.name, options?.last));
  }

  /** Adds a whole artifact, replacing any with the same `name` or id. */
  attach(content: Parts | Artifact, options?: Pick<ChunkOptions, "name">): Promise<boolean> {
    return this.#write(({ artifacts }) => artifacts.attach(content, options?.name));
  }

  /** Replaces the task's private JSON. */
  setState(state: unknown): Promise<boolean> {
    return this.#write((output) => {
      this.#state = output.setState(state);
      output.queueState();
    });
  }

  /** Takes what a handler would return: a result, or an `Outcome` that asks or fails. */
  finish(result?: Result): Promise<boolean> {
    return this.#write((output) => {
      output.artifacts.closeAll();
      output.end(result);
    });
  }

  /** Calls that are not awaited keep their order. */
  #inOrder<T>(step: () => Promise<T>): Promise<T> {
    const done = this.#writing.then(step);
    this.#writing = done.catch(() => {});
    return done;
  }

  #write(write: (output: Output) => void): Promise<boolean> {
    return this.#inOrder(async () => {
      const rollBack = this.#output.artifacts.checkpoint();
      let isStored = false;
      try {
        write(this.#output);
        isStored = await this.#commit();
      } finally {
        this.#output.queue.clear();
        if (!isStored) rollBack();
      }
      return isStored;
    });
  }

  async #commit(): Promise<boolean> {
    for (let head = await this.#openHead(); head; head = await this.#openHead()) {
      if (head.state === TaskState.AuthRequired) await this.#resume(head);
      else {
        const [change, fits] = this.#output.change(head);
        if (change.entries.length === 0 || (await this.#store(change))) return fits;
      }
    }
    return false;
  }

  async #resume(head: Head): Promise<void> {
    const deadline = deadlineAfter(this.#limits.taskTimeoutSeconds);
    const output = new Output(head, [], this.#limits.maxTaskBytes, this.note.skillId, deadline);
    // Typed skills tell a question from its reply by their places in the history.
    const standIn = agentMessage(table.AUTHORIZED_ELSEWHERE, head.id, head.contextId);
    output.queue.append(entryOf("message", standIn));
    output.queue.setStatus(TaskState.Working, undefined);
    output.end(Outcome.defer());
    await this.#store(output.change(head)[0]);
    this.#committer.onOutsideChange(head.id);
  }

  async #store(change: Change): Promise<boolean> {
    const isStored = await this.#committer.commit(change);
    if (isStored) this.#version = change.head.version;
    return isStored;
  }

  async #openHead(): Promise<Head | undefined> {
    const head = await handedOver(this.#committer, this.task.id);
    if (head?.state !== TaskState.Working && head?.state !== TaskState.AuthRequired)
      return undefined;
    if (head.version > this.#version) {
      // A message that this handle did not write began another turn, whose work is not ours.
      const { store } = this.#committer;
      if ((await store.read(head.id, this.#version, head.version, "message"))[0]) return undefined;
    }
    return head.deadline && head.deadline <= now() ? undefined : head;
  }
}

/** The handle of a task, once its handler has returned. */
export async function take(
  committer: Committer,
  limits: Limits,
  taskId: string,
): Promise<DeferredTask> {
  const { store } = committer;
  const head = isStorable(taskId) && (await handedOver(committer, taskId));
  if (!head) throw store.notFound?.() ?? new TaskNotFoundError();
  return new DeferredTask(committer, limits, head, await store.read(head.id, 0, head.version));
}

/** A quick worker may be here before the handler that gave it the job has returned. */
async function handedOver({ store }: Committer, taskId: string): Promise<Head | undefined> {
  for (;;) {
    const head = await store.head(taskId);
    if (!head?.replica) return head;
    await sleep(table.HANDOVER_MILLISECONDS / 1000);
  }
}
