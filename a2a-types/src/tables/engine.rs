//! The constants of the task engine.

table! {
    /// How many bytes a handler may queue before it waits for the store.
    number BATCH_BYTES = { 64 << 10 };
    /// How long a handler that never waits may keep its output from being committed.
    number TIME_SLICE_MILLISECONDS = 5;
    /// How many batches of output a thread commits in a second, before they begin to wait.
    number BATCHES_PER_SECOND = 5000;
    /// The longest that a batch waits for its turn, while it gathers more output.
    number MAX_GATHER_MILLISECONDS = 50;
    /// How long a sender who does not block waits for a reply in place of the task.
    number REPLY_GRACE_MILLISECONDS = 50;
    /// The pause before a message looks again at a task that another is claiming.
    number CONTENTION_MILLISECONDS = 5;
    /// The pause before a failed commit is tried again. It doubles each time.
    number FIRST_RETRY_MILLISECONDS = 100;
    /// The longest such pause.
    number MAX_RETRY_MILLISECONDS = 2000;
    /// How much of a log a follower reads at once, or keeps waiting.
    number READ_BYTES = { 256 << 10 };
    /// How much it reads while the memory budget is spent.
    number SMALL_READ_BYTES = { 8 << 10 };
    /// A page of tasks ends once it holds this many bytes.
    number PAGE_BYTES = { 8 << 20 };
    /// The most bytes of earlier tasks that are read for a conversation.
    number CONVERSATION_BYTES = { 16 << 20 };
    /// How many messages of a conversation a handler gets unless it says.
    number CONVERSATION_MESSAGES = 50;
    /// How often a worker looks whether the handler has let go of its task.
    number HANDOVER_MILLISECONDS = 50;
    /// How many Python handlers that are plain functions run at once.
    number HANDLER_THREADS = 64;
    /// What a context id begins with once it is scoped to its owner.
    text SCOPED_PREFIX = "scoped-";
    /// The pause before a store that was down is read again, or given a claimed task's webhook.
    number READ_RETRY_MILLISECONDS = 500;
    /// How long a stopping replica waits for its last commits, and then for its last events.
    number FLUSH_SECONDS = 2;
    /// The longest pause between two purges of finished tasks.
    number PURGE_SECONDS = 60;
    /// The most characters in a tenant, a context id or a webhook's id.
    number MAX_ID_LENGTH = 256;

    /// The line that is logged for each turn.
    sentence turn_ended(task_id, skill, state, milliseconds) = "turn ended: task={task_id} skill={skill} state={state} duration_ms={milliseconds}";

    /// The status of a task whose handler raised an error.
    text FAILED = "The agent failed.";
    /// The status of a task that ran out of time.
    text TIMED_OUT = "The task timed out.";
    /// The status of a task whose replica stopped or died under it.
    text INTERRUPTED = "The task was interrupted.";
    /// The status of a task whose question has expired.
    text UNANSWERED = "The task was not answered in time.";
    /// Stands in a history where the caller's reply would, after a callback continued the task.
    text AUTHORIZED_ELSEWHERE = "Authorization was handled outside this conversation.";
    /// The status of a task whose output went past the limit.
    sentence too_large(limit) = "The task grew past its limit of {limit} bytes.";
    /// Refuses a message during a drain.
    text SHUTTING_DOWN = "The agent is shutting down.";
    /// Refuses a message when too many tasks run.
    sentence at_capacity(limit) = "The agent is at its limit of {limit} tasks.";
    /// Says that a change may have been stored or not.
    text OUTCOME_UNKNOWN = "The task store did not answer, so the call may have taken effect.";
    /// Says that a message was taken, though its task cannot be shown.
    sentence unreadable(task_id) = "Task {task_id} has begun, but cannot be read now.";
    /// Refuses a message to a finished task.
    sentence ended_as(state) = "The task has ended as {state}. Send the message without a taskId.";
    /// Refuses a message to a working task.
    text STILL_WORKING = "The task is still working, and takes a message only when it asks for one.";
    /// Refuses to cancel a finished task.
    text NOT_CANCELABLE = "The task has already ended.";
    /// Refuses a subscription to a finished task.
    text NOTHING_TO_FOLLOW = "The task has ended, so it has no events to follow.";
    /// Refuses to list tasks.
    text NO_ANONYMOUS_LISTING = "Anonymous callers cannot list tasks, since they would see each other's. Get a task by its id instead.";
    /// Refuses a part.
    sentence unsupported_part(index, modes) = "The media type of message.parts[{index}] is not supported. The agent takes: {modes}.";
    /// Refuses to make a worker.
    text WORKER_NEEDS_DATABASE = "A worker needs the agent's database. Set DATABASE_URL.";
    /// Ends a stream during a drain.
    text STREAM_CLOSED = "The agent is shutting down. Subscribe again.";
    /// Ends a stream whose reader has stopped.
    text STREAM_STALLED = "This stream stalled and fell too far behind. Subscribe again.";
    /// Ends the stream of a task that is gone.
    text DELETED = "The task has been deleted.";

    /// The fault of an id that some store could not hold.
    sentence unstorable_id(limit) = "must be at most {limit} characters, none of them NUL";
    /// The fault of a message's context id.
    text OTHER_CONTEXT = "is not the context of the task";
    /// The fault of a message for which its task has no room.
    sentence no_room(limit) = "would take the task past its limit of {limit} bytes";
    /// The fault of a count.
    text NEGATIVE = "must not be negative";
    /// The fault of a missing field.
    text REQUIRED = "is required";
    /// The fault of a page's size.
    sentence page_size_range(limit) = "must be between 1 and {limit}";
    /// The fault of a page token.
    text UNKNOWN_TOKEN = "is not a token that this agent gave out";
}
