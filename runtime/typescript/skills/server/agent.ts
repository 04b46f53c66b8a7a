/** An agent that hands each message to the typed skill that it calls. */

import type { AgentOptions, Handler, Outcome } from "../../engine/index.js";
import { Agent } from "./authored/agent.js";
import { type Contract, Router } from "./router.js";
import { Versions } from "./versions.js";

/** Returns a skill's output, or an `Outcome`: a question, a rejection or a failure. */
export type SkillHandler<Input, Output, Context> = (
  request: Input,
  context: Context,
) => Output | Outcome | Promise<Output | Outcome>;

/** The settings of a generated agent. */
export interface SkillAgentOptions extends Omit<AgentOptions, "extendedCard"> {
  /** Handles the messages that call no typed skill. Without it, they are refused. */
  onMessage?: Handler;
  /** The agents of earlier major versions, whose skills this one serves too. */
  earlier?: readonly SkillAgent[];
}

/** The base of each generated agent. */
export class SkillAgent extends Agent {
  readonly #versions: readonly Router[];

  constructor(contract: Contract, options: SkillAgentOptions = {}) {
    const router = new Router(contract, options.onMessage);
    const earlier = options.earlier?.flatMap((agent) => agent.#versions) ?? [];
    const served = earlier.length > 0 ? new Versions(router, earlier) : router;
    super(served.card, served, { ...options, extendedCard: served.extendedCard });
    this.#versions = [router, ...earlier];
  }
}
