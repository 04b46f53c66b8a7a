/** What was said earlier in a caller's conversation. */

import { equal } from "../core/equal.js";
import type { CallContext } from "../server/index.js";
import * as table from "../tables/engine.js";
import { type Message, Role, type Task, TaskState } from "../types.js";
import { isUnique, type Keys } from "./identity.js";
import { taskOf } from "./log.js";
import type { Head, Store } from "./store/base.js";
import { FIRST_PAGE } from "./tasks.js";

/** How a handler's context finds its conversation. */
export class Conversations {
  constructor(
    private readonly store: Store,
    private readonly keys: Keys,
  ) {}

  /** The id of a task's conversation, scoped to its owner. */
  scope({ owner, contextId }: Head, call: CallContext): string {
    return this.keys.scope(owner, contextId, !call.caller && !call.tenant);
  }

  /** The messages and results of the conversation's other tasks, the newest first. */
  async recall(current: Head, call: CallContext, limit: number): Promise<Message[]> {
    const { owner, contextId } = current;
    if (!call.caller && !isUnique(contextId)) return [];
    const query = { owner, contextId, state: undefined, since: 0, before: FIRST_PAGE };
    const { heads } = await this.store.page({ ...query, limit: limit + 1, withReplies: true });
    let messages: Message[] = [];
    let room = table.CONVERSATION_BYTES;
    for (const head of heads) {
      if (head.id === current.id || messages.length >= limit || head.version > room) continue;
      room -= head.version;
      const task = taskOf(head, await this.store.read(head.id, 0, head.version));
      messages = messages.concat(messagesOf(task).reverse());
    }
    return messages.slice(0, limit);
  }
}

function messagesOf({ id, contextId, status, history = [], artifacts = [] }: Task): Message[] {
  const results = artifacts.map(({ artifactId, parts }) => ({
    messageId: artifactId,
    taskId: id,
    contextId,
    role: Role.Agent,
    parts,
  }));
  const messages = [...history, ...results];
  const closing = status.state === TaskState.Completed ? status.message : undefined;
  // A typed skill repeats its result's text in its status, for callers who read only that.
  const isNew =
    closing && !equal(results.at(-1)?.parts.slice(-closing.parts.length), closing.parts);
  return isNew ? [...messages, closing] : messages;
}
