//! The constants of the task stores.

table! {
    /// The version of the stored format.
    number FORMAT_VERSION = 2;
    /// What an entry of a task's log can be, as the stores spell it.
    list ENTRY_KINDS = [
        "message",
        "status",
        "artifact",
        "first_chunk",
        "chunk",
        "last_chunk",
        "state",
        "deferral",
    ];
    /// The most tasks that one statement purges, or finds overdue.
    number SWEEP_TASKS = 200;
    /// How long the log stays quiet after a line about an outage.
    number OUTAGE_LOG_PAUSE_MS = 5000;
    /// How long a successful write shows that the store can write.
    number PROVEN_WRITABLE_MS = 1000;
    /// What the health check writes after a write failed: a full disk may still take a few bytes.
    number PROBE_BYTES = { 256 << 10 };
    /// The size past which a PostgreSQL commit takes no more waiting writes.
    number GROUP_BYTES = { 256 << 10 };
    /// What a write counts for in a group, beside its entries.
    number WRITE_OVERHEAD_BYTES = 512;
    /// The most groups of writes that one replica has under way.
    number GROUPS_AT_ONCE = 4;
    /// How often a statement runs again after a concurrent insert took its key.
    number CONFLICT_RETRIES = 32;
    /// The most connections in a replica's pool.
    number POOL_SIZE = 10;
    /// How long opening a connection may take, unless the URL has `connect_timeout`.
    number CONNECT_MS = 5000;
    /// How long a commit may take before its connection counts as silent.
    number COMMIT_MS = 5000;
    /// The slowest upload that a commit allows for, on top of that.
    number COMMIT_BYTES_PER_MS = 2000;
    /// How long any other statement may take, unless that is over three quarters of the lease.
    number STATEMENT_MS = 15_000;
    /// How old a pool must be before a failure replaces it, which bounds logins in an outage.
    number POOL_MIN_AGE_MS = 1000;
    /// How often a replica that hears notifications polls the tasks that it watches.
    number POLL_MS = 1000;
    /// The same behind a pooler, where it hears none.
    number POOLED_POLL_MS = 100;
    /// How many watched tasks lengthen the pause between polls by a millisecond.
    number WATCHED_PER_MS = 10;
    /// The `application_name` of the pool's connections, unless the URL has one.
    text APPLICATION_NAME = "a2a";
    /// That of the connection which listens and renews the lease.
    text LISTENER_NAME = "a2a-listener";
    /// The parameters of a PostgreSQL URL that have an effect, each with its variable if it has one.
    list URL_PARAMETERS = [
        "host=PGHOST",
        "port=PGPORT",
        "dbname=PGDATABASE",
        "user=PGUSER",
        "password=PGPASSWORD",
        "options=PGOPTIONS",
        "application_name=PGAPPNAME",
        "connect_timeout=PGCONNECT_TIMEOUT",
        "keepalives=",
        "keepalives_idle=",
        "target_session_attrs=PGTARGETSESSIONATTRS",
        "channel_binding=PGCHANNELBINDING",
        "gssencmode=PGGSSENCMODE",
        "sslmode=PGSSLMODE",
        "sslrootcert=PGSSLROOTCERT",
        "sslcert=PGSSLCERT",
        "sslkey=PGSSLKEY",
    ];
    /// Those that are only accepted: the store times its statements itself.
    list IGNORED_URL_PARAMETERS = [
        "client_encoding",
        "fallback_application_name",
        "gsslib",
        "keepalives_count",
        "keepalives_interval",
        "krbsrvname",
        "load_balance_hosts",
        "sslcompression",
        "sslnegotiation",
        "sslsni",
        "tcp_user_timeout",
    ];
    /// The parameters that take one of a few values.
    list URL_CHOICES = [
        "sslmode=disable, allow, prefer, require, verify-ca, verify-full",
        "channel_binding=disable, prefer, require",
        "gssencmode=disable, prefer",
        "target_session_attrs=any, read-write, primary",
    ];
    /// Where PostgreSQL is looked for when the URL names no host.
    list DEFAULT_HOSTS = ["/var/run/postgresql", "/tmp", "localhost"];
    /// The pause before the listener connects again.
    number RECONNECT_MS = 250;
    /// How long a statement waits for another process's lock on a SQLite file.
    number SQLITE_BUSY_MS = 5000;
    /// How long a starting agent waits for it, since another may be migrating a large file.
    number SQLITE_START_MS = 120_000;
    /// The pause between two tries at that lock.
    number SQLITE_BUSY_PAUSE_MS = 10;
    /// How often a SQLite store looks for other processes' changes.
    number SQLITE_POLL_MS = 100;
    /// How many of those looks there are to each look for processes that died.
    number SQLITE_POLLS_PER_REAP = 10;
    /// The kinds of entry that a compacted log keeps as they are.
    list KEPT_KINDS = ["message", "state", "deferral"];
    /// The kind of a row that holds several entries, compressed.
    text PACKED_KIND = "packed";
    /// How much of a log one such row holds.
    number PACKED_BYTES = { 128 << 10 };
    /// The fewest entries of a log that is worth compacting.
    number COMPACT_MIN_ENTRIES = 64;
    /// The least that those entries take up.
    number COMPACT_MIN_BYTES = 4096;
    /// The largest log that is compacted, since that is done in memory.
    number COMPACT_MAX_BYTES = { 16 << 20 };
    /// The average size of entries past which their rows cost little beside them.
    number COMPACT_MAX_ENTRY_BYTES = 1024;
    /// The most finished tasks that wait to be compacted. Further ones stay as they are.
    number COMPACT_BACKLOG = 10_000;
    /// What the memory store counts for a task, beside its entries.
    number MEMORY_TASK_BYTES = 2048;
    /// What it counts for an entry or a webhook, beside its JSON.
    number MEMORY_ENTRY_BYTES = 160;
    /// The size from which it accounts for a task as large, apart from its owner's small ones.
    number MEMORY_LARGE_BYTES = { 256 << 10 };
    /// The memory store has nothing that it may evict.
    text MEMORY_FULL = "The agent's memory is full of unfinished tasks.";
    /// A PostgreSQL URL cannot be read. It may hold a password, so it is not quoted.
    text INVALID_URL = "The PostgreSQL URL is not valid. Special characters in a password must be \
        percent-encoded.";
    /// A PostgreSQL URL has a parameter that no store knows.
    sentence unknown_parameter(name) = "The PostgreSQL URL has the unknown parameter {name}.";
    /// A PostgreSQL URL has a value that no store takes.
    sentence unknown_choice(name, choices) = "The PostgreSQL URL's {name} must be one of: {choices}.";
    /// A server would let the store in without the proof that its URL asks for.
    text UNBOUND_CHANNEL = "The server did not use channel binding, which the URL requires.";
    /// A server is passed over because of the URL's `target_session_attrs`.
    text READ_ONLY_SERVER = "The server is read-only.";
    /// The database did not answer, or cannot write.
    text STORE_UNAVAILABLE = "The task store is unavailable.";
    /// The store is used before it was opened, or after it was closed.
    text STORE_CLOSED = "The task store is closed.";
    /// Any miss in the memory store, whoever the task may belong to.
    text NOT_IN_MEMORY = "Task not found. This agent keeps tasks in the memory of one process, which \
        other workers do not share and a restart empties. To run several workers, set DATABASE_URL.";
    /// The URL names no store. It may hold a password, so it is not quoted.
    text UNKNOWN_URL = "The database URL must be memory:, sqlite:PATH or postgres://...";
    /// A later release laid out the tables.
    sentence newer_format(found, supported) = "The database holds tasks in format version {found}, and \
        this agent reads version {supported}. Upgrade the agent, or give it another database.";
}
