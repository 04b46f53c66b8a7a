"""What the gRPC binding adds to a server. `tests/run grpc` runs the conformance suite on it."""

import queue
import random
import socket
import time

import grpc
import pytest
from a2a.client import ClientConfig, create_client
from a2a.types import a2a_pb2
from google.protobuf.descriptor_pool import DescriptorPool
from grpc_health.v1 import health_pb2, health_pb2_grpc
from grpc_reflection.v1alpha import reflection_pb2, reflection_pb2_grpc
from grpc_reflection.v1alpha.proto_reflection_descriptor_database import (
    ProtoReflectionDescriptorDatabase,
)

from support import scripted_agent, wait_until
from support.raw import RawClient, Refusal, message
from support.raw_grpc import SERVICE, grpc_address
from support.tasks import counted, refused, state, streamed_output

Health = health_pb2.HealthCheckResponse


def random_json(rng, depth=0):
    scalars = [None, True, False, "", "é😀", 0, -7, 2**53 - 1, 0.5, -1e300, [], {}]
    kind = rng.randrange(3 if depth < 4 else 1)
    if kind == 0:
        return rng.choice(scalars)
    items = [random_json(rng, depth + 1) for _ in range(rng.randrange(4))]
    return items if kind == 1 else dict(zip(["a", "snake_case", "@type", ""], items, strict=False))


def test_what_is_sent_over_grpc_reads_the_same_over_http(open_agent):
    rng = random.Random(1)
    parts = [{"data": random_json(rng), "metadata": {"n": random_json(rng)}} for _ in range(100)]
    parts += [{"raw": "AAH/", "filename": "a.bin"}, {"text": ""}, {"url": "https://a.example"}]

    task = RawClient(open_agent.url, "GRPC").send("", parts=parts)
    stored = RawClient(open_agent.url, "JSONRPC").get(task)

    assert task["artifacts"][0]["parts"] == parts
    assert task == stored
    # Unlike `==`, this tells 7 from 7.0.
    for sent, kept in zip(parts, stored["artifacts"][0]["parts"], strict=True):
        assert sorted(repr(kept)) == sorted(repr(sent))


def test_an_integer_that_a_double_would_round_is_an_error(open_agent, language):
    if language == "typescript":
        pytest.skip("JavaScript's numbers are doubles already.")
    task = RawClient(open_agent.url, "JSONRPC").send("", parts=[{"data": 2**53 + 1}])

    with refused("INTERNAL_ERROR") as caught:
        RawClient(open_agent.url, "GRPC").get(task)
    assert "9007199254740993" in str(caught.value)


def test_streams_and_errors(open_agent):
    client = RawClient(open_agent.url, "GRPC")
    events = client.events("chunks 300")

    assert (streamed_output(events), state(events[-1])) == (counted(300), "COMPLETED")
    with refused("INVALID_PARAMS") as caught:
        client.send("hi", messageId="")
    assert caught.value.detail("BadRequest")["fieldViolations"][0]["field"] == "message.messageId"
    with refused("VERSION_NOT_SUPPORTED"):
        client.but(headers={"A2A-Version": "0.3"}).send("hi")
    with refused("INVALID_PARAMS"):
        client.send("", parts=[{"filename": "no content"}] * 1000)


def test_credentials_and_limits_apply(guarded_agent):
    stranger = RawClient(guarded_agent.url, "GRPC")
    ann = stranger.but(headers={"X-API-Key": "key-a"})

    with refused("UNAUTHENTICATED"):
        stranger.send("hi")
    assert ann.send("whoami")["artifacts"][0]["parts"][0]["data"]["caller"] == "ann"
    card = ann.call("GetExtendedAgentCard")
    over_http = RawClient(ann.url, "JSONRPC", headers=ann.headers).call("GetExtendedAgentCard")
    assert "GRPC" in str(card["supportedInterfaces"])
    assert (card["securitySchemes"], card["skills"]) == (
        over_http["securitySchemes"],
        over_http["skills"],
    )
    with refused("PAYLOAD_TOO_LARGE"):
        ann.send("", parts=[{"data": {"a": [None] * 60_000}}])
    with pytest.raises(Refusal, match="RESOURCE_EXHAUSTED"):
        ann.send("x" * (2 << 20))


