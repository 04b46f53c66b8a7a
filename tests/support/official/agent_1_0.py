"""The scripted agent on the official Python SDK, serving A2A 1.0 on both bindings."""

import os

import uvicorn
from a2a.helpers.proto_helpers import new_task_from_user_message, new_text_message, new_text_part
from a2a.server.agent_execution import AgentExecutor
from a2a.server.request_handlers import DefaultRequestHandler
from a2a.server.routes import create_agent_card_routes, create_jsonrpc_routes, create_rest_routes
from a2a.server.tasks import (
    BasePushNotificationSender,
    InMemoryPushNotificationConfigStore,
    InMemoryTaskStore,
    TaskUpdater,
)
from a2a.types import AgentCard
from httpx import AsyncClient
from script import follow
from starlette.applications import Starlette

HOST, PORT = os.environ["HOST"], int(os.environ["PORT"])


class Scripted(AgentExecutor):
    async def execute(self, context, event_queue):
        text = context.get_user_input()
        if text == "reply":
            await event_queue.enqueue_event(new_text_message(text, context_id=context.context_id))
            return
        if context.current_task is None:
            await event_queue.enqueue_event(new_task_from_user_message(context.message))
        updater = TaskUpdater(event_queue, context.task_id, context.context_id)
        await updater.start_work()
        if text == "ask":
            await updater.requires_input(updater.new_agent_message([new_text_part("Which one?")]))
        else:
            await follow(text, list(context.message.parts), updater, new_text_part)

    async def cancel(self, context, event_queue):
        await TaskUpdater(event_queue, context.task_id, context.context_id).cancel()


def card(description):
    return AgentCard(
        name="official",
        description=description,
        version="1.0.0",
        supported_interfaces=[
            {"url": f"http://{HOST}:{PORT}", "protocol_binding": binding, "protocol_version": "1.0"}
            for binding in ("JSONRPC", "HTTP+JSON")
        ],
        capabilities={"streaming": True, "push_notifications": True, "extended_agent_card": True},
        default_input_modes=["*/*"],
        default_output_modes=["*/*"],
        skills=[{"id": "script", "name": "Script", "description": "Obeys.", "tags": ["test"]}],
    )


webhooks = InMemoryPushNotificationConfigStore()
handler = DefaultRequestHandler(
    Scripted(),
    InMemoryTaskStore(),
    card("public"),
    push_config_store=webhooks,
    push_sender=BasePushNotificationSender(AsyncClient(), webhooks),
    extended_agent_card=card("extended"),
)
routes = [
    *create_agent_card_routes(card("public")),
    *create_jsonrpc_routes(handler, "/"),
    *create_rest_routes(handler),
]
uvicorn.run(Starlette(routes=routes), host=HOST, port=PORT, log_level="warning")
