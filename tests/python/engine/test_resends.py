"""The memory store works out a message's key only when its id comes again."""

from uuid import uuid4

from a2a_bindings import Agent, Client, Limits, Message, Part, Role


async def echo(message, context):
    return message.parts


async def test_messages_that_share_an_id_are_told_apart_through_evictions():
    message_id = str(uuid4())
    async with Client.connect(Agent("test", echo, limits=Limits(max_memory_tasks=2))) as client:

        async def task_of(**data):
            message = Message(message_id=message_id, role=Role.USER, parts=[Part(data=data)])
            return (await client.send(message)).id

        first, second = await task_of(a=1, b=2), await task_of(a=2)
        assert [await task_of(b=2.0, a=1), await task_of(a=2)] == [first, second]
        third = await task_of(a=3)
        assert [await task_of(a=2), await task_of(a=3)] == [second, third]
        assert await task_of(a=1, b=2) not in (first, second, third)
