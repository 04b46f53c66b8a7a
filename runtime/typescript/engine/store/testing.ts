/** A test kit for a `Store` of your own. */

import { withDefaultLimits } from "../../limits.js";
import { CASES, DEFAULTS, ENTRY_BYTES, RACERS } from "../../tables/store_cases.js";
import type { TaskState } from "../../types.js";
import type { Change, Entry, Head, Kind, Store, Webhook } from "./base.js";

/**
 * Throws at the first step in which a store breaks the interface.
 * Each case opens a new store for an agent of its own, so all may use one scratch database.
 */
export async function checkStore(newStore: () => Store): Promise<void> {
  for (const [title, ...lines] of CASES.map((text) => text.split("\n"))) {
    const store = newStore();
    const scope = crypto.randomUUID().replaceAll("-", "").slice(0, 24);
    const replica = { agent: scope, replica: `${scope}me`, limits: withDefaultLimits({}) };
    await store.open({ ...replica, logger: console, onChange() {}, watched: () => [] });
    try {
      for (const [call = "", expected] of lines.map((line) => line.split(" => "))) {
        const [method = "", ...words] = call.split(" ");
        const result = await new Step(scope, words).run(store, method);
        const found = String(result ?? "done").replaceAll(scope, "");
        if (found !== expected)
          throw new Error(`${title} \`${call}\` gave ${found}, not ${expected}.`);
      }
    } finally {
      await store.close();
    }
  }
}

/** Names start with the case's scope, which keeps them apart from all others. */
class Step {
  readonly given: Record<string, string | undefined>;

  constructor(
    readonly scope: string,
    words: string[],
  ) {
    this.given = Object.fromEntries([...DEFAULTS.split(" "), ...words].map((it) => it.split("=")));
  }

  async run(store: Store, method: string): Promise<unknown> {
    const { id, hook = "", config = "0", kind, context, state, replies, all } = this.given;
    const number = (name: string) => Number(this.given[name] ?? 0);
    const taskId = this.scope + id;
    const position = number("position");
    const webhook = { taskId, id: hook, config, protocolVersion: "1.0", position };
    const query = {
      owner: this.digest("owner"),
      contextId: context,
      state: state ? stateOf(state) : undefined,
      since: number("since"),
      before: { updatedAt: number("before") || 1000, id: taskId },
      limit: number("limit"),
      withReplies: Boolean(replies),
    };
    const racers = () => Array.from({ length: RACERS }, () => store.write(this.change()));
    const methods: Record<string, () => Promise<unknown>> = {
      write: () => store.write(this.change()),
      race: async () => (await Promise.all(racers())).filter(Boolean).length,
      head: () => store.head(taskId).then((head) => (head ? describe(head) : "none")),
      find_resend: async () => ids([await store.findResend(this.digest("key"))]),
      read: () => store.read(taskId, number("start"), number("stop"), kind as Kind).then(kinds),
      page: () => store.page(query).then(({ heads, total }) => `${ids(heads)} of ${total}`),
      unattended: async () => list((await store.unattended()).map((head) => head.id).sort()),
      overdue: () => store.overdue(number("now"), number("before")).then(ids),
      put_webhook: () => store.putWebhook(webhook, number("limit")),
      webhooks: () => store.webhooks(taskId).then(hooks),
      due_webhooks: () => store.dueWebhooks(all ? undefined : taskId).then(hooks),
      advance_webhook: async () => hooks([await store.advanceWebhook(webhook, position)]),
      delete_webhook: () => store.deleteWebhook(taskId, hook),
      release_webhook: () => store.releaseWebhook(webhook),
      purge: () => store.purge(number("before")),
    };
    return methods[method]?.() ?? store.check();
  }

  digest(name: string): string {
    return this.scope + (this.given[name] ?? "").padStart(8, "0");
  }

  change(): Change {
    const { id, kinds = "", context, state = "WORKING", replica, listed, key } = this.given;
    const entries = kinds.split(",").map((kind) => entryOf(kind as Kind));
    const base = this.given.base === "any" ? null : Number(this.given.base);
    const head = {
      id: this.scope + id,
      owner: this.digest("owner"),
      contextId: context ?? "context",
      state: stateOf(state),
      status: `"${state}"`,
      updatedAt: Number(this.given.at),
      version: (base ?? 0) + entries.length * ENTRY_BYTES,
      replica: replica ? this.scope + replica : null,
      listed: listed === "true",
      deadline: Number(this.given.deadline) || null,
    };
    return { head, entries, base, resendKey: key ? this.digest("key") : null };
  }
}

function stateOf(name: string): TaskState {
  return `TASK_STATE_${name}` as TaskState;
}

function entryOf(kind: Kind): Entry {
  return { kind, body: `"${kind}"`.padEnd(ENTRY_BYTES), size: ENTRY_BYTES };
}

function describe({ id, status, updatedAt, version, replica, deadline, listed }: Head): string {
  const rest = `replica=${replica ?? ""} deadline=${deadline ?? 0} listed=${listed}`;
  return `${id} ${JSON.parse(status)} at=${updatedAt} version=${version} ${rest}`;
}

function list(items: (string | undefined)[]): string {
  return items.join(",") || "none";
}

function kinds(entries: Entry[]): string {
  const isWhole = ({ kind, body, size }: Entry) =>
    body === entryOf(kind).body && size === ENTRY_BYTES;
  return list(entries.map((entry) => (isWhole(entry) ? entry.kind : JSON.stringify(entry))));
}

function ids(heads: (Head | undefined)[]): string {
  return list(heads.map((head) => head?.id));
}

function hooks(webhooks: (Webhook | undefined)[]): string {
  return list(webhooks.map((hook) => hook && `${hook.id}:${hook.config}@${hook.position}`));
}
