"""An agent from its author's own types. With an argument, it writes or checks its contract."""

import sys
from datetime import date, datetime
from typing import Annotated, Literal, TypedDict

from pydantic import AfterValidator, BaseModel, ConfigDict, Field, field_serializer, field_validator

from a2a_bindings import Agent, ApiKeyVerifier, Context, DeferredSkill, Outcome, SkillContext


class Person(BaseModel):
    kind: Literal["person"]
    name: str

    @field_validator("name")
    @classmethod
    def is_not_root(cls, name: str) -> str:
        if name == "root":
            raise ValueError("is reserved")
        return name.title()


class Team(BaseModel):
    kind: Literal["team"]
    members: list["Person | Team"] = []


class Ticket(BaseModel):
    model_config = ConfigDict(strict=True)

    owner: Annotated[Person | Team, Field(discriminator="kind")]
    due: date = Field(alias="dueOn")
    size: int = Field(ge=1)
    discriminator: float = Field(default=1.0, gt=0.0)


class Created(BaseModel):
    owner: Person | Team
    year: int

    @field_serializer("year")
    def as_text(self, year: int) -> str:
        return f"in {year}"


class Trace(BaseModel):
    hops: int = 0


class Answers(TypedDict, total=False):
    sure: bool


agent = Agent(
    "Help Desk",
    version="2.1.0",
    description="Keeps tickets.",
    contract={
        "id": "desk",
        "securitySchemes": {
            "key": {"apiKeySecurityScheme": {"location": "header", "name": "X-API-Key"}}
        },
    },
    verifiers={"key": ApiKeyVerifier({"ann": "key-a"})},
)


@agent.skill
async def create(ticket: Ticket, context: Context) -> Created:
    """Opens a ticket."""
    await context.progress("opening")
    return Created(owner=ticket.owner, year=ticket.due.year)


@agent.skill(id="closeHTTPTicket", timeout_seconds=60, input_files=["image/*"], examples=[7])
async def close(
    number: int, context: SkillContext[str, Literal["sure"], Answers, Trace, Trace]
) -> str | Outcome:
    if "sure" not in context.answers:
        return context.ask("sure", "Sure?")
    await context.chunk("closing")
    context.output_metadata = Trace(hops=context.input_metadata.hops + 1)
    return f"{number} {'closed' if context.answers['sure'] else 'kept'}"


@agent.skill
def add(a: int, json: int = 2) -> int:
    return a + json


@agent.skill(extended_only=True, security_requirements=[{"schemes": {"key": {}}}])
async def purge() -> None:
    pass


class Reminder(BaseModel):
    at: datetime
    note: Annotated[str, AfterValidator(str.strip)] = ""


@agent.skill
def remind(reminder: Reminder) -> Reminder:
    return Reminder(at=reminder.at, note=" Set ")


def is_code(text: str) -> str:
    if not text.startswith("T-"):
        raise ValueError("is no ticket's code")
    return text


@agent.skill(examples=["T-1"])
def export(code: Annotated[str, AfterValidator(is_code)]) -> Created | Outcome:
    return Outcome.defer()


@agent.skill
async def work(task_id: Annotated[str, AfterValidator(is_code)]) -> bool:
    export = DeferredSkill(agent.skills["export"], await agent.take(task_id.removeprefix("T-")))
    return await export.finish(Created(owner=Team(kind="team"), year=2027))


if len(sys.argv) > 2:
    agent.write_contract(sys.argv[2], check=sys.argv[1] == "check")
else:
    agent.serve()
