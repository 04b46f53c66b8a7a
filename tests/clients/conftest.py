import pytest

from .driver import CLIENTS, Driver
from .peer import BINDINGS, Peer


@pytest.fixture(scope="session")
def drivers():
    """Each driver starts when a test first needs it."""
    started = {}
    yield lambda name: started.get(name) or started.setdefault(name, Driver(name))
    for driver in started.values():
        driver.close()


@pytest.fixture(params=CLIENTS)
def client(request, drivers):
    return drivers(request.param)


@pytest.fixture(params=BINDINGS)
def binding(request):
    return request.param


@pytest.fixture
def new_peer():
    """Starts peers that last until the test ends."""
    peers = []

    def start(*arguments, **keywords):
        peers.append(Peer(*arguments, **keywords))
        return peers[-1]

    yield start
    for each in peers:
        each.close()


@pytest.fixture
def peer(new_peer):
    return new_peer()


@pytest.fixture
def connected(client, new_peer, binding):
    """A peer that `client` has connected to, on each binding."""
    peer = new_peer(binding)
    client.connect(peer.url)
    return peer
