"""Each runtime, and the official SDKs, started when a test first asks for it."""

import pytest

from compat.runtimes import START


@pytest.fixture(scope="session")
def peer():
    """Gives the program of that name."""
    started = {}

    def get(name):
        if name not in started:
            started[name] = START[name]()
        return started[name]

    yield get
    for program in started.values():
        program.close()


@pytest.fixture
def runtime(peer, language):
    return peer(language)
