"""gRPC's standard services: health and reflection."""

import asyncio
from dataclasses import replace
from typing import Any

import grpc

from ...core.budget import Budget, Hold
from ...core.protobuf import FILES, encode
from ...errors import A2AError
from ...tables import grpc as table
from ..pipeline import Pipeline
from .messages import Context, Inbox, fail

_HEALTH = "grpc.health.v1.HealthCheck"
_REFLECTION = "grpc.reflection.v1.ServerReflection"


class StandardServices:
    """Each method is served as a stream both ways, which on the wire is the same."""

    def __init__(self, pipeline: Pipeline) -> None:
        self._supervisor = pipeline.supervisor
        # They take no credentials, so they must not draw on the callers' slots or budget. An idle
        # reflection stream is an open read, so it must not share a slot with health checks.
        limits = replace(pipeline.limits, max_body_bytes=table.UNCOUNTED_BYTES)
        self._inboxes = {service: Inbox(limits, slots=1) for service in (_HEALTH, _REFLECTION)}
        self._budget = Budget(limits.max_buffered_bytes)

    async def check_health(self, _: object, context: Context) -> None:
        if not await self._is_known(context):
            await context.abort(grpc.StatusCode.NOT_FOUND)
        await context.write(encode(f"{_HEALTH}Response", {"status": await self._health()}))

    async def watch_health(self, _: object, context: Context) -> None:
        is_known, told = await self._is_known(context), None
        while True:
            if (status := await self._health() if is_known else "SERVICE_UNKNOWN") != told:
                await context.write(encode(f"{_HEALTH}Response", {"status": status}))
                told = status
            await asyncio.sleep(table.WATCH_SECONDS)

    async def reflect(self, _: object, context: Context) -> None:
        while (request := await self._read(context, _REFLECTION)) is not None:
            answer = {"originalRequest": request, **_reflection(request)}
            await context.write(encode(f"{_REFLECTION}Response", answer))

    async def _is_known(self, context: Context) -> bool:
        request = await self._read(context, _HEALTH) or {}
        return request.get("service") in (None, table.SERVICES[0])

    async def _health(self) -> str:
        return "SERVING" if await self._supervisor.healthy() else "NOT_SERVING"

    async def _read(self, context: Context, service: str) -> Any:
        try:
            with Hold(self._budget) as hold:
                return await self._inboxes[service].read(context, f"{service}Request", hold)
        except A2AError as error:
            await fail(context, error, {})
            error.__traceback__ = None  # It holds the request.


def _reflection(request: dict[str, str]) -> dict[str, Any]:
    if "listServices" in request:
        return {"listServicesResponse": {"service": [{"name": name} for name in table.SERVICES]}}
    name, symbol = request.get("fileByFilename"), request.get("fileContainingSymbol", "")
    found = [it for it in FILES if it.name == name or symbol.startswith(f"{it.package}.")]
    if not found:
        return {"errorResponse": {"errorCode": table.STATUSES.index("NOT_FOUND")}}
    imported = [it for it in FILES if it.name in found[0].dependency]
    files = [file.SerializeToString() for file in found + imported]
    return {"fileDescriptorResponse": {"fileDescriptorProto": files}}
