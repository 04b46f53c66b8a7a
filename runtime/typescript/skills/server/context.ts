/** What the handler of a typed skill is given. */

import type { Context, Outcome, Parts } from "../../engine/index.js";
import type { Caller } from "../../server/index.js";
import type { Artifact, Message, Part } from "../../types.js";
import { checkFiles, filesIn } from "../files.js";
import { typedPart } from "../media-types.js";
import type { Skill } from "../skill.js";
import { askOutcome } from "./questions.js";
import { textPart } from "./text.js";

/**
 * A skill's view of its task, with the chunks and questions that its contract allows.
 *
 * A test makes one from a `ReadyContext`:
 *
 * ```ts
 * const context: ReportContext = new SkillContext(skills.REPORT, new ReadyContext(), answers);
 * ```
 */
export class SkillContext<
  Chunk = never,
  Answers = Record<never, never>,
  InputMetadata = undefined,
  OutputMetadata = never,
> {
  readonly #skill: Skill;
  readonly #asText: boolean;
  /** Set this in the turn that returns the output, to send it along. */
  outputMetadata: OutputMetadata | undefined;

  constructor(
    skill: Skill,
    /** What a plain handler would get: the whole request, the call and the task's history. */
    readonly untyped: Context,
    /** The latest valid answer to each question that this task has asked. */
    readonly answers: Readonly<Partial<Answers>>,
    asText = false,
    /** The metadata of the task's first message. */
    readonly inputMetadata = undefined as InputMetadata,
  ) {
    this.#asText = asText;
    this.#skill = skill;
  }

  /** The task's id. */
  get taskId(): string {
    return this.untyped.taskId;
  }

  /** The id of the conversation, scoped to its owner. */
  get contextId(): string {
    return this.untyped.contextId;
  }

  /** Who sent the message. Undefined when the agent takes anonymous calls. */
  get caller(): Caller | undefined {
    return this.untyped.caller;
  }

  /** The caller's latest message, with any parts beside the typed one. */
  get message(): Message {
    return this.untyped.request.message;
  }

  /** The files that the caller has sent to this task. */
  get files(): Part[] {
    return filesIn([...this.untyped.history.filter((_, index) => index % 2 === 0), this.message]);
  }

  /** Aborts when the task is canceled, times out or is interrupted. Pass it to what you await. */
  get signal(): AbortSignal {
    return this.untyped.signal;
  }

  /** The JSON that was last kept with this task, if any was. */
  get state(): Context["state"] {
    return this.untyped.state;
  }

  /** Keeps JSON with the task, for its later turns and its workers. No caller sees it. */
  setState(state: unknown): void {
    this.untyped.setState(state);
  }

  /** The earlier messages and results of this caller's conversation, the newest first. */
  conversation(limit?: number): Promise<Message[]> {
    return this.untyped.conversation(limit);
  }

  /** Tells subscribers how the work is going. */
  progress(message: Parts | Message): Promise<void> {
    return this.untyped.progress(message);
  }

  /**
   * Sends a chunk ahead of the result. One that breaks the contract throws a `ParseError` at once,
   * so that it fails the task even if the call is not awaited.
   */
  chunk(value: Chunk): Promise<void> {
    return sendChunk(this.#skill, value, this.#asText, this.untyped);
  }

  /** Sends a file with the result. Throws if the contract's `outputFiles` rule it out. */
  attachFile(file: Part): Promise<void> {
    checkFiles([file], this.#skill.outputFiles);
    return this.attach(file, { name: file.filename });
  }

  /** Adds an artifact that the contract does not describe. */
  attach(content: Parts | Artifact, options?: { name?: string }): Promise<void> {
    return this.untyped.attach(content, options);
  }

  /** Return this to ask the caller. The handler is then called again, with the answer. */
  ask(question: keyof Answers & string, prompt: string): Outcome {
    return askOutcome(this.#skill, question, prompt, this.untyped.history, this.#asText);
  }
}

/** Checks a chunk against the contract, and gives it to a plain context or handle. */
export function sendChunk<T>(
  { id, chunk }: Skill,
  value: unknown,
  asText: boolean,
  target: { chunk(content: Parts): Promise<T> },
): Promise<T> {
  if (!chunk) throw new TypeError(`The contract of ${id} has no stream.`);
  const send = (part: Part) => target.chunk(asText ? [part, textPart(part, "\n")] : part);
  const part = typedPart(chunk, value);
  // An author's own schema may validate asynchronously.
  if (part.data instanceof Promise) return part.data.then((data) => send({ ...part, data }));
  return send(part);
}
