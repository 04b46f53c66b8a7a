"""Admits each message to the typed skill that it calls, or to the plain handler."""

from collections.abc import Sequence
from contextvars import ContextVar
from functools import partial
from typing import cast

from pydantic_core import to_jsonable_python

from ...core.schema import PayloadError
from ...core.threads import as_async
from ...engine import Admission, Context, Handler, Outcome, Result
from ...errors import (
    A2AError,
    ContentTypeNotSupportedError,
    InvalidParamsError,
    PermissionDeniedError,
    UnauthenticatedError,
)
from ...server import CallContext
from ...tables import skills as table
from ...types import AgentCard, Message, Part, Task
from ..files import check_files, files_in
from ..media_types import invalid_input, schemas_of
from .guide import Usage, guide, with_guide
from .route import Route, noted_selection
from .selection import (
    Selection,
    Selector,
    foreign_field,
    input_field,
    read_metadata,
    unmarked_input,
)

_current: ContextVar["Router"] = ContextVar("router")


async def hand_over(context: Context, skill_id: str, request: object) -> Result:
    """Runs a typed skill from `on_message`, which must return the result.

    The task then stays with that skill, whose chunks and questions reach the caller. A caller who
    may not use it is declined. Raises `InvalidParamsError` if the request does not fit.
    """
    router = _current.get(None)
    if router is None:
        raise TypeError("Only the plain handler of an agent with typed skills can hand over.")
    data = to_jsonable_python(request, by_alias=True)
    return await router.hand_over(Selection(skill_id, Part(data=data), "input"), context)


class Router:
    """The admit hook of an agent with typed skills, and the cards that it should serve."""

    def __init__(
        self,
        card: AgentCard,
        extended_card: AgentCard | None,
        routes: Sequence[Route],
        on_message: Handler | None,
        message_timeout_seconds: int | None = None,
    ) -> None:
        full_card = extended_card or card
        self.skills = [route.skill for route in routes]
        self._routes = {route.skill.id: route for route in routes}
        self._declared = {skill.id: skill for skill in full_card.skills}
        self._public = {skill.id for skill in card.skills}
        self._selector = Selector(self.skills, self._declared)
        schemas = schemas_of(full_card)
        self._schemas = {it.id: schemas.get(it.input.media_type.lower(), {}) for it in self.skills}
        self._usages = {
            name: Usage.of(self._declared[name], schema) for name, schema in self._schemas.items()
        }
        self._guide = guide(card, self._usages, table.MAX_GUIDE_CHARS)
        self.card = with_guide(card, self._usages)
        self.extended_card = extended_card and with_guide(extended_card, self._usages)

        self._plain = None
        if on_message:
            plain = as_async(on_message)

            async def handle(message: Message, context: Context) -> Result:
                _current.set(self)
                return cast(Result, await plain(message, context))

            # Nothing proves which untyped skill a plain message is for, so it must be fit for all.
            untyped = sorted(self._declared.keys() - self._routes.keys())
            self._plain = Admission(handle, untyped, message_timeout_seconds)
        is_alone = len(routes) == 1 and not on_message
        self._only = Selection(routes[0].skill.id) if is_alone else None

    async def admit(self, message: Message, task: Task | None, call: CallContext) -> Admission:
        """See `Admit`."""
        if task:
            # A task stays with the handler that it began with, or was handed to.
            selection = self._selector.by_media_type(task.history[0]) or noted_selection(task)
        else:
            selection = self._selector.select(message, call.request_metadata)
            if selection is None and not foreign_field(message):
                selection = self._only
        route = self._routes.get(selection.skill_id) if selection else None
        if selection is None or route is None:
            if self._plain is None:
                raise self._refusal(message)
            return self._plain
        self._check_visible(selection, call)
        if route.skill.input_files:
            check_files(files_in([message]), route.skill.input_files)
        handler: Handler
        if task and selection.part:
            handler = partial(route.resume, selection, selection.part)
        else:
            handler = partial(route.begin, *await self._read(selection, message, call))
        return Admission(handler, (route.skill.id,), route.skill.timeout_seconds)

    async def hand_over(self, selection: Selection, context: Context) -> Result:
        """Runs a skill in a turn that was admitted to the plain handler."""
        route = self._routes.get(selection.skill_id)
        if route is None:
            raise InvalidParamsError(f"{table.NO_SKILL}\n{self._guide}")
        try:
            self._check_visible(selection, context.call)
            await context.call.require(self._declared[selection.skill_id].security_requirements)
        except (UnauthenticatedError, PermissionDeniedError) as error:
            return Outcome.reject(error.message)
        message = context.request.message
        check_files(files_in([*context.history[::2], message]), route.skill.input_files)
        first = context.history[0] if context.history else message
        selection, request = await self._read(selection, first, context.call)
        return await route.begin(selection, request, message, context)

    def _check_visible(self, selection: Selection, call: CallContext) -> None:
        if call.caller is None and selection.skill_id not in self._public:
            raise UnauthenticatedError(table.NEEDS_AUTHENTICATION)

    async def _read(
        self, selection: Selection, message: Message, call: CallContext
    ) -> tuple[Selection, object]:
        """The selection with its input, and that input as the handler takes it."""
        name, field = selection.skill_id, selection.field or input_field(message)
        skill = self._routes[name].skill
        try:
            part = selection.part or unmarked_input(message, name, self._schemas[name])
            request = skill.input.read(part)
            field = "message.metadata"
            read_metadata(skill, message)
            return selection._replace(part=part), request
        except PayloadError as error:
            # A caller who may not use the skill learns nothing of its schema.
            await call.require(self._declared[name].security_requirements)
            usage = f"\n{table.HOW_TO_CALL}\n{''.join(self._usages[name])}"
            raise invalid_input(field, error, "" if selection.is_labelled else usage) from None

    def _refusal(self, message: Message) -> A2AError:
        if field := foreign_field(message):
            return ContentTypeNotSupportedError(f"{table.unknown_media_type(field)}\n{self._guide}")
        return InvalidParamsError(f"{table.NO_SKILL}\n{self._guide}")
