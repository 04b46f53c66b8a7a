"""With default limits no traffic takes an agent past 512 MB, or holds it up for 2 s.

Run by `tests/run traffic`, which prints the figures. It reads `/proc`, so it needs Linux.
"""

import base64
import json
import os
import re
import resource
import socket
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, suppress
from http.client import HTTPResponse
from pathlib import Path

import grpc
import pytest
from a2a.types import a2a_pb2

from support import scripted_agent
from support.raw import RawClient, http, new_id
from support.raw_grpc import OPTIONS, SERVICE, grpc_address

JSON = {"Content-Type": "application/json"}
HEAD = b"POST / HTTP/1.1\r\nHost: localhost\r\nContent-Type: application/json\r\n"
PADDING = b"X-Padding: %b\r\n" % (b"a" * 60_000)
MANY = 9000
SEND = f"/{SERVICE.full_name}/SendMessage"

resource.setrlimit(resource.RLIMIT_NOFILE, (resource.getrlimit(resource.RLIMIT_NOFILE)[1],) * 2)


def body(parts, method="SendMessage", **configuration):
    return (
        f'{{"jsonrpc":"2.0","id":1,"method":"{method}","params":{{'
        f'"configuration":{json.dumps({"historyLength": 0, **configuration})},'
        f'"message":{{"messageId":"{new_id()}","role":"ROLE_USER","parts":[{parts}]}}}}}}'
    ).encode()


def post(server, parts, **options):
    return http.post(server.url, content=body(parts, **options), headers=JSON)


def file(megabytes):
    return json.dumps({"raw": base64.b64encode(os.urandom(megabytes * 10**6)).decode()})


def data(entry, count):
    return '{"data":[' + ",".join([entry] * count) + "]}"


def connect(server, sockets):
    return sockets.enter_context(socket.create_connection(("127.0.0.1", server.port), 30))


def leave_open(server, sockets, requests):
    for request in requests:
        connection = connect(server, sockets)
        with suppress(OSError):
            connection.sendall(request)
    time.sleep(2)


def whole(content, headers=b""):
    return HEAD + headers + b"Content-Length: %d\r\n\r\n" % len(content) + content


def one_file_echoed(server, _):
    assert "TASK_STATE_COMPLETED" in post(server, file(40)).text


def one_file_streamed(server, _):
    events = post(server, file(40), method="SendStreamingMessage", historyLength=None).text
    assert "artifactUpdate" in events and "TASK_STATE_COMPLETED" in events


def files_at_once(server, _):
    part = file(40)
    with ThreadPoolExecutor(4) as pool:
        statuses = {it.status_code for it in pool.map(lambda _: post(server, part), range(8))}
    assert 200 in statuses and statuses <= {200, 503}


def files_for_slow_handlers(server, _):
    parts = '{"text":"sleep 600000"},' + file(10)
    assert 503 in [post(server, parts, returnImmediately=True).status_code for _ in range(40)]


def paused_uploads(server, sockets):
    leave_open(
        server, sockets, [HEAD + b"Content-Length: 40000000\r\n\r\n" + b" " * (30 << 20)] * 40
    )


def unread_answers(server, sockets):
    client = RawClient(server.url)
    task = client.send("flood 15 2000000")
    operations = ("GetTask", "ListTasks") * 20
    requests = [client.request(it, id=task["id"], includeArtifacts=True) for it in operations]
    leave_open(server, sockets, [whole(each.content) for each in requests])


def unread_streams(server, sockets):
    flood = '{"text":"flood 100 200000"}'
    leave_open(server, sockets, [whole(body(flood, "SendStreamingMessage")) for _ in range(40)])
    time.sleep(5)


def too_many_values(server, _):
    for entry, count in (("{}", 20_000_000), ("0", 30_000_000)):
        assert post(server, data(entry, count)).status_code == 413