def test_reflection_describes_the_services(open_agent):
    with grpc.insecure_channel(grpc_address(open_agent.url)) as channel:
        database = ProtoReflectionDescriptorDatabase(channel)
        pool = DescriptorPool(database)
        services = {name: pool.FindServiceByName(name) for name in database.get_services()}

    assert set(services[SERVICE.full_name].methods_by_name) == set(SERVICE.methods_by_name)
    assert "Check" in services["grpc.health.v1.Health"].methods_by_name


def test_an_idle_reflection_stream_outlives_health_checks(open_agent):
    requests = queue.SimpleQueue()
    with grpc.insecure_channel(grpc_address(open_agent.url)) as channel:
        reflect = reflection_pb2_grpc.ServerReflectionStub(channel).ServerReflectionInfo
        answers = reflect(iter(requests.get, None), timeout=60)

        def list_services():
            requests.put(reflection_pb2.ServerReflectionRequest(list_services=""))
            return [it.name for it in next(answers).list_services_response.service]

        try:
            assert SERVICE.full_name in list_services()
            time.sleep(0.7)  # Python takes a read of over half a second for a slow upload.
            check = health_pb2_grpc.HealthStub(channel).Check
            assert check(health_pb2.HealthCheckRequest(), timeout=60).status == Health.SERVING
            assert SERVICE.full_name in list_services()
        finally:
            requests.put(None)
        assert list(answers) == []


def test_python_refuses_a_large_request_that_needs_no_credentials():
    with (
        scripted_agent("python", GRPC_PORT=0) as server,
        grpc.insecure_channel(grpc_address(server.url)) as channel,
        pytest.raises(grpc.RpcError, match="65536"),
    ):
        request = health_pb2.HealthCheckRequest(service="x" * 70_000)
        health_pb2_grpc.HealthStub(channel).Check(request, timeout=60)


def test_health_and_draining(language):
    with scripted_agent(language, GRPC_PORT=0, limits={"drain_seconds": 3}) as server:
        client = RawClient(server.url, "GRPC")
        with (
            grpc.insecure_channel(grpc_address(server.url)) as channel,
            client.watch("sleep 600000") as events,
        ):
            health = health_pb2_grpc.HealthStub(channel)
            assert (
                health.Check(health_pb2.HealthCheckRequest(service=SERVICE.full_name)).status
                == Health.SERVING
            )
            with pytest.raises(grpc.RpcError, match="NOT_FOUND"):
                health.Check(health_pb2.HealthCheckRequest(service="other"))
            changes = health.Watch(health_pb2.HealthCheckRequest(), timeout=60)
            assert next(changes).status == Health.SERVING

            server.terminate()
            assert next(changes).status == Health.NOT_SERVING
            assert state(list(events)[-1]) == "FAILED"
            assert server.wait() == 0


def test_a_port_that_is_taken_ends_the_agent_with_its_cause(language):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        server = scripted_agent(language, GRPC_PORT=taken.getsockname()[1]).launch()
        wait_until(lambda: server.process.poll() is not None)

    assert server.wait() == 1
    assert "GRPC_PORT" in server.log
    assert "Traceback" not in server.log


async def test_the_official_python_client(open_agent):
    config = ClientConfig(
        supported_protocol_bindings=["GRPC"], grpc_channel_factory=grpc.aio.insecure_channel
    )
    client = await create_client(open_agent.url, config)
    sent = a2a_pb2.Message(
        message_id=message("")["messageId"], role="ROLE_USER", parts=[{"text": "chunks 3"}]
    )

    events = [
        event async for event in client.send_message(a2a_pb2.SendMessageRequest(message=sent))
    ]
    task = await client.get_task(a2a_pb2.GetTaskRequest(id=events[0].task.id))
    await client.close()

    assert events[-1].status_update.status.state == a2a_pb2.TASK_STATE_COMPLETED
    assert "".join(part.text for part in task.artifacts[0].parts) == counted(3)
