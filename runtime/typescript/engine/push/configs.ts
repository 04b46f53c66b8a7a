/** The four operations on push notification configs. */

import { LEGACY_VERSION } from "../../compat/index.js";
import { Wakeup } from "../../core/timers.js";
import { PushNotificationNotSupportedError, TaskNotFoundError } from "../../errors.js";
import type { Limits } from "../../limits.js";
import type { CallContext } from "../../server/index.js";
import { UNKNOWN_TOKEN } from "../../tables/engine.js";
import * as table from "../../tables/push.js";
import {
  type AgentCard,
  type TaskPushNotificationConfig as Config,
  TaskState,
} from "../../types.js";
import { invalid, isStorable, newId, requireStorable } from "../identity.js";
import type { Head, Store } from "../store/base.js";
import type { Pusher } from "./delivery.js";

const HEADER_VALUE = new RegExp(`^[ -~]{0,${table.MAX_FIELD_LENGTH}}$`);
const AUTH_SCHEME = /^[A-Za-z0-9!#$%&'*+.^_`|~-]{1,64}$/;

/** Keeps the webhooks of tasks that the caller has been shown to own. */
export class Configs {
  constructor(
    private readonly card: AgentCard,
    private readonly store: Store,
    private readonly pusher: Pusher,
    private readonly limits: Limits,
  ) {}

  /** Refuses a config that could not or must not be delivered to. */
  async check(
    { id, url, token, authentication }: Config,
    call: CallContext,
    prefix = "",
  ): Promise<void> {
    if (!this.card.capabilities.pushNotifications) throw new PushNotificationNotSupportedError();
    requireStorable(`${prefix}id`, id);
    if (authentication && !AUTH_SCHEME.test(authentication.scheme)) {
      throw invalid(`${prefix}authentication.scheme`, table.BAD_SCHEME);
    }
    const secrets = { token, "authentication.credentials": authentication?.credentials };
    for (const [field, value = ""] of Object.entries(secrets)) {
      if (!HEADER_VALUE.test(value))
        throw invalid(prefix + field, table.badSecret(table.MAX_FIELD_LENGTH));
    }
    const target = targetOf(url);
    if (!target) throw invalid(`${prefix}url`, table.BAD_URL);
    if (await this.#isRefused(target, !call.caller)) {
      throw invalid(`${prefix}url`, call.caller ? table.PRIVATE_URL : table.UNLISTED_URL);
    }
  }

  /** Adds a checked config that came with a message. Sending it again replaces it. */
  async attach(head: Head, config: Config, call: CallContext, isResend = false): Promise<Config> {
    // A resend's turn may have ended without the config.
    const position = isResend ? await this.#firstPosition(head) : head.version;
    return this.#put(head, { ...config, id: config.id || head.id }, position, call);
  }

  /** Takes up the webhooks of a task that works again. */
  resume(head: Head): void {
    this.pusher.wake(head.id);
  }

  /** Adds a webhook, or replaces the one with the same id. */
  async create(head: Head, config: Config, call: CallContext): Promise<Config> {
    await this.check(config, call);
    const id = config.id || (call.version === LEGACY_VERSION ? head.id : newId());
    return this.#put(head, { ...config, id }, await this.#firstPosition(head), call);
  }

  /** One of a task's configs. */
  async get(head: Head, webhookId: string, call: CallContext): Promise<Config> {
    const webhooks = await this.store.webhooks(head.id);
    let webhook = webhooks.find(({ id }) => id === webhookId);
    // 0.3 lets a caller leave the id out, which the mapping turns into the task's.
    if (call.version === LEGACY_VERSION && webhookId === head.id) webhook ??= webhooks[0];
    if (!webhook) throw new TaskNotFoundError(table.NO_SUCH_WEBHOOK);
    return JSON.parse(webhook.config);
  }

  /** A task's configs, the oldest first. A page's token is the count of those before it. */
  async page(head: Head, pageSize = 0, pageToken = "") {
    if (pageSize < 0) throw invalid("pageSize", table.NEGATIVE);
    if (!/^[0-9]{0,9}$/.test(pageToken)) throw invalid("pageToken", UNKNOWN_TOKEN);
    const webhooks = await this.store.webhooks(head.id);
    const start = Number(pageToken);
    const stop = start + (pageSize || webhooks.length);
    const configs = webhooks.slice(start, stop).map(({ config }): Config => JSON.parse(config));
    return {
      configs: configs.length > 0 ? configs : undefined,
      nextPageToken: stop < webhooks.length ? `${stop}` : undefined,
    };
  }

  /** Removes a webhook, if the task has it. */
  async delete(head: Head, webhookId: string): Promise<void> {
    if (isStorable(webhookId)) await this.store.deleteWebhook(head.id, webhookId);
  }

  /** A name that does not resolve yet may later, so it passes. Each delivery checks again. */
  async #isRefused(url: URL, anonymous: boolean): Promise<boolean> {
    const found = (await this.pusher.sender(anonymous)).guard.addresses(url).catch(() => undefined);
    const wakeup = new Wakeup();
    const late = wakeup.wait(table.RESOLVE_SECONDS);
    return (await Promise.race([found, late]).finally(() => wakeup.wake()))?.length === 0;
  }

  /** A webhook that comes after the end of a turn still hears how it ended. */
  async #firstPosition({ id, state, status, version }: Head): Promise<number> {
    if (state === TaskState.Working) return version;
    const start = Math.max(0, version - new TextEncoder().encode(status).length);
    const last = (await this.store.read(id, start, version, "status")).at(-1);
    return version - (last?.size ?? 0);
  }

  async #put(head: Head, given: Config & { id: string }, position: number, call: CallContext) {
    const config = { ...given, taskId: head.id, tenant: call.tenant };
    const stored = { config: JSON.stringify(config), protocolVersion: call.version, position };
    const webhook = { taskId: head.id, id: given.id, ...stored };
    const limit = this.limits.maxWebhooksPerTask;
    if (!(await this.store.putWebhook(webhook, limit))) {
      throw invalid("taskId", table.tooMany(limit));
    }
    this.pusher.wake(head.id);
    return config;
  }
}

function targetOf(text: string): URL | undefined {
  // URL parsers repair odd text in different ways, and another language's replica may deliver.
  const isPlain = /^https?:\/\/[^/\\\s\p{Cc}][^\\\s\p{Cc}]*$/iu;
  if (text.length > table.MAX_FIELD_LENGTH || !isPlain.test(text) || !URL.canParse(text))
    return undefined;
  const url = new URL(text);
  return url.username || url.password ? undefined : url;
}
