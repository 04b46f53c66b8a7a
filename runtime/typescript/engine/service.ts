/** The protocol's operations, on top of a handler and a store. */

import { concat } from "../core/rope.js";
import * as errors from "../errors.js";
import * as protocol from "../protocol.js";
import { Encoded, type Shortcuts } from "../server/encoded.js";
import type { CallContext, Lifecycle, Service } from "../server/index.js";
import { withLoadReserved } from "../server/memory.js";
import * as table from "../tables/engine.js";
import type * as types from "../types.js";
import { isTerminal, TaskState } from "../types.js";
import { type DeferredTask, take } from "./deferred.js";
import { invalid } from "./identity.js";
import { answerJson } from "./log.js";
import { Replica } from "./replica.js";
import type { Settings } from "./settings.js";
import type { Entry, Head } from "./store/base.js";
import { checkHistoryLength } from "./tasks.js";
import { Turn } from "./turn.js";

/** The service behind an `Agent`. */
export class Engine implements Service, Lifecycle {
  /** For a server that would parse the stored JSON only to write it again. */
  shortcuts: Shortcuts = {
    [protocol.SEND_MESSAGE.name]: this.#send.bind(this),
    [protocol.SEND_STREAMING_MESSAGE.name]: this.#sendStreaming.bind(this),
    [protocol.GET_TASK.name]: this.#get.bind(this),
    [protocol.LIST_TASKS.name]: this.#list.bind(this),
    [protocol.CANCEL_TASK.name]: this.#cancel.bind(this),
    [protocol.SUBSCRIBE_TO_TASK.name]: this.#subscribe.bind(this),
  };
  #started: Replica | undefined;

  constructor(private readonly settings: Settings) {}

  get #replica(): Replica {
    if (!this.#started) throw new Error("The engine has not started.");
    return this.#started;
  }

  /** Runs the start hook, then opens the store. */
  async start(): Promise<void> {
    this.#started = new Replica(this.settings);
    await this.settings.onStart?.();
    try {
      await this.#replica.start();
    } catch (error) {
      await this.settings.onStop?.();
      throw error;
    }
  }

  /** Ends the running turns and closes the store, then runs the stop hook. */
  async drain(): Promise<void> {
    await this.#replica.drain();
    await this.settings.onStop?.();
  }

