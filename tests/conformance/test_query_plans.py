"""SQLite answers each read from an index, so that a full store is as quick as an empty one."""

import re
import sqlite3
from contextlib import closing

import pytest

from a2a_bindings.engine.store import sql


@pytest.mark.parametrize(
    ("statement", "search"),
    [
        ("get_task", "(id=?)"),
        ("find_resend", "a2a_entries_by_resend_key (resend_key=?)"),
        ("list_tasks", "a2a_tasks_by_owner (owner=?"),
        ("count_tasks", "COVERING INDEX a2a_tasks_by_owner (owner=?"),
        ("list_state_tasks", "a2a_tasks_by_state (owner=? AND listed=? AND state=?"),
        (
            "count_state_tasks",
            "COVERING INDEX a2a_tasks_by_state (owner=? AND listed=? AND state=?",
        ),
        ("list_overdue_tasks", "a2a_tasks_by_deadline (agent=? AND deadline<?)"),
        ("list_overdue_tasks", "a2a_tasks_waiting (agent=? AND updated_at<?)"),
        ("list_context_tasks", "a2a_tasks_by_context (owner=? AND context_id=?"),
        ("count_context_tasks", "a2a_tasks_by_context (owner=? AND context_id=?"),
        ("count_slice", "COVERING INDEX a2a_tasks_by_owner (owner=? AND listed=? AND "),
        ("count_state_slice", "COVERING INDEX a2a_tasks_by_state (owner=? AND listed=? AND state"),
        ("count_context_slice", "a2a_tasks_by_context (owner=? AND context_id=? AND "),
        ("list_unattended_tasks", "a2a_tasks_running (agent=?"),
        ("purge_tasks", "a2a_tasks_finished (agent=? AND updated_at<?)"),
        ("read_log", "(task_id=? AND position>? AND position<?)"),
        ("list_due_webhooks", "a2a_webhooks_pending (agent=?)"),
    ],
)
def test_a_statement_searches_its_index(statement, search):
    text = getattr(sql.SQLITE, statement, None) or getattr(sql, f"SQLITE_{statement.upper()}")
    parameters = [""] * max(map(int, re.findall(r"\?(\d+)", text)))
    with closing(sqlite3.connect(":memory:")) as database:
        for script in ("CREATE_FORMAT", "FORMAT_1", "FORMAT_2", "CREATE_HELPERS"):
            database.executescript(getattr(sql, f"SQLITE_{script}"))
        plan = "\n".join(
            row[-1] for row in database.execute(f"EXPLAIN QUERY PLAN {text}", parameters)
        )

    assert search in plan
    assert "TEMP B-TREE" not in plan
