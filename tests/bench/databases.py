"""Completed tasks a second on a durable store, near and far."""

import sys
from urllib.parse import urlsplit

from support import Server

from . import inputs
from .programs import (
    HERE,
    ON_OTHER_CORE,
    PEER_AGENTS,
    STORES,
    TITLES,
    agent,
    databases,
    wait_until_idle,
)
from .raw import Connection
from .report import Row
from .servers import CONNECTIONS, ECHO, apply, rates

FAR_CONNECTIONS, FAR_SECONDS, FAR_TARGET = 256, 6, 1500


def measure(options):
    with databases() as create:
        for store in ("sqlite", "postgres"):
            # The official Rust server has no database store.
            peers = {each: PEER_AGENTS[each][0] for each in options.languages if each != "rust"}
            names = [*((each, "ours") for each in options.languages), *peers.items()]
            agents = [agent(*name, create(store)) for name in names]
            found = dict(zip(names, rates(agents, ECHO, 3, options.busy), strict=True))
            for language in options.languages:
                label, peer = f"{TITLES[language]}, {STORES[store]}", peers.get(language, "")
                yield Row(label, "/s", found[language, "ours"], peer, found.get((language, peer)))
        for language in options.languages:
            ours, peer = _far_rate(language, "ours", create("postgres")), peers.get(language, "")
            theirs = _far_rate(language, peer, create("postgres")) if peer else None
            label = f"{TITLES[language]}, PostgreSQL 50 ms away"
            yield Row(label, "/s", ours, peer, theirs, bound=FAR_TARGET)


def _far_rate(language, name, url):
    port = urlsplit(url).port
    with (
        Server([*ON_OTHER_CORE, sys.executable, HERE / "delay.py", str(port), "0.025"]) as proxy,
        agent(language, name, url.replace(f":{port}/", f":{proxy.port}/")) as server,
    ):
        with Connection(server) as connection:
            connection.send(inputs.SMALL_PARTS)
        # Ours opens its connections as the load grows. A peer would need long to answer so many.
        apply(server, ECHO, 2, FAR_CONNECTIONS if name == "ours" else CONNECTIONS)
        wait_until_idle(server)
        completed, elapsed = apply(server, ECHO, FAR_SECONDS, FAR_CONNECTIONS)
        if name == "ours":
            return completed / elapsed
        # A peer takes seconds to answer the first of so many callers, so those in flight count.
        return (completed + FAR_CONNECTIONS) / (elapsed + wait_until_idle(server))
