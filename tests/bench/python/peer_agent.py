"""The echo agent on the official SDK."""

import os
from contextlib import asynccontextmanager

import grpc
import uvicorn
from a2a.server.agent_execution import AgentExecutor
from a2a.server.request_handlers import DefaultRequestHandler, GrpcHandler
from a2a.server.routes import create_jsonrpc_routes, create_rest_routes
from a2a.server.tasks import DatabaseTaskStore, InMemoryTaskStore, TaskUpdater
from a2a.types import AgentCard, Part, Task, a2a_pb2_grpc
from sqlalchemy import event
from sqlalchemy.ext.asyncio import create_async_engine
from starlette.applications import Starlette
from tokens import tokens


class Echo(AgentExecutor):
    async def execute(self, context, event_queue):
        message, status = context.message, {"state": "TASK_STATE_WORKING"}
        await event_queue.enqueue_event(
            Task(
                id=context.task_id, context_id=context.context_id, status=status, history=[message]
            )
        )
        updater = TaskUpdater(event_queue, context.task_id, context.context_id)
        text = message.parts[0].text
        if text.startswith("chunks "):
            for index in range(int(text.removeprefix("chunks "))):
                await updater.add_artifact([Part(text=f"{index} ")], "chunks", append=index > 0)
        elif text.startswith("tokens "):
            append = False
            async for token in tokens(*map(int, text.split()[1:])):
                await updater.add_artifact([Part(text=token)], "tokens", append=append)
                append = True
        else:
            await updater.add_artifact(message.parts)
        await updater.complete()

    async def cancel(self, context, event_queue):
        await TaskUpdater(event_queue, context.task_id, context.context_id).cancel()


def open_store(url):
    if url == "memory:":
        return InMemoryTaskStore()
    if url.startswith("postgres:"):
        url = url.replace("postgres:", "postgresql+asyncpg:")
        return DatabaseTaskStore(create_async_engine(url, pool_size=32))
    # One connection, so that writers queue rather than sleep on the file's lock.
    url = url.replace("sqlite:", "sqlite+aiosqlite:///")
    engine = create_async_engine(url, pool_size=1, max_overflow=0)

    @event.listens_for(engine.sync_engine, "connect")
    def configure(connection, _):
        connection.execute("PRAGMA journal_mode = WAL")
        connection.execute("PRAGMA synchronous = FULL")

    return DatabaseTaskStore(engine)


@asynccontextmanager
async def serving_grpc(app):
    server = grpc.aio.server()
    a2a_pb2_grpc.add_A2AServiceServicer_to_server(GrpcHandler(handler), server)
    server.add_insecure_port(f"{os.environ['HOST']}:{os.environ['GRPC_PORT']}")
    await server.start()
    yield


card = AgentCard(name="echo", capabilities={"streaming": True}, default_input_modes=["*/*"])
handler = DefaultRequestHandler(Echo(), open_store(os.environ["DATABASE_URL"]), card)
routes = [
    *create_jsonrpc_routes(handler, "/", enable_v0_3_compat=True),
    *create_rest_routes(handler),
]
uvicorn.run(
    Starlette(routes=routes, lifespan=serving_grpc if "GRPC_PORT" in os.environ else None),
    host=os.environ["HOST"],
    port=int(os.environ["PORT"]),
    loop="uvloop",
    http="httptools",
    access_log=False,
    proxy_headers=False,
    server_header=False,
    log_level="error",
)
