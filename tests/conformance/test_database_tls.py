"""A PostgreSQL URL's `sslmode` means what it means to libpq, in every language."""

import os
import select
import shutil
import socket
import socketserver
import ssl
import subprocess
import tempfile
import threading
from contextlib import contextmanager, suppress
from pathlib import Path

import pytest

from support import Postgres, wait_until
from support.process import HOST
from support.raw import RawClient
from support.tasks import state

ENCRYPTED = """SELECT DISTINCT ssl FROM pg_stat_ssl JOIN pg_stat_activity USING (pid)
    WHERE datname = current_database() AND pid <> pg_backend_pid()
    AND backend_type = 'client backend'"""


def issue(folder, name, *options):
    key = ["-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:P-256", "-nodes"]
    files = ["-keyout", f"{name}.key", "-out", f"{name}.pem"]
    command = ["openssl", "req", "-x509", *key, *files, "-subj", f"/CN={name}", *options]
    subprocess.run(command, cwd=folder, check=True, capture_output=True)


@pytest.fixture(scope="module")
def certificates():
    """Two authorities, and from the first a certificate for `localhost` alone."""
    # PostgreSQL may run as another user, who cannot enter pytest's folders.
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        folder.chmod(0o755)
        issue(folder, "ca")
        issue(folder, "stranger")
        leaf = ["-addext", "subjectAltName=DNS:localhost", "-addext", "basicConstraints=CA:FALSE"]
        issue(folder, "server", "-CA", "ca.pem", "-CAkey", "ca.key", *leaf)
        if os.geteuid() == 0:
            shutil.chown(folder / "server.key", "nobody")
        yield folder


@pytest.fixture(scope="module")
def with_tls(certificates):
    with Postgres() as cluster:
        cluster.sql(f"ALTER SYSTEM SET ssl_cert_file = '{certificates}/server.pem'")
        cluster.sql(f"ALTER SYSTEM SET ssl_key_file = '{certificates}/server.key'")
        cluster.sql("ALTER SYSTEM SET ssl = on")
        cluster.restart()
        yield cluster


def url_of(database, host, query, certificates):
    return f"{database.replace('127.0.0.1', host)}?{query.format(certificates)}"


def login(cluster, method):
    """The URL of a new database, for a role that logs in by this method."""
    database = cluster.new_database()
    role = database.rpartition("/")[2]
    cluster.sql(f"CREATE ROLE {role} LOGIN SUPERUSER PASSWORD 'secret'")
    rules = cluster.folder / "data/pg_hba.conf"
    rules.write_text(f"hostssl all {role} all {method}\n{rules.read_text()}")
    cluster.sql("SELECT pg_reload_conf()")
    return database.replace("postgres@", f"{role}:secret@")


@contextmanager
def relay(target, identity):
    """Ends TLS with another certificate, and passes what is inside on to the server's TLS."""
    inbound = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    inbound.load_cert_chain(f"{identity}.pem", f"{identity}.key")
    outbound = ssl.create_default_context(cafile=identity.with_name("ca.pem"))

    class Handler(socketserver.BaseRequestHandler):
        def handle(self):
            with suppress(OSError), socket.create_connection((HOST, target)) as plain:
                plain.sendall(self.request.recv(8))
                self.request.sendall(plain.recv(1))
                with (
                    inbound.wrap_socket(self.request, server_side=True) as near,
                    outbound.wrap_socket(plain, server_hostname="localhost") as far,
                ):
                    copy_both_ways(near, far)

    with socketserver.ThreadingTCPServer((HOST, 0), Handler) as server:
        server.daemon_threads = True
        threading.Thread(target=server.serve_forever, daemon=True).start()
        try:
            yield server.server_address[1]
        finally:
            server.shutdown()


