"""The card as a server publishes it."""

import pytest

from a2a_bindings import TrustStore, verify_card
from support.raw import http

PATH = "/.well-known/agent-card.json"


def interfaces(card):
    return [
        (each["url"].rstrip("/"), each["protocolBinding"], each["protocolVersion"])
        for each in card["supportedInterfaces"]
    ]


def test_the_card_names_the_mount_for_both_generations_at_both_paths(app):
    url = f"{app.url}/agents/open"
    card = http.get(url + PATH).json()
    served = [(url, "JSONRPC", "1.0"), (url, "HTTP+JSON", "1.0"), (url, "JSONRPC", "0.3")]
    assert interfaces(card) == served
    assert http.get(f"{url}/.well-known/agent.json").json() == card
    call = {"jsonrpc": "2.0", "id": 1, "method": "tasks/get", "params": {"id": "t"}}
    assert http.post(card["url"], json=call).json()["result"]["kind"] == "task"


@pytest.mark.parametrize(("name", "tenant"), [("current", None), ("tenanted", "acme")])
def test_the_card_offers_0_3_only_where_it_works(app, name, tenant):
    card = http.get(f"{app.url}/agents/{name}{PATH}").json()
    offered = {
        (each["protocolVersion"], each.get("tenant")) for each in card["supportedInterfaces"]
    }
    assert offered == {("1.0", tenant)}
    assert "url" not in card


def test_an_unchanged_card_is_not_sent_again(app):
    url = f"{app.url}/agents/open{PATH}"
    etag = http.head(url).headers["ETag"]
    again = http.get(url, headers={"If-None-Match": f'"other", W/{etag}'})
    assert (again.status_code, again.content, again.headers["ETag"]) == (304, b"", etag)
    assert http.get(url, headers={"If-None-Match": '"other"'}).status_code == 200


def test_one_callers_host_never_reaches_another(app):
    url = f"{app.url}/agents/open{PATH}"
    proxied = http.get(url, headers={"Host": "front.example", "X-Forwarded-Proto": "https"})
    assert interfaces(proxied.json())[0][0] == "https://front.example/agents/open"
    assert proxied.headers["Cache-Control"] == "private, max-age=300"
    direct = http.get(url)
    assert "front.example" not in direct.text
    assert direct.headers["ETag"] != proxied.headers["ETag"]
    assert http.get(url, headers={"Host": "front.example/x?"}).status_code == 400


def test_a_signed_card_holds_the_public_url_whoever_asks(app, issuer):
    response = http.get(f"{app.url}/agents/signed{PATH}", headers={"Host": "front.example"})
    card = verify_card(response.json(), TrustStore.from_pem(issuer.public_pem("ES256")))
    assert {each.url for each in card.supported_interfaces} == {"https://agents.example/finance"}
    assert response.headers["Cache-Control"] == "public, max-age=300"
