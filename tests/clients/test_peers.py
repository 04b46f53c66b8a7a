"""Agents that behave as real ones do: `spec/cases/peers.jsonl`, and others of each kind."""

import json
from urllib.parse import urlencode

import pytest

from support import ROOT, run_cli

from .driver import message
from .peer import CARD_PATH, Error, Raw, chunk, document, result, status, stream, task

CASES = [json.loads(line) for line in (ROOT / "spec/cases/peers.jsonl").read_bytes().splitlines()]
DONE = task("COMPLETED", "a")
STARTED = {"task": task("WORKING")}
CHUNK = chunk("a", append=False)
ENDED = status("COMPLETED")
SAID = {"messageId": "m", "role": "ROLE_AGENT", "parts": [{"text": "a"}]}
UNKNOWN_METHOD = Error(-32601, 404, "METHOD_NOT_FOUND")


def play(case, request):
    target = request.path + (f"?{urlencode(request.query)}" if request.query else "")
    sent = request.json if request.is_rpc else {}
    keys = [sent.get("method"), f"{request.method} {target}", "*"]
    reply = next((case["replies"][key] for key in keys if key in case["replies"]), None)
    if reply is None:
        return UNKNOWN_METHOD(request)
    texts = [json.dumps(each) for each in reply.get("events", [reply.get("json")])]
    frame = reply.get("frame", "data: %s\n\n") if "events" in reply else "%s"
    chunks = [(frame % it.replace('"$ID"', json.dumps(sent.get("id")))).encode() for it in texts]
    kind = reply.get("type", "text/event-stream" if "events" in reply else "application/json")
    return Raw(reply.get("status", 200), {"Content-Type": kind}, chunks)


@pytest.mark.parametrize("case", CASES, ids=lambda case: case["name"])
def test_case(client, peer, case):
    card = json.loads(json.dumps(case["card"]).replace("$URL", peer.url))
    needs = {name.lower(): value for name, value in case.get("cardNeeds", {}).items()}
    peer.routes = {
        case.get("cardPath", CARD_PATH): lambda request: (
            document(card) if needs.items() <= request.headers.items() else Raw(401)
        )
    }
    peer.script(*[lambda request: play(case, request)] * 4)
    client.connect(peer.url + case.get("connect", ""), **case.get("options", {}))
    if case["op"] == "list":
        assert case["contains"] in json.dumps(client.call("ListTasks").value)
    else:
        assert client.text(getattr(client, case["op"])(message("hi")).value) == case["text"]


def test_later_kinds_of_event_and_part_are_skipped(client, connected):
    mixed = chunk("a", append=False)
    mixed["artifactUpdate"]["artifact"]["parts"].insert(0, {"hologram": {}})
    events = stream({"heartbeat": {}}, STARTED, {"kind": "later"}, mixed, status("COMPLETED"))

    def noisy(request):
        reply = events(request)
        reply.chunks = [b"event: ping\ndata: 12:00\n\n", *reply.chunks, b"data: [DONE]\n\n"]
        return reply

    connected.script(noisy)
    assert client.run(message("hi")).events == [STARTED, chunk("a", False), status("COMPLETED")]


def test_chunks_with_no_ids_at_all_are_kept_apart_or_joined(client, peer):
    def bare(text, **fields):
        return {"artifactUpdate": {"artifact": {"parts": [{"text": text}]}, **fields}}

    client.connect(peer.url)
    ended = {"statusUpdate": {"status": "completed"}}
    peer.script(stream(STARTED, bare("a"), bare("b", append=True), bare("c"), ended))
    assert client.text(client.run(message("hi")).value) == "ab\nc"


def test_the_last_line_of_a_stream_needs_no_line_end(client, peer):
    client.connect(peer.url)
    body = "\r\n".join(json.dumps({"result": each}) for each in (STARTED, {"task": DONE})).encode()
    peer.script(Raw(200, {"Content-Type": "application/jsonl"}, [body[:9], body[9:]]))
    assert client.run(message("hi")).value == DONE


