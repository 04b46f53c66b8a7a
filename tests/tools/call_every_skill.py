"""Calls each skill of the mock at argv[1] through the typed client in the current folder.

The client checks every chunk and output, and raises if one breaks the contract.
"""

import asyncio
import importlib
import json
import sys
from pathlib import Path
from urllib.request import Request, urlopen

from a2a_bindings import Skill, SkillClient

URL = sys.argv[1]
[PACKAGE] = (path.parent.name for path in Path().glob("*/card.py"))
IS_TYPED = Path(PACKAGE, "skills.py").exists()


def page(name, **body):
    headers = {"Content-Type": "application/json"}
    with urlopen(Request(f"{URL}/_ui/{name}", json.dumps(body).encode(), headers)) as response:
        return json.load(response)


async def main():
    names = vars(importlib.import_module(f"{PACKAGE}.skills")) if IS_TYPED else {}
    skills = [each for each in names.values() if isinstance(each, Skill)]
    [client] = (
        each
        for each in vars(importlib.import_module(f"{PACKAGE}.client")).values()
        if isinstance(each, type) and SkillClient in each.__bases__
    )
    methods = [name for name, each in vars(client).items() if callable(each) and name[0] != "_"]
    methods = methods[::2]
    listed = page("state")["agent"]["skills"]
    assert len(skills) == len(methods) == sum(each["input"] is not None for each in listed)

    async with client.connect(URL, credentials="any") as agent:
        for skill, method in zip(skills, methods, strict=True):
            for seed in range(3):

                def example(kind, skill=skill, seed=seed, **which):
                    value = page("example", skill=skill.id, seed=seed, **which)
                    return kind.payload.parse(value)

                answers = {
                    name: example(it.answer, question=name) for name, it in skill.asks.items()
                }
                options = {"answers": answers} if answers else {}
                if skill.input_metadata:
                    options["metadata"] = example(skill.input_metadata, metadata=True)
                call = getattr(agent, method)(example(skill.input), **options)
                chunks = [chunk async for chunk in call]
                await call
                assert bool(chunks) == (skill.chunk is not None)
        if len(listed) > len(skills):
            assert (await agent.client.send("Hello")).text


asyncio.run(main())
