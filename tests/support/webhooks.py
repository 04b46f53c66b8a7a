"""A webhook that records what it is sent."""

import json
import threading
from contextlib import suppress
from dataclasses import dataclass
from email.message import Message
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from .process import HOST, wait_until


@dataclass(frozen=True)
class Delivery:
    """One POST, and the status that the receiver answered it with."""

    path: str
    headers: Message
    body: dict
    status: int


class WebhookReceiver:
    """Listens on loopback while it is open as a context manager.

    Replace `respond` to make it fail or hang. It takes the request's path and returns a status,
    and every 3xx redirects to `/redirected`.
    """

    def __init__(self, host=HOST):
        self.deliveries = []
        self.respond = lambda path: 200
        self._server = ThreadingHTTPServer((host, 0), _Handler)
        self._server.receiver = self
        self.url = f"http://{host}:{self._server.server_port}"

    def __enter__(self):
        threading.Thread(target=self._server.serve_forever, args=[0.01], daemon=True).start()
        return self

    def __exit__(self, *_):
        self._server.shutdown()
        self._server.server_close()

    def accepted(self, path="/"):
        """The bodies that were sent to `path` and answered with 200, in order."""
        return [each.body for each in self.deliveries if (each.path, each.status) == (path, 200)]

    def wait_for(self, predicate):
        """Returns the first delivery that satisfies `predicate`, waiting for one if need be."""
        return wait_until(lambda: next(filter(predicate, self.deliveries), None))


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        receiver = self.server.receiver
        body = json.loads(self.rfile.read(int(self.headers.get("Content-Length", 0))) or "{}")
        status = receiver.respond(self.path)
        receiver.deliveries.append(Delivery(self.path, self.headers, body, status))
        # The sender may have timed out or been killed.
        with suppress(ConnectionError):
            self.send_response(status)
            self.send_header("Content-Length", "0")
            if 300 <= status < 400:
                self.send_header("Location", "/redirected")
            self.end_headers()

    # A sender that wrongly follows a redirect may do so with GET.
    do_GET = do_POST

    def log_message(self, *_):
        pass
