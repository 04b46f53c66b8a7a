/** Delivering a task's log to its webhooks: at least once, and in order. */

import { downgradeEvent, LEGACY_VERSION } from "../../compat/index.js";
import { TaskFold } from "../../core/fold.js";
import { throttled } from "../../core/logger.js";
import { after } from "../../core/timers.js";
import { TaskNotFoundError } from "../../errors.js";
import { A2A_MEDIA_TYPE } from "../../protocol.js";
import * as table from "../../tables/push.js";
import { recordWebhookLag } from "../../telemetry/index.js";
import { type TaskPushNotificationConfig, TaskState } from "../../types.js";
import { detach } from "../background.js";
import type { Feed } from "../feed.js";
import type { Keys } from "../identity.js";
import { endsTurn, eventIds, eventJson, replay } from "../log.js";
import type { Settings } from "../settings.js";
import type { Entry, Head, Store, Webhook } from "../store/base.js";
import { joined } from "./joining.js";
import type { Payload, Sender } from "./sender.js";

type Payloads = (head: Head, entry: Entry) => Payload | undefined;

/** The webhook was deleted, or another replica has it, or this one has stopped. */
class WebhookLostError extends Error {}

/**
 * The log is the outbox, and each webhook's stored position says what is left to send.
 * One replica at a time holds a webhook: while its task runs, and until it has caught up.
 */
export class Pusher {
  readonly #held = new Set<string>();
  /** By whether their callers are anonymous. */
  readonly #senders = new Map<boolean, Sender>();
  readonly #warnOfFailure: (text: string) => void;
  readonly #warnOfDrop: (text: string) => void;
  #closed = false;

  constructor(
    private readonly store: Store,
    private readonly feed: Feed,
    private readonly keys: Keys,
    private readonly settings: Pick<Settings, "limits" | "logger" | "webhookAllow">,
  ) {
    this.#warnOfFailure = throttled(settings.logger, table.WARNING_PAUSE_SECONDS * 1000);
    this.#warnOfDrop = throttled(settings.logger, table.WARNING_PAUSE_SECONDS * 1000);
  }

  /** Whether nothing is being delivered. */
  get isIdle(): boolean {
    return this.#held.size === 0;
  }

  /** What posts a caller's webhooks. It needs Node's network modules, so it is loaded late. */
  async sender(anonymous = false): Promise<Sender> {
    const { Guard } = await import("./guard.js");
    const { Sender } = await import("./sender.js");
    const { webhookAllow, limits } = this.settings;
    const sender =
      this.#senders.get(anonymous) ??
      new Sender(new Guard(webhookAllow, { anonymous }), limits.webhookTimeoutSeconds);
    this.#senders.set(anonymous, sender);
    return sender;
  }