def the_most_values(server, _):
    for entry, count in (("0.5", 499_000), ('{"a":0}', 45_000), ('["ab"]', 249_000)):
        assert "TASK_STATE_COMPLETED" in post(server, data(entry, count)).text


def wide_text(server, _):
    assert post(server, '{"text":"😀' + "a" * 60_000_000 + '"}').status_code in (200, 413)


def the_most_wide_text(server, _):
    part = '{"text":"😀' + ("a" * 99 + "\\n") * 234_000 + '"}'
    for _ in range(3):
        assert "TASK_STATE_COMPLETED" in post(server, part).text


def files_in_turn(server, _):
    for _ in range(4):
        assert "TASK_STATE_COMPLETED" in post(server, '{"text":"😀"},' + file(40)).text
    one_file_streamed(server, _)


def the_largest_task(server, _):
    assert "TASK_STATE_COMPLETED" in post(server, '{"text":"flood 60 2000000"}').text


def a_file_in_0_3(server, _):
    part = {"kind": "file", "file": {"bytes": json.loads(file(40))["raw"]}}
    message = {"kind": "message", "messageId": new_id(), "role": "user", "parts": [part]}
    request = {"jsonrpc": "2.0", "id": 1, "method": "message/send", "params": {"message": message}}
    assert '"completed"' in http.post(server.url, json=request).text


def a_huge_request_id(server, _):
    request = body('{"text":"flood 5 1"}', "SendStreamingMessage")
    huge = request.replace(b'"id":1', b'"id":"%b"' % (b"a" * 60_000_000))
    assert http.post(server.url, content=huge, headers=JSON).status_code < 500


def tiny_chunks(server, _):
    assert "TASK_STATE_" in post(server, '{"text":"flood 400000 1"}').text


def unfinished_heads(server, sockets):
    leave_open(server, sockets, [HEAD + PADDING] * MANY)


def small_paused_uploads(server, sockets):
    leave_open(server, sockets, [HEAD + b"Content-Length: 64000\r\n\r\n" + b" " * 60_000] * MANY)


def streams_with_large_heads(server, sockets):
    requests = (body('{"text":"sleep 600000"}', "SendStreamingMessage") for _ in range(MANY))
    leave_open(server, sockets, (whole(each, PADDING) for each in requests))


def small_messages_for_slow_handlers(server, sockets):
    parts = '{"text":"sleep 600000"},' + data('["ab"]', 600)
    leave_open(server, sockets, (whole(body(parts)) for _ in range(MANY)))


def idle_connections(server, sockets):
    leave_open(server, sockets, [b"GET /health HTTP/1.1\r\nHost: localhost\r\n\r\n"] * MANY)


def streams(server, sockets, count=MANY):
    requests = (body('{"text":"sleep 600000"}', "SendStreamingMessage") for _ in range(count))
    leave_open(server, sockets, map(whole, requests))


def a_file_beside_streams(server, sockets):
    streams(server, sockets, 1500)
    one_file_streamed(server, sockets)


def everything_at_once(server, sockets):
    fill_store(server, 20_000)
    idle_connections(server, sockets)
    one_file_streamed(server, sockets)
    for _ in range(4):
        post(server, '{"text":"sleep 600000"},' + file(10), returnImmediately=True)
    streams(server, sockets, 4000)
    paused_uploads(server, sockets)


def grpc_uploads(server, sockets, count, content, channels=1, compression=None):
    """Sends the files at once. Each is echoed or refused, and at least one is echoed."""
    address, calls = grpc_address(server.url), []
    opened = [grpc.insecure_channel(address, OPTIONS, compression) for _ in range(channels)]
    sends = [sockets.enter_context(it).unary_unary(SEND) for it in opened]
    for index in range(count):
        sent = {"message_id": new_id(), "role": "ROLE_USER", "parts": [{"raw": content}]}
        request = a2a_pb2.SendMessageRequest(message=sent).SerializeToString()
        calls.append(sends[index % channels].future(request, timeout=120))
    statuses = {call.code().name for call in calls}
    assert "OK" in statuses and statuses <= {"OK", "UNAVAILABLE"}