def test_odd_details_go_and_the_rest_of_a_page_stays(client, connected):
    odd = DONE | {"id": 7, "metadata": [], "status": DONE["status"] | {"timestamp": "today"}}
    odd["history"] = [{"messageId": "m", "role": "narrator", "parts": [{"text": "b"}]}]
    connected.script(result({"tasks": [DONE, DONE | {"status": {"state": "DONE"}}, odd]}))
    assert client.call("ListTasks").value["tasks"] == [DONE, DONE | {"id": "7"}]


def test_content_that_is_in_doubt_is_an_error(client, peer):
    client.connect(peer.url)
    peer.script(result(DONE | {"artifacts": [{"parts": [{"text": "a"}, {"raw": "*"}]}]}))
    assert "artifacts[0].parts[1].raw" in client.call("GetTask", {"id": "t"}).error["text"]


def test_the_other_version_is_kept_once_it_works_unless_the_caller_insists(client, connected):
    connected.script(UNKNOWN_METHOD, result(DONE), result(DONE))
    assert [client.call("GetTask", {"id": "t"}).value for _ in range(2)] == [DONE] * 2
    assert [each.headers["a2a-version"] for each in connected.requests] == ["1.0", "0.3", "0.3"]
    client.connect(connected.url, allowLegacy=False)
    connected.script(UNKNOWN_METHOD)
    assert client.call("GetTask", {"id": "t"}).failure == ("MethodNotFoundError", True)
    assert len(connected.requests) == 4


def working(said):
    update = status("WORKING")
    update["statusUpdate"]["status"]["message"] = said
    return update


def with_parts(*parts):
    return {"task": DONE | {"artifacts": [{"artifactId": "a", "parts": parts}]}}


def changed(event, **fields):
    [(kind, body)] = event.items()
    return {kind: body | fields}


ANSWERS = {
    "an unknown state": [STARTED, status("THINKING"), CHUNK, ENDED],
    "an unknown first state": [{"task": task("QUEUED", "a")}, ENDED],
    "no status": [STARTED, changed(ENDED, status=None), changed(ENDED, status={}), CHUNK, ENDED],
    "no id in the first task": [changed(STARTED, id=None), CHUNK, ENDED],
    "an id only in the middle": [
        changed(CHUNK, taskId=None),
        status("WORKING"),
        changed(ENDED, taskId=None),
    ],
    "flags as text": [STARTED, chunk("b"), changed(CHUNK, append="false", lastChunk="True"), ENDED],
    "a flag as a number": [STARTED, CHUNK, changed(chunk(""), append=1), ENDED],
    "results that are no event": ["ping", STARTED, 7, CHUNK, {"message": "alive"}, ENDED],
    "a message that names no task": [STARTED, {"message": SAID}, ENDED],
    "a message after the end": [STARTED, ENDED, {"message": SAID}],
    "only progress": [STARTED, working(SAID), status("WORKING"), ENDED],
    "a last task without its artifacts": [STARTED, CHUNK, {"task": task("COMPLETED")}],
    "a last task without its history": [STARTED, {"message": SAID}, {"task": task("COMPLETED")}],
    "a status message as text": [STARTED, working("a"), ENDED],
    "progress in another role": [STARTED, working(SAID | {"role": "system"}), CHUNK, ENDED],
    "a null part": [with_parts(None, {"text": "a"})],
    "a malformed media type": [with_parts({"text": "a", "mediaType": 5})],
    "unset fields as empty text": [
        with_parts({"text": "a", "url": ""}, {"kind": "file", "file": {"bytes": "aGk=", "uri": ""}})
    ],
}


@pytest.mark.parametrize("name", ANSWERS)
def test_the_answer_is_not_lost(client, peer, name):
    client.connect(peer.url)
    peer.script(stream(*ANSWERS[name]))
    assert client.text(client.send(message("hi")).value) == "a"


