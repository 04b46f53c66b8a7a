"""One turn of a task: claim it, run the handler once, record how it ended.

docs/architecture.md draws its stages.
"""

import asyncio
import logging
import time
from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from enum import IntEnum

from ..core.threads import as_async
from ..errors import UnavailableError
from ..server import CallContext
from ..server.memory import reserve_call
from ..tables import engine as table
from ..telemetry import task_span
from ..types import SendMessageRequest, Task
from .background import Background
from .commit import Committer
from .context import Admission, Context, Handler, Recall
from .identity import deadline_after
from .log import last_value
from .outcome import Outcome, Result
from .output import Output
from .store.base import Change, Entry, Head
from .warnings import logger
from .writer import Listener, Writer

_Prepare = Callable[[], Awaitable[object]]


class _Stage(IntEnum):
    CLAIMING = 0
    RUNNING = 1
    VISIBLE = 2
    """There is a task for certain: the handler can no longer reply in its place."""
    ENDED = 3


@dataclass(slots=True)
class Host:
    """What a turn needs of the process that it runs in."""

    committer: Committer
    background: Background
    recall: Recall
    on_end: Callable[[str], object]
    on_lost: Callable[[Change], None]
    """Is given a question or a deferral that was not stored."""


class Turn(Listener):
    """Runs apart from the request that began it, so the task outlives its connection."""

    def __init__(
        self,
        host: Host,
        claim: Change,
        admission: Admission,
        request: SendMessageRequest,
        call: CallContext,
        task: Task | None,
        log: list[Entry],
        keep_log: bool,
        prepare: _Prepare | None,
    ) -> None:
        """Starts to commit the claim, await `prepare`, and run the handler."""
        self.opening = claim.head
        """The task's head when the handler starts."""
        self.log = log
        """The log up to `opening`, and with `keep_log` all that the turn commits."""
        self.is_claimed = False
        """False if another message got there first, in which case nothing runs."""
        skills, timeout = admission.skills or (), admission.timeout_seconds
        commit, limits = host.committer.commit, host.committer.limits
        self._skill = skills[0] if len(skills) == 1 else None
        self._timeout = limits.task_timeout_seconds if timeout is None else timeout
        self._began = time.monotonic()
        existing, deadline = task.artifacts if task else (), deadline_after(self._timeout)
        output = Output(claim.head, existing, limits.max_task_bytes, self._skill, deadline)
        hold = reserve_call(call)
        if not keep_log:  # The request outlives its call, and so the call's share.
            hold.resize(hold.size + max(claim.head.version, call.hold.size), force=True)
        self.writer = Writer(claim.head, output, commit, log if keep_log else None, self, hold)
        self._host = host
        self._stage = _Stage.CLAIMING
        self._needs_check = False
        self._error: Exception | None = None
        self._loop = asyncio.get_running_loop()
        self._timer: asyncio.Handle | None = None
        self._waiter: tuple[_Stage, asyncio.Future[None]] | None = None
        state = last_value(log, "state") if task else None
        context = Context(self.writer, request, call, task, state, host.recall, self._loop)
        run = self._run(claim, prepare, admission.handler, context)
        self._runner: asyncio.Task[None] | None = self._loop.create_task(run)

    def ended(self) -> Awaitable[None]:
        """Waits until the turn's last status is committed, or the turn is lost."""
        return self._reach(_Stage.ENDED)

    async def visible(self) -> None:
        """Waits until the sender can be given either the task or the handler's reply."""
        await self._reach(_Stage.RUNNING)
        if self._stage is _Stage.RUNNING:
            timer = self._loop.call_later(table.REPLY_GRACE_MILLISECONDS / 1000, self.reveal)
            try:
                await self._reach(_Stage.VISIBLE)
            finally:
                timer.cancel()

    def reveal(self) -> None:
        """Settles that there is a task, unless the handler has already replied."""
        if not self.writer.is_over:
            self._advance(_Stage.VISIBLE)

    def fail(self, reason: str) -> None:
        """Fails the task now, whether or not the handler lets itself be cancelled."""
        if self._stage is _Stage.CLAIMING:
            self.abandon()
        elif not self.writer.is_over:
            self._stop_handler()
            self._record(Outcome.fail(reason))
            self._host.background.spawn(self._finish())

    def abandon(self, lost: Change | None = None) -> None:
        """Stops the handler and writes nothing more, because the task is no longer ours."""
        if lost and not (lost.head.replica or lost.head.state.is_terminal):
            self._host.on_lost(lost)
        if self._stage is _Stage.CLAIMING:
            self._error = UnavailableError(table.OUTCOME_UNKNOWN)
        self._stop_handler()
        self._end()

    async def check(self) -> None:
        """Abandons the turn if someone else has ended the task."""
        if self._stage is _Stage.CLAIMING:
            self._needs_check = True
        elif not self.writer.is_over:
            head = await self._host.committer.store.head(self.opening.id)
            if not self.writer.is_over and (head is None or head.replica != self.opening.replica):
                self.abandon()

    async def _run(
        self, claim: Change, prepare: _Prepare | None, handler: Handler, context: Context
    ) -> None:
        # The message is committed before its handler runs, so that no resend can run it again.
        committer = self._host.committer
        try:
            self.is_claimed = await committer.commit(claim) and (
                not prepare or await committer.follow_up(self.opening, prepare)
            )
        except Exception as error:
            self._error = error
        if not self.is_claimed:
            self._end()
            return
        self._advance(_Stage.VISIBLE if context.task else _Stage.RUNNING)
        if self._needs_check:
            self._host.background.spawn(self.check())
        if self._timeout:
            # A timer is costly, and a handler that never waits needs none.
            self._timer = self._loop.call_soon(self._start_timer)
        writer = self.writer
        try:
            with task_span(self.opening.id, self.opening.context_id):
                result = await as_async(handler)(context.request.message, context)
            if writer.is_over:
                return
            writer.output.artifacts.close_all()
            self._record(result)
        except (KeyboardInterrupt, GeneratorExit):
            raise
        except BaseException:
            if writer.is_over:
                return
            logger.exception("The handler of task %s failed", self.opening.id)
            self._record(Outcome.fail(table.FAILED))
        writer.is_over = True
        await writer.finish()
        self._runner = None
        self._end()

    def _start_timer(self) -> None:
        left = self._began + self._timeout - time.monotonic()
        self._timer = self._loop.call_later(left, self.fail, table.TIMED_OUT)

    def _record(self, result: Result) -> None:
        if self.writer.output.end(result, may_reply=self._stage < _Stage.VISIBLE):
            self._advance(_Stage.VISIBLE)

    async def _finish(self) -> None:
        await self.writer.finish()
        self._end()

    def _stop_handler(self) -> None:
        if not self.writer.is_over:
            self.writer.is_over = True
            if self._runner:
                self._runner.cancel()

    def _end(self) -> None:
        if self._stage is _Stage.ENDED:
            return
        if self._timer:
            self._timer.cancel()
        if self._runner:
            # It has been cancelled or has lost the task, and may take a while to end.
            self._host.background.adopt(self._runner)
            self._runner = None
        self.writer.close()
        self._host.on_end(self.opening.id)
        self._advance(_Stage.ENDED)
        if self.is_claimed and logger.isEnabledFor(logging.INFO):
            if self.writer.head.replica:
                self._host.background.spawn(self._log_outside_end())
            else:
                self._log_end(self.writer.head)

    async def _log_outside_end(self) -> None:
        self._log_end(await self._host.committer.store.head(self.opening.id) or self.opening)

    def _log_end(self, head: Head) -> None:
        milliseconds = round((time.monotonic() - self._began) * 1000)
        logger.info(table.turn_ended(head.id, self._skill or "-", head.state, milliseconds))

    def _advance(self, stage: _Stage) -> None:
        if stage > self._stage:
            self._stage = stage
            if self._waiter and stage >= self._waiter[0] and not self._waiter[1].done():
                self._waiter[1].set_result(None)

    async def _reach(self, stage: _Stage) -> None:
        if self._stage < stage:
            future = self._loop.create_future()
            self._waiter = (stage, future)
            await future
        if self._error:
            raise self._error
