"""Chooses who gets a message. To let a model choose, change `route`."""

from a2a_bindings import Directory, Match, Message


async def route(message: Message, directory: Directory) -> list[Match]:
    """The skills that fit a message, best first. Each is tried only if those before it cannot be.

    `await directory.find()` lists every skill, with its description and examples.
    """
    # The input of a typed skill names that skill by its media type.
    for part in message.parts:
        if part.media_type and part.media_type.endswith("+json"):
            found = await directory.find(input_mode=part.media_type)
            if typed := [match for match in found if part.media_type in match.skill.input_modes]:
                return typed
    return await directory.find(message.text, input_mode="text/plain")
