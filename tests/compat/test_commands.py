"""`convert`, `card sign` and `card verify`."""

import json

import pytest
import yaml
from cryptography.hazmat.primitives.serialization import PrivateFormat

from compat.cards import CASES, URL, contains, current, interface, legacy, needs, secured
from compat.keys import ALGORITHMS, is_signed, key, signed
from support import run_cli


@pytest.fixture
def save(tmp_path):
    """Writes JSON, text or bytes to a file and gives its path."""

    def write(content, name="document.json"):
        text = content if isinstance(content, str | bytes) else json.dumps(content)
        (tmp_path / name).write_bytes(text.encode() if isinstance(text, str) else text)
        return tmp_path / name

    return write


@pytest.fixture
def convert(save):
    """Gives the converted document, and the places that the notes on stderr name."""

    def run(document, to, type_name="AgentCard"):
        result = run_cli("convert", save(document), "--to", to, "--type", type_name)
        assert result.returncode == 0, result.stderr
        places = [line.split(": ")[2] for line in result.stderr.splitlines()]
        return json.loads(result.stdout), sorted(places)

    return run


@pytest.mark.parametrize("case", CASES, ids=lambda case: case["name"])
def test_convert_reads_the_shared_cases(save, case):
    result = run_cli("convert", save(case["input"]), "--to", "1.0")
    if case.get("rejected"):
        assert (result.returncode, result.stdout) == (2, "")
        assert "not an A2A Agent Card" in result.stderr
    else:
        assert contains(json.loads(result.stdout), case["contains"])


def test_a_card_keeps_the_version_that_it_claims(convert):
    old = legacy(protocolVersion="0.2.6", preferredTransport="JSONRPC")
    assert convert(old, "1.0") == (current(supportedInterfaces=[interface("0.2")]), [])
    assert convert(old, "0.3") == (old, [])
    assert convert(current(), "0.3") == (old | {"protocolVersion": "1.0"}, [])


def test_what_0_3_cannot_hold_of_a_card_is_listed(convert, peer):
    card, places = convert(secured(), "0.3")
    assert peer("official 0.3").validate("AgentCard", card) == card
    assert card["security"] == [{"jwt": ["read"]}]
    assert places == [
        "/securitySchemes/code/oauth2SecurityScheme/flows/authorizationCode/pkceRequired",
        "/securitySchemes/device",
        "/supportedInterfaces/0",
        "/supportedInterfaces/1",
    ]


def test_what_1_0_cannot_hold_of_a_card_is_listed(convert):
    flow = {"tokenUrl": URL, "scopes": {}}
    oauth = {"type": "oauth2", "flows": {"password": flow, "clientCredentials": flow}}
    card = legacy(capabilities={"stateTransitionHistory": True}, securitySchemes={"o": oauth}, x=1)
    assert convert(signed(card, key()), "1.0")[1] == [
        "/capabilities/stateTransitionHistory",
        "/securitySchemes/o/flows/password",
        "/signatures",
        "/x",
    ]


def test_a_dual_card_loses_nothing_as_1_0(convert, peer):
    card = signed(secured(), key())
    assert convert(peer("python").publish_card(card), "1.0") == (card, [])


def test_convert_a_message(convert):
    parts = [{"text": "a", "mediaType": "text/markdown"}, {"data": [1], "mediaType": "a/b"}]
    message, places = convert({"messageId": "m", "role": 1, "parts": parts}, "0.3", "Message")
    metadata = {"mimeType": "a/b", "data_part_compat": True}
    assert places == ["/parts/0/mediaType"]
    assert message == {
        "kind": "message",
        "messageId": "m",
        "role": "user",
        "parts": [
            {"kind": "text", "text": "a"},
            {"kind": "data", "data": {"value": [1]}, "metadata": metadata},
        ],
    }


def test_convert_an_event(convert):
    ids = {"taskId": "t", "contextId": "c"}
    old = {"kind": "status-update", **ids, "status": {"state": "failed"}, "final": True}
    new = {**ids, "status": {"state": "TASK_STATE_FAILED"}}
    assert convert(old, "1.0", "TaskStatusUpdateEvent") == (new, [])
    assert convert(old, "1.0", "StreamResponse") == ({"statusUpdate": new}, [])
    assert convert({"statusUpdate": new}, "0.3", "StreamResponse") == (old, [])


def test_a_first_generation_task_is_given_the_ids_that_it_lacks(convert):
    artifact = {"parts": [{"type": "text", "text": "a"}], "index": 0}
    old = {"id": "t", "sessionId": "c", "status": {"state": "completed"}, "artifacts": [artifact]}
    task, places = convert(old, "1.0", "Task")
    assert task["contextId"] == "c"
    assert task["artifacts"] == [{"artifactId": "artifact-1", "parts": [{"text": "a"}]}]
    assert "/artifacts/0/artifactId" in places


