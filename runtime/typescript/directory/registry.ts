/** Calls the typed skills of a registry agent. */

import { type Client, ClientError } from "../client/index.js";
import { textOf } from "../core/fold.js";
import type { JsonObject } from "../core/wire.js";
import { InvalidAgentResponseError } from "../errors.js";
import { TaskState } from "../types.js";
import type { Query } from "./ranking.js";

const MAX_AGENTS = 100;

/** The output of a skill, which is selected by the media type that the card gives it. */
export async function call(registry: Client, skill: string, data: JsonObject): Promise<unknown> {
  const modes = registry.card.skills.find(({ id }) => id === skill)?.inputModes;
  const mediaType = modes?.find((mode) => mode.endsWith("json"));
  const answer = await registry.send({ data, mediaType });
  if ("status" in answer && answer.status.state !== TaskState.Completed) {
    const { message, state } = answer.status;
    throw new ClientError(`The registry did not ${skill}: ${message ? textOf(message) : state}`);
  }
  const holders = "status" in answer ? (answer.artifacts ?? []) : [answer];
  return holders.flatMap(({ parts }) => parts).findLast((part) => part.data)?.data;
}

/** The URLs that a registry agent's typed skill `search` gives for `query`. */
export async function search(registry: Client, query: Query): Promise<string[]> {
  const found = await call(registry, "search", { ...query, limit: MAX_AGENTS });
  const agents: unknown = Object(found).agents;
  if (!Array.isArray(agents) || agents.some((each) => typeof each?.url !== "string")) {
    throw new InvalidAgentResponseError("The registry's search gave no list of agents");
  }
  return agents.slice(0, MAX_AGENTS).map(({ url }) => url);
}
