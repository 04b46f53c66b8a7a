"""The official Python SDK as a client of each of our servers, on both bindings."""

import pytest
from a2a.client import ClientCallContext, ClientConfig, create_client
from a2a.helpers.proto_helpers import get_stream_response_text, new_data_part, new_text_message
from a2a.types import a2a_pb2 as a2a
from a2a.utils.errors import TaskNotCancelableError, TaskNotFoundError, UnsupportedOperationError

from support import scripted_agent
from support.raw import BINDINGS


@pytest.fixture(params=BINDINGS)
def connect(request):
    def open_client(server, streaming=True, **options):
        config = ClientConfig(streaming, supported_protocol_bindings=[request.param], **options)
        return create_client(server.url, config)

    return open_client


def request_for(text, **fields):
    return a2a.SendMessageRequest(message=new_text_message(text, role=a2a.ROLE_USER, **fields))


async def send(client, request):
    return [event async for event in client.send_message(request)]


async def test_blocking_sends_turns_and_reads(agent, connect):
    async with await connect(agent, streaming=False) as client:
        [asked] = await send(client, request_for("ask"))
        answer = request_for("answer", task_id=asked.task.id)
        answer.message.parts.extend([new_data_part({"n": 1}), a2a.Part(raw=b"\xfb\xff")])
        [done] = await send(client, answer)
        [reply] = await send(client, request_for("reply"))
        read = await client.get_task(a2a.GetTaskRequest(id=done.task.id))
        query = a2a.ListTasksRequest(
            context_id=read.context_id,
            status=a2a.TASK_STATE_COMPLETED,
            status_timestamp_after=read.status.timestamp,
            include_artifacts=True,
        )
        page = await client.list_tasks(query)

    assert asked.task.status.state == a2a.TASK_STATE_INPUT_REQUIRED
    assert done.task.artifacts[0].parts == answer.message.parts
    assert reply.message.role == a2a.ROLE_AGENT
    assert [done.task] == [read] == list(page.tasks)


async def test_streaming(agent, connect):
    async with await connect(agent) as client:
        events = await send(client, request_for("chunks 3"))

    assert events[0].HasField("task")
    assert "".join(map(get_stream_response_text, events)) == "0 1 2 "
    assert events[-1].status_update.status.state == a2a.TASK_STATE_COMPLETED


async def test_subscribe_and_cancel(agent, connect):
    async with await connect(agent) as client:
        task = (await send(client, request_for("ask")))[0].task
        stream = client.subscribe(a2a.SubscribeToTaskRequest(id=task.id))
        snapshot = await anext(stream)
        canceled = await client.cancel_task(a2a.CancelTaskRequest(id=task.id))
        [ending] = [event async for event in stream]

    assert snapshot.task.id == task.id
    assert canceled.status.state == ending.status_update.status.state == a2a.TASK_STATE_CANCELED


async def test_webhook_configs(agent, connect, webhook):
    async with await connect(agent) as client:
        task = (await send(client, request_for("ask")))[0].task
        key = {"task_id": task.id, "id": "one"}
        config = a2a.TaskPushNotificationConfig(**key, url=webhook.url)
        listing = a2a.ListTaskPushNotificationConfigsRequest(task_id=task.id)
        reading = a2a.GetTaskPushNotificationConfigRequest(**key)
        deleting = a2a.DeleteTaskPushNotificationConfigRequest(**key)

        assert await client.create_task_push_notification_config(config) == config
        assert await client.get_task_push_notification_config(reading) == config
        assert (await client.list_task_push_notification_configs(listing)).configs == [config]
        await client.delete_task_push_notification_config(deleting)
        assert not (await client.list_task_push_notification_configs(listing)).configs


async def test_errors_keep_their_type(agent, connect):
    async with await connect(agent) as client:
        task = (await send(client, request_for("hello")))[0].task

        with pytest.raises(TaskNotFoundError):
            await client.get_task(a2a.GetTaskRequest(id="none"))
        with pytest.raises(TaskNotCancelableError):
            await client.cancel_task(a2a.CancelTaskRequest(id=task.id))
        with pytest.raises(UnsupportedOperationError):
            await anext(client.subscribe(a2a.SubscribeToTaskRequest(id=task.id)))


async def test_extended_card(language, connect):
    context = ClientCallContext(service_parameters={"X-API-Key": "key-a"})
    with scripted_agent(language, API_KEYS="ann:key-a") as server:
        async with await connect(server) as client:
            request = a2a.GetExtendedAgentCardRequest()
            card = await client.get_extended_agent_card(request, context=context)

    assert "private" in [skill.id for skill in card.skills]
