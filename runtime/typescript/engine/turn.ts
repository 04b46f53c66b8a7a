/**
 * One turn of a task: claim it, run the handler once, record how it ended.
 * docs/architecture.md draws its stages.
 */

import { describe } from "../core/logger.js";
import { after, type Timer } from "../core/timers.js";
import { UnavailableError } from "../errors.js";
import type { CallContext } from "../server/index.js";
import { reserveCall } from "../server/memory.js";
import * as table from "../tables/engine.js";
import { taskSpan } from "../telemetry/index.js";
import { isTerminal, type SendMessageRequest, type Task } from "../types.js";
import { detach } from "./background.js";
import type { Committer } from "./commit.js";
import { type Admission, Context } from "./context.js";
import type { Conversations } from "./conversation.js";
import { deadlineAfter } from "./identity.js";
import { lastValue } from "./log.js";
import { Outcome, type Result } from "./outcome.js";
import { Output } from "./output.js";
import type { Settings } from "./settings.js";
import type { Change, Entry, Head } from "./store/base.js";
import { Writer } from "./writer.js";

enum Stage {
  Claiming,
  Running,
  /** There is a task for certain: the handler can no longer reply in its place. */
  Visible,
  Ended,
}

/** What a turn needs of the process that it runs in. */
export interface Host extends Settings {
  readonly committer: Committer;
  readonly conversations: Conversations;
  onEnd(taskId: string): void;
  /** Is given a question or a deferral that was not stored. */
  onLost(change: Change): void;
}

/** Runs apart from the request that began it, so the task outlives its connection. */
export class Turn {
  /** The task's head when the handler starts. */
  readonly opening: Head;
  readonly writer: Writer;
  /** False if another message got there first, in which case nothing runs. */
  isClaimed = false;
  /** Why the handler could not start, if it could not. */
  failure: unknown;
  readonly #skill: string | undefined;
  readonly #timeout: number;
  readonly #began = performance.now();
  #stage = Stage.Claiming;
  #needsCheck = false;
  #timer: Timer | undefined;
  #waiter: { stage: Stage; resolve: () => void } | undefined;

