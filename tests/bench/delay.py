"""A loopback TCP proxy that adds a delay. Arguments: the target's port, and seconds each way."""

import asyncio
import os
import sys

import uvloop

HOST, TARGET, DELAY = os.environ["HOST"], int(sys.argv[1]), float(sys.argv[2])


async def carry(reader, writer):
    line = asyncio.Queue()

    async def deliver():
        while True:
            due, data = await line.get()
            await asyncio.sleep(due - loop.time())
            if not data or writer.is_closing():
                return writer.close()
            writer.write(data)

    loop, delivery = asyncio.get_running_loop(), asyncio.create_task(deliver())
    try:
        while data := await reader.read(1 << 20):
            line.put_nowait((loop.time() + DELAY, data))
    finally:
        line.put_nowait((0, b""))
        await delivery


async def connect(near_reader, near_writer):
    far_reader, far_writer = await asyncio.open_connection(HOST, TARGET)
    ways = carry(near_reader, far_writer), carry(far_reader, near_writer)
    await asyncio.gather(*ways, return_exceptions=True)


async def main():
    server = await asyncio.start_server(connect, HOST, int(os.environ["PORT"]))
    await server.serve_forever()


uvloop.run(main())
