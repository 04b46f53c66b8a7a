"""Asks a skill's questions, and repeats one until an answer fits."""

from collections.abc import Mapping, Sequence
from typing import Any

from ...core.schema import PayloadError
from ...engine import Outcome
from ...tables import skills as table
from ...types import Message, Part
from ..skill import AnySkill, Ask
from ..structured_input import Question, read_question, tag_of, tagged
from .outline import outline
from .text import read_text


def ask_outcome(
    skill: AnySkill, name: str, prompt: str, history: Sequence[Message], as_text: bool
) -> Outcome:
    """The outcome that asks one of a skill's questions, after these messages."""
    ask, turn = skill.asks[name], len(history) // 2 + 1
    metadata = {table.STRUCTURED_INPUT_URI: {"type": "input_schema", "id": f"{name}#{turn}"}}
    schema = Part(data=ask.schema, media_type="application/schema+json", metadata=metadata)
    # One text part, since some frameworks read only the first.
    advice = table.answer_with(outline(ask.schema)) if as_text else ""
    return Outcome.ask([Part(text=prompt + advice), schema])


def review(
    messages: Sequence[Message], asks: Mapping[str, Ask], as_text: bool
) -> tuple[dict[str, Any], list[Part] | None]:
    """The answers so far, and the last question again if the last message does not answer it."""
    answers: dict[str, Any] = {}
    first_asked: dict[str, Message] = {}
    repeat = None
    # After the request, questions and replies take turns. A role is only what a sender claims.
    for asked, reply in zip(messages[1::2], messages[2::2], strict=False):
        repeat = None
        question = read_question(asked)
        if question is None or question.name not in asks:
            continue
        ask, original = asks[question.name], first_asked.setdefault(question.id, asked).parts
        try:
            if offered := _offered(reply, question, ask):
                answers[question.name] = ask.answer.read(offered)
            else:
                repeat = list(original)
        except PayloadError as error:
            repeat = [*original, _validation_error(error)]
            if as_text:
                cause = table.unfit_answer("; ".join(map(str, error.faults)))
                repeat[0] = Part(text=cause + (repeat[0].text or ""))
    return answers, repeat


def _offered(reply: Message, question: Question, ask: Ask) -> Part | None:
    """The one value that is meant for this question. Clients need not know the draft to send it."""
    marked = tagged(reply, "structured_input")
    parts = marked or [part for part in reply.parts if part.kind == "data"]
    if not parts and reply.text.strip():
        return Part(data=read_text(reply.text, ask.schema))
    if len(parts) == 1 and tag_of(parts[0]).get("id") in (None, question.id):
        return parts[0]
    return None


def _validation_error(error: PayloadError) -> Part:
    errors = [
        {"keywordLocation": "", "instanceLocation": fault.pointer, "error": fault.description}
        for fault in error.faults
    ]
    metadata = {table.STRUCTURED_INPUT_URI: {"type": "validation_error"}}
    return Part(data={"valid": False, "errors": errors}, metadata=metadata)
