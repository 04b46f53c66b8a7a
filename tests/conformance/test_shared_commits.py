"""Writes that wait together may share a commit, but not a fate."""

import json
import socket
from urllib.parse import urlsplit

from support.raw import http, message

REFUSE_POISON = """
CREATE FUNCTION refuse() RETURNS trigger LANGUAGE plpgsql
    AS $$ BEGIN RAISE EXCEPTION 'poison' USING ERRCODE = 'data_exception'; END $$;
CREATE TRIGGER poison BEFORE INSERT ON a2a_entries
    FOR EACH ROW WHEN (NEW.body LIKE '%poison%') EXECUTE FUNCTION refuse()
"""


def send_at_once(url, texts):
    """Sends every message in one packet, and returns the status of each answer."""
    address = urlsplit(url)
    requests = "".join(
        f"POST /message:send HTTP/1.1\r\nHost: {address.netloc}\r\n"
        f"Content-Type: application/json\r\nContent-Length: {len(body)}\r\n\r\n{body}"
        for body in (json.dumps({"message": message(text)}) for text in texts)
    )
    with socket.create_connection((address.hostname, address.port), timeout=30) as connection:
        connection.sendall(requests.encode())
        with connection.makefile("rb") as answers:
            return [read_status(answers) for _ in texts]


def read_status(answers):
    status, *headers = iter(answers.readline, b"\r\n")
    [length] = [line.split(b":")[1] for line in headers if b"content-length" in line.lower()]
    answers.read(int(length))
    return int(status.split()[1])


def test_a_write_that_postgres_refuses_fails_alone(own_agent, postgres, language):
    database = postgres.new_database()
    url = own_agent(language, database).start().url
    # The port can be open before the tables exist.
    assert http.get(f"{url}/health").status_code == 200
    postgres.sql(REFUSE_POISON, database)

    statuses = send_at_once(url, ["a", "b", "poison", "c", "d"])

    assert statuses == [200, 200, 500, 200, 200]
    assert postgres.sql("SELECT state FROM a2a_tasks", database) == ["TASK_STATE_COMPLETED"] * 4
