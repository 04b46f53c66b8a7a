"""The typed agents and clients of each language, built once for all workers."""

import os
from contextlib import ExitStack
from functools import cache

import pytest

from skills.builds import Build


@pytest.fixture(scope="session")
def build_of(tmp_path_factory):
    own = tmp_path_factory.getbasetemp()
    parent = own.parent if "PYTEST_XDIST_WORKER" in os.environ else own
    return cache(lambda language: Build.shared(language, parent))


@pytest.fixture(scope="session")
def server_of(build_of):
    """Gives a language's `finance`, `awkward` or `workshop` agent, started when first wanted."""
    with ExitStack() as running:
        yield cache(lambda language, name: running.enter_context(build_of(language).server(name)))
