"""The Rust server gives up on a caller who reads no answer, and says why it refuses an upload."""

import grpc
import pytest
from a2a.types import a2a_pb2

from support import scripted_agent, wait_until
from support.raw import RawClient, Refusal
from support.raw_grpc import OPTIONS, SERVICE, grpc_address
from support.tasks import state

MIB = 1 << 20
LIMITS = {"max_body_bytes": 2 * MIB, "max_buffered_bytes": 2 * MIB, "stall_seconds": 1}


@pytest.fixture(scope="module")
def cramped():
    with scripted_agent("rust", GRPC_PORT=0, limits=LIMITS) as server:
        yield server


def test_an_unread_answer_gives_way(cramped):
    other = RawClient(cramped.url, "HTTP+JSON")
    request = a2a_pb2.GetTaskRequest(id=other.send(f"flood 8 {MIB}")["id"])
    refusals = []

    def is_served():
        try:
            return state(other.send("x" * (3 * MIB // 2))) == "COMPLETED"
        except Refusal as refusal:
            refusals.append(refusal.reason)

    small_window = [("grpc.http2.bdp_probe", 0), *OPTIONS]
    with grpc.insecure_channel(grpc_address(cramped.url), small_window) as channel:
        get = channel.unary_stream(f"/{SERVICE.full_name}/GetTask")
        unread = get(request.SerializeToString(), timeout=60)
        unread.initial_metadata()
        wait_until(is_served)

        assert set(refusals) == {"UNAVAILABLE"}
        with pytest.raises(grpc.RpcError, match="stopped reading"):
            next(unread)


def test_an_oversized_request_is_told_the_limit(cramped):
    with pytest.raises(Refusal, match=str(2 * MIB)) as caught:
        RawClient(cramped.url, "GRPC").send("x" * (8 * MIB))

    assert caught.value.reason == "PAYLOAD_TOO_LARGE"
