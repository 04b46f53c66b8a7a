/** The ways in which a task stops short of its result. */

import { ClientError } from "../../client/index.js";
import { KIND } from "../../core/copies.js";
import { textOf } from "../../core/fold.js";
import { type Task, TaskState } from "../../types.js";
import { type Question, readQuestion } from "../structured-input.js";

/** A task stopped without a result. The text ends with the agent's reason, if it gave one. */
export class TaskError extends ClientError {
  static override readonly [KIND]: string = "TaskError";
  static readonly summary: string = "The task stopped";
  /** The task as it stood then. */
  readonly task: Task;

  constructor(task: Task) {
    const said = task.status.message && textOf(task.status.message);
    super(said ? `${new.target.summary}: ${said}` : new.target.summary);
    this.task = task;
  }
}

/** The task failed or timed out. */
export class TaskFailedError extends TaskError {
  static override readonly [KIND]: string = "TaskFailedError";
  static override readonly summary = "The task failed";
}

/** The agent declined the task. */
export class TaskRejectedError extends TaskError {
  static override readonly [KIND]: string = "TaskRejectedError";
  static override readonly summary = "The task was rejected";
}

/** The task was canceled. */
export class TaskCanceledError extends TaskError {
  static override readonly [KIND]: string = "TaskCanceledError";
  static override readonly summary = "The task was canceled";
}

/** The task waits for authorization. Any message to it continues it. */
export class AuthRequiredError extends TaskError {
  static override readonly [KIND]: string = "AuthRequiredError";
  static override readonly summary = "The task needs authorization";
}

/** The task waits on a question that the call cannot answer. Follow it to answer later. */
export class InputRequiredError extends TaskError {
  static override readonly [KIND]: string = "InputRequiredError";
  static override readonly summary = "The task needs an answer";

  /** The question, unless the agent asked in plain words alone. */
  get question(): Question | undefined {
    return this.task.status.message && readQuestion(this.task.status.message);
  }
}

/** The error for a task that has stopped in any state but completed. */
export function taskError(task: Task): TaskError {
  const byState: Partial<Record<TaskState, typeof TaskError>> = {
    [TaskState.Failed]: TaskFailedError,
    [TaskState.Rejected]: TaskRejectedError,
    [TaskState.Canceled]: TaskCanceledError,
    [TaskState.AuthRequired]: AuthRequiredError,
    [TaskState.InputRequired]: InputRequiredError,
  };
  return new (byState[task.status.state] ?? TaskError)(task);
}
