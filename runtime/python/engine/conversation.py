"""What was said earlier in a caller's conversation."""

from ..server import CallContext
from ..tables import engine as table
from ..types import Message, Role, Task, TaskState
from .identity import is_unique
from .log import task_json
from .store.base import Head, Query, Store
from .tasks import FIRST_PAGE


async def recall(store: Store, current: Head, call: CallContext, limit: int) -> list[Message]:
    """The messages and results of the conversation's other tasks, the newest first."""
    if call.caller is None and not is_unique(current.context_id):
        return []
    query = Query(current.owner, current.context_id, None, 0, FIRST_PAGE, limit + 1, True)
    messages: list[Message] = []
    room = table.CONVERSATION_BYTES
    for head in (await store.page(query))[0]:
        if head.id != current.id and len(messages) < limit and head.version <= room:
            room -= head.version
            log = await store.read(head.id, 0, head.version)
            messages += reversed(_messages(Task.from_json(task_json(head, log))))
    return messages[:limit]


def _messages(task: Task) -> list[Message]:
    results = [
        Message(
            message_id=artifact.artifact_id,
            task_id=task.id,
            context_id=task.context_id,
            role=Role.AGENT,
            parts=artifact.parts,
        )
        for artifact in task.artifacts
    ]
    messages = [*task.history, *results]
    closing = task.status.message if task.status.state is TaskState.COMPLETED else None
    # A typed skill repeats its result's text in its status, for callers who read only that.
    if closing and not (results and results[-1].parts[-len(closing.parts) :] == closing.parts):
        messages.append(closing)
    return messages
