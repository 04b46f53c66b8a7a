/** What a handler is given, and how one is chosen. */

import type { Json } from "../core/wire.js";
import type { CallContext, Caller } from "../server/index.js";
import * as table from "../tables/engine.js";
import type {
  Artifact,
  Message,
  SendMessageRequest,
  Task,
  TaskArtifactUpdateEvent,
} from "../types.js";
import type { Conversations } from "./conversation.js";
import type { Parts, Result } from "./outcome.js";
import type { Writer } from "./writer.js";

/** Handles one message: one turn of a task. */
export type Handler = (
  message: Message,
  context: Context,
) => Result | Promise<Result> | Promise<void>;

/** What runs for a message. */
export interface Admission {
  readonly handler: Handler;
  /** The skills whose security requirements the caller must meet. By default, all of them. */
  readonly skills?: readonly string[];
  /** How long the turn may take, instead of the limit `taskTimeoutSeconds`. 0 is no limit. */
  readonly timeoutSeconds?: number;
}

/** Sees a message, and the task it continues, before anything is stored. May throw an `A2AError`. */
export type Admit = (
  message: Message,
  task: Task | undefined,
  call: CallContext,
  requestMetadata?: SendMessageRequest["metadata"],
) => Admission | Promise<Admission>;

/** A handler of every message, or what chooses a handler for each. */
export type Handlers = Handler | { admit: Admit };

/** Where a chunk goes. */
export interface ChunkOptions {
  /** The artifact's name. Chunks without one share an artifact. */
  name?: string;
  /** Ends the artifact early. Returning from the handler ends every artifact. */
  last?: boolean;
}

/**
 * A handler's view of its task, and its way to report while it works.
 * Its methods wait when the handler outruns the store, and reject once `signal` has aborted.
 */
export class Context {
  readonly #writer: Writer;
  readonly #conversations: Pick<Conversations, "scope" | "recall">;
  #state: Json | undefined;

  constructor(
    writer: Writer,
    /** The whole request, with its metadata and the output modes that the caller accepts. */
    readonly request: SendMessageRequest,
    /** The call that brought the message: its tenant, headers and extensions. */
    readonly call: CallContext,
    /** The task as it stood before this message. Undefined on its first turn. */
    readonly task: Task | undefined,
    state: Json | undefined,
    conversations: Pick<Conversations, "scope" | "recall">,
  ) {
    this.#state = state;
    this.#conversations = conversations;
    this.#writer = writer;
  }

  /** The task's id. */
  get taskId(): string {
    return this.#writer.head.id;
  }

  /** The id of the conversation, scoped to its owner. The message has the caller's own. */
  get contextId(): string {
    return this.#conversations.scope(this.#writer.head, this.call);
  }

  /** Who sent the message. Undefined when the agent takes anonymous calls. */
  get caller(): Caller | undefined {
    return this.call.caller;
  }

  /** The task's earlier messages: the caller's, and the agent's questions. */
  get history(): readonly Message[] {
    return this.task?.history ?? [];
  }

  /** Aborts when the task is canceled, times out or is interrupted. Pass it to what you await. */
  get signal(): AbortSignal {
    return this.#writer.signal;
  }

  /** The JSON that was last kept with this task, if any was. */
  get state(): Json | undefined {
    return this.#state;
  }

  /** Keeps JSON with the task, for its later turns and its workers. No caller sees it. */
  setState(state: unknown): void {
    this.#state = this.#writer.output.setState(state);
  }

  /** The earlier messages and results of this caller's conversation, the newest first. */
  async conversation(limit: number = table.CONVERSATION_MESSAGES): Promise<Message[]> {
    const own = [...this.history].reverse().slice(0, Math.max(limit, 0));
    if (own.length >= limit) return own;
    const { head } = this.#writer;
    return own.concat(await this.#conversations.recall(head, this.call, limit - own.length));
  }

  /** Tells subscribers how the work is going. */
  progress(message: Parts | Message): Promise<void> {
    return this.#writer.write((output) => output.progress(message));
  }

  /** Appends to the artifact called `name`, or to the one with the given artifact's id. */
  chunk(content: Parts | Artifact, options?: ChunkOptions): Promise<void> {
    return this.#writer.write(({ artifacts }) =>
      artifacts.chunk(content, options?.name, options?.last),
    );
  }

  /** Adds a whole artifact, replacing any with the same `name` or id. */
  attach(content: Parts | Artifact, options?: Pick<ChunkOptions, "name">): Promise<void> {
    return this.#writer.write(({ artifacts }) => artifacts.attach(content, options?.name));
  }

  /** Passes on another agent's artifact update as this task's, with its flags as they are. */
  forward(update: TaskArtifactUpdateEvent): Promise<void> {
    return this.#writer.write(({ artifacts }) => artifacts.forward(update));
  }
}
