"""The script that both official agents follow; the SDKs' task updaters differ only in parts."""

import asyncio


async def follow(text, parts, updater, text_part):
    """Does to a started task what `text` asks for."""
    match text.split():
        case ["chunks", count, *pause]:
            for index in range(int(count)):
                if index and pause:
                    await asyncio.sleep(int(pause[0]) / 1000)
                await updater.add_artifact(
                    [text_part(f"{index} ")],
                    artifact_id="chunks",
                    append=index > 0,
                    last_chunk=index == int(count) - 1,
                )
        case ["sleep", milliseconds]:
            await asyncio.sleep(int(milliseconds) / 1000)
        case ["fail"]:
            raise RuntimeError("secret-detail")
        case _:
            await updater.add_artifact(parts)
    await updater.complete()