  /** Takes up the webhooks that are due, of one task or of all. */
  wake(taskId?: string): void {
    if (!this.#closed) detach(this.#takeDue(taskId), this.settings.logger);
  }

  /** Stops delivering, and closes the connections to receivers. */
  async close(): Promise<void> {
    this.#closed = true;
    for (const sender of this.#senders.values()) sender.close();
  }

  async #takeDue(taskId?: string): Promise<void> {
    for (const webhook of await this.store.dueWebhooks(taskId)) {
      if (!this.#held.has(keyOf(webhook))) detach(this.#hold(webhook), this.settings.logger);
    }
  }

  async #hold(webhook: Webhook): Promise<void> {
    this.#held.add(keyOf(webhook));
    try {
      await this.#catchUp(webhook).catch((error) => {
        if (!(error instanceof WebhookLostError || error instanceof TaskNotFoundError)) throw error;
      });
      await this.store.releaseWebhook(webhook);
    } finally {
      this.#held.delete(keyOf(webhook));
    }
    // A turn that began just before the release found the webhook taken.
    this.wake(webhook.taskId);
  }

  async #catchUp(webhook: Webhook): Promise<void> {
    let { position } = webhook;
    let reachable = true;
    const payloadOf = await this.#payloads(webhook);
    const follower = this.feed.follow(webhook.taskId, position);
    try {
      for (;;) {
        await this.#advance(webhook, position);
        const head = await this.store.head(webhook.taskId);
        if (!head || (head.state !== TaskState.Working && position >= head.version)) return;
        const waiting = await follower.next();
        const mayJoin = webhook.protocolVersion !== LEGACY_VERSION && waiting.length > 1;
        for (const entry of mayJoin ? joined(waiting) : waiting) {
          const payload = payloadOf(head, entry);
          if (payload) {
            // A receiver that stays down must not keep the task's outcome waiting behind a full
            // round of attempts for every chunk.
            const persist = reachable || endsTurn(entry);
            const attempts: number = persist ? this.settings.limits.maxWebhookAttempts : 1;
            reachable = await this.#deliver(head, { ...webhook, position }, payload, attempts);
            if (reachable) recordLag(entry);
          }
          position += entry.size;
        }
      }
    } finally {
      this.feed.unfollow(follower);
    }
  }

  /** Gives what to post for each entry in turn, from the webhook's position on. */
  async #payloads({ taskId, protocolVersion, position }: Webhook): Promise<Payloads> {
    if (protocolVersion !== LEGACY_VERSION) {
      return (head, entry) => {
        const body = eventJson(eventIds(head), entry)?.toString();
        return body ? { mediaType: A2A_MEDIA_TYPE, body } : undefined;
      };
    }
    // A 0.3 receiver expects the whole task at each change of status.
    const fold = new TaskFold();
    const unread = await this.store.read(taskId, 0, position);
    return (head, entry) => {
      const task = replay(fold, head, [...unread.splice(0), entry]);
      if (entry.kind !== "status") return undefined;
      return { mediaType: "application/json", body: JSON.stringify(downgradeEvent({ task })) };
    };
  }

  /** Whether the receiver took what stands at the webhook's position. */
  async #deliver(head: Head, webhook: Webhook, payload: Payload, attempts: number) {
    for (let attempt = 1; ; attempt++) {
      const problem = await this.#post(head, await this.#advance(webhook), payload);
      if (!problem) return true;
      // The URL may hold a secret, so the log names only the task.
      const failure = `A webhook of task ${head.id} failed (${problem})`;
      if (attempt >= attempts) {
        this.#warnOfDrop(`${failure}, and the event is dropped`);
        return false;
      }
      this.#warnOfFailure(`${failure}, attempt ${attempt} of ${attempts}`);
      const delay = table.FIRST_DELAY_MILLISECONDS * 2 ** (attempt - 1);
      const jittered = (Math.min(delay, table.MAX_DELAY_MILLISECONDS) * (1 + Math.random())) / 2000;
      await new Promise<void>((resolve) => after(jittered, resolve).unref?.());
    }
  }

  /** What went wrong, or undefined if the receiver took the payload. */
  async #post(head: Head, webhook: Webhook, payload: Payload): Promise<string | undefined> {
    const config: TaskPushNotificationConfig = JSON.parse(webhook.config);
    const sender = await this.sender(head.owner === this.keys.owner({ tenant: config.tenant }));
    try {
      const status = await sender.post(config, payload);
      return status >= 200 && status < 300 ? undefined : `HTTP ${status}`;
    } catch (error) {
      const { code, name } = error as NodeJS.ErrnoException;
      return typeof code === "string" ? code : name;
    }
  }

  async #advance(webhook: Webhook, position = webhook.position): Promise<Webhook> {
    const current = !this.#closed && (await this.store.advanceWebhook(webhook, position));
    if (!current) throw new WebhookLostError();
    return current;
  }
}

function keyOf({ taskId, id }: Webhook): string {
  return `${taskId} ${id}`;
}

function recordLag({ kind, body }: Entry): void {
  const timestamp = kind === "status" && JSON.parse(body).timestamp;
  if (timestamp) recordWebhookLag((Date.now() - Date.parse(timestamp)) / 1000);
}
