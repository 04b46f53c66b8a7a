"""The ids that the engine gives out."""

import subprocess
import sys
from uuid import RFC_4122, UUID

from a2a_bindings.engine.identity import new_id

FORKS = """
import os
from a2a_bindings.engine.identity import new_id
new_id()
child = os.fork()
os.write(1, f"{new_id()} ".encode())
if child:
    os.wait()
"""


def test_ids_are_version_7_uuids_with_74_random_bits():
    ids = [new_id() for _ in range(1000)]
    parsed = list(map(UUID, ids))

    assert list(map(str, parsed)) == ids and len({each[15:] for each in ids}) == 1000
    assert {(each.version, each.variant) for each in parsed} == {(7, RFC_4122)}
    assert sum(len({each.int >> bit & 1 for each in parsed}) == 2 for bit in range(80)) == 74


def test_a_forked_child_has_random_bits_of_its_own():
    ids = subprocess.check_output([sys.executable, "-c", FORKS], text=True).split()

    assert len({each[15:] for each in ids}) == 2
