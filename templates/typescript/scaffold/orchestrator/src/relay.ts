/** Runs one turn of another agent's task as a turn of our own. */

import { isDeepStrictEqual } from "node:util";
import {
  didNotRun,
  isInterrupted,
  isTerminal,
  type Match,
  type Message,
  Role,
  type SendMessageRequest,
  type StreamResponse,
  type Task,
  type TaskArtifactUpdateEvent,
  TaskState,
} from "sample-name-a2a";
import { type Context, Outcome } from "sample-name-a2a/server";
import { linked, linkTo } from "./links.js";
import type { Team } from "./team.js";

/**
 * Sends the request and passes on all that comes back. Throws the client's errors.
 * If our turn ends before the other agent's does, for any reason, its task is canceled.
 */
export async function relay(
  match: Match,
  request: SendMessageRequest,
  context: Context,
  team: Team,
): Promise<Outcome> {
  context.signal.throwIfAborted();
  const leaving = new AbortController();
  const extensions = [...context.call.extensions];
  const run = match.client.run(request, { extensions, signal: leaving.signal });
  // The first event names the task, so it is worth waiting for even after a cancellation.
  const leave = () => {
    const taskId = request.message.taskId ?? run.taskId;
    if (!taskId || leaving.signal.aborted) return;
    leaving.abort();
    team.cancel(match.client, taskId);
  };
  context.signal.addEventListener("abort", leave);
  try {
    for await (const event of run) {
      context.signal.throwIfAborted();
      await passOn(event, context);
    }
    return outcome(match, await run.result());
  } catch (error) {
    if (!didNotRun(error)) leave();
    throw error;
  } finally {
    context.signal.removeEventListener("abort", leave);
  }
}

async function passOn(event: StreamResponse, context: Context): Promise<void> {
  if (event.artifactUpdate) await context.forward(event.artifactUpdate);
  if (event.task) for (const update of news(event.task, context)) await context.forward(update);
  const status = (event.statusUpdate ?? event.task)?.status;
  if (status?.message && !isTerminal(status.state) && !isInterrupted(status.state)) {
    await context.progress(status.message);
  }
}

/** What a snapshot holds beyond the artifacts that earlier turns passed on. */
function* news(snapshot: Task, context: Context): Iterable<TaskArtifactUpdateEvent> {
  const passedOn = new Map(context.task?.artifacts?.map((each) => [each.artifactId, each.parts]));
  for (const artifact of snapshot.artifacts ?? []) {
    const known = passedOn.get(artifact.artifactId) ?? [];
    const extendsKnown = isDeepStrictEqual(artifact.parts.slice(0, known.length), known);
    const start = extendsKnown ? known.length : 0;
    if (start === artifact.parts.length) continue;
    yield {
      taskId: context.taskId,
      contextId: context.contextId,
      artifact: { ...artifact, parts: artifact.parts.slice(start) },
      append: start > 0,
      lastChunk: isTerminal(snapshot.status.state),
    };
  }
}

function outcome(match: Match, end: Task | Message): Outcome {
  if (!("status" in end)) return Outcome.reply(end);
  const { name } = match.card;
  const { state, message } = end.status;
  const question = (text: string) => linked(message ?? agentSays(text), [linkTo(match, end)]);
  switch (state) {
    case TaskState.Completed:
      return Outcome.complete(undefined, { message });
    case TaskState.InputRequired:
      return Outcome.ask(question(`${name} needs more input.`));
    case TaskState.AuthRequired:
      return Outcome.requireAuth(question(`${name} needs authorization.`));
    case TaskState.Rejected:
      return Outcome.reject(message ?? `${name} rejected the task.`);
    case TaskState.Canceled:
      return Outcome.fail(`The task was canceled at ${name}.`);
    default:
      return Outcome.fail(message ?? `${name} failed.`);
  }
}

/** A message of our own. */
export function agentSays(text: string): Message {
  return { messageId: crypto.randomUUID(), role: Role.Agent, parts: [{ text }] };
}
