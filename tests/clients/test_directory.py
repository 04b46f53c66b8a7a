"""Finding agents by what they can do."""

import json

import pytest

from .driver import message
from .peer import CARD_PATH, Raw, document, result, task

SEARCH_INPUT = "application/vnd.registry.search.input.v1+json"


def skill(id, description="", tags=(), **fields):
    return {"id": id, "name": id, "description": description, "tags": tags} | fields


def card(name, *skills, **fields):
    return {
        "name": name,
        "description": "",
        "version": "1",
        "supportedInterfaces": [{"url": "https://a.example", "protocolBinding": "JSONRPC"}],
        "capabilities": {},
        "defaultInputModes": ["text/plain"],
        "defaultOutputModes": ["text/plain"],
        "skills": skills,
    } | fields


CARDS = [
    card(
        "finance",
        skill("ratios", "Computes the financial ratios of a company", ["Finance"]),
        skill("stockQuote", "The price of a company's shares", outputModes=["application/json"]),
        capabilities={"streaming": True, "extensions": [{"uri": "urn:audit"}]},
    ),
    card(
        "writer",
        skill("report", "Writes about a company", ["summary"], examples=["撰写财务报告"]),
        skill("caption", "Describes a picture", inputModes=["image/*"]),
    ),
    card("translator", description="Translation between languages", defaultInputModes=[]),
]


@pytest.fixture(params=["python", "typescript", "rust"])
def client(request, drivers):
    return drivers(request.param)


def open_directory(client, *sources, options=None, **settings):
    assert not client.do("openDirectory", sources=sources, options=options or {}, **settings).error


def names(client, **query):
    return [name for name, _ in client.do("find", query=query).value]


@pytest.mark.parametrize(
    ("query", "expected"),
    [
        ({}, ["ratios", "stockQuote", "report", "caption", "translator"]),
        (
            {"text": "What are the stock prices of these companies?"},
            ["stockQuote", "ratios", "report"],
        ),
        ({"text": "please summarize the company"}, ["report", "ratios", "stockQuote"]),
        ({"text": "Translate this"}, ["translator"]),
        ({"text": "请给我一份财务报告"}, ["report"]),
        ({"text": "bake a cake for me"}, []),
        ({"text": ""}, []),
        ({"skill": "report"}, ["report"]),
        ({"tag": "finance"}, ["ratios"]),
        ({"inputMode": "Image/PNG; x=1"}, ["caption", "translator"]),
        ({"outputMode": "application/*"}, ["stockQuote"]),
        ({"capability": "streaming", "text": "company"}, ["ratios", "stockQuote"]),
        ({"capability": "urn:audit", "tag": "summary"}, []),
        ({"capability": "urn:audit"}, ["ratios", "stockQuote"]),
        ({"capability": "extensions"}, []),
    ],
)
def test_all_languages_rank_alike(drivers, query, expected):
    python, *others = (
        drivers(name).do("rank", cards=CARDS, query=query).value
        for name in ("python", "typescript", "rust")
    )
    assert [id for _, id, _ in python] == expected
    assert others == [[pytest.approx(row) for row in python]] * 2


def test_cards_come_from_urls_and_files_and_unusable_ones_are_skipped(client, new_peer, tmp_path):
    by_url, by_file, gone = (new_peer(name=name) for name in ("url", "file", "gone"))
    gone.close()
    (tmp_path / "a.json").write_text(json.dumps(by_file.card), encoding="utf-8-sig")
    (tmp_path / "b.json").write_text("{}")
    files = [str(tmp_path / name) for name in ("a.json", "b.json", "missing.json")]
    open_directory(
        client, gone.url, by_url.url, by_url.url, *files, credentials={by_file.origin: "key"}
    )
    assert names(client) == ["url", "file"]

    for index, peer in enumerate([by_url, by_file]):
        peer.script(result({"task": task("COMPLETED")}))
        client.do("choose", index=index)
        assert client.send(message("hi")).state == "COMPLETED"
    assert "authorization" not in by_url.requests[0].headers
    assert by_file.requests[0].headers["authorization"] == "Bearer key"


@pytest.mark.parametrize(("refresh", "expected"), [(60, "peer"), (0, "renamed")])
def test_a_card_is_loaded_again_when_it_is_due(client, peer, refresh, expected):
    open_directory(client, peer.url, refresh=refresh)
    assert names(client) == ["peer"]
    peer.card["name"] = "renamed"
    assert names(client) == [expected]


@pytest.mark.parametrize(("retry", "expected"), [(60, []), (0, ["a", "b"])])
def test_an_agent_that_is_down_is_tried_again_when_it_is_due(client, new_peer, retry, expected):
    reported, failing = new_peer(name="a"), new_peer(name="b")
    failing.routes[CARD_PATH] = Raw(503)
    open_directory(client, reported.url, failing.url, retry=retry)
    assert names(client) == ["a"]
    client.do("reportDown", index=0)
    failing.routes[CARD_PATH] = document(failing.card)
    assert names(client) == expected


def test_a_registry_names_agents_and_is_not_missed_while_down(client, new_peer, tmp_path):
    agent = new_peer(name="agent", skills=[skill("ratios")])
    registry = new_peer(skills=[skill("search", inputModes=[SEARCH_INPUT])])
    local_file = tmp_path / "card.json"
    local_file.write_text(json.dumps(agent.card | {"name": "local"}))

    def answer(*urls):
        parts = [{"data": {"agents": [{"url": url, "card": {}} for url in urls]}}]
        return result(
            {"task": task("COMPLETED") | {"artifacts": [{"artifactId": "a", "parts": parts}]}}
        )

    registry.script(answer(agent.url, str(local_file), agent.url), answer(), Raw(500))
    open_directory(client, registry=registry.url, credentials={registry.origin: "key"})
    assert names(client, text="ratios", inputMode="text/plain") == ["agent"]
    assert names(client) == []
    assert names(client) == ["agent"]

    asked = registry.requests[0]
    data = {"text": "ratios", "inputMode": "text/plain", "limit": 100}
    assert asked.json["params"]["message"]["parts"] == [{"data": data, "mediaType": SEARCH_INPUT}]
    assert asked.headers["authorization"] == "Bearer key"
