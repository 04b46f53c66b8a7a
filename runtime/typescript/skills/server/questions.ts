/** Asks a skill's questions, and repeats one until an answer fits. */

import { textOf } from "../../core/fold.js";
import { allFaults, ParseError } from "../../core/parser.js";
import { Outcome } from "../../engine/index.js";
import * as table from "../../tables/skills.js";
import type { Message, Part } from "../../types.js";
import { describe, readPart } from "../media-types.js";
import { type Ask, askOf, type Skill } from "../skill.js";
import { type Question, readQuestion, tagged, tagOf } from "../structured-input.js";
import { outline, type Schema } from "./outline.js";
import { readText } from "./text.js";

/** The outcome that asks one of a skill's questions, after these messages. */
export function askOutcome(
  skill: Skill,
  question: string,
  prompt: string,
  history: readonly Message[],
  asText: boolean,
): Outcome {
  const ask = askOf(skill, question);
  if (!ask) throw new TypeError(`The contract of ${skill.id} has no question ${question}.`);
  const tag = { type: "input_schema", id: `${ask.name}#${Math.floor(history.length / 2) + 1}` };
  const metadata = { [table.STRUCTURED_INPUT_URI]: tag };
  // One text part, since some frameworks read only the first.
  const text = asText ? prompt + table.answerWith(outline(ask.schema as Schema)) : prompt;
  const schema = { data: ask.schema, mediaType: "application/schema+json", metadata };
  return Outcome.ask([{ text }, schema]);
}

/** The answers so far, and the last question again if the last message does not answer it. */
export async function review(
  messages: readonly Message[],
  skill: Skill,
  asText: boolean,
): Promise<{ answers: Record<string, unknown>; repeat?: Part[] }> {
  // With no prototype, a question may be named `constructor`.
  const answers: Record<string, unknown> = Object.create(null);
  const firstAsked = new Map<string, Part[]>();
  let repeat: Part[] | undefined;
  for (const [index, reply] of messages.entries()) {
    // After the request, questions and replies take turns. A role is only what a sender claims.
    const asked = index % 2 === 0 ? messages[index - 1] : undefined;
    const question = asked && readQuestion(asked);
    const ask = question && askOf(skill, question.name);
    repeat = undefined;
    if (!ask) continue;
    const original = firstAsked.get(question.id) ?? asked.parts;
    firstAsked.set(question.id, original);
    try {
      const part = offered(reply, question, ask);
      if (part) answers[ask.name] = await readPart(ask, part);
      else repeat = original;
    } catch (error) {
      if (!(error instanceof ParseError)) throw error;
      repeat = [...original, validationError(error)];
      if (asText)
        repeat[0] = { text: table.unfitAnswer(describe(error)) + (original[0]?.text ?? "") };
    }
  }
  return { answers, repeat };
}

/** The one value that is meant for this question. Clients need not know the draft to send it. */
function offered(reply: Message, { id }: Question, { schema }: Ask): Part | undefined {
  const marked = tagged(reply, "structured_input");
  const [part, another] = marked[0] ? marked : reply.parts.filter(({ data }) => data !== undefined);
  if (!part && textOf(reply).trim()) return { data: readText(textOf(reply), schema as Schema) };
  return part && !another && (tagOf(part).id ?? id) === id ? part : undefined;
}

function validationError(error: ParseError): Part {
  const errors = allFaults(error).map(({ pointer, description }) => ({
    keywordLocation: "",
    instanceLocation: pointer,
    error: description,
  }));
  const metadata = { [table.STRUCTURED_INPUT_URI]: { type: "validation_error" } };
  return { data: { valid: false, errors }, metadata };
}