def test_a_reply_in_an_unknown_role_is_the_agents(client, connected):
    connected.script(stream({"message": SAID | {"role": "ROLE_UNSPECIFIED"}}))
    assert client.send(message("hi")).value == SAID


def test_progress_is_no_answer_beside_an_artifact(client, peer):
    client.connect(peer.url)
    done = with_parts({"data": 1})["task"]
    data = {"artifactUpdate": CHUNK["artifactUpdate"] | {"artifact": done["artifacts"][0]}}
    peer.script(stream(STARTED, working(SAID), data, ENDED))
    assert client.text(client.send(message("hi")).value) == ""


@pytest.mark.parametrize("kind", ["application/json", "text/event-stream"])
def test_lines_of_json_are_read_under_another_media_type(client, peer, kind):
    client.connect(peer.url)
    lines = [json.dumps({"result": each}).encode() + b"\r\n" for each in (STARTED, CHUNK, ENDED)]
    peer.script(Raw(200, {"Content-Type": kind}, lines))
    assert client.send(message("hi")).value == DONE


@pytest.mark.parametrize("name", ["event: ping\n", ""])
@pytest.mark.parametrize("end", ["\n\n", "\r\n", ""])
def test_pings_are_skipped_and_the_last_event_needs_no_blank_line(client, peer, name, end):
    client.connect(peer.url)
    events = [f"data: {json.dumps({'result': each})}\n\n" for each in (STARTED, CHUNK, ENDED)]
    body = (name + 'data: {"status": "alive"}\n\n').join(events).rstrip() + end
    peer.script(Raw(200, {"Content-Type": "text/event-stream"}, [body.encode()]))
    assert client.send(message("hi")).value == DONE


def test_a_card_is_found_at_the_origin(client, peer):
    assert client.connect(f"{peer.origin}/some/endpoint")["card"]["name"] == "peer"


def test_clients_and_generate_take_the_url_itself_before_its_origin_if_it_is_a_card(client, peer):
    peer.routes["/a/card"] = document(peer.card | {"name": "own"})
    peer.routes["/b/rpc"] = document({"status": "ok"})
    for path, name in [("/a/card", "own"), ("/b/rpc", "peer")]:
        assert client.connect(peer.origin + path)["card"]["name"] == name
        assert json.loads(run_cli("convert", "--to=1.0", peer.origin + path).stdout)["name"] == name


@pytest.mark.parametrize(
    ("challenge", "header", "value"),
    [({"WWW-Authenticate": "Basic"}, "authorization", "Basic YTpi"), ({}, "x-api-key", "a:b")],
)
def test_credentials_are_offered_for_a_card_which_is_then_not_shared(
    client, peer, challenge, header, value
):
    card = document(peer.card, headers={"Cache-Control": "max-age=600"})
    refusal = Raw(401, challenge)
    peer.routes[CARD_PATH] = lambda sent: card if sent.headers.get(header) == value else refusal
    client.connect(peer.url, credentials="a:b")
    assert "401" in client.try_connect(peer.url).error["text"]


def test_an_address_under_a_private_key_is_pointed_out(client, peer):
    links = {"docsUrl": "https://a.example", "x-service": {"endpoint": "https://a.example"}}
    peer.card = {"name": "peer", "skills": [], **links}
    assert (
        "`x-service.endpoint` looks like its address" in client.try_connect(peer.url).error["text"]
    )


def test_an_http_error_shows_the_start_of_its_body_but_no_secret(client, peer):
    client.connect(peer.url, credentials="s3cret-value")
    peer.script(Raw(400, {}, [b"No route\n\x1b for s3cret-value " + b"x" * 1000]))
    text = client.call("GetTask", {"id": "t"}).error["text"]
    assert "HTTP status 400: No route for * xxx" in text
    assert "x" * 300 not in text