  constructor(
    private readonly host: Host,
    private readonly claim: Change,
    private readonly admission: Admission,
    private readonly call: CallContext,
    private readonly task: Task | undefined,
    /** The log up to `opening`, and with `keepLog` all that the turn commits. */
    readonly log: Entry[],
    keepLog: boolean,
  ) {
    this.opening = claim.head;
    this.#skill = admission.skills?.length === 1 ? admission.skills[0] : undefined;
    this.#timeout = admission.timeoutSeconds ?? host.limits.taskTimeoutSeconds;
    const deadline = deadlineAfter(this.#timeout);
    const { maxTaskBytes } = host.limits;
    const output = new Output(claim.head, task?.artifacts, maxTaskBytes, this.#skill, deadline);
    const hold = reserveCall(call);
    // Without `keepLog` the request outlives its call, and with that the server's hold on it.
    const body = keepLog ? 0 : Math.max(claim.head.version, call.hold?.size ?? 0);
    hold.resize(hold.size + body, true);
    this.writer = new Writer(claim.head, output, host, keepLog ? log : undefined, this, hold);
  }

  /** Claims the task, awaits `prepare`, and runs the handler. It never rejects. */
  async run(request: SendMessageRequest, prepare?: () => unknown): Promise<void> {
    if (!(await this.#take(prepare))) return this.#end();
    const { writer, opening, task } = this;
    const { handler } = this.admission;
    const state = task && lastValue(this.log, "state");
    const context = new Context(writer, request, this.call, task, state, this.host.conversations);
    if (this.#timeout) this.#timer = after(this.#timeout, () => this.fail(table.TIMED_OUT));
    const span = taskSpan(opening.id, opening.contextId);
    try {
      const result = await span.run(() => handler(request.message, context));
      while (writer.held) await writer.held;
      if (writer.isOver) return span.end();
      writer.output.artifacts.closeAll();
      this.#record(result ?? undefined);
      span.end();
    } catch (error) {
      if (writer.isOver) return span.end();
      span.end(error);
      this.host.logger.error(`The handler of task ${opening.id} failed: ${describe(error)}`);
      this.#record(Outcome.fail(table.FAILED));
    }
    writer.isOver = true;
    await writer.finish();
    this.#end();
  }

  /** Resolves when the turn's last status is committed, or the turn is lost. */
  ended(): Promise<void> {
    return this.#reach(Stage.Ended);
  }

  /** Resolves when the sender can be given either the task or the handler's reply. */
  async visible(): Promise<void> {
    await this.#reach(Stage.Running);
    if (this.#stage !== Stage.Running) return;
    const timer = after(table.REPLY_GRACE_MILLISECONDS / 1000, () => this.reveal());
    await this.#reach(Stage.Visible);
    clearTimeout(timer);
  }

  /** Settles that there is a task, unless the handler has already replied. */
  reveal(): void {
    if (!this.writer.isOver) this.#advance(Stage.Visible);
  }

  /** Fails the task now, whether or not the handler heeds its signal. */
  fail(reason: string): void {
    if (this.#stage === Stage.Claiming) this.abandon();
    else if (!this.writer.isOver) {
      this.writer.stopHandler();
      this.#record(Outcome.fail(reason));
      this.writer.finish().then(() => this.#end());
    }
  }

  /** Stops the handler and writes nothing more, because the task is no longer ours. */
  abandon(lost?: Change): void {
    if (lost && !lost.head.replica && !isTerminal(lost.head.state)) this.host.onLost(lost);
    if (this.#stage === Stage.Claiming) this.failure = new UnavailableError(table.OUTCOME_UNKNOWN);
    this.writer.stopHandler();
    this.#end();
  }

  /** Abandons the turn if someone else has ended the task. */
  async check(): Promise<void> {
    if (this.#stage === Stage.Claiming) this.#needsCheck = true;
    else if (!this.writer.isOver) {
      const head = await this.host.committer.store.head(this.opening.id);
      if (!this.writer.isOver && head?.replica !== this.opening.replica) this.abandon();
    }
  }

  /** Commits the message before its handler runs, so that no resend can run it again. */
  async #take(prepare?: () => unknown): Promise<boolean> {
    const { committer } = this.host;
    try {
      if (!(await committer.commit(this.claim))) return false;
      if (prepare && !(await committer.followUp(this.opening, prepare, () => !this.writer.isOver)))
        return false;
    } catch (error) {
      this.failure = error;
      return false;
    }
    if (this.writer.isOver) return false;
    this.isClaimed = true;
    this.#advance(this.claim.base ? Stage.Visible : Stage.Running);
    if (this.#needsCheck) detach(this.check(), this.host.logger);
    return true;
  }

  #record(result: Result): void {
    if (this.writer.output.end(result, this.#stage < Stage.Visible)) this.#advance(Stage.Visible);
  }

  #end(): void {
    if (this.#stage === Stage.Ended) return;
    clearTimeout(this.#timer);
    this.writer.close();
    this.host.onEnd(this.opening.id);
    this.#advance(Stage.Ended);
    if (this.isClaimed && this.host.logsTurns) detach(this.#logEnd(), this.host.logger);
  }

  async #logEnd(): Promise<void> {
    const milliseconds = Math.round(performance.now() - this.#began);
    let { head } = this.writer;
    if (head.replica) head = (await this.host.committer.store.head(head.id)) ?? head;
    this.host.logger.info(table.turnEnded(head.id, this.#skill ?? "-", head.state, milliseconds));
  }

  #advance(stage: Stage): void {
    if (stage <= this.#stage) return;
    this.#stage = stage;
    if (this.#waiter && stage >= this.#waiter.stage) this.#waiter.resolve();
  }

  #reach(stage: Stage): Promise<void> {
    return new Promise((resolve) => {
      if (this.#stage >= stage) resolve();
      else this.#waiter = { stage, resolve };
    });
  }
}
