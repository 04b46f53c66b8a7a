-- SQLite has one writer at a time, so a change is a few statements inside a transaction.

-- name: configure
PRAGMA journal_mode = WAL;
PRAGMA synchronous = FULL;
PRAGMA foreign_keys = ON;

-- name: create_format
{{_create_format}};

-- name: get_format
SELECT coalesce(max(version), 0) FROM a2a_format;

-- name: format_1
{{_format_1}};

-- name: format_2
{{_format_2}};

-- name: write_task
-- $1 id, $2 state, $3 status, $4 updated at, $5 replica, $6 finished, $7 listed,
-- $8 size of the entries, $9 agent, $10 owner, $11 context id, $12 deadline, $13 resend key,
-- $14 the version that the task must have: 0 for a new one, or null for any
INSERT INTO a2a_tasks AS task ({{_written_columns}})
SELECT $1, $2, $3, $4, $5, $6, $7, $8, $9, $10, $11, $12
WHERE NOT EXISTS (SELECT 1 FROM a2a_entries WHERE resend_key = $13)
    AND ($14 = 0 OR EXISTS (SELECT 1 FROM a2a_tasks WHERE id = $1))
ON CONFLICT (id) DO UPDATE {{_next_head}}
WHERE NOT task.finished AND task.version = coalesce($14, task.version)
RETURNING id;

-- name: insert_entry
-- $1 task id, $2 how far before the log's end it starts, $3 size, $4 kind, $5 resend key, $6 body
-- A private body has a column of its own, which a replica of format 1 cannot show to a caller.
INSERT INTO a2a_entries (task_id, position, size, kind, resend_key, body, private_body)
VALUES (
    $1, (SELECT version FROM a2a_tasks WHERE id = $1) - $2, $3, $4, $5,
    CASE WHEN $4 {{_is_private}} THEN '{}' ELSE $6 END, CASE WHEN $4 {{_is_private}} THEN $6 END
);

-- name: compact_log
-- As in PostgreSQL. A trigger makes one statement of it.
INSERT INTO a2a_compactions SELECT id, $2 FROM a2a_tasks WHERE id = $1;

-- name: _counted
WHEN $2 = 0 THEN (
    SELECT coalesce(sum(total), 0) FROM a2a_counts WHERE owner = $1 AND ($3 = '' OR state = $3)
)

-- name: _slice
-- For a driver that has no threads, and so counts a slice at a time. A full slice gives its size
-- and its last task, from which the next goes on as $2 and $6. The rest gives only its size.
AND (updated_at, id) > ($2, $6) ORDER BY updated_at, id LIMIT 1 OFFSET 9999

-- name: _rest
AND (updated_at, id) > ($2, $6) LIMIT 1

-- name: count_slice
SELECT 10000, * FROM (SELECT updated_at, id {{_of_owner}} {{_slice}})
UNION ALL SELECT count(*), NULL, NULL {{_of_owner}} {{_rest}};

-- name: count_state_slice
SELECT 10000, * FROM (SELECT updated_at, id {{_in_state}} {{_slice}})
UNION ALL SELECT count(*), NULL, NULL {{_in_state}} {{_rest}};

-- name: count_context_slice
SELECT 10000, * FROM (SELECT updated_at, id {{_in_context}} {{_slice}})
UNION ALL SELECT count(*), NULL, NULL {{_in_context}} {{_rest}};

-- name: _filler
hex(zeroblob($2 / 2))

-- name: add_replica
INSERT INTO a2a_replicas (id, format) VALUES ($1, 2);

-- name: list_other_replicas
SELECT id FROM a2a_replicas WHERE id <> $1;

-- name: hold_lock
-- Run on a replica's lock file. The operating system ends the lock with the process.
PRAGMA journal_mode = MEMORY;
BEGIN EXCLUSIVE;

-- name: create_helpers
-- What can be made again from the tables, and so is no part of the format. SQLite cannot notify,
-- so a2a_changes keeps the latest changes for other processes to poll. a2a_counts spares a page
-- from counting all of its owner's tasks.
BEGIN IMMEDIATE;
CREATE TABLE IF NOT EXISTS a2a_changes (number INTEGER PRIMARY KEY, task_id TEXT, replica TEXT);
CREATE TRIGGER IF NOT EXISTS a2a_track_changes AFTER UPDATE OF version ON a2a_tasks
BEGIN
    INSERT INTO a2a_changes (task_id, replica) VALUES (new.id, new.replica);
    DELETE FROM a2a_changes WHERE number = last_insert_rowid() - 4096;
END;
CREATE TABLE IF NOT EXISTS a2a_counts (
    owner TEXT, state TEXT, total INTEGER, PRIMARY KEY (owner, state)
) WITHOUT ROWID;
INSERT INTO a2a_counts
SELECT owner, state, count(*) FROM a2a_tasks WHERE listed GROUP BY owner, state
LIMIT (SELECT CASE WHEN EXISTS (SELECT 1 FROM a2a_counts) THEN 0 ELSE -1 END);
CREATE TRIGGER IF NOT EXISTS a2a_count_new AFTER INSERT ON a2a_tasks
BEGIN {{_count_new}}; END;
CREATE TRIGGER IF NOT EXISTS a2a_count_changed AFTER UPDATE OF state, listed ON a2a_tasks
WHEN (old.state, old.listed) <> (new.state, new.listed)
BEGIN {{_count_new}}; {{_uncount_old}}; END;
CREATE TRIGGER IF NOT EXISTS a2a_count_deleted AFTER DELETE ON a2a_tasks
BEGIN {{_uncount_old}}; END;
CREATE VIEW IF NOT EXISTS a2a_compactions (task_id, replacements) AS SELECT NULL, NULL;
CREATE TRIGGER IF NOT EXISTS a2a_compact INSTEAD OF INSERT ON a2a_compactions
BEGIN
    DELETE FROM a2a_entries
    WHERE task_id = new.task_id AND kind <> 'message' AND NOT kind {{_is_private}};
    INSERT INTO a2a_entries (task_id, position, kind, body, size)
    SELECT new.task_id, json_extract(value, '$[0]'), json_extract(value, '$[1]'),
        json_extract(value, '$[2]'), json_extract(value, '$[3]')
    FROM json_each(new.replacements);
END;
COMMIT;

-- name: _count_new
INSERT INTO a2a_counts SELECT new.owner, new.state, 1 WHERE new.listed
ON CONFLICT (owner, state) DO UPDATE SET total = total + 1;

-- name: _uncount_old
UPDATE a2a_counts SET total = total - 1 WHERE owner = old.owner AND state = old.state AND old.listed;
DELETE FROM a2a_counts WHERE owner = old.owner AND state = old.state AND total = 0;

-- name: poll_changes
-- The last change's number, whether some were missed, and the changed tasks' ids apart by commas.
-- A task that runs here has changed only here. $1 the last number seen, $2 this replica
SELECT coalesce(max(number), $1), coalesce(min(number) > $1 + 1, FALSE),
    coalesce(group_concat(DISTINCT task_id) FILTER (WHERE replica IS NOT $2), '')
FROM a2a_changes
WHERE number > $1;
