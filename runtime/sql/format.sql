-- The stored format, as the steps that lead to it from an empty database. A released step never
-- changes. docs/stored-format.md explains the tables.

-- name: _create_format
CREATE TABLE IF NOT EXISTS a2a_format (version BIGINT NOT NULL);

-- name: _format_1
INSERT INTO a2a_format (version) VALUES (1);
CREATE TABLE a2a_replicas (
    id TEXT PRIMARY KEY,
    expires_at BIGINT
);
CREATE TABLE a2a_tasks (
    id TEXT PRIMARY KEY,
    agent TEXT NOT NULL,
    owner TEXT NOT NULL,
    context_id TEXT NOT NULL,
    state TEXT NOT NULL,
    updated_at BIGINT NOT NULL,
    version BIGINT NOT NULL,
    replica TEXT,
    finished BOOLEAN NOT NULL,
    listed BOOLEAN NOT NULL,
    status TEXT NOT NULL
);
CREATE INDEX a2a_tasks_by_owner ON a2a_tasks (owner, updated_at, id);
CREATE INDEX a2a_tasks_by_context ON a2a_tasks (owner, context_id, updated_at, id);
CREATE INDEX a2a_tasks_running ON a2a_tasks (agent, replica) WHERE replica IS NOT NULL;
CREATE INDEX a2a_tasks_finished ON a2a_tasks (agent, updated_at) WHERE finished;
CREATE TABLE a2a_entries (
    task_id TEXT NOT NULL REFERENCES a2a_tasks (id) ON DELETE CASCADE,
    position BIGINT NOT NULL,
    size BIGINT NOT NULL,
    kind TEXT NOT NULL,
    resend_key TEXT,
    body TEXT NOT NULL,
    PRIMARY KEY (task_id, position)
);
CREATE UNIQUE INDEX a2a_entries_by_resend_key ON a2a_entries (resend_key)
    WHERE resend_key IS NOT NULL;
CREATE TABLE a2a_webhooks (
    task_id TEXT NOT NULL REFERENCES a2a_tasks (id) ON DELETE CASCADE,
    id TEXT NOT NULL,
    agent TEXT NOT NULL,
    ordinal BIGINT NOT NULL,
    position BIGINT NOT NULL,
    replica TEXT,
    done BOOLEAN NOT NULL,
    protocol_version TEXT NOT NULL,
    config TEXT NOT NULL,
    PRIMARY KEY (task_id, id),
    UNIQUE (task_id, ordinal)
);
CREATE INDEX a2a_webhooks_pending ON a2a_webhooks (agent, task_id) WHERE NOT done;

-- name: _format_2
-- It only adds, so that replicas of format 1 keep working until they are replaced.
ALTER TABLE a2a_tasks ADD COLUMN deadline BIGINT;
ALTER TABLE a2a_entries ADD COLUMN private_body TEXT;
ALTER TABLE a2a_replicas ADD COLUMN format BIGINT;
DROP INDEX a2a_tasks_by_owner;
CREATE INDEX a2a_tasks_by_owner ON a2a_tasks (owner, listed, updated_at, id);
CREATE INDEX a2a_tasks_by_state ON a2a_tasks (owner, listed, state, updated_at, id);
CREATE INDEX a2a_tasks_by_deadline ON a2a_tasks (agent, deadline)
    WHERE deadline IS NOT NULL AND replica IS NULL AND NOT finished;
CREATE INDEX a2a_tasks_waiting ON a2a_tasks (agent, updated_at)
    WHERE replica IS NULL AND NOT finished;
UPDATE a2a_format SET version = 2;
