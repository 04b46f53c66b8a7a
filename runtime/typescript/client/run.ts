/** Follows a task to its end, across broken streams and agents that do not stream. */

import { TaskFold, textOf } from "../core/fold.js";
import { A2AError } from "../errors.js";
import { GET_TASK, SEND_MESSAGE, SEND_STREAMING_MESSAGE, SUBSCRIBE_TO_TASK } from "../protocol.js";
import { POLL_SPEEDUP, SLOWEST_POLL, UNKNOWN_ID } from "../tables/client.js";
import {
  isInterrupted,
  isTerminal,
  type Message,
  Role,
  type SendMessageRequest,
  type StreamResponse,
  type Task,
  TaskState,
} from "../types.js";
import type { Channel } from "./channel.js";
import { CallTimeoutError, didNotRun, isNotOffered, isTransient, markNotRun } from "./errors.js";
import type { CallOptions } from "./options.js";
import { backoff } from "./retry.js";
import { aligned, difference } from "./snapshots.js";
import { endsStream, stateOf } from "./transport.js";
import { sleep } from "./watchdog.js";

type Events = AsyncGenerator<StreamResponse, void>;

/**
 * One turn of a task, as an async iterable of events with no gap and no repeat.
 * It ends when the task is terminal or interrupted. Leaving early does not cancel the task.
 */
export class Run implements AsyncIterable<StreamResponse> {
  readonly #channel: Channel;
  readonly #options: CallOptions;
  readonly #events: Events;
  readonly #fold = new TaskFold();
  #taskId: string | undefined;
  #reply: Message | undefined;
  #progress: Message | undefined;
  #failure: unknown;
  #settled = false;

  constructor(channel: Channel, start: SendMessageRequest | string, options: CallOptions) {
    this.#channel = channel;
    this.#options = options;
    if (typeof start === "string") this.#taskId = start;
    this.#events =
      typeof start === "string"
        ? this.#newEvents(this.#watch({ id: start }, 0))
        : this.#newEvents(this.#send(start), start.message.taskId);
  }

  /** The task with every event so far applied. */
  get task(): Task | undefined {
    return this.#fold.task;
  }

  /** The task's id, once known. `Client.follow` reattaches with it. */
  get taskId(): string | undefined {
    return this.#taskId;
  }

  /** Waits for the end, and returns the task or the agent's direct reply. */
  async result(): Promise<Task | Message> {
    for await (const _ of this.#events);
    const outcome = this.#settled && (this.#reply ?? this.task);
    if (outcome) return outcome;
    throw this.#failure ?? new Error("The run was closed before it ended");
  }

  [Symbol.asyncIterator](): AsyncIterator<StreamResponse, void> {
    return this.#events;
  }

  /**
   * Passes events on, with each snapshot after the first turned into what is new in it.
   * A later turn's opening snapshot may be stale, and still show the question of the turn before.
   */
  async *#newEvents(source: Events, continued?: string): Events {
    let mayBeStale = !!continued;
    try {
      for await (const received of source) {
        const known = received.task && this.task;
        for (const event of known ? difference(known, received.task) : [received]) {
          this.#apply(event);
          yield event;
        }
        if (known) {
          // Some agents end with a task that leaves out what they have streamed.
          const task = { ...received.task };
          if (known.artifacts && !task.artifacts?.length) task.artifacts = known.artifacts;
          const hasSpoken = known.history?.some(({ role }) => role === Role.Agent);
          if (hasSpoken && !task.history?.length) task.history = known.history;
          this.#apply({ task });
        }
        // A stream may stay open while its task waits for the caller.
        const state = stateOf(received);
        if (state && isInterrupted(state) && !(mayBeStale && received.task)) return;
        mayBeStale = false;
      }
    } catch (error) {
      this.#failure = error;
      this.#settled = false;
      if (error instanceof A2AError) error.taskId = this.#taskId ?? continued;
      throw this.#taskId ? markNotRun(error, false) : error;
    }
  }

