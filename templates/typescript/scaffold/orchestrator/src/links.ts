/**
 * Ties a question to the tasks that wait for its answer.
 *
 * The links travel in the question's metadata, so they are stored with the task: the answer finds
 * its way after a restart, and on another replica.
 */

import { createHash } from "node:crypto";
import type { Match, Message, Task } from "sample-name-a2a";

const LINKS = "orchestrator.links";

/** A task of another agent. */
export type Link = {
  /** A digest of the agent's address, which callers have no need to see. */
  agent: string;
  skill: string;
  task: string;
  context: string | null;
};

export function linkTo(match: Match, task: Task): Link {
  const agent = digest(match.source);
  return { agent, skill: match.skill.id, task: task.id, context: task.contextId ?? null };
}

export function leadsTo(link: Link, match: Match): boolean {
  return link.agent === digest(match.source);
}

/** The question, with the links that `linksOf` gives back on the next turn. */
export function linked(question: Message, links: Link[]): Message {
  return { ...question, metadata: { ...question.metadata, [LINKS]: links } };
}

/** The links of the question that a task waits on. Only this agent writes its status. */
export function linksOf(task: Task): Link[] {
  return (task.status.message?.metadata?.[LINKS] ?? []) as Link[];
}

/** An id that stands for the values and does not show them. */
export function digest(...values: (string | undefined)[]): string {
  return createHash("sha256").update(JSON.stringify(values)).digest("hex").slice(0, 32);
}
