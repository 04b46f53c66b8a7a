/** Serves an agent's earlier major versions at its URL. An input's media type names its version. */

import { agentId } from "../../core/agent-id.js";
import { SetupError } from "../../core/settings.js";
import type { Admit } from "../../engine/index.js";
import * as table from "../../tables/package.js";
import type { AgentCard, AgentSkill } from "../../types.js";
import { essence } from "../media-types.js";
import { noteOf } from "./route.js";
import type { Router } from "./router.js";

/** The admit hook of an agent that has earlier versions, and the cards that it should serve. */
export class Versions {
  readonly card: AgentCard;
  readonly extendedCard: AgentCard | undefined;
  readonly #current: Router;
  readonly #earlier = new Map<string, [Router, AgentSkill | undefined]>();

  constructor(current: Router, earlier: readonly Router[]) {
    this.#current = current;
    const taken = new Set(current.routes.map(({ skill }) => essence(skill.input.mediaType)));
    let { card, extendedCard } = current;
    for (const router of earlier) {
      const old = router.extendedCard ?? router.card;
      check(card, old);
      const declared = new Map(old.skills.map((skill) => [skill.id, skill]));
      for (const { skill } of router.routes) {
        const mediaType = essence(skill.input.mediaType);
        if (taken.has(mediaType) || this.#earlier.has(mediaType)) {
          throw new SetupError(table.sameMajorVersion(old.version));
        }
        this.#earlier.set(mediaType, [router, declared.get(skill.id)]);
      }
      if (extendedCard || router.extendedCard) extendedCard = accepting(extendedCard ?? card, old);
      card = accepting(card, router.card);
    }
    this.card = card;
    this.extendedCard = extendedCard;
  }

  readonly admit: Admit = async (message, task, call, requestMetadata) => {
    const note = task && noteOf(task);
    const { parts } = task?.history?.[0] ?? message;
    const mediaTypes = note ? [String(note.inputMode)] : parts.map((part) => part.mediaType);
    const earlier = mediaTypes.map((each) => this.#earlier.get(essence(each))).find(Boolean);
    if (!earlier) return this.#current.admit(message, task, call, requestMetadata);
    const [router, skill] = earlier;
    // The engine knows only the current card, and a version keeps its own requirements.
    await call.require(router.card.securityRequirements ?? []);
    await call.require(skill?.securityRequirements ?? []);
    return { ...(await router.admit(message, task, call, requestMetadata)), skills: [] };
  };
}

function check(current: AgentCard, old: AgentCard): void {
  if (agentId(old) !== agentId(current)) {
    throw new SetupError(table.otherAgent(agentId(old), agentId(current)));
  }
  for (const name of Object.keys(old.securitySchemes ?? {})) {
    if (!Object.hasOwn(current.securitySchemes ?? {}, name)) {
      throw new SetupError(table.schemeWithdrawn(old.version, name));
    }
  }
}

/** The card, with the media types that an earlier version's skills take. */
function accepting(card: AgentCard, old: AgentCard): AgentCard {
  const modes = old.skills.flatMap((skill) => skill.inputModes ?? []);
  return { ...card, defaultInputModes: [...new Set([...card.defaultInputModes, ...modes])] };
}
