"""The Agent Card as the server publishes it."""

import re
from functools import lru_cache
from hashlib import sha256
from typing import Any
from urllib.parse import urlsplit

from pydantic_core import from_json, to_json

from .. import compat
from ..core.settings import setting
from ..protocol import HTTP_JSON_BINDING, JSONRPC_BINDING, PROTOCOL_VERSION
from ..signing import SigningKey, sign_card
from ..tables import grpc
from ..types import AgentCard, AgentInterface


class CardPublisher:
    """Fills in a card's interfaces, signs it and renders it."""

    def __init__(
        self, card: AgentCard, public_url: str | None, signing_key: SigningKey | None, legacy: bool
    ) -> None:
        if signing_key is not None and public_url is None:
            # Otherwise anyone could get a signature on a card that points at their own host.
            raise ValueError("a signed card needs a fixed address: set PUBLIC_URL or public_url")
        self._card = card
        self.public_url = public_url
        self._signing_key = signing_key
        self._legacy = legacy
        self._grpc_port: int | None = None
        self.document = lru_cache(maxsize=16)(self._render)
        """The JSON of the card at a base URL, and its ETag."""
        if public_url is not None:
            self.document(public_url)

    def add_grpc(self, port: int) -> None:
        """Lists the gRPC interface from now on."""
        self._grpc_port = port
        self.document.cache_clear()

    def complete(self, card: AgentCard, base_url: str) -> AgentCard:
        """The card with this server's interfaces and signature. A signed one stays as it is."""
        if card.signatures and self._signing_key is None:
            return card
        served = [(base_url, it, PROTOCOL_VERSION) for it in (JSONRPC_BINDING, HTTP_JSON_BINDING)]
        if self._grpc_port:
            host = re.sub(r":\d*$", "", urlsplit(base_url).netloc)
            address = setting(None, "GRPC_PUBLIC_URL", str) or f"{host}:{self._grpc_port}"
            served.append((address, grpc.BINDING, PROTOCOL_VERSION))
        tenant = next((each.tenant for each in card.supported_interfaces if each.tenant), None)
        # 0.3 cannot name a tenant.
        if self._legacy and tenant is None:
            served.append((base_url, JSONRPC_BINDING, compat.LEGACY_VERSION))
        interfaces = [
            AgentInterface(url=url, protocol_binding=name, protocol_version=version, tenant=tenant)
            for url, name, version in served
        ]
        card = card.model_copy(update={"supported_interfaces": interfaces, "signatures": []})
        return card if self._signing_key is None else sign_card(card, self._signing_key)

    def published(self, local_url: str) -> tuple[str, dict[str, Any]]:
        """The base URL, and the card as it is served there."""
        url = self.public_url or local_url
        return url, from_json(self.document(url)[0])

    def _render(self, base_url: str) -> tuple[bytes, str]:
        card = self.complete(self._card, base_url)
        body = to_json(compat.publish_card(card)) if self._legacy else card.to_json()
        return body, f'"{sha256(body).hexdigest()[:32]}"'
