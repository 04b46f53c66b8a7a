"""Which addresses a webhook may reach."""

import asyncio
import re
import socket
from collections.abc import Awaitable, Callable, Iterable
from copy import copy
from ipaddress import IPv4Address, IPv4Network, IPv6Address, IPv6Network, ip_address, ip_network

from ...tables import push

IPV4_CARRIERS = tuple(map(ip_network, push.IPV4_CARRIERS))
NOT_PUBLIC = tuple(map(ip_network, push.NOT_PUBLIC))

Resolver = Callable[[str], Awaitable[list[str]]]

_HOST_NAME = re.compile(r"[a-z0-9_.-]+")


class RefusedAddressError(Exception):
    """A host has no address that webhooks may reach."""


async def _resolve(host: str) -> list[str]:
    found = await asyncio.get_running_loop().getaddrinfo(host, None, type=socket.SOCK_STREAM)
    return [str(address[0]) for *_, address in found]


class Guard:
    """Permits public addresses, and the hosts, addresses and networks that the operator lists."""

    def __init__(self, allowed: str | Iterable[str], resolve: Resolver = _resolve) -> None:
        self._resolve = resolve
        self._permits_public = True
        self._hosts: set[str] = set()
        self._networks: list[IPv4Network | IPv6Network] = []
        items = allowed.split(",") if isinstance(allowed, str) else allowed
        for item in filter(None, (item.strip().lower() for item in items)):
            try:
                self._networks.append(ip_network(item, strict=False))
            except ValueError:
                if not _HOST_NAME.fullmatch(item) and item != push.ANY_PUBLIC_HOST:
                    raise ValueError(
                        f"The webhook allow-list has {item!r}, which is not a host name, "
                        "an address or a network."
                    ) from None
                self._hosts.add(item)

    def for_anonymous(self) -> "Guard":
        """The guard for callers without credentials, which permits only what is listed."""
        guard = copy(self)
        guard._permits_public = push.ANY_PUBLIC_HOST in self._hosts
        return guard

    async def addresses(self, host: str) -> list[str]:
        """The addresses of `host` that may be connected to. There is at least one."""
        try:
            found = [str(ip_address(host))]
        except ValueError:
            # Even a lookup would carry a stranger's text to a host of their choice.
            may_pass = self._permits_public or self._networks or host.lower() in self._hosts
            found = await self._resolve(host) if may_pass else []
        if host.lower() not in self._hosts:
            found = [address for address in found if self.permits(address)]
        if not found:
            raise RefusedAddressError
        return found

    def permits(self, text: str) -> bool:
        """Whether an address is public or listed."""
        address = ip_address(text)
        if isinstance(address, IPv6Address) and any(address in each for each in IPV4_CARRIERS):
            address = IPv4Address(address.packed[-4:])
        if any(address in network for network in self._networks):
            return True
        return self._permits_public and not any(address in network for network in NOT_PUBLIC)