  /** Whether the store can write. */
  healthy(): Promise<boolean> {
    return this.#replica.store.check().then(
      () => true,
      () => false,
    );
  }

  take(taskId: string): Promise<DeferredTask> {
    return take(this.#replica.committer, this.settings.limits, taskId);
  }

  /** Whether a handler is running. */
  busy(): boolean {
    return this.#replica.running.size > 0;
  }

  async sendMessage(request: types.SendMessageRequest, call: CallContext) {
    return (await this.#send(request, call)).decode();
  }

  async *sendStreamingMessage(request: types.SendMessageRequest, call: CallContext) {
    for await (const event of await this.#sendStreaming(request, call)) yield event.decode();
  }

  async getTask(request: types.GetTaskRequest, call: CallContext) {
    return (await this.#get(request, call)).decode();
  }

  async listTasks(request: types.ListTasksRequest, call: CallContext) {
    return (await this.#list(request, call)).decode();
  }

  async cancelTask(request: types.CancelTaskRequest, call: CallContext) {
    return (await this.#cancel(request, call)).decode();
  }

  async *subscribeToTask(request: types.SubscribeToTaskRequest, call: CallContext) {
    for await (const event of await this.#subscribe(request, call)) yield event.decode();
  }

  async createTaskPushNotificationConfig(
    config: types.TaskPushNotificationConfig,
    call: CallContext,
  ): Promise<types.TaskPushNotificationConfig> {
    if (!config.taskId) throw invalid("taskId", table.REQUIRED);
    const head = await this.#replica.tasks.find(config.taskId, call);
    return this.#replica.configs.create(head, config, call);
  }

  async getTaskPushNotificationConfig(
    { taskId, id }: types.GetTaskPushNotificationConfigRequest,
    call: CallContext,
  ): Promise<types.TaskPushNotificationConfig> {
    return this.#replica.configs.get(await this.#replica.tasks.find(taskId, call), id, call);
  }

  async listTaskPushNotificationConfigs(
    request: types.ListTaskPushNotificationConfigsRequest,
    call: CallContext,
  ): Promise<types.ListTaskPushNotificationConfigsResponse> {
    const head = await this.#replica.tasks.find(request.taskId, call);
    return this.#replica.configs.page(head, request.pageSize, request.pageToken);
  }

  async deleteTaskPushNotificationConfig(
    { taskId, id }: types.DeleteTaskPushNotificationConfigRequest,
    call: CallContext,
  ): Promise<types.Empty> {
    await this.#replica.configs.delete(await this.#replica.tasks.find(taskId, call), id);
    return {};
  }

  async getExtendedAgentCard(): Promise<types.AgentCard> {
    if (!this.settings.extendedCard) throw new errors.ExtendedAgentCardNotConfiguredError();
    return this.settings.extendedCard;
  }

  async #send(request: types.SendMessageRequest, call: CallContext) {
    const blocking = !request.configuration?.returnImmediately;
    const taken = await this.#replica.intake.take(request, call, blocking);
    const [head, log] = await this.#stateAfter(taken, blocking);
    const json = answerJson(head, log, request.configuration?.historyLength);
    return new Encoded<types.SendMessageResponse>(json);
  }

  async #sendStreaming(request: types.SendMessageRequest, call: CallContext) {
    const taken = await this.#replica.intake.take(request, call, false);
    const [head, log] = await this.#stateAfter(taken, false);
    const first = answerJson(head, log, request.configuration?.historyLength);
    const followed = head.state === TaskState.Working ? head : undefined;
    return this.#replica.tasks.events(first, followed, call);
  }

  async #get({ id, historyLength }: types.GetTaskRequest, call: CallContext) {
    const { tasks } = this.#replica;
    checkHistoryLength("historyLength", historyLength);
    const head = await tasks.find(id, call);
    const load = () => tasks.load(head, historyLength);
    return new Encoded<types.Task>(await withLoadReserved(call.budget, head.version, load));
  }

  async #list(request: types.ListTasksRequest, call: CallContext) {
    if (call.caller || this.settings.anonymousListing)
      return this.#replica.tasks.page(request, call);
    throw new errors.UnsupportedOperationError(table.NO_ANONYMOUS_LISTING);
  }

  async #cancel({ id }: types.CancelTaskRequest, call: CallContext): Promise<Encoded<types.Task>> {
    const { tasks, cancels } = this.#replica;
    let head = await tasks.find(id, call);
    if (!isTerminal(head.state)) {
      await cancels.cancel(head);
      head = await tasks.find(id, call);
    }
    if (head.state !== TaskState.Canceled)
      throw new errors.TaskNotCancelableError(table.NOT_CANCELABLE);
    return new Encoded(await tasks.load(head));
  }

  async #subscribe({ id }: types.SubscribeToTaskRequest, call: CallContext) {
    const head = await this.#replica.tasks.find(id, call);
    if (isTerminal(head.state)) throw new errors.UnsupportedOperationError(table.NOTHING_TO_FOLLOW);
    const first = concat('{"task":', await this.#replica.tasks.load(head), "}");
    return this.#replica.tasks.events(first, head, call);
  }

  /** The head and the log that a sender is answered with. */
  async #stateAfter(taken: Turn | Head, blocking: boolean): Promise<[Head, Entry[]]> {
    let head = taken instanceof Turn ? taken.writer.head : taken;
    if (taken instanceof Turn) {
      if (!head.listed || (blocking && head.state !== TaskState.Working)) return [head, taken.log];
      if (!blocking) return [taken.opening, taken.log];
    }
    try {
      if (blocking) head = await this.#replica.tasks.settled(head);
      return [head, await this.#replica.tasks.readLog(head)];
    } catch (cause) {
      if (!(cause instanceof errors.UnavailableError)) throw cause;
      // With a time to retry after, the error would promise that the message did not run.
      throw new errors.UnavailableError(table.unreadable(head.id), { cause });
    }
  }
}
