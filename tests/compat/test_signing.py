"""Signed cards, in every runtime and against both official SDKs."""

import copy
import hmac
import json

import pytest
from a2a.client.card_resolver import parse_agent_card
from a2a.utils import signing as official
from google.protobuf.json_format import MessageToDict

from compat.cards import URL, current, interface, legacy, needs, secured
from compat.keys import ALGORITHMS, encode, is_signed, key, signed, signing_input
from compat.runtimes import Refused

TEXT = "Größe 财务 🙂 \u2028"
# Canonical by the specification, with everything that implementations disagree on.
AWKWARD = secured(
    name=TEXT,
    description="",
    documentationUrl="",
    defaultOutputModes=[],
    capabilities={
        "streaming": False,
        "extensions": [
            {"uri": URL, "params": {"\ufb33": 1.0, "🙂": [1e21, 1e-7, None, ""], "z": {}}}
        ],
    },
    securityRequirements=[needs(key=[]), needs()],
)


def unsigned(card):
    return {name: value for name, value in card.items() if name != "signatures"}


@pytest.mark.parametrize("algorithm", ALGORITHMS)
def test_signatures_follow_the_specification(runtime, algorithm):
    signer = key(algorithm)
    defaults = {"skills": [AWKWARD["skills"][0] | {"examples": []}], "signatures": []}
    ours = runtime.sign_card(AWKWARD | defaults, signer.private, "one")
    assert unsigned(ours) == AWKWARD
    assert is_signed(ours, signer)
    assert ours["signatures"][0]["protected"] == encode(
        json.dumps(signer.header, separators=(",", ":")).encode()
    )

    theirs = signed(AWKWARD, signer)
    for trusted in (signer.public, signer.jwk, {"keys": [{"kty": "oct"}, signer.jwk]}):
        assert runtime.verify_card(theirs, trusted) == theirs


def test_nothing_outside_the_signature_reaches_the_caller(runtime):
    card = runtime.sign_card(secured(), key().private, "one")
    published = runtime.publish_card(card)
    assert runtime.verify_card(published, key().public) == card

    other = "https://other.example"
    published["securitySchemes"]["oidc"]["openIdConnectUrl"] = other
    published["signatures"][0]["header"] = {"jku": other}
    published |= {
        "url": other,
        "additionalInterfaces": [{"url": other, "transport": "JSONRPC"}],
        "security": [{}],
        "authentication": {"schemes": ["Basic"]},
        "supportsAuthenticatedExtendedCard": False,
    }
    assert runtime.verify_card(published, key().public) == card


@pytest.mark.parametrize(
    "change",
    [
        {"supportedInterfaces": [interface("1.0", url="https://other.example")]},
        {"supportedInterfaces": [], "url": "https://other.example"},
        {"securityRequirements": []},
        {"securityRequirements": [needs(key=[]), needs()]},
        {"documentationUrl": ""},
    ],
)
def test_a_changed_card_is_refused(runtime, change):
    card = signed(secured(securityRequirements=[needs(key=[])]), key())
    with pytest.raises(Refused, match="does not match"):
        runtime.verify_card(card | change, key().public)


def test_a_0_3_card_is_verified_as_a_whole(runtime):
    card = signed(legacy(security=[{"a": []}]), key())
    assert unsigned(runtime.verify_card(card, key().public)) == unsigned(runtime.read_card(card))
    with pytest.raises(Refused, match="does not match"):
        runtime.verify_card(card | {"url": "https://other.example"}, key().public)


def test_only_the_callers_keys_and_their_algorithms_count(runtime):
    stranger = key(kid="stranger")
    none, shared = (
        encode(json.dumps(key().header | {"alg": it}).encode()) for it in ("none", "HS256")
    )
    mac = hmac.digest(key().public.encode(), signing_input(current(), shared), "sha256")
    forgeries = [
        signed(current(), stranger, jwk=stranger.jwk, jku="https://other.example/keys"),
        signed(current(), key(), kid=None),
        signed(current(), key(), crit=["exp"], exp=0),
        current(signatures=[{"protected": none, "signature": ""}]),
        current(signatures=[{"protected": shared, "signature": encode(mac)}]),
        current(signatures=[None, 1, {}, {"protected": "é", "signature": "*"}]),
    ]
    for card in forgeries:
        with pytest.raises(Refused, match="no signature of the card is by a trusted key"):
            runtime.verify_card(card, {"keys": [key().jwk]})
    with pytest.raises(Refused, match="does not match"):
        runtime.verify_card(signed(current(), stranger, kid="one"), {"keys": [key().jwk]})
    with pytest.raises(Refused, match="not signed"):
        runtime.verify_card(current(), key().public)


