"""The matrix of languages, stores and bindings. Agents with equal settings are shared."""

import json
from contextlib import ExitStack, contextmanager

import pytest

from support import scripted_agent
from support.raw import BINDINGS, OVER_GRPC, RawClient
from support.tasks import RunLog

GUARDED = {"API_KEYS": "ann:key-a,bo:key-b"}


@pytest.fixture(params=["GRPC"] if OVER_GRPC else BINDINGS)
def binding(request):
    return request.param


@pytest.fixture(params=["memory", "sqlite", "postgres"])
def store(request):
    return request.param


@pytest.fixture(params=["sqlite", "postgres"])
def durable_store(request):
    return request.param


@pytest.fixture(scope="session")
def runs(tmp_path_factory):
    return RunLog(tmp_path_factory.mktemp("runs") / "log")


@pytest.fixture(scope="session")
def new_database(tmp_path_factory, postgres):
    """Makes an empty store of the given kind and returns its URL."""

    def create(store):
        if store == "postgres":
            return postgres.new_database()
        if store == "sqlite":
            return f"sqlite:{tmp_path_factory.mktemp('sqlite') / 'tasks.db'}"
        return "memory:"

    return create


@contextmanager
def agent_pool(runs, new_database):
    """Gives a function that returns a running agent with the given settings, started once."""
    started = {}
    with ExitStack() as stack:

        def get(language, store="memory", **settings):
            key = json.dumps([language, store, settings])
            if key not in started:
                settings |= {"DATABASE_URL": new_database(store), "RUN_LOG": runs.path}
                started[key] = stack.enter_context(scripted_agent(language, **settings))
            return started[key]

        yield get


@pytest.fixture(scope="session")
def common_agent(runs, new_database):
    with agent_pool(runs, new_database) as get:
        yield get


@pytest.fixture(scope="module")
def shared_agent(common_agent, runs, new_database):
    """Returns a running agent. One with rare settings ends with its module, as idle ones poll."""
    with agent_pool(runs, new_database) as rare_agent:

        def get(*arguments, **settings):
            pool = common_agent if settings in ({}, GUARDED) else rare_agent
            return pool(*arguments, **settings)

        yield get


@pytest.fixture
def own_agent(runs):
    """Launches an agent for one test, which may kill it. `start()` waits for it."""
    with ExitStack() as stack:

        def launch(language, database="memory:", **settings):
            server = scripted_agent(language, DATABASE_URL=database, RUN_LOG=runs.path, **settings)
            stack.callback(lambda: print(f"--- log of {language}\n{server.log}"))
            stack.callback(server.kill)
            return server.launch()

        yield launch


@pytest.fixture
def server(shared_agent, language, store):
    return shared_agent(language, store)


@pytest.fixture
def client(server, binding):
    """An anonymous caller, for every language, store and binding."""
    return RawClient(server.url, binding)


@pytest.fixture
def guarded_server(shared_agent, language, store):
    return shared_agent(language, store, **GUARDED)


@pytest.fixture
def stranger(guarded_server, binding):
    """A caller with no key, at an agent that requires one."""
    return RawClient(guarded_server.url, binding)


@pytest.fixture
def ann(stranger):
    return stranger.but(headers={"X-API-Key": "key-a"})


@pytest.fixture
def bo(stranger):
    return stranger.but(headers={"X-API-Key": "key-b"})


@pytest.fixture
def client_with(shared_agent, language, binding):
    """Makes a client for an agent with the given settings, for every language and binding."""
    return lambda *store, **settings: RawClient(
        shared_agent(language, *store, **settings).url, binding
    )
