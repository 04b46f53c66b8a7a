/** From a message to the turn that handles it, or to the task that already did. */

import { sleep } from "../core/timers.js";
import { UnsupportedOperationError } from "../errors.js";
import type { CallContext } from "../server/index.js";
import { keepAlive } from "../server/request-lifetime.js";
import * as table from "../tables/engine.js";
import { isTerminal, type Message, type SendMessageRequest, TaskState } from "../types.js";
import { invalid, newId, now, requireStorable } from "./identity.js";
import { entryOf, statusEntry, taskOf } from "./log.js";
import { Policy } from "./policy.js";
import type { Configs } from "./push/configs.js";
import type { Running } from "./running.js";
import { type Change, type Head, sizeOf } from "./store/base.js";
import { checkHistoryLength, type Tasks } from "./tasks.js";
import { type Host, Turn } from "./turn.js";

const CONFIG_FIELD = "configuration.taskPushNotificationConfig.";

/** Checks a message, and has it handled exactly once. */
export class Intake {
  readonly #policy: Policy;

  constructor(
    private readonly replica: string,
    private readonly host: Host,
    private readonly running: Running,
    private readonly tasks: Tasks,
    private readonly configs: Configs,
  ) {
    this.#policy = new Policy(host.card, host.extendedCard);
  }

  /** The message's turn, ended if `blocking` and otherwise visible. For a resend, its task. */
  async take(
    request: SendMessageRequest,
    call: CallContext,
    blocking: boolean,
  ): Promise<Turn | Head> {
    const { host, running, tasks, configs } = this;
    const { message, configuration } = request;
    const { taskId, contextId } = message;
    const webhook = configuration?.taskPushNotificationConfig;
    requireStorable("message.contextId", contextId);
    checkHistoryLength("configuration.historyLength", configuration?.historyLength);
    if (webhook) await configs.check(webhook, call, CONFIG_FIELD);
    this.#policy.activateExtensions(call);
    const owner = tasks.keys.owner(call);
    const key = tasks.keys.resend(owner, message, !call.caller);

    // A new message is assumed to be no resend until its claim fails, which saves a read.
    for (let mayBeResend = Boolean(taskId); ; mayBeResend = true) {
      // The head is read first: a twin that claims it later makes our own claim fail.
      const head = taskId ? await tasks.find(taskId, call) : undefined;
      const first = mayBeResend && key && (await host.committer.store.findResend(key));
      if (first) {
        if (webhook) await configs.attach(first, webhook, call, true);
        return first;
      }
      if (head) checkContinuation(head, contextId);
      const log = head ? await tasks.readLog(head) : [];
      const task = head && taskOf(head, log);

      const admission = await host.admit(message, task, call, request.metadata);
      await this.#policy.authorize(call, admission.skills);
      this.#policy.checkMediaTypes(message, call.version);
      if (head && webhook && !running.refusal()) await configs.attach(head, webhook, call);

      const refusal = running.refusal();
      if (refusal && mayBeResend) throw refusal;
      if (refusal) continue;
      if (taskId && running.turnOf(taskId)) {
        // Another message is claiming this task here. The store will show how that went.
        await sleep(table.CONTENTION_MILLISECONDS / 1000);
        continue;
      }

      const claim = this.#claim(head, owner, message, key);
      const limit = host.limits.maxTaskBytes;
      if (claim.head.version > limit) throw invalid("message", table.noRoom(limit));
      const opened = log.concat(claim.entries);
      const turn = new Turn(host, claim, admission, call, task, opened, blocking);
      running.add(turn);
      // A continued task already has the message's webhook.
      const attach = webhook && (() => configs.attach(claim.head, webhook, call));
      keepAlive(turn.run(request, head ? () => configs.resume(head) : attach));
      await (blocking ? turn.ended() : turn.visible());
      if (turn.failure) throw turn.failure;
      if (turn.isClaimed) return turn;
    }
  }

  /** The change that stores a message and marks its task as running here. */
  #claim(previous: Head | undefined, owner: string, message: Message, key: string | null): Change {
    const id = previous?.id ?? newId();
    const contextId = previous?.contextId ?? (message.contextId || newId());
    message.contextId = contextId;
    message.taskId = id;
    const updatedAt = now();
    const received = entryOf("message", message);
    const status = statusEntry(TaskState.Working, updatedAt);
    const entries = previous ? [received, status] : [received];
    const base = previous?.version ?? 0;
    const head = {
      id,
      owner,
      contextId,
      state: TaskState.Working,
      status: status.body,
      updatedAt,
      version: base + sizeOf(entries),
      replica: this.replica,
      listed: true,
      deadline: null,
    };
    return { head, entries, base, resendKey: key };
  }
}

function checkContinuation(head: Head, contextId: string | undefined): void {
  if (contextId && contextId !== head.contextId) {
    throw invalid("message.contextId", table.OTHER_CONTEXT);
  }
  if (isTerminal(head.state)) throw new UnsupportedOperationError(table.endedAs(head.state));
  if (head.state === TaskState.Working) throw new UnsupportedOperationError(table.STILL_WORKING);
}