def copy_both_ways(near, far):
    for end in (near, far):
        end.setblocking(False)
    while ready := select.select([near, far], [], [], 60)[0]:
        for source in ready:
            # What arrived may be only a session ticket.
            with suppress(ssl.SSLWantReadError):
                if not (data := source.recv(1 << 16)):
                    return
                (far if source is near else near).sendall(data)


def fails_to_start(server):
    wait_until(lambda: server.process.poll() is not None)
    return server.process.returncode != 0


@pytest.mark.parametrize(
    ("host", "query", "encrypted"),
    [
        ("127.0.0.1", "sslmode=disable", "f"),
        ("127.0.0.1", "application_name=no-mode", "t"),
        ("127.0.0.1", "sslmode=require", "t"),
        ("127.0.0.1", "sslmode=verify-ca&sslrootcert={}/ca.pem", "t"),
        ("localhost", "sslmode=verify-full&sslrootcert={}/ca.pem", "t"),
    ],
)
def test_a_mode_connects(own_agent, language, with_tls, certificates, host, query, encrypted):
    database = with_tls.new_database()
    server = own_agent(language, url_of(database, host, query, certificates)).start()
    assert state(RawClient(server.url).send("hello")) == "COMPLETED"
    assert with_tls.sql(ENCRYPTED, database) == [encrypted]


@pytest.mark.parametrize(
    ("host", "query"),
    [
        ("127.0.0.1", "sslmode=verify-full&sslrootcert={}/ca.pem"),
        ("localhost", "sslmode=verify-ca&sslrootcert={}/stranger.pem"),
        ("localhost", "sslmode=verify-full"),
    ],
)
def test_an_unproven_server_is_refused(own_agent, language, with_tls, certificates, host, query):
    assert fails_to_start(own_agent(language, url_of(with_tls.url(), host, query, certificates)))


def test_the_systems_roots_prove_a_server_that_binds_its_channel(
    own_agent, language, with_tls, certificates
):
    database = login(with_tls, "scram-sha-256")
    url = url_of(database, "localhost", "sslrootcert=system&channel_binding=require", certificates)
    assert fails_to_start(own_agent(language, url))

    roots = dict.fromkeys(["SSL_CERT_FILE", "NODE_EXTRA_CA_CERTS"], certificates / "ca.pem")
    server = own_agent(language, url, **roots).start()
    assert state(RawClient(server.url).send("hello")) == "COMPLETED"


@pytest.mark.parametrize("query", ["sslmode=require", "ssl=true", "channel_binding=require"])
def test_require_refuses_a_server_without_tls(own_agent, language, postgres, query):
    assert fails_to_start(own_agent(language, f"{postgres.url()}?{query}"))


@pytest.mark.parametrize("method", ["trust", "password"])
def test_a_login_without_the_required_binding_is_refused(own_agent, language, with_tls, method):
    server = own_agent(language, f"{login(with_tls, method)}?channel_binding=require")

    assert fails_to_start(server)
    assert "channel binding" in server.log


def test_binding_proves_a_server_that_no_authority_vouches_for(own_agent, language, with_tls):
    url = f"{login(with_tls, 'scram-sha-256')}?sslmode=require&channel_binding=require"
    mistaken = own_agent(language, url.replace(":secret@", ":guess@"))

    assert state(RawClient(own_agent(language, url).start().url).send("hello")) == "COMPLETED"
    assert fails_to_start(mistaken)
    assert "password authentication failed" in mistaken.log


def test_binding_exposes_a_relay_with_a_certificate_of_its_own(
    own_agent, language, with_tls, certificates
):
    with relay(with_tls.port, certificates / "stranger") as port:
        url = login(with_tls, "scram-sha-256").replace(f":{with_tls.port}/", f":{port}/")
        unbound = own_agent(language, f"{url}?channel_binding=disable")
        bound = own_agent(language, f"{url}?channel_binding=require")

        assert state(RawClient(unbound.start().url).send("hello")) == "COMPLETED"
        assert fails_to_start(bound)
        assert "channel binding" in bound.log
