"""An agent of Microsoft's framework on our engine. Its stub model repeats what it is told."""

import os

from agent_framework import (
    Agent,
    BaseChatClient,
    ChatResponse,
    ChatResponseUpdate,
    Content,
    Message,
)
from agent_framework.a2a import A2AExecutor

from a2a_bindings.official_sdk import ExecutorAgent


class Stub(BaseChatClient):
    def _inner_get_response(self, *, messages, stream, **_):
        words = ["You ", "said: ", messages[-1].text]

        async def whole():
            return ChatResponse(messages=[Message("assistant", ["".join(words)])])

        async def tokens():
            for word in words:
                yield ChatResponseUpdate(role="assistant", contents=[Content.from_text(word)])

        return self._build_response_stream(tokens()) if stream else whole()


ExecutorAgent("stub", A2AExecutor(Agent(Stub()), stream=bool(os.environ["STREAM"]))).serve()
