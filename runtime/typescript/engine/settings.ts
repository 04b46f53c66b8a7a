/** An agent's options, with the environment and the defaults applied. */

import type { Logger } from "../core/logger.js";
import type { Limits } from "../limits.js";
import type { AgentCard } from "../types.js";
import type { AgentOptions } from "./agent.js";
import type { Admit } from "./context.js";
import type { Store } from "./store/base.js";

export interface Settings extends Readonly<AgentOptions> {
  readonly card: AgentCard;
  readonly admit: Admit;
  readonly limits: Limits;
  readonly logger: Logger;
  /** Called on start, where `serve` can report a bad URL in one line. */
  readonly createStore: () => Store;
  readonly logsTurns: boolean;
  readonly webhookAllow: readonly string[];
}
