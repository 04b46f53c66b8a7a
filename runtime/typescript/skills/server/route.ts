/** One turn of a typed skill: from its input to its handler, and from its output to parts. */

import { isObject, type Json, type JsonObject } from "../../core/parser.js";
import { type Context, Outcome } from "../../engine/index.js";
import { agentMessage } from "../../engine/outcome.js";
import { SKILL_DETAILS_URI } from "../../tables/skills.js";
import { isInterrupted, type Message, type Part, type Task, TaskState } from "../../types.js";
import { describe, readPart, typedPart } from "../media-types.js";
import type { Skill } from "../skill.js";
import { SkillContext } from "./context.js";
import { review } from "./questions.js";
import { readMetadata, type Selection } from "./selection.js";
import { textPart } from "./text.js";

/** A skill and its handler. The generated interface is what holds the two to each other. */
export interface Route {
  readonly skill: Skill;
  handle(request: unknown, context: unknown): unknown;
}

type Ids = Pick<Context, "taskId" | "contextId">;

/** Runs the skill's first turn. */
export async function begin(
  route: Route,
  selection: Selection,
  request: unknown,
  context: Context,
): Promise<Outcome> {
  const asText = !selection.isLabelled;
  const outcome = await run(route, request, context, Object.create(null), asText);
  if (!asText) return outcome;
  const { taskId } = context;
  const { id: skillId, input: type } = route.skill;
  const note = { taskId, skillId, inputMode: type.mediaType, input: selection.part?.data ?? null };
  return withNote(outcome, note, context);
}

/** Runs a later turn, unless the latest message fails to answer the question. */
export async function resume(
  route: Route,
  { part = { data: null }, isLabelled }: Selection,
  reply: Message,
  context: Context,
): Promise<Outcome> {
  const { answers, repeat } = await review([...context.history, reply], route.skill, !isLabelled);
  if (repeat) return Outcome.ask(repeat);
  return run(route, await readPart(route.skill.input, part), context, answers, !isLabelled);
}

async function run(
  { skill, handle }: Route,
  request: unknown,
  context: Context,
  answers: Record<string, unknown>,
  asText: boolean,
): Promise<Outcome> {
  const metadata = await readMetadata(skill, context.history[0] ?? context.request.message);
  const typed = new SkillContext(skill, context, answers, asText, metadata);
  const result = await handle(request, typed);
  return outcomeOf(skill, result, asText, typed.outputMetadata);
}

/** How a turn ends, given what its handler returned. */
export async function outcomeOf(
  skill: Skill,
  output: unknown,
  asText: boolean,
  metadata: unknown,
): Promise<Outcome> {
  if (output instanceof Outcome) {
    if (!skill.output || output.state !== TaskState.Completed) return output;
    throw new TypeError(`${skill.id} completed without its output. Return the value itself.`);
  }
  if (!skill.output) return Outcome.complete();
  let part: Part;
  try {
    const { data, mediaType } = typedPart(skill.output, output);
    // An author's own schema may validate asynchronously.
    part = { data: (await data) as Json, mediaType };
    if (skill.outputMetadata && metadata !== undefined) {
      part.metadata = (await skill.outputMetadata.parser.parse(metadata)) as JsonObject;
    }
  } catch (error) {
    throw new TypeError(`The output of ${skill.id} breaks the contract: ${describe(error)}`);
  }
  if (!asText) return Outcome.complete(part);
  const text = textPart(part);
  // Some frameworks show a model only the status message, and others only the artifacts.
  return Outcome.complete([part, text], { message: text });
}

/** What `withNote` left in the task. */
export function noteOf({ id, history = [] }: Task): JsonObject | undefined {
  for (let index = 1; index < history.length; index += 2) {
    const note = history[index]?.metadata?.[SKILL_DETAILS_URI];
    // An agent that relays another's question must not take that agent's note for its own.
    if (isObject(note) && note.taskId === id && typeof note.skillId === "string") return note;
  }
  return undefined;
}

/** The skill and the input that a task's note names. */
export function notedSelection(task: Task): Selection | undefined {
  const note = noteOf(task);
  return note && { skillId: String(note.skillId), part: { data: note.input ?? null } };
}

/** Keeps the skill and its input with a task that goes on. Its first message may not tell. */
export function withNote(pause: Outcome, note: JsonObject, { taskId, contextId }: Ids): Outcome {
  if (pause.state === TaskState.Working) return Outcome.defer(pause.message, note);
  if (!isInterrupted(pause.state)) return pause;
  const message = agentMessage(pause.message ?? "", taskId, contextId);
  message.metadata = { ...message.metadata, [SKILL_DETAILS_URI]: note };
  const isQuestion = pause.state === TaskState.InputRequired;
  return isQuestion ? Outcome.ask(message) : Outcome.requireAuth(message);
}
