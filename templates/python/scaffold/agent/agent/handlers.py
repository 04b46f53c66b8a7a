"""What the skills do."""

from typing import Unpack

from sample_name import (
    GreetContext,
    GreetInput,
    GreetOutput,
    Language,
    SampleNameAgent,
    SampleNameHandlers,
)

from a2a_bindings import Agent, AgentOptions, Context, Message, Outcome

GREETINGS = {Language.EN: "Hello", Language.ZH: "你好"}


class Handlers(SampleNameHandlers):
    async def greet(self, request: GreetInput, context: GreetContext) -> GreetOutput | Outcome:
        language = request.language or context.answers.get("language")
        if language is None:
            # The turn ends here. This method is called again when the answer comes.
            return context.ask("language", "In which language?")
        await context.progress("Writing the greetings")
        for name in request.names:
            await context.chunk(f"{GREETINGS[language]}, {name}!")
        return GreetOutput(greeted=len(request.names))


async def echo(message: Message, context: Context) -> str:
    return message.text


def create_agent(**options: Unpack[AgentOptions]) -> Agent:
    return SampleNameAgent(Handlers(), on_message=echo, **options)
