/** Canceling a task, and telling the agent's author of a cancel that no handler sees. */

import { UnavailableError } from "../errors.js";
import { type Task, TaskState } from "../types.js";
import { detach } from "./background.js";
import { type Committer, patiently } from "./commit.js";
import { ending, endsTurn, taskOf } from "./log.js";
import type { Settings } from "./settings.js";
import { type Change, type Entry, type Head, isInDoubt } from "./store/base.js";

/** Each cancel reaches either a running handler or the hook, even if the store fails meanwhile. */
export class Cancels {
  /** The calls of the hook that are under way. */
  calls = 0;
  /** Whether they go on waiting for a store that is down. */
  isOpen = true;

  constructor(
    private readonly committer: Committer,
    private readonly settings: Pick<Settings, "onCancel" | "logger">,
  ) {}

  /** Cancels a task wherever it runs, unless it has finished or has left `base`. */
  async cancel(head: Head, reason = "", base: number | null = null): Promise<void> {
    const change = ending(head, TaskState.Canceled, reason, base);
    const before = () => this.#before(head, change);
    try {
      if (await this.committer.end(change)) this.#report(before);
    } catch (error) {
      if (error instanceof UnavailableError && isInDoubt(error)) this.#report(before);
      throw error;
    }
  }

  /** Takes a handler's question or deferral that lost to another change. */
  reportLost({ head, base, entries }: Change): void {
    const { store } = this.committer;
    this.#report(async () => {
      if ((await store.head(head.id))?.state !== TaskState.Canceled) return undefined;
      return taskOf(head, (await store.read(head.id, 0, base ?? 0)).concat(entries));
    });
  }

  /** Gives the hook the task as it stood before the cancel, if `find` finds one. */
  #report(find: () => Promise<Task | undefined>): void {
    const { onCancel, logger } = this.settings;
    if (!onCancel) return;
    this.calls++;
    const call = patiently(find, () => this.isOpen).then((task) => task && onCancel(task));
    detach(call, logger).then(() => this.calls--);
  }

  async #before(head: Head, change: Change): Promise<Task | undefined> {
    const { committer } = this;
    // A cancel in doubt is settled by making it again.
    if (!((await committer.end(change)) || (await committer.holds(change)))) return undefined;
    // The task may have moved on since `head` was read. Its log shows what was canceled.
    const canceled = await committer.store.head(head.id);
    const log = (await committer.store.read(head.id, 0, canceled?.version ?? 0)).slice(0, -1);
    const status = log.findLast(({ kind }) => kind === "status")?.body ?? head.status;
    return hadNoHandler(log) ? taskOf({ ...head, status }, log) : undefined;
  }
}

function hadNoHandler(log: readonly Entry[]): boolean {
  const decides = (it: Entry) => it.kind === "message" || it.kind === "deferral" || endsTurn(it);
  return (log.findLast(decides)?.kind ?? "message") !== "message";
}
