"""The default transport: kept-alive connections, through the environment's proxy if any."""

from collections import defaultdict
from collections.abc import AsyncIterator, Awaitable, Callable
from functools import cache
from ssl import SSLContext
from typing import cast
from urllib.request import getproxies, proxy_bypass

import httpx

_MAX_IDLE_PER_ORIGIN = 100
# Common servers drop an idle connection after 5 s, and a send caught by that cannot be retried.
_LANE_LIMITS = httpx.Limits(max_connections=1, keepalive_expiry=4)

_default_tls = cache(httpx.create_ssl_context)


class Pool(httpx.AsyncBaseTransport):
    """Lends each request a transport with one connection.

    httpx's own pool visits every connection on every request, which dominates under concurrency.
    """

    def __init__(self, tls: SSLContext | None) -> None:
        self._tls = tls
        self._idle: defaultdict[tuple[bytes, bytes], list[httpx.AsyncHTTPTransport]]
        self._idle = defaultdict(list)
        self._lanes: set[httpx.AsyncHTTPTransport] = set()

    async def handle_async_request(self, request: httpx.Request) -> httpx.Response:
        idle = self._idle[request.url.raw_scheme, request.url.netloc]
        lane = idle.pop() if idle else self._open(request.url)
        try:
            response = await lane.handle_async_request(request)
        except BaseException:
            self._lanes.discard(lane)
            raise

        async def give_back() -> None:
            if lane in self._lanes and len(idle) < _MAX_IDLE_PER_ORIGIN:
                idle.append(lane)
            else:
                self._lanes.discard(lane)
                await lane.aclose()

        response.stream = _Body(cast(httpx.AsyncByteStream, response.stream), give_back)
        return response

    async def aclose(self) -> None:
        self._idle.clear()
        while self._lanes:
            await self._lanes.pop().aclose()

    def _open(self, url: httpx.URL) -> httpx.AsyncHTTPTransport:
        proxy = None if proxy_bypass(url.host) else getproxies().get(url.scheme)
        lane = httpx.AsyncHTTPTransport(
            verify=self._tls or _default_tls(),
            limits=_LANE_LIMITS,
            proxy=f"http://{proxy}" if proxy and "://" not in proxy else proxy,
        )
        self._lanes.add(lane)
        return lane


class _Body(httpx.AsyncByteStream):
    def __init__(self, body: httpx.AsyncByteStream, closed: Callable[[], Awaitable[None]]) -> None:
        self._body = body
        self._closed = closed

    def __aiter__(self) -> AsyncIterator[bytes]:
        return aiter(self._body)

    async def aclose(self) -> None:
        await self._body.aclose()
        await self._closed()
