/** Looking after the tasks that nobody else does. */

import * as table from "../tables/engine.js";
import { TaskState } from "../types.js";
import { PeriodicJob } from "./background.js";
import type { Cancels } from "./cancels.js";
import type { Committer } from "./commit.js";
import { now } from "./identity.js";
import { ending } from "./log.js";
import type { Pusher } from "./push/delivery.js";
import type { Running } from "./running.js";
import type { Settings } from "./settings.js";
import type { Head } from "./store/base.js";

/** Fails the tasks of dead replicas, takes up their webhooks, and ends or purges old tasks. */
export class Sweeper {
  #sweeps: PeriodicJob | undefined;
  #purges: PeriodicJob | undefined;

  constructor(
    private readonly replica: string,
    private readonly committer: Committer,
    private readonly cancels: Cancels,
    private readonly running: Running,
    private readonly pusher: Pusher,
    private readonly settings: Settings,
  ) {}

  /** Sweeps once, and from then on in the background. */
  async start(): Promise<void> {
    const { limits, retentionSeconds, logger } = this.settings;
    this.#sweeps = new PeriodicJob(limits.replicaLeaseSeconds / 4, logger, () => this.#sweep());
    await this.#sweeps.run();
    if (!retentionSeconds) return;
    this.#purges = new PeriodicJob(Math.min(retentionSeconds, table.PURGE_SECONDS), logger, () =>
      this.committer.store.purge(Math.max(0, now() - Math.round(retentionSeconds * 1e6))),
    );
    this.#purges.run();
  }

  /** Sweeps at once. */
  hurry(): void {
    this.#sweeps?.run();
  }

  stop(): void {
    this.#sweeps?.stop();
    this.#purges?.stop();
  }

  /** Makes the store and this process agree on who runs what. */
  async #sweep(): Promise<void> {
    const { running } = this;
    // Turns come and go while the store answers. Asking after each would flood it.
    const earlier = new Map(
      running.turns.filter((it) => it.isClaimed).map((it) => [it.opening.id, it]),
    );
    const heads = await this.committer.store.unattended();
    const ids = new Set(heads.map(({ id }) => id));
    for (const [taskId, turn] of earlier) if (!ids.has(taskId)) await turn.check();
    const isOurs = ({ id, replica }: Head) =>
      replica === this.replica && (running.turnOf(id) || earlier.has(id));
    const orphans = heads.filter((head) => !isOurs(head));
    await Promise.all(orphans.map((head) => this.#interrupt(head)));
    this.pusher.wake();
    const patience = this.settings.questionTimeoutSeconds;
    const askedBefore = patience ? Math.max(0, now() - Math.round(patience * 1e6)) : 0;
    const overdue = await this.committer.store.overdue(now(), askedBefore);
    await Promise.all(overdue.map((head) => this.#expire(head)));
    // The store gives only so many at a time.
    if (overdue.length > 0) this.hurry();
  }

  #expire(head: Head): Promise<unknown> {
    return head.state === TaskState.Working
      ? this.committer.end(ending(head, TaskState.Failed, table.TIMED_OUT, head.version))
      : this.cancels.cancel(head, table.UNANSWERED, head.version);
  }

  async #interrupt(head: Head): Promise<void> {
    if (await this.committer.end(ending(head, TaskState.Failed, table.INTERRUPTED, head.version))) {
      this.settings.logger.warn(`Task ${head.id} lost its handler, and is failed as interrupted`);
    }
  }
}
