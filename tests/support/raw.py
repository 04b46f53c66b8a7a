"""A2A over bare HTTP. It shares no code with the product, so it can judge the product."""

import json
import os
import re
import uuid
from contextlib import contextmanager

import httpx

BINDINGS = ("JSONRPC", "HTTP+JSON")
# `tests/run grpc` sets this, to run the conformance suite on the third binding.
OVER_GRPC = bool(os.environ.get("OVER_GRPC"))
DEFAULT_BINDING = "GRPC" if OVER_GRPC else "JSONRPC"

_WEBHOOKS = "/tasks/{taskId}/pushNotificationConfigs"
ROUTES = {
    "SendMessage": ("POST", "/message:send"),
    "SendStreamingMessage": ("POST", "/message:stream"),
    "GetTask": ("GET", "/tasks/{id}"),
    "ListTasks": ("GET", "/tasks"),
    "CancelTask": ("POST", "/tasks/{id}:cancel"),
    "SubscribeToTask": ("GET", "/tasks/{id}:subscribe"),
    "CreateTaskPushNotificationConfig": ("POST", _WEBHOOKS),
    "GetTaskPushNotificationConfig": ("GET", _WEBHOOKS + "/{id}"),
    "ListTaskPushNotificationConfigs": ("GET", _WEBHOOKS),
    "DeleteTaskPushNotificationConfig": ("DELETE", _WEBHOOKS + "/{id}"),
    "GetExtendedAgentCard": ("GET", "/extendedAgentCard"),
}

# One connection per request: tests kill servers, and a pooled connection would outlive them.
http = httpx.Client(timeout=60, trust_env=False, limits=httpx.Limits(max_keepalive_connections=0))


def new_id():
    """A fresh UUID."""
    return str(uuid.uuid4())


def message(text, **fields):
    """A user's message with one text part and a fresh id."""
    return {"messageId": new_id(), "role": "ROLE_USER", "parts": [{"text": text}], **fields}


class Refusal(Exception):
    """An error object of either binding."""

    def __init__(self, response, error):
        super().__init__(f"HTTP {response.status_code}: {error}")
        self.response = response
        self.error = error
        self.details = error.get("data") or error.get("details") or []
        self.reason = self.detail("ErrorInfo").get("reason")

    def detail(self, name):
        """The `google.rpc` detail of that name, or an empty object."""
        wanted = f"type.googleapis.com/google.rpc.{name}"
        return next((each for each in self.details if each["@type"] == wanted), {})


class RawClient:
    """Calls one agent over one binding, with plain JSON in and out."""

    def __new__(cls, url, binding=DEFAULT_BINDING, **_):
        if binding != "GRPC":
            return super().__new__(cls)
        from .raw_grpc import RawGrpcClient

        return super().__new__(RawGrpcClient)

    def __init__(self, url, binding=DEFAULT_BINDING, *, headers=None, tenant=None):
        self.url = url
        self.binding = binding
        self.headers = {"A2A-Version": "1.0", **(headers or {})}
        self.tenant = tenant

    def but(self, *, headers=None, tenant=None):
        """A client for the same agent with more headers or another tenant."""
        headers = self.headers | (headers or {})
        return RawClient(self.url, self.binding, headers=headers, tenant=tenant or self.tenant)

    def request(self, operation, **params):
        """The HTTP request for an operation."""
        if self.binding == "JSONRPC":
            if self.tenant:
                params["tenant"] = self.tenant
            body = {"jsonrpc": "2.0", "id": 1, "method": operation, "params": params}
            return http.build_request("POST", self.url, json=body, headers=self.headers)
        method, template = ROUTES[operation]
        path = re.sub(r"\{(\w+)\}", lambda field: params.pop(field[1]), template)
        url = f"{self.url}/{self.tenant}{path}" if self.tenant else self.url + path
        where = {"json": params} if method == "POST" else {"params": params}
        return http.build_request(method, url, headers=self.headers, **where)

    def result(self, response, body=None):
        """Unwraps a response, or one event of it. Raises `Refusal` for an error object."""
        body = response.json() if body is None else body
        if "error" in body:
            raise Refusal(response, body["error"])
        assert response.status_code == 200
        if self.binding != "JSONRPC":
            return body
        assert (body["jsonrpc"], body["id"]) == ("2.0", 1)
        return body["result"]

    def call(self, operation, **params):
        """Runs a unary operation."""
        return self.result(http.send(self.request(operation, **params)))

    @contextmanager
    def stream(self, operation, **params):
        """Opens a stream and yields an iterator over its events."""
        response = http.send(self.request(operation, **params), stream=True)
        try:
            if not response.headers["Content-Type"].startswith("text/event-stream"):
                response.read()
                raise AssertionError(f"not a stream: {self.result(response)}")
            # Named, so that the stream stays open even if the caller drops its iterator.
            events = (self.result(response, json.loads(data)) for data in _event_data(response))
            yield events
        finally:
            response.close()

    def send(self, text, configuration=None, **fields):
        """Sends a text and returns its task, once that is finished or interrupted."""
        params = {"message": message(text, **fields), "configuration": configuration or {}}
        return self.call("SendMessage", **params)["task"]

    def start(self, text, **fields):
        """Sends a text and returns its task at once."""
        return self.send(text, {"returnImmediately": True}, **fields)

    def watch(self, text, **fields):
        """Sends a text and opens the stream of its events."""
        return self.stream("SendStreamingMessage", message=message(text, **fields))

    def events(self, text, **fields):
        """Sends a text and returns all the events of its stream."""
        with self.watch(text, **fields) as events:
            return list(events)

    def subscribe(self, task):
        """Opens the stream of a task's events."""
        return self.stream("SubscribeToTask", id=task["id"])

    def get(self, task, **params):
        """Reads a task again."""
        return self.call("GetTask", id=task["id"], **params)

    def cancel(self, task):
        """Cancels a task."""
        return self.call("CancelTask", id=task["id"])


def _event_data(response):
    data = []
    for line in response.iter_lines():
        if line.startswith("data:"):
            data.append(line.removeprefix("data:"))
        elif not line and data:
            yield "\n".join(data)
            data = []
