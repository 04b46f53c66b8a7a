"""`call` over gRPC."""

from support import free_port, official_agent
from support.raw_grpc import grpc_address
from tools.commands import call


def test_it_calls_an_agent_that_has_only_grpc():
    with official_agent("javascript", GRPC_PORT=free_port()) as server:
        done = call(server.url, "--text", "chunks 3", "--raw", env={})

    assert (done.returncode, done.stdout.strip()) == (0, "0 1 2"), done.stderr


def test_credentials_go_to_the_port_only_if_it_is_trusted(guarded_agent):
    arguments = [guarded_agent.url, "--binding", "grpc", "--text", "whoami"]
    address, key = grpc_address(guarded_agent.url), {"A2A_CREDENTIAL": "key-a"}

    untrusted = call(*arguments, env=key)
    trusted = call(*arguments, "--trust-origin", address, env=key)

    assert untrusted.returncode != 0
    assert address in untrusted.stderr
    assert '"ann"' in trusted.stdout, trusted.stderr
