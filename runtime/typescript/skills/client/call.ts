/** One call of a typed skill, from its request through its questions to its result. */

import { newId } from "../../client/client.js";
import { markNotRun } from "../../client/errors.js";
import type { CallOptions, Client, Run } from "../../client/index.js";
import { abortable } from "../../client/watchdog.js";
import type { JsonObject } from "../../core/parser.js";
import { InvalidAgentResponseError } from "../../errors.js";
import { CALL_EXTENSIONS } from "../../tables/skills.js";
import {
  type Artifact,
  type Message,
  type Part,
  Role,
  type StreamResponse,
  type Task,
  TaskState,
} from "../../types.js";
import { checkFiles, filesIn } from "../files.js";
import { invalidInput, labels, type PartType, readResult, typedPart } from "../media-types.js";
import { askOf, type Skill } from "../skill.js";
import { answerPart, type Question } from "../structured-input.js";
import { InputRequiredError, taskError } from "./errors.js";

/** For each question an answer, which is given once, or a function that is called each time. */
export type Answerers<Answers> = {
  readonly [Name in keyof Answers]?:
    | Answers[Name]
    | ((question: Question) => Answers[Name] | Promise<Answers[Name]>);
};

/** Settings for following a skill's task. */
export interface FollowOptions<Answers = never> extends CallOptions {
  /** How to answer the skill's questions. One with no answer throws an `InputRequiredError`. */
  answers?: Answerers<Answers>;
  /** Gets each progress report. It may be async. */
  onProgress?: (report: Message) => unknown;
}

/** Settings for calling a skill. */
export interface SkillOptions<Answers = never, Metadata = never> extends FollowOptions<Answers> {
  /** The conversation that the task belongs to. */
  contextId?: string;
  /** Makes the call repeatable: an agent that has seen this id returns the same task. */
  messageId?: string;
  /** Files to send beside the input, such as `{ raw, mediaType: "application/pdf" }`. */
  files?: readonly Part[];
  /** The message's metadata, as the skill's contract describes it. */
  metadata?: Metadata;
}

type Options = Omit<SkillOptions<never, unknown>, "answers"> & { answers?: object };

/**
 * Await it for the result, or iterate it for the chunks first. Nothing is sent before that.
 * A task that stops short of its result throws a `TaskError` from both.
 */
