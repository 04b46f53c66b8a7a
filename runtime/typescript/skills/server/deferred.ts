/** A deferred task of a typed skill. */

import type { DeferredTask, Outcome, Parts } from "../../engine/index.js";
import type { Message, Part } from "../../types.js";
import { checkFiles, filesIn } from "../files.js";
import { labels, readPart } from "../media-types.js";
import type { Skill } from "../skill.js";
import { sendChunk } from "./context.js";
import { askOutcome } from "./questions.js";
import { notedSelection, outcomeOf, withNote } from "./route.js";
import { readMetadata } from "./selection.js";

/**
 * A `DeferredTask` that takes only what the skill's contract allows.
 *
 * ```ts
 * const report = new DeferredSkill(skills.REPORT, await worker.take(taskId));
 * await report.finish({ revenue: 120 });
 * ```
 */
export class DeferredSkill<
  Output,
  Chunk,
  Input = unknown,
  Name extends string = string,
  InputMetadata = unknown,
  OutputMetadata = unknown,
> {
  /** The files that the caller has sent to this task. */
  readonly files: Part[];
  /** Set this before `finish`, to send it with the output. */
  outputMetadata: OutputMetadata | undefined;
  readonly #skill: Skill;
  readonly #input: Part;
  readonly #asText: boolean;

  constructor(
    skill: Skill<Input, Output, Chunk, Name, InputMetadata, OutputMetadata>,
    /** The plain handle, with the task, its state and attachments. */
    readonly untyped: DeferredTask,
  ) {
    const { task, note } = untyped;
    const noted = notedSelection(task);
    if (skill.id !== (noted?.skillId ?? note.skillId)) {
      throw new TypeError(`Task ${task.id} is not a deferred task of ${skill.id}.`);
    }
    this.files = filesIn(task.history?.filter((_, index) => index % 2 === 0) ?? []);
    this.#skill = skill;
    const labelled = task.history?.[0]?.parts.find((part) => labels(skill.input, part));
    this.#input = labelled ?? noted?.part ?? { data: note.input ?? null };
    this.#asText = !labelled;
  }

  /** The input that the skill's handler was given. */
  async request(): Promise<Input> {
    return readPart(this.#skill.input, this.#input) as Input;
  }

  /** The metadata of the task's first message. */
  async inputMetadata(): Promise<InputMetadata> {
    const first = this.untyped.task.history?.[0];
    return (first && readMetadata(this.#skill, first)) as InputMetadata;
  }

  /** Whether the work should stop, because the task takes no more of it. */
  canceled(): Promise<boolean> {
    return this.untyped.canceled();
  }

  /** Tells subscribers how the work is going. */
  progress(message: Parts | Message): Promise<boolean> {
    return this.untyped.progress(message);
  }

  /** Sends a chunk ahead of the result. Rejects if it breaks the contract. */
  async chunk(value: Chunk): Promise<boolean> {
    return sendChunk(this.#skill, value, this.#asText, this.untyped);
  }

  /** Sends a file with the result. Rejects if the contract's `outputFiles` rule it out. */
  async attachFile(file: Part): Promise<boolean> {
    checkFiles([file], this.#skill.outputFiles);
    return this.untyped.attach(file, { name: file.filename });
  }

  /** Asks the caller. The skill's handler is then called again, with the answer. */
  async ask(question: Name, prompt: string): Promise<boolean> {
    const { history = [] } = this.untyped.task;
    return this.finish(askOutcome(this.#skill, question, prompt, history, this.#asText));
  }

  /** Takes what the handler would return. Rejects if an output breaks the contract. */
  async finish(result: Output | Outcome): Promise<boolean> {
    const { task, note } = this.untyped;
    const outcome = await outcomeOf(this.#skill, result, this.#asText, this.outputMetadata);
    const ids = { taskId: task.id, contextId: task.contextId ?? "" };
    return this.untyped.finish("input" in note ? withNote(outcome, note, ids) : outcome);
  }
}
