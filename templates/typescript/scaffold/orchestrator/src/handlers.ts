/** Hands a new task to the best agent, and an answer to the agent that asked. */

import {
  A2AError,
  ClientError,
  didNotRun,
  type Match,
  type Message,
  type SendMessageRequest,
  type Task,
  TaskState,
  TransportError,
} from "sample-name-a2a";
import { CARD, SampleNameAgent } from "sample-name-a2a/sample-path/server";
import { type Agent, type AgentOptions, type Context, Outcome } from "sample-name-a2a/server";
import { digest, linksOf } from "./links.js";
import { agentSays, relay } from "./relay.js";
import { route } from "./routing.js";
import type { Team } from "./team.js";

/** The metadata key that lists the orchestrators a message has been through, so that none loops. */
const VIA = "orchestrator.via";
const MAX_LISTED_SKILLS = 50;
const UNDELIVERED = "The answer could not be delivered. Send it again.\n";

export function createAgent(team: Team, options: AgentOptions): Agent {
  return new SampleNameAgent({
    ...options,
    onMessage: (message, context) =>
      context.task ? answer(message, context, context.task, team) : begin(message, context, team),
    onCancel: (task) => team.cancelLinked(task),
    onStop: () => team.close(),
  });
}

async function begin(message: Message, context: Context, team: Team): Promise<Outcome> {
  const hops = via(message);
  const isNew = ({ card, skill }: Match) => !hops.includes(`${card.name}/${skill.id}`);
  const matches = (await route(message, team.directory)).filter(isNew);
  if (matches.length === 0) return noMatch((await team.directory.find()).filter(isNew));
  // Every caller reaches the agents under our identity, so each gets conversations of its own.
  const contextId = digest(context.call.tenant, context.caller?.id, context.contextId);
  const tried = new Map<string, string>();
  for (const match of matches) {
    if (tried.has(match.source)) continue;
    try {
      return await relay(match, request(message, context, { contextId }), context, team);
    } catch (error) {
      const reason = noteFailure(match, error, team);
      if (!didNotRun(error)) return inDoubt(reason);
      tried.set(match.source, reason);
    }
  }
  return Outcome.fail(`No agent took the task. ${[...tried.values()].join(" ")}`);
}

async function answer(message: Message, context: Context, task: Task, team: Team) {
  const [link] = linksOf(task);
  if (!link) throw new Error("The question has no link");
  const match = await team.locate(link);
  if (context.signal.aborted) team.cancelLinked(task);
  if (!match) return askAgain(task);
  const ids = { taskId: link.task, contextId: link.context ?? undefined };
  try {
    return await relay(match, request(message, context, ids), context, team);
  } catch (error) {
    const reason = noteFailure(match, error, team);
    return didNotRun(error) ? askAgain(task) : inDoubt(reason);
  }
}

/** Keeps a task waiting, since the agent that asked is still waiting too. */
function askAgain(task: Task): Outcome {
  const { state, message = agentSays("") } = task.status;
  const parts = [
    { text: UNDELIVERED },
    ...message.parts.filter(({ text }) => text !== UNDELIVERED),
  ];
  const question = { ...message, parts };
  return state === TaskState.AuthRequired ? Outcome.requireAuth(question) : Outcome.ask(question);
}

/** The caller's content under ids of our own. Its credentials and its webhook stay here. */
function request(
  message: Message,
  context: Context,
  ids: Pick<Message, "taskId" | "contextId">,
): SendMessageRequest {
  const { role, parts, extensions } = message;
  const metadata = { ...message.metadata, [VIA]: via(message) };
  return {
    message: { messageId: crypto.randomUUID(), ...ids, role, parts, extensions, metadata },
    configuration: { acceptedOutputModes: context.request.configuration?.acceptedOutputModes },
    metadata: context.request.metadata,
  };
}

function via(message: Message): string[] {
  const earlier = message.metadata?.[VIA];
  const ours = CARD.skills.map(({ id }) => `${CARD.name}/${id}`);
  return [...(Array.isArray(earlier) ? earlier : []), ...ours].filter(
    (it) => typeof it === "string",
  );
}

/** Logs a failed call, and words it for the caller, who is not shown addresses. */
function noteFailure(match: Match, error: unknown, team: Team): string {
  if (!(error instanceof A2AError)) throw error;
  const { name } = match.card;
  console.warn("The call to %j failed: %j", name, `${error}`);
  if (error instanceof TransportError) team.directory.reportDown(match);
  if (error instanceof ClientError) return `${name} could not be reached.`;
  return `${name} answered: ${error.message}`;
}

function inDoubt(reason: string): Outcome {
  return Outcome.fail(`${reason} The work may have begun, so it was not sent again.`);
}

function noMatch(known: Match[]): Outcome {
  if (known.length === 0) {
    return Outcome.reject("No skill matches the request: no agent is available.");
  }
  const lines = known
    .slice(0, MAX_LISTED_SKILLS)
    .map(({ card, skill }) => `- ${skill.id} (${card.name}): ${skill.description}`);
  return Outcome.reject(`No skill matches the request. These are available:\n${lines.join("\n")}`);
}