def grpc_file_echoed(server, sockets):
    grpc_uploads(server, sockets, 1, os.urandom(40 * 10**6))


def grpc_files_on_one_connection(server, sockets):
    grpc_uploads(server, sockets, 20, os.urandom(30 * 10**6))


def grpc_files_on_many_connections(server, sockets):
    grpc_uploads(server, sockets, 20, os.urandom(30 * 10**6), channels=20)


def grpc_compressed_files(server, sockets):
    grpc_uploads(server, sockets, 20, bytes(30 * 10**6), 20, grpc.Compression.Gzip)


def fill_store(server, tasks):
    """Takes the memory store to its bound with so many echoes."""
    part = '{"text":"%s"}' % ("a" * (60_000_000 // tasks - 1000))
    with ExitStack() as sockets:
        callers = [connect(server, sockets) for _ in range(50)]
        for _ in range(tasks // len(callers)):
            for caller in callers:
                caller.sendall(whole(body(part)))
            for caller in callers:
                with HTTPResponse(caller) as response:
                    response.begin()
                    assert b"TASK_STATE_COMPLETED" in response.read()


def megabytes(server, field):
    status = Path(f"/proc/{server.process.pid}/status").read_text()
    return int(re.search(rf"{field}:\s*(\d+)", status)[1]) * 1024 // 10**6


def cpu_seconds(server):
    fields = Path(f"/proc/{server.process.pid}/stat").read_text().rpartition(")")[2].split()
    return (int(fields[11]) + int(fields[12])) / os.sysconf("SC_CLK_TCK")


@pytest.mark.parametrize(
    "traffic",
    [
        one_file_echoed,
        one_file_streamed,
        files_at_once,
        files_for_slow_handlers,
        paused_uploads,
        unread_answers,
        unread_streams,
        too_many_values,
        the_most_values,
        wide_text,
        the_most_wide_text,
        files_in_turn,
        the_largest_task,
        a_file_in_0_3,
        a_huge_request_id,
        tiny_chunks,
        unfinished_heads,
        small_paused_uploads,
        streams_with_large_heads,
        small_messages_for_slow_handlers,
        idle_connections,
        streams,
        a_file_beside_streams,
        everything_at_once,
        grpc_file_echoed,
        grpc_files_on_one_connection,
        grpc_files_on_many_connections,
        grpc_compressed_files,
    ],
    ids=lambda traffic: traffic.__name__,
)
def test_an_agent_stays_small_and_answers(language, traffic):
    if (language, traffic) == ("rust", grpc_compressed_files):
        pytest.skip("Rust reads no gzip.")
    agent = scripted_agent(language, **({"GRPC_PORT": 0} if "grpc" in traffic.__name__ else {}))
    with agent as server, ExitStack() as sockets, ThreadPoolExecutor() as pool:
        fill_store(server, 1000)
        before, done = megabytes(server, "VmRSS"), threading.Event()

        def longest_wait():
            # In the agent's own CPU time, so that a loaded machine changes nothing.
            longest = 0
            while not done.wait(0.1):
                start = cpu_seconds(server)
                assert http.get(f"{server.url}/health").status_code == 200
                longest = max(longest, cpu_seconds(server) - start)
            return longest

        waiting = pool.submit(longest_wait)
        try:
            traffic(server, sockets)
        finally:
            done.set()
            peak, wait = megabytes(server, "VmHWM"), waiting.result()
            print(f"{language} {traffic.__name__}: {before} MB, peak {peak} MB, held {wait:.1f} s")
        # Calls that are all as small as this one can use up the budget, as they can the limits.
        statuses = (200, 503) if traffic in (streams, everything_at_once) else (200,)
        assert post(server, '{"text":"hi"}').status_code in statuses
    assert (peak < 512, wait < 2) == (True, True)
