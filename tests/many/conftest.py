import os

import pytest

from many.builds import Built


@pytest.fixture(scope="session")
def shared_folder(tmp_path_factory):
    """A folder that all parallel workers see."""
    own = tmp_path_factory.getbasetemp()
    return own.parent if "PYTEST_XDIST_WORKER" in os.environ else own


@pytest.fixture(scope="session")
def orchestrator(shared_folder, language):
    return Built(shared_folder, language, "orchestrator")


@pytest.fixture(scope="session")
def registry(shared_folder):
    return Built(shared_folder, "rust", "registry")
