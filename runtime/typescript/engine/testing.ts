/** Calling a handler from a test, with no agent around it. */

import { Budget } from "../core/budget.js";
import { Call, type Caller } from "../core/call.js";
import type { Json } from "../core/wire.js";
import { type Message, Role, type Task, TaskState } from "../types.js";
import { Context, type Handler } from "./context.js";
import { newId, now } from "./identity.js";
import { entryOf, statusEntry, taskOf } from "./log.js";
import { Output } from "./output.js";
import type { Entry } from "./store/base.js";
import { Writer } from "./writer.js";

/** What a `ReadyContext` tells its handler. */
export interface ReadyOptions {
  caller?: Caller;
  /** The task's earlier messages, which make this a later turn. */
  history?: readonly Message[];
  state?: Json;
  /** The messages of the conversation's other tasks, the newest first. */
  conversation?: readonly Message[];
}

/**
 * A context that keeps what it is told. Nothing stands between a test and an exception.
 *
 * ```ts
 * const context = new ReadyContext("Ann");
 * const task = await context.taskAfter(await hello(context.message, context));
 * ```
 */
export class ReadyContext extends Context {
  readonly message: Message;
  readonly #writer: Writer;
  readonly #log: Entry[];

  constructor(given: string | Message = "", options: ReadyOptions = {}) {
    const { caller, history = [], state, conversation = [] } = options;
    const message =
      typeof given === "string"
        ? { messageId: newId(), role: Role.User, parts: [{ text: given }] }
        : given;
    const head = {
      id: message.taskId ?? newId(),
      owner: caller?.id ?? "",
      contextId: message.contextId ?? newId(),
      state: TaskState.Working,
      status: statusEntry(TaskState.Working, now()).body,
      updatedAt: now(),
      version: 0,
      replica: null,
      listed: true,
      deadline: null,
    };
    const log = [...history, message].map((each) => entryOf("message", each));
    const call = callOf(caller);
    const host = { committer: { commit: async () => true }, logger: console };
    const output = new Output(head, [], Number.POSITIVE_INFINITY);
    const listener = { reveal() {}, abandon() {} };
    const writer = new Writer(head, output, host, log, listener, call.budget.hold());
    const task = history.length > 0 ? taskOf(head, log.slice(0, -1)) : undefined;
    super(writer, { message }, call, task, state, {
      scope: ({ owner, contextId }) => (owner ? `${owner}:${contextId}` : contextId),
      recall: async (_head, _call, limit) => conversation.slice(0, limit),
    });
    this.message = message;
    this.#writer = writer;
    this.#log = log;
  }

  /** The task that the caller would see, given what the handler returned. */
  async taskAfter(result: Awaited<ReturnType<Handler>>): Promise<Task> {
    const writer = this.#writer;
    while (writer.held) await writer.held;
    writer.output.artifacts.closeAll();
    writer.output.end(result ?? undefined);
    await writer.finish();
    return taskOf(writer.head, this.#log);
  }
}

/** A call whose caller, if it has one, meets every requirement. */
function callOf(caller: Caller | undefined): Call {
  const call = new Call({ headers: new Headers(), baseUrl: "" }, undefined, [], new Budget(0));
  return Object.assign(call, caller && { caller, async require() {} });
}
