"""A2A over gRPC, with the official SDK's messages. It shares no code with the product."""

from contextlib import contextmanager
from types import SimpleNamespace

import grpc
import httpx
import pytest
from a2a.types import a2a_pb2
from google.protobuf import json_format, message_factory
from google.rpc import error_details_pb2, status_pb2  # noqa: F401 (details are read by their names)

from .raw import RawClient, Refusal, http

SERVICE = a2a_pb2.DESCRIPTOR.services_by_name["A2AService"]
HTTP_STATUSES = {
    "NOT_FOUND": 404,
    "UNAUTHENTICATED": 401,
    "PERMISSION_DENIED": 403,
    "RESOURCE_EXHAUSTED": 429,
    "UNAVAILABLE": 503,
    "INTERNAL": 500,
}
OPTIONS = [("grpc.max_receive_message_length", -1), ("grpc.use_local_subchannel_pool", 1)]


def grpc_address(url):
    """The address that an agent's card gives for gRPC."""
    interfaces = http.get(f"{url}/.well-known/agent-card.json").json()["supportedInterfaces"]
    return next(each["url"] for each in interfaces if each["protocolBinding"] == "GRPC")


def with_integers(json):
    """A `Struct` holds only doubles."""
    match json:
        case dict():
            return {key: with_integers(value) for key, value in json.items()}
        case list():
            return list(map(with_integers, json))
    return (
        int(json) if isinstance(json, float) and json.is_integer() and abs(json) < 2**53 else json
    )


def to_json(message):
    json = with_integers(json_format.MessageToDict(message))
    if isinstance(message, a2a_pb2.ListTasksResponse):
        # Protobuf leaves out what is empty, also where the specification requires it in JSON.
        return {"tasks": [], "nextPageToken": "", "pageSize": 0, "totalSize": 0} | json
    return json


class RawGrpcClient(RawClient):
    address = None
    """Where to connect, if not where the card says."""

    def request(self, operation, **params):
        pytest.skip("The test is about HTTP.")

    def call(self, operation, **params):
        with self._open(operation, params) as answers:
            [answer] = answers
            return answer

    @contextmanager
    def stream(self, operation, **params):
        with self._open(operation, params) as answers:
            first = next(answers)
            yield (event for events in ([first], answers) for event in events)

    @contextmanager
    def _open(self, operation, params):
        method = SERVICE.methods_by_name[operation]
        request, response = map(
            message_factory.GetMessageClass, (method.input_type, method.output_type)
        )
        try:
            sent = json_format.ParseDict(
                {"tenant": self.tenant} | params, request(), ignore_unknown_fields=True
            )
        except json_format.ParseError:
            pytest.skip("Protobuf cannot hold this request.")
        metadata = [(name.lower(), value) for name, value in self.headers.items()]
        # One connection per call: tests kill servers.
        with grpc.insecure_channel(self.address or grpc_address(self.url), OPTIONS) as channel:
            start = channel.unary_stream(
                f"/{SERVICE.full_name}/{operation}", request.SerializeToString, response.FromString
            )
            self.last_call = start(sent, metadata=metadata, timeout=60)
            yield _answers(self.last_call)


def _answers(call):
    try:
        yield from map(to_json, call)
    except grpc.RpcError:
        trailers = dict(call.trailing_metadata() or ())
        status = status_pb2.Status.FromString(trailers.pop("grpc-status-details-bin", b""))
        if call.code() is grpc.StatusCode.UNAVAILABLE and not status.code:
            raise httpx.ReadError(call.details()) from None
        error = {
            "message": call.details(),
            **json_format.MessageToDict(status),
            "code": HTTP_STATUSES.get(call.code().name, 400),
            "status": call.code().name,
        }
        response = SimpleNamespace(status_code=error["code"], headers=httpx.Headers(trailers))
        raise Refusal(response, error) from None
