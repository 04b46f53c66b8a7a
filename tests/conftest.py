"""Fixtures that any test may use."""

import os
import shutil
import sysconfig

import pytest

from support import LANGUAGES, ROOT, Postgres, WebhookReceiver, official_agent, scripted_agent
from support.pooler import PooledPostgres


@pytest.fixture(scope="session", autouse=True)
def mypy_cache():
    """Reading the libraries is most of mypy's time, so a worker's runs share what it has read.

    It starts from what `tests/run lint` has read. A run with options other than `--strict` would
    discard it all.
    """
    linted = ROOT / ".mypy_cache" / sysconfig.get_python_version()
    own = linted.with_name(os.environ.get("PYTEST_XDIST_WORKER", "main"))
    if linted.exists() and not own.exists():
        shutil.copytree(linted, own / linted.name)
    os.environ["MYPY_CACHE_DIR"] = str(own)


@pytest.fixture(scope="session", params=LANGUAGES)
def language(request):
    """Runs a test once for each runtime."""
    return request.param


@pytest.fixture(scope="session")
def agent(language):
    """The scripted agent with its default settings, shared between tests."""
    with scripted_agent(language) as server:
        yield server


@pytest.fixture(scope="session")
def official_1_0():
    """The scripted agent on the official SDK for A2A 1.0."""
    with official_agent("1.0") as server:
        yield server


@pytest.fixture(scope="session")
def official_0_3():
    """The scripted agent on the official SDK for A2A 0.3."""
    with official_agent("0.3") as server:
        yield server


@pytest.fixture(scope="session")
def postgres():
    """A shared cluster. A test that stops the server opens a `Postgres` of its own."""
    with PooledPostgres() if os.environ.get("POOLER") else Postgres() as cluster:
        yield cluster


@pytest.fixture
def webhook():
    """A webhook receiver that has been sent nothing yet."""
    with WebhookReceiver() as receiver:
        yield receiver
