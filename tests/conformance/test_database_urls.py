"""One PostgreSQL URL means the same in every language, and a limited role is enough."""

import pytest

from support import Postgres, free_port, run_cli, wait_until
from support.raw import RawClient, http
from support.tasks import eventually, state

PASSWORD, ENCODED = "p@ss/w+rd?", "p%40ss%2Fw+rd%3F"
LIBPQ = (
    "channel_binding=prefer&connect_timeout=9&keepalives=1&keepalives_idle=30&gssencmode=disable"
)


@pytest.fixture(scope="module")
def cluster():
    """It has a socket, and asks the role `ann` for its password."""
    with Postgres(unix_socket_directories=".") as cluster:
        cluster.sql(f"CREATE ROLE ann LOGIN SUPERUSER PASSWORD '{PASSWORD}'")
        rules = cluster.folder / "data/pg_hba.conf"
        rules.write_text(f"host all ann all scram-sha-256\n{rules.read_text()}")
        cluster.sql("SELECT pg_reload_conf()")
        yield cluster


@pytest.mark.parametrize(
    ("url", "env"),
    [
        (f"postgresql://ann:{ENCODED}@127.0.0.1:{{port}}/postgres?{LIBPQ}", {}),
        ("postgres://ann@127.0.0.1:{closed},127.0.0.1:{port}/postgres", {"PGPASSWORD": PASSWORD}),
        ("postgres:///postgres?host={socket}&port={port}&user=ann&sslmode=require", {}),
        ("postgres://{encoded_socket}:{port}", {"PGUSER": "ann", "PGDATABASE": "postgres"}),
    ],
    ids=["parameters", "hosts", "socket", "variables"],
)
def test_a_url_connects(own_agent, language, cluster, url, env):
    socket = str(cluster.folder / "data")
    parts = {"socket": socket, "encoded_socket": socket.replace("/", "%2F")}
    server = own_agent(language, url.format(port=cluster.port, closed=free_port(), **parts), **env)

    assert state(RawClient(server.start().url).send("hello")) == "COMPLETED"


@pytest.mark.parametrize(
    ("url", "reason"),
    [
        ("postgres://127.0.0.1:hunter2/x@127.0.0.1/tasks", "URL is not valid"),
        ("postgres://ann:hunter2@127.0.0.1/tasks?sslmod=require", "unknown parameter sslmod"),
        ("postgres://ann:hunter2@127.0.0.1/tasks?gssencmode=require", "gssencmode must be one of"),
        (
            "postgres://ann:hunter2@127.0.0.1/tasks?target_session_attrs=standby",
            "attrs must be one",
        ),
    ],
)
def test_a_bad_url_is_explained_without_its_password(own_agent, language, url, reason):
    server = own_agent(language, url)

    assert server.wait() != 0
    assert reason in server.log
    assert "hunter2" not in server.log


def test_a_limited_role_runs_once_the_owner_has_migrated(own_agent, language, cluster):
    role, database = f'limited "{language}"', cluster.empty_database()
    cluster.sql(f'CREATE ROLE "limited ""{language}""" LOGIN')
    cluster.sql("REVOKE CREATE ON SCHEMA public FROM PUBLIC", database)
    server = own_agent(language, database.replace("postgres@", ""), PGUSER=role)
    assert server.wait() != 0
    assert "a2a-codegen migrate --grant" in server.log

    for _ in range(2):
        cluster.sql(run_cli("migrate", "--grant", role).stdout, database)

    assert state(RawClient(server.start().url).send("hello")) == "COMPLETED"
    assert http.get(f"{server.url}/health").status_code == 200


def test_a_url_may_refuse_a_read_only_server(own_agent, language, cluster):
    database = cluster.empty_database()
    cluster.sql(run_cli("migrate").stdout, database)
    name = database.rpartition("/")[2]
    cluster.sql(f"ALTER DATABASE {name} SET default_transaction_read_only = on")

    server = own_agent(language, f"{database}?target_session_attrs=read-write")

    assert server.wait() != 0
    assert "The server is read-only" in server.log


def test_an_agent_leaves_a_server_that_became_read_only(own_agent, language, cluster, postgres):
    name = f"failover_{language}"
    for each in (cluster, postgres):
        each.sql(f"CREATE DATABASE {name}")
        each.sql(run_cli("migrate").stdout, each.url(name))
    hosts = f"127.0.0.1:{cluster.port},127.0.0.1:{postgres.port}"
    client = RawClient(own_agent(language, f"postgres://postgres@{hosts}/{name}").start().url)
    client.send("hello")

    cluster.sql("ALTER SYSTEM SET default_transaction_read_only = on")
    try:
        cluster.sql("SELECT pg_reload_conf()")

        def has_moved():
            eventually(lambda: client.send("hello"))
            return postgres.sql("SELECT 1 FROM a2a_tasks", postgres.url(name))

        assert wait_until(has_moved)
    finally:
        cluster.sql("ALTER SYSTEM RESET default_transaction_read_only")
        cluster.sql("SELECT pg_reload_conf()")
