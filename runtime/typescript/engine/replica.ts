/** Puts the engine's parts together, for one run from start to drain. */

import { agentId } from "../core/agent-id.js";
import { Budget } from "../core/budget.js";
import { waitUntil } from "../core/timers.js";
import * as table from "../tables/engine.js";
import { detach } from "./background.js";
import { Cancels } from "./cancels.js";
import { Committer } from "./commit.js";
import { Conversations } from "./conversation.js";
import { Feed } from "./feed.js";
import { Keys, newId } from "./identity.js";
import { Intake } from "./intake.js";
import { Configs } from "./push/configs.js";
import { Pusher } from "./push/delivery.js";
import { Running } from "./running.js";
import type { Settings } from "./settings.js";
import type { Store } from "./store/base.js";
import { Sweeper } from "./sweeper.js";
import { Tasks } from "./tasks.js";
import type { Host } from "./turn.js";

/** One of the processes that share an agent's store. No part refers back to it. */
export class Replica {
  readonly store: Store;
  readonly committer: Committer;
  readonly cancels: Cancels;
  readonly tasks: Tasks;
  readonly configs: Configs;
  readonly intake: Intake;
  readonly #id = newId();
  readonly #feed: Feed;
  readonly running: Running;
  readonly #pusher: Pusher;
  readonly #sweeper: Sweeper;

  constructor(private readonly settings: Settings) {
    const { card, limits } = settings;
    const store = settings.createStore();
    const id = this.#id;
    this.store = store;
    this.#feed = new Feed(store, new Budget(limits.maxBufferedBytes));
    this.running = new Running(limits);
    const keys = new Keys(agentId(card));
    this.#pusher = new Pusher(store, this.#feed, keys, settings);
    const committer = new Committer(store, this.#feed, limits.replicaLeaseSeconds, (taskId) => {
      this.#changed(taskId);
      this.#pusher.wake(taskId);
    });
    this.committer = committer;
    this.cancels = new Cancels(committer, settings);
    this.#sweeper = new Sweeper(id, committer, this.cancels, this.running, this.#pusher, settings);
    this.tasks = new Tasks(keys, store, this.#feed, limits);
    this.configs = new Configs(card, store, this.#pusher, limits);
    const host: Host = {
      ...settings,
      committer,
      conversations: new Conversations(store, keys),
      onEnd: (taskId) => this.running.remove(taskId),
      onLost: (change) => this.cancels.reportLost(change),
    };
    this.intake = new Intake(id, host, this.running, this.tasks, this.configs);
  }

  /** Opens the store, and takes over what dead replicas left in it. */
  async start(): Promise<void> {
    await this.tasks.keys.load();
    // A mistake in the allow-list shows now, and not at the first webhook.
    if (this.settings.webhookAllow.length > 0) await this.#pusher.sender();
    await this.store.open({
      agent: agentId(this.settings.card),
      replica: this.#id,
      limits: this.settings.limits,
      logger: this.settings.logger,
      onChange: (taskId) => this.#changed(taskId),
      watched: () => [...this.running.turns.map((it) => it.opening.id), ...this.#feed.followed],
    });
    await this.#sweeper.start();
  }

  /** Ends the running turns, lets their last events out, and closes the store. */
  async drain(): Promise<void> {
    await this.running.drain();
    this.#sweeper.stop();
    this.#feed.close();
    const isQuiet = () => this.#feed.isIdle && this.#pusher.isIdle && this.cancels.calls === 0;
    await waitUntil(isQuiet, table.FLUSH_SECONDS);
    this.cancels.isOpen = false;
    await this.#pusher.close();
    await this.store.close();
  }

  #changed(taskId?: string): void {
    this.#feed.wake(taskId);
    const turn = taskId && this.running.turnOf(taskId);
    if (turn) detach(turn.check(), this.settings.logger);
    if (!taskId) this.#sweeper.hurry();
  }
}