export class SkillCall<Output, Chunk = never, Metadata = never>
  implements Promise<Output>, AsyncIterable<Chunk>
{
  readonly [Symbol.toStringTag] = "SkillCall";
  readonly #client: Client;
  readonly #skill: Skill<unknown, Output, Chunk>;
  readonly #options: CallOptions;
  readonly #onProgress: Options["onProgress"];
  readonly #answers: Map<string, unknown>;
  readonly #answered = new Set<string>();
  readonly #partsSeen = new Map<string, number>();
  readonly #chunks: Part[] = [];
  #chunksTaken = 0;
  #taskId: string | undefined;
  #task: Task | undefined;
  #run: Run | undefined;
  #end: Task | Message | undefined;
  /** The step under way, which all who wait share. */
  #stepping: Promise<void> | undefined;
  #failure: { error: unknown } | undefined;

  /** Generated clients make calls: of a new task from its request, or of an existing one. */
  constructor(
    client: Client,
    skill: Skill<unknown, Output, Chunk>,
    start: { request: unknown } | { taskId: string },
    given: Options = {},
  ) {
    const { answers = {}, onProgress, contextId, messageId, files = [], metadata, ...rest } = given;
    this.#client = client;
    this.#skill = skill;
    this.#options = { ...rest, extensions: [...(rest.extensions ?? []), ...CALL_EXTENSIONS] };
    this.#onProgress = onProgress;
    this.#answers = new Map(Object.entries(answers));
    try {
      if ("taskId" in start) {
        this.#taskId = start.taskId;
      } else {
        checkFiles(files, skill.inputFiles);
        const kind = metadata === undefined ? undefined : skill.inputMetadata;
        const data = kind && (checkedPart(kind, metadata, "message.metadata").data as JsonObject);
        const parts = [checkedPart(skill.input, start.request), ...files];
        this.#send({ parts, contextId, messageId, metadata: data });
      }
    } catch (error) {
      this.#failure = { error: markNotRun(error) };
    }
  }

  /** The task's id, once known. */
  get taskId(): string | undefined {
    return this.#taskId;
  }

  /** The task with every event so far applied. */
  get task(): Task | undefined {
    return this.#run?.task ?? this.#task;
  }

  /** The files that the task has given so far. */
  get files(): Part[] {
    return filesIn(this.task?.artifacts ?? []);
  }

  /** The result's metadata, once the result has come, if the agent gave any. */
  get metadata(): Metadata | undefined {
    const data = this.#outputPart()?.metadata;
    const kind = this.#skill.outputMetadata;
    return kind && data && (readResult(kind, { data }) as Metadata);
  }

  /** Sends the request, and returns the id to follow it by. Undefined if there is no task. */
  async start(): Promise<string | undefined> {
    while (!this.#end && !this.task) await this.#advance();
    return this.#taskId;
  }

  /** Waits for the task to complete, and returns its output. */
  async result(): Promise<Output> {
    while (!this.#end) await this.#advance();
    const { output } = this.#skill;
    if (!output) return undefined as Output;
    const part = this.#outputPart();
    if (part) return readResult(output, part);
    throw new InvalidAgentResponseError(`The task completed with no ${output.mediaType}`);
  }

  /** Asks the agent to cancel the task, even after the call's signal has aborted. */
  async cancel(): Promise<void> {
    const id = this.#taskId ?? (await this.start());
    if (id) await this.#client.cancelTask({ id }, { ...this.#options, signal: undefined });
  }

  /** Releases the connection. The task goes on, and using the call again rejoins it. */
  async close(): Promise<void> {
    await this.#leave()?.[Symbol.asyncIterator]().return?.();
  }

  /** The chunks. Leaving the loop early closes the call. */
  async *[Symbol.asyncIterator](): AsyncGenerator<Chunk, void> {
    const { chunk } = this.#skill;
    try {
      while (!this.#end || this.#chunksTaken < this.#chunks.length) {
        const part = this.#chunks[this.#chunksTaken];
        if (part && chunk) {
          this.#chunksTaken++;
          yield readResult(chunk, part);
        } else {
          await this.#advance();
        }
      }
    } finally {
      // A step under way means that someone else still waits for the result.
      if (!this.#stepping) await this.close();
    }
  }

  // biome-ignore lint/suspicious/noThenProperty: a call is awaited like a promise
  readonly then: Promise<Output>["then"] = (...handlers) => this.result().then(...handlers);
  readonly catch: Promise<Output>["catch"] = (handler) => this.result().catch(handler);
  readonly finally: Promise<Output>["finally"] = (handler) => this.result().finally(handler);

  #outputPart(): Part | undefined {
    const { output } = this.#skill;
    return output && this.#end && partsOf(this.#end).findLast((each) => labels(output, each));
  }

  async #advance(): Promise<void> {
    if (this.#failure) throw this.#failure.error;
    this.#stepping ??= this.#step()
      .catch((error) => {
        this.#failure = { error: this.#taskId ? markNotRun(error, false) : error };
        return this.close();
      })
      .finally(() => {
        this.#stepping = undefined;
      });
    await this.#stepping;
  }

  /** Takes in one event, or the end of a turn. */
  async #step(): Promise<void> {
    if (!this.#run) {
      if (!this.#taskId) throw new Error("The call was closed before its task was known");
      this.#run = this.#client.follow(this.#taskId, this.#options);
    }
    const run = this.#run;
    const next = await run[Symbol.asyncIterator]().next();
    this.#taskId = run.taskId ?? this.#taskId;
    if (!next.done) return this.#note(next.value);
    const end = await run.result();
    this.#leave();
    if ("status" in end && end.status.state !== TaskState.Completed) {
      this.#send({ parts: [await this.#answerTo(end)], taskId: end.id, contextId: end.contextId });
    } else {
      this.#end = end;
    }
  }

  async #note({ task, statusUpdate, artifactUpdate }: StreamResponse): Promise<void> {
    const seen = ({ artifactId }: Artifact) => this.#partsSeen.get(artifactId) ?? 0;
    if (artifactUpdate) {
      const { artifact, append } = artifactUpdate;
      this.#collect(artifact, 0, (append ? seen(artifact) : 0) + artifact.parts.length);
    }
    // Each later turn opens with a snapshot, which repeats the chunks of the earlier ones.
    for (const each of task?.artifacts ?? []) this.#collect(each, seen(each), each.parts.length);
    const { state, message } = (statusUpdate ?? task)?.status ?? {};
    if (state === TaskState.Working && message) await this.#within(this.#onProgress?.(message));
  }

  /** Waits for what one of the caller's functions returned, until the call's signal aborts. */
  #within(result: unknown): Promise<unknown> {
    return abortable(Promise.resolve(result), this.#options.signal);
  }

  #collect({ artifactId, parts }: Artifact, firstNew: number, total: number): void {
    const { chunk } = this.#skill;
    this.#partsSeen.set(artifactId, total);
    for (const part of parts.slice(firstNew)) {
      if (chunk && labels(chunk, part)) this.#chunks.push(part);
    }
  }

  /** The answer to the question that the task waits on. Throws if the call has none. */
  async #answerTo(task: Task): Promise<Part> {
    const error = taskError(task);
    const question = error instanceof InputRequiredError ? error.question : undefined;
    // The same id again means that the agent refused our answer.
    if (!question || this.#answered.has(question.id)) throw error;
    const ask = askOf(this.#skill, question.name);
    let answer = this.#answers.get(question.name);
    if (!ask || answer === undefined) throw error;
    if (typeof answer === "function") answer = await this.#within(answer(question));
    else this.#answers.delete(question.name);
    this.#answered.add(question.id);
    return answerPart(question, checkedPart(ask, answer));
  }

  #send({ messageId, ...fields }: Partial<Message> & Pick<Message, "parts">): void {
    const { output, chunk, outputFiles = [] } = this.#skill;
    const typed = [output, chunk].flatMap((each) => each?.mediaType ?? []);
    const message = { ...fields, messageId: messageId ?? newId(), role: Role.User };
    const configuration = { acceptedOutputModes: [...typed, ...outputFiles, "text/plain"] };
    this.#run = this.#client.run({ message, configuration }, this.#options);
  }

  #leave(): Run | undefined {
    const run = this.#run;
    this.#task = this.task;
    this.#run = undefined;
    return run;
  }
}

/** Refuses a value that breaks the contract, with the error that the agent would send. */
function checkedPart(type: PartType, value: unknown, field = "message.parts[0].data"): Part {
  try {
    return typedPart(type, value);
  } catch (error) {
    throw markNotRun(invalidInput(field, error));
  }
}

/** Where an output may be. Other agents put it in a reply or in the last status too. */
function partsOf(end: Task | Message): Part[] {
  const holders = "status" in end ? [end.status.message, ...(end.artifacts ?? [])] : [end];
  return holders.flatMap((holder) => holder?.parts ?? []);
}
