"""What the gRPC binding adds to a client. `test_agents.py` calls real agents over it."""

from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import grpc
import pytest
import trustme
from a2a.types import a2a_pb2

from support import free_port

from .driver import Driver, message


@pytest.fixture
def grpc_peer(peer):
    """Offers gRPC in `peer`'s card, and answers with `peer.answer(context)`."""
    peer.received = []

    def send(request, context):
        peer.received.append((request, dict(context.invocation_metadata())))
        return peer.answer(context)

    codec = a2a_pb2.SendMessageRequest.FromString, a2a_pb2.SendMessageResponse.SerializeToString
    methods = {"SendMessage": grpc.unary_unary_rpc_method_handler(send, *codec)}
    service = grpc.method_handlers_generic_handler("lf.a2a.v1.A2AService", methods)
    server = grpc.server(ThreadPoolExecutor(1), [service])
    peer.address = f"127.0.0.1:{server.add_insecure_port('127.0.0.1:0')}"
    peer.authority = trustme.CA()
    leaf = peer.authority.issue_cert("127.0.0.1")
    tls = grpc.ssl_server_credentials(
        [(leaf.private_key_pem.bytes(), leaf.cert_chain_pems[0].bytes())]
    )
    peer.tls_address = f"127.0.0.1:{server.add_secure_port('127.0.0.1:0', tls)}"
    peer.card["supportedInterfaces"] = [peer.interface("GRPC", url=peer.address)]
    peer.answer = lambda _: a2a_pb2.SendMessageResponse(task={"id": "t", "status": {"state": 3}})
    server.start()
    yield peer
    server.stop(0)


@pytest.mark.parametrize("prefix", ["", "http://", "grpc://"])
def test_an_address_is_a_host_and_port_or_a_url(client, grpc_peer, prefix):
    grpc_peer.card["supportedInterfaces"][0]["url"] = prefix + grpc_peer.address
    client.connect(grpc_peer.url, binding="GRPC", extensions=["urn:a", "urn:b"])

    assert client.call("SendMessage", message("hi")).value["task"]["id"] == "t"
    [(_, metadata)] = grpc_peer.received
    assert (metadata["a2a-version"], metadata["a2a-extensions"]) == ("1.0", "urn:a,urn:b")


def test_tls_takes_only_a_trusted_authority(client, grpc_peer, monkeypatch):
    grpc_peer.card["supportedInterfaces"][0]["url"] = f"https://{grpc_peer.tls_address}"
    client.connect(grpc_peer.url, binding="GRPC")
    assert client.call("SendMessage", message("hi")).failure == ("TransportError", True)

    with grpc_peer.authority.cert_pem.tempfile() as path:
        for name in ("GRPC_DEFAULT_SSL_ROOTS_FILE_PATH", "SSL_CERT_FILE"):
            monkeypatch.setenv(name, path)
        with closing(Driver(client.name)) as trusting:
            trusting.connect(grpc_peer.url, binding="GRPC")
            assert trusting.call("SendMessage", message("hi")).value["task"]["id"] == "t"


def test_a_failed_connection_proves_that_nothing_ran(client, grpc_peer):
    for url in (f"127.0.0.1:{free_port()}", f"https://{grpc_peer.address}"):
        grpc_peer.card["supportedInterfaces"][0]["url"] = url
        client.connect(grpc_peer.url, binding="GRPC")

        assert client.call("SendMessage", message("hi")).failure == ("TransportError", True)
    assert grpc_peer.received == []


def test_credentials_go_to_another_port_only_if_it_is_trusted(client, grpc_peer):
    options = {"binding": "GRPC", "credentials": "secret"}
    assert client.try_connect(grpc_peer.url, **options).failure[0] == "DiscoveryError"

    client.connect(grpc_peer.url, trustedOrigins=[grpc_peer.address], **options)
    assert client.call("SendMessage", message("hi")).value
    assert grpc_peer.received[0][1]["authorization"] == "Bearer secret"


@pytest.mark.parametrize(
    ("status", "failure"),
    [
        ("UNAUTHENTICATED", ("UnauthenticatedError", True)),
        ("UNAVAILABLE", ("TransportError", False)),
    ],
)
def test_a_status_without_details_is_read_by_its_code(client, grpc_peer, status, failure):
    grpc_peer.answer = lambda context: context.abort(grpc.StatusCode[status], "No.")
    client.connect(grpc_peer.url, binding="GRPC")

    assert client.call("SendMessage", message("hi")).failure == failure
    assert len(grpc_peer.received) == 1


def test_an_integer_that_a_double_would_round_is_not_sent(client, grpc_peer):
    if client.name == "typescript":
        pytest.skip("JavaScript's numbers are doubles already.")
    client.connect(grpc_peer.url, binding="GRPC")

    outcome = client.call("SendMessage", message("", parts=[{"data": [2**53 + 1]}]))
    assert (outcome.failure, grpc_peer.received) == (("InvalidParamsError", True), [])
