import type { Client } from "../client/index.js";
import { InvalidAgentResponseError } from "../errors.js";
import type { Query } from "./ranking.js";

const SKILL = "search";
const MAX_AGENTS = 100;

/** The URLs that a registry agent's typed skill `search` gives for `query`. */
export async function search(
  registry: Client,
  query: Query,
  signal: AbortSignal,
): Promise<string[]> {
  const modes = registry.card.skills.find(({ id }) => id === SKILL)?.inputModes;
  const mediaType = modes?.find((mode) => mode.endsWith("json"));
  const data = { ...query, limit: MAX_AGENTS };
  const answer = await registry.send({ data, mediaType }, { signal });
  const holders = "status" in answer ? (answer.artifacts ?? []) : [answer];
  const found = holders.flatMap(({ parts }) => parts).findLast((part) => part.data)?.data;
  const agents: unknown = Object(found).agents;
  if (!Array.isArray(agents) || agents.some((each) => typeof each?.url !== "string")) {
    throw new InvalidAgentResponseError("The registry's search gave no list of agents");
  }
  return agents.slice(0, MAX_AGENTS).map(({ url }) => url);
}
