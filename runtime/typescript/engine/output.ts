/** From what a task's author says to the entries of its log. */

import { type Json, json, ParseError } from "../core/wire.js";
import * as table from "../tables/engine.js";
import { type Artifact, isInterrupted, isTerminal, type Message, TaskState } from "../types.js";
import { Artifacts } from "./artifacts.js";
import { ending, entryOf } from "./log.js";
import { agentMessage, Outcome, type Parts, type Result } from "./outcome.js";
import { Queue } from "./queue.js";
import type { Change, Entry, Head } from "./store/base.js";

/** Queues one task's progress, artifacts, state and outcome. */
export class Output {
  readonly queue = new Queue();
  readonly artifacts: Artifacts;
  #state: Entry | undefined;

  constructor(
    private readonly head: Head,
    existing: readonly Artifact[] | undefined,
    private readonly maxBytes: number,
    private readonly skill?: string,
    private readonly deadline: number | null = null,
  ) {
    this.artifacts = new Artifacts(this.queue, existing);
  }

  progress(content: Parts | Message): void {
    const message = agentMessage(content, this.head.id, this.head.contextId);
    this.queue.setStatus(TaskState.Working, message);
  }

  /** Notes the state for `queueState`, which the end of a turn calls. */
  setState(state: unknown): Json {
    const value = json(state ?? null);
    this.#state = entryOf("state", value);
    return value;
  }

  queueState(): void {
    if (this.#state) this.queue.append(this.#state);
    this.#state = undefined;
  }

  /** Queues a turn's last entries. False if they are a reply in place of the task. */
  end(result: Result, mayReply = false): boolean {
    const outcome = result instanceof Outcome ? result : Outcome.complete(result);
    const { id, contextId } = this.head;
    const listed = !(outcome.isReply && mayReply);
    if (outcome.result !== undefined) this.#attachResult(outcome.result);
    const message =
      outcome.message === undefined
        ? undefined
        : agentMessage(outcome.message, listed ? id : undefined, contextId);
    const { state } = outcome;
    if (!isTerminal(state)) this.queueState();
    if (message && isInterrupted(state)) this.queue.append(entryOf("message", message));
    if (state === TaskState.Working || state === TaskState.AuthRequired) {
      this.queue.append(entryOf("deferral", outcome.note ?? { skillId: this.skill ?? null }));
      this.queue.deferral = { deadline: this.deadline };
    }
    if (message || state !== TaskState.Working) this.queue.setStatus(state, message, listed);
    return listed;
  }

  /** The change that follows a head, and whether it fits. If not, it fails the task. */
  change(base: Head): [Change, boolean] {
    if (base.version + this.queue.size <= this.maxBytes) return [this.queue.change(base), true];
    return [ending(base, TaskState.Failed, table.tooLarge(this.maxBytes), base.version), false];
  }

  #attachResult(result: Parts | Artifact): void {
    try {
      this.artifacts.attach(result);
    } catch (cause) {
      if (!(cause instanceof ParseError)) throw cause;
      const hint = "Return text, parts such as { data: value }, an artifact or an Outcome";
      throw new TypeError(`Its result is not valid: ${cause.message}. ${hint}.`);
    }
  }
}
