/** The turns that run in this process. */

import { waitUntil } from "../core/timers.js";
import { UnavailableError } from "../errors.js";
import type { Limits } from "../limits.js";
import * as table from "../tables/engine.js";
import type { Turn } from "./turn.js";

/** Bounds the turns, and ends them at shutdown. */
export class Running {
  // V8 keeps the tables that a busy map has outgrown until a full collection. A turn that stood in
  // one would keep its whole call alive, so each is in a slot that is emptied.
  readonly #slots = new Map<string, { turn?: Turn }>();
  #draining = false;

  constructor(private readonly limits: Limits) {}

  get size(): number {
    return this.#slots.size;
  }

  get turns(): Turn[] {
    return [...this.#slots.values()].flatMap(({ turn }) => turn ?? []);
  }

  turnOf(taskId: string): Turn | undefined {
    return this.#slots.get(taskId)?.turn;
  }

  add(turn: Turn): void {
    this.#slots.set(turn.opening.id, { turn });
  }

  remove(taskId: string): void {
    const slot = this.#slots.get(taskId);
    if (slot) slot.turn = undefined;
    this.#slots.delete(taskId);
  }

  /** Why no new turn can start here, if none can. */
  refusal(): UnavailableError | undefined {
    const limit = this.limits.maxRunningTasks;
    if (!this.#draining && this.size < limit) return undefined;
    const reason = this.#draining ? table.SHUTTING_DOWN : table.atCapacity(limit);
    return new UnavailableError(reason, { retryAfter: 1 });
  }

  /** Lets handlers finish, and fails those that do not. */
  async drain(): Promise<void> {
    this.#draining = true;
    await waitUntil(() => this.size === 0, this.limits.drainSeconds);
    for (const turn of this.turns) turn.fail(table.INTERRUPTED);
    await waitUntil(() => this.size === 0, table.FLUSH_SECONDS);
    for (const turn of this.turns) turn.abandon();
  }
}