def test_a_first_generation_status_event_is_given_a_context(convert):
    old = {"id": "t", "status": {"state": "working"}, "final": False}
    event, places = convert(old, "1.0", "TaskStatusUpdateEvent")
    assert (event["taskId"], event["contextId"]) == ("t", "context-1")
    assert "/contextId" in places


@pytest.mark.parametrize(
    ("type_name", "complaint"),
    [
        ("Message", "messageId: is required"),
        ("Mesage", "`Message`"),
        ("ListTasksRequest", "cannot"),
    ],
)
def test_convert_refuses_unusable_input(save, type_name, complaint):
    message = {"kind": "message", "role": "user", "parts": [{"kind": "text", "text": "a"}]}
    result = run_cli("convert", save(message), "--to", "1.0", "--type", type_name)
    assert (result.returncode, result.stdout) == (2, "")
    assert complaint in result.stderr


def test_files_give_the_same_result_however_they_were_saved(save):
    card, signer = secured(name="Größe"), key("EdDSA")
    text = json.dumps(card, indent="\t", ensure_ascii=False)
    forms = [
        json.dumps(card, sort_keys=True),
        "\ufeff" + text.replace("\n", "\r\n"),
        text.encode("utf-16"),
        yaml.safe_dump(card),
    ]
    pem = save("\ufeff" + signer.private.replace("\n", "\r\n"), "key.pem")
    for command in (["convert", "--to", "0.3"], ["card", "sign", "--key", pem, "--kid", "one"]):
        outputs = {run_cli(*command, save(form, "card")).stdout for form in forms}
        assert len(outputs) == 1
        assert json.loads(outputs.pop())["name"] == "Größe"


@pytest.fixture
def sign(save):
    def run(card, signer):
        pem = save(signer.private, "key.pem")
        result = run_cli("card", "sign", save(card), "--key", pem, "--kid", signer.header["kid"])
        assert result.returncode == 0, result.stderr
        return json.loads(result.stdout)

    return run


@pytest.fixture
def verify(save):
    def run(card, trusted):
        arguments = [save(card), "--key", save(trusted, "trusted"), "--format", "json"]
        result = run_cli("card", "verify", *arguments)
        return result.returncode, json.loads(result.stdout or "null")

    return run


@pytest.mark.parametrize("private_format", [PrivateFormat.PKCS8, PrivateFormat.TraditionalOpenSSL])
@pytest.mark.parametrize("algorithm", ALGORITHMS)
def test_sign_then_verify(sign, verify, algorithm, private_format):
    # Ed25519 keys have only the one format.
    signer = key(algorithm, "one", PrivateFormat.PKCS8 if algorithm == "EdDSA" else private_format)
    card = sign(current(description=""), signer)
    assert is_signed(card, signer)
    for trusted in (signer.public, signer.private, {"keys": [signer.jwk]}):
        assert verify(card, trusted) == (0, {"valid": True, "kid": "one", "ignored": []})


def test_a_signed_0_3_card_is_read_by_both_generations(sign, verify, peer, runtime):
    card = sign(legacy(security=[{"a": []}]), key())
    assert peer("official 0.3").validate("AgentCard", card)["url"] == URL
    assert runtime.verify_card(card, key().public)["securityRequirements"] == [needs(a=[])]
    assert verify(card, key().public)[1]["ignored"] == []


def test_signing_again_keeps_the_signatures_that_still_hold(sign, verify):
    second = key("EdDSA", "two")
    card = sign(sign(secured(), key()), second)
    assert [verify(card, it.jwk)[1]["kid"] for it in (key(), second)] == ["one", "two"]
    assert len(sign(signed(legacy(), key()), second)["signatures"]) == 1


def test_verify_reports_what_the_signature_does_not_cover(sign, verify):
    card = sign(secured(), key())
    status, verdict = verify(card | {"note": "x", "security": [{"key": ["a"]}]}, key().public)
    assert (status, sorted(verdict["ignored"])) == (0, ["/note", "/security/0/key"])
    status, verdict = verify(card | {"url": "https://other.example"}, key().public)
    assert status == 1
    assert "https://other.example" in verdict["error"]


def test_verify_tells_findings_from_unusable_input(verify, peer):
    card = signed(current(), key())
    assert verify(current(), key().public)[0] == 1
    assert verify(card | {"name": "Other"}, key().public)[0] == 1
    assert verify(card, key(kid="stranger").public)[0] == 1
    assert verify(card, "not a key") == (2, None)
    assert verify({"name": "Site"}, key().public) == (2, None)

    theirs = peer("official JavaScript").sign(current(description=""), key().private, key().header)
    status, verdict = verify(theirs, key().public)
    assert status == 1
    assert "as the official SDKs do" in verdict["error"]