  async *#send(request: SendMessageRequest): Events {
    try {
      yield* this.#deliver(request);
    } catch (error) {
      if (!isTransient(error)) throw error;
      this.#settled = false;
      if (!this.#taskId) {
        const task = await this.#taskIfDelivered(request, error);
        if (!task) throw error;
        yield { task };
      }
    }
    if (!this.#settled) yield* this.#watch({ id: this.#taskId ?? "", tenant: request.tenant }, 1);
  }

  /** Sends the message so that its task's id comes at once: a proxy cuts a silent request. */
  async *#deliver(request: SendMessageRequest): Events {
    const channel = this.#channel;
    if (channel.streams) {
      try {
        return yield* channel.stream(SEND_STREAMING_MESSAGE, request, this.#options);
      } catch (error) {
        if (this.task || this.#reply || !isNotOffered(error)) throw error;
      }
    }
    // A later turn blocks, since an immediate answer may still show the last turn's question.
    const configuration = { ...request.configuration, returnImmediately: true };
    const sent = request.message.taskId ? request : { ...request, configuration };
    const response = await channel.call(SEND_MESSAGE, sent, this.#options);
    channel.streams = false;
    yield response;
  }

  /** The task of a later turn whose answer was lost, if the message did reach it. */
  async #taskIfDelivered({ message, tenant }: SendMessageRequest, error: unknown) {
    const { taskId: id, messageId } = message;
    if (!id || didNotRun(error) || error instanceof CallTimeoutError) return undefined;
    const task = await this.#channel
      .call(GET_TASK, { id, tenant }, this.#options)
      .catch((cause) => {
        if (!(cause instanceof A2AError)) throw cause;
      });
    if (!task) return undefined;
    const hasIt = task.history?.some((it) => it.messageId === messageId);
    return (hasIt ?? !isInterrupted(task.status.state)) ? task : undefined;
  }

  /** Subscribes, or else polls, until the task settles. Each round starts with a snapshot. */
  async *#watch(request: { id: string; tenant?: string }, rounds: number): Events {
    const channel = this.#channel;
    const { retry = channel.defaults.retry, signal = channel.defaults.signal } = this.#options;
    // In 0.3 a subscription starts with no snapshot, so what it missed cannot be told.
    let subscribe = channel.streams && !channel.endpoint.isLegacy;
    do {
      if (rounds)
        await sleep(backoff(Math.min(rounds, SLOWEST_POLL), retry) / POLL_SPEEDUP, signal);
      rounds++;
      if (subscribe) {
        subscribe = false;
        try {
          const events = channel.stream(SUBSCRIBE_TO_TASK, request, this.#options);
          for await (const event of aligned(events)) {
            subscribe = true;
            yield event;
          }
        } catch (error) {
          // Agents refuse to subscribe to a finished task in many ways. A poll will tell.
          if (subscribe ? !isTransient(error) : !(error instanceof A2AError)) throw error;
        }
      }
      if (!subscribe) yield { task: await channel.call(GET_TASK, request, this.#options) };
    } while (!this.#settled);
  }

  #apply(event: StreamResponse): void {
    const [before, { message }] = [this.task, event];
    // Some agents stream their answer as messages of the task, which join its history.
    if (!message || (before && joins(message, before))) this.#fold.apply(event);
    const { task } = this;
    if (task && event.statusUpdate) this.#keepLastProgress(task);
    // Some agents send more after the last status. The task is finished all the same.
    const finished = !!task && isTerminal(task.status.state);
    this.#taskId = task?.id ?? this.#taskId;
    this.#reply = finished ? undefined : event.message;
    this.#settled = finished || endsStream(event);
  }

  /** Some agents give their answer as progress, and then complete with nothing. */
  #keepLastProgress({ id, status: { state, message }, artifacts }: Task): void {
    const progress = this.#progress;
    this.#progress = state === TaskState.Working ? (message ?? progress) : undefined;
    if (progress && state === TaskState.Completed && !message && !artifacts?.length) {
      this.#fold.apply({ message: { ...progress, taskId: id } });
    }
  }
}

/** Whether a streamed message is the task's. After the end it counts only as a late answer. */
function joins(message: Message, task: Task): boolean {
  const isOwn = (message.taskId ?? task.id) === task.id || task.id === UNKNOWN_ID;
  return isOwn && !(isTerminal(task.status.state) && textOf(task));
}
