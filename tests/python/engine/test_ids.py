"""Ids are made in batches, which two processes must not share."""

import subprocess
import sys
from uuid import UUID

from a2a_bindings.engine.identity import new_id


def test_ids_are_distinct_random_uuids():
    ids = {new_id() for _ in range(500)}

    assert len(ids) == 500
    assert all(str(UUID(it)) == it and UUID(it).version == 4 for it in ids)


def test_a_forked_worker_makes_ids_of_its_own():
    program = """
import os
from a2a_bindings.engine.identity import new_id
new_id()
os.fork()
os.write(1, new_id().encode() + b" ")
"""
    first, second = subprocess.check_output([sys.executable, "-c", program]).split()

    assert first != second
