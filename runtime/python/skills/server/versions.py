"""Serves an agent's earlier major versions at its URL. An input's media type names its version."""

from collections.abc import Sequence
from dataclasses import replace

from ...core.agent_id import agent_id
from ...engine import Admission
from ...server import CallContext
from ...tables import package as table
from ...types import AgentCard, AgentSkill, Message, Task
from ..media_types import essence
from .route import note_of
from .router import Router


class Versions:
    """The admit hook of an agent that has earlier versions, and the cards that it should serve."""

    def __init__(self, current: Router, earlier: Sequence[Router]) -> None:
        self._current = current
        self._earlier: dict[str, tuple[Router, AgentSkill]] = {}
        taken = {essence(skill.input.media_type) for skill in current.skills}
        self.card, extended = current.card, current.extended_card
        for router in earlier:
            old = router.extended_card or router.card
            _check(self.card, old)
            declared = {skill.id: skill for skill in old.skills}
            for skill in router.skills:
                media_type = essence(skill.input.media_type)
                if media_type in taken or media_type in self._earlier:
                    raise ValueError(table.same_major_version(old.version))
                self._earlier[media_type] = router, declared[skill.id]
            if extended or router.extended_card:
                extended = _accepting(extended or self.card, old)
            self.card = _accepting(self.card, router.card)
        self.extended_card = extended

    async def admit(self, message: Message, task: Task | None, call: CallContext) -> Admission:
        """See `Admit`."""
        media_types = [part.media_type for part in (task.history[0] if task else message).parts]
        if task and (note := note_of(task)):
            media_types = [str(note.get("inputMode"))]
        found = (self._earlier.get(essence(each or "")) for each in media_types)
        if not (earlier := next(filter(None, found), None)):
            return await self._current.admit(message, task, call)
        router, skill = earlier
        # The engine knows only the current card, and a version keeps its own requirements.
        await call.require(router.card.security_requirements)
        await call.require(skill.security_requirements)
        return replace(await router.admit(message, task, call), skills=())


def _check(current: AgentCard, old: AgentCard) -> None:
    if agent_id(old) != agent_id(current):
        raise ValueError(table.other_agent(agent_id(old), agent_id(current)))
    for name in old.security_schemes.keys() - current.security_schemes.keys():
        raise ValueError(table.scheme_withdrawn(old.version, name))


def _accepting(card: AgentCard, old: AgentCard) -> AgentCard:
    """The card, with the media types that an earlier version's skills take."""
    modes = [*card.default_input_modes, *(m for skill in old.skills for m in skill.input_modes)]
    return card.model_copy(update={"default_input_modes": list(dict.fromkeys(modes))})