def test_keys_can_be_rotated(runtime):
    old, new = key(), key("EdDSA", "two")
    card = runtime.sign_card(runtime.sign_card(current(), old.private, "one"), new.private, "two")
    for signer, signature in zip((old, new), card["signatures"], strict=True):
        assert runtime.verify_card(card, signer.jwk) == current(signatures=[signature])


def test_keys_are_read_as_tools_write_them(runtime):
    card = runtime.sign_card(current(), f"Bag Attributes\n{key().private}", "one")
    assert runtime.verify_card(card, f"# ours\n{key().public}# the end\n") == card
    assert runtime.verify_card(card, {"keys": [key().jwk | {"key_ops": None}]}) == card


def test_unusable_keys_are_refused(runtime):
    for jwks in (None, {"keys": 5}):
        with pytest.raises(Refused, match="expected a JWKS"):
            runtime.verify_card(signed(current(), key()), jwks)
    for pem in ("", "not a key", key().public, key("ES384").private):
        with pytest.raises(Refused, match="expected an unencrypted private key"):
            runtime.sign_card(current(), pem, "one")
    card = signed(current(), key())
    for limit in ({"use": "enc"}, {"alg": "ES384"}, {"key_ops": ["encrypt"]}, {"crv": "P-384"}):
        with pytest.raises(Refused, match="expected a JWKS"):
            runtime.verify_card(card, {"keys": [key().jwk | limit]})
    for pem in ("not a key", key("ES384").public):
        with pytest.raises(Refused, match="expected a public key"):
            runtime.verify_card(card, pem)


class OfficialPython:
    def sign(self, card, pem, header):
        sign = official.create_agent_card_signer(pem, header)
        signatures = MessageToDict(sign(parse_agent_card(copy.deepcopy(card))))["signatures"]
        return card | {"signatures": signatures}

    def verify(self, card, pem):
        verify = official.create_signature_verifier(lambda kid, jku: pem, ALGORITHMS)
        try:
            verify(parse_agent_card(copy.deepcopy(card)))
        except official.SignatureVerificationError as error:
            raise Refused(str(error)) from error


@pytest.fixture(params=["Python", "JavaScript"])
def sdk(request, peer):
    return OfficialPython() if request.param == "Python" else peer("official JavaScript")


@pytest.mark.parametrize("algorithm", ALGORITHMS)
def test_the_official_sdks_agree_on_a_card_without_empty_values(runtime, sdk, algorithm):
    signer, card = key(algorithm), secured(name=TEXT)
    sdk.verify(runtime.publish_card(runtime.sign_card(card, signer.private, "one")), signer.public)
    theirs = sdk.sign(card, signer.private, signer.header)
    assert unsigned(runtime.verify_card(theirs, signer.public)) == card


@pytest.mark.parametrize("empty", [{"description": ""}, {"securityRequirements": [needs(key=[])]}])
def test_the_official_sdks_leave_out_empty_values(runtime, sdk, empty):
    card = secured(**empty)
    with pytest.raises(Refused):
        sdk.verify(runtime.sign_card(card, key().private, "one"), key().public)
    with pytest.raises(Refused, match="does not match"):
        runtime.verify_card(sdk.sign(card, key().private, key().header), key().public)


def test_an_official_signature_does_not_cover_a_requirement_without_scopes(sdk):
    card = sdk.sign(secured(securityRequirements=[needs(key=[])]), key().private, key().header)
    assert sdk.verify(card | {"securityRequirements": []}, key().public) is None
