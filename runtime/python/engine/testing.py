"""Calling a handler from a test, with no agent around it."""

from collections.abc import Sequence

from ..server import CallContext, Caller
from ..types import Message, Part, Role, SendMessageRequest, Task, TaskState
from .context import Context
from .identity import new_id, owner_key
from .log import entry_of, new_status, task_json
from .outcome import Result
from .output import Output
from .store.base import Entry, Head
from .writer import Listener, Writer


class ReadyContext(Context):
    """A context that keeps what it is told. Nothing stands between a test and an exception.

    >>> context = ReadyContext("Ann")
    >>> result = await hello(context.message, context)
    >>> (await context.task_after(result)).text

    Args:
        history: The task's earlier messages, which make this a later turn.
        conversation: The messages of the conversation's other tasks, the newest first.
    """

    def __init__(
        self,
        message: str | Message = "",
        *,
        caller: Caller | None = None,
        history: Sequence[Message] = (),
        state: object = None,
        conversation: Sequence[Message] = (),
    ) -> None:
        if isinstance(message, str):
            message = Message(message_id=new_id(), role=Role.USER, parts=[Part(text=message)])
        self.message = message
        owner = owner_key("", None, caller.id if caller else None)
        status, at = new_status(TaskState.WORKING)
        ids = (message.task_id or new_id(), owner, message.context_id or new_id())
        head = Head(*ids, TaskState.WORKING, status.body, at, 0, None, True)
        self._log: list[Entry] = [entry_of("message", it.to_json()) for it in (*history, message)]
        task = Task.from_json(task_json(head, self._log[:-1])) if history else None
        call = CallContext(caller=caller)

        async def recall(head: Head, call: CallContext, limit: int) -> list[Message]:
            return list(conversation[:limit])

        async def commit(*_: object) -> bool:
            return True

        output = Output(head, (), 2**63)
        writer = Writer(head, output, commit, self._log, Listener(), call.hold)
        super().__init__(writer, SendMessageRequest(message=message), call, task, state, recall)

    async def task_after(self, result: Result) -> Task:
        """The task that the caller would see, given what the handler returned."""
        self._writer.output.artifacts.close_all()
        self._writer.output.end(result)
        await self._writer.finish()
        return Task.from_json(task_json(self._writer.head, self._log))
