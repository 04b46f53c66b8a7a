"""The lenient card reading and the dual card, in every runtime."""

import contextlib
import random

import pytest
from a2a.client.card_resolver import parse_agent_card
from google.protobuf.json_format import MessageToDict

from compat.cards import (
    CASES,
    COMMON,
    SKILL,
    URL,
    api_key,
    contains,
    current,
    http,
    interface,
    legacy,
    needs,
    secured,
)
from compat.runtimes import Refused
from support import LANGUAGES
from support.samples import Sampler

FLOW = {"authorizationUrl": URL, "tokenUrl": URL, "scopes": {"read": ""}}

# A kind of card, and the fields that its 1.0 form has. None means that the field is absent.
REPAIRS = {
    "0.2 keeps its version": (
        legacy(protocolVersion="0.2.6"),
        {"supportedInterfaces": [interface("0.2")]},
    ),
    "versions and bindings in other spellings": (
        current(
            supportedInterfaces=[
                interface("v1", "json-rpc"),
                interface("A2A-0.3.0", "rest"),
                interface(1, "urn:example:queue"),
                {"protocolBinding": "GRPC"},
                URL,
            ]
        ),
        {
            "supportedInterfaces": [
                interface("1.0"),
                interface("0.3", "HTTP+JSON"),
                interface("1.0", "urn:example:queue"),
                interface("1.0"),
            ]
        },
    ),
    "listed interfaces win over a url": (
        current(url="https://other.example", protocolVersion="0.3.0"),
        {"supportedInterfaces": [interface("1.0")]},
    ),
    "an empty list of interfaces does not": (
        legacy(supportedInterfaces=[]),
        {"supportedInterfaces": [interface("0.3")]},
    ),
    "snake case": (
        {
            "name": "Sample",
            "url": URL,
            "preferred_transport": "grpc",
            "protocol_version": "0.3.0",
            "default_input_modes": ["text", "text/*"],
            "capabilities": {"push_notifications": True},
            "supports_authenticated_extended_card": True,
            "security_schemes": {"o": {"type": "openIdConnect", "open_id_connect_url": URL}},
            "security_requirements": [{"o": []}],
        },
        {
            "supportedInterfaces": [interface("0.3", "GRPC")],
            "defaultInputModes": ["text/plain", "text/*"],
            "capabilities": {"pushNotifications": True, "extendedAgentCard": True},
            "securitySchemes": {"o": {"openIdConnectSecurityScheme": {"openIdConnectUrl": URL}}},
            "securityRequirements": [needs(o=[])],
        },
    ),
    "nulls, as pydantic writes them": (
        legacy(provider=None, security=None, securitySchemes=None, additionalInterfaces=None),
        {"provider": None, "securityRequirements": None},
    ),
    "capabilities as a list": (
        legacy(capabilities=["streaming", "search"]),
        {"capabilities": {"streaming": True}},
    ),
    "capabilities of the wrong types": (
        legacy(capabilities={"streaming": "true", "pushNotifications": {}, "extensions": [URL]}),
        {"capabilities": {"streaming": True, "extensions": [{"uri": URL}]}},
    ),
    "no capabilities, a numeric version, a provider's name alone": (
        legacy(capabilities=None, version=2, provider="Example"),
        {"capabilities": {}, "version": "2", "provider": {"organization": "Example", "url": ""}},
    ),
    "skills with a name alone": (
        legacy(skills=["sum", {"name": "Add", "tags": "math", "examples": [{"a": 1}]}]),
        {
            "skills": [
                {"id": "sum", "name": "sum", "description": "", "tags": []},
                {"id": "Add", "name": "Add", "description": "", "tags": ["math"]}
                | {"examples": ['{"a":1}']},
            ]
        },
    ),
    "extension parameters are the user's": (
        legacy(capabilities={"extensions": [{"uri": URL, "params": {"a_b": None, "kind": "x"}}]}),
        {"capabilities": {"extensions": [{"uri": URL, "params": {"a_b": None, "kind": "x"}}]}},
    ),
    "1.0 with `security`, like the specification's sample": (
        current(security=[{"a": ["x"], "b": None}, {}], securityRequirements=[]),
        {"securityRequirements": [needs(a=["x"], b=[]), needs()]},
    ),
    "two lists of requirements both hold": (
        current(securityRequirements=[needs(a=["x"]), needs()], security=[{"a": ["y"], "b": []}]),
        {"securityRequirements": [needs(a=["x", "y"], b=[]), needs(a=["y"], b=[])]},
    ),
    "requirements in loose shapes": (
        legacy(security=["a", {"schemes": ["b"]}, {"c": "x y"}, {"d": {"scopes": ["z"]}}]),
        {"securityRequirements": [needs(a=[]), needs(b=[]), needs(c=["x", "y"]), needs(d=["z"])]},
    ),
    "a scheme that is named `schemes`": (
        legacy(securitySchemes={"schemes": {"type": "bearer"}}, security={"schemes": []}),
        {
            "securitySchemes": {"schemes": http("bearer")},
            "securityRequirements": [needs(schemes=[])],
        },
    ),
    "a skill's security": (
        legacy(skills=SKILL | {"security": [{"a": ["x"]}]}),
        {"skills": [SKILL | {"securityRequirements": [needs(a=["x"])]}]},
    ),
    "an unknown scheme is still required": (
        legacy(securitySchemes={"a": {"type": "hmac", "in": "header"}}, security=[{"a": []}]),
        {"securitySchemes": None, "securityRequirements": [needs(a=[])]},
    ),
    "several OAuth flows": (
        legacy(
            securitySchemes={
                "o": {"type": "oauth2", "flows": {"implicit": FLOW, "authorizationCode": FLOW}}
            }
        ),
        {
            "securitySchemes": {
                "o": {"oauth2SecurityScheme": {"flows": {"authorizationCode": FLOW}}}
            }
        },
    ),
    "schemes in a list": (
        legacy(securitySchemes=[{"id": "k", "type": "api_key", "name": "K"}, {"type": "oauth2"}]),
        {"securitySchemes": {"k": api_key("K"), "oauth2": http("bearer")}},
    ),
    "first-generation schemes are alternatives": (
        legacy(
            authentication={
                "schemes": ["Bearer", "ApiKey"],
                "credentials": '{"in": "query", "name": "key"}',
            }
        ),
        {
            "securitySchemes": {"Bearer": http("Bearer"), "ApiKey": api_key("key", "query")},
            "securityRequirements": [needs(Bearer=[]), needs(ApiKey=[])],
        },
    ),
    "optional authentication": (
        legacy(authentication={"type": "apiKey", "header": "K", "required": False}),
        {"securityRequirements": [needs(apiKey=[]), needs()]},
    ),
    "no authentication": (
        legacy(authentication={"schemes": ["public"]}),
        {"securitySchemes": None, "securityRequirements": None},
    ),
    "authentication that names no scheme": (
        legacy(auth={"required": True, "docs": URL}),
        {"securityRequirements": [needs(authentication=[])]},
    ),
    "names that objects have in JavaScript": (
        legacy(authentication=["__proto__", "constructor"]),
        {"securityRequirements": [needs(__proto__=[]), needs(constructor=[])]},
    ),
}

OTHER_FORMATS = [
    ["a", "list"],
    {"name": "Site", "url": URL, "capabilities": ["search"], "endpoints": {"docs": "/docs"}},
    {"name": "Tools", "url": URL, "protocolVersion": "2025-06-18", "capabilities": {"tools": {}}},
    {"agent": legacy()},
    COMMON,
]


@pytest.mark.parametrize("case", CASES, ids=lambda case: case["name"])
def test_shared_cases(runtime, case):
    if case.get("rejected"):
        with pytest.raises(Refused, match="not an A2A Agent Card"):
            runtime.read_card(case["input"])
    else:
        assert contains(runtime.read_card(case["input"]), case["contains"])


@pytest.mark.parametrize("kind", REPAIRS)
def test_repairs(runtime, kind):
    found, expected = REPAIRS[kind]
    card = runtime.read_card(found)
    assert {key: card.get(key) for key in expected} == expected
    assert runtime.read_card(card) == card


@pytest.mark.parametrize("document", OTHER_FORMATS)
def test_other_formats_are_named_as_such(runtime, document):
    with pytest.raises(Refused, match="not an A2A Agent Card: it "):
        runtime.read_card(document)


@pytest.mark.parametrize("security", [[7], [None], True, [{"a": [1]}], [{"schemes": 7}]])
def test_a_requirement_that_makes_no_sense_spoils_the_card(runtime, security):
    with pytest.raises(Refused, match=r"invalid Agent Card: securityRequirements\[0\]"):
        runtime.read_card(legacy(security=security))


def test_the_runtimes_agree_on_damaged_cards(peer):
    sampler = Sampler(random.Random(3))
    originals = [card for card, _ in REPAIRS.values()] + [peer("python").publish_card(secured())]
    for _ in range(600):
        card = sampler.mutation(sampler.random.choice(originals))
        readings = dict.fromkeys(LANGUAGES)
        for language in LANGUAGES:
            with contextlib.suppress(Refused):
                reading = peer(language).read_card(card)
                # The text that stands for a number or an object is JavaScript's own.
                compared = ("supportedInterfaces", "securitySchemes", "securityRequirements")
                readings[language] = [reading.get(key) for key in (*compared, "capabilities")]
        assert readings["python"] == readings["typescript"] == readings["rust"], card


def test_a_card_without_a_legacy_interface_is_published_as_it_is(runtime):
    assert runtime.publish_card(current()) == current()


def test_both_generations_read_the_dual_card(runtime, peer):
    published = runtime.publish_card(secured())
    assert published == peer("python").publish_card(secured())
    assert runtime.read_card(published) == secured()

    old = peer("official 0.3").validate("AgentCard", published)
    assert (old["url"], old["preferredTransport"], old["protocolVersion"]) == (
        URL,
        "JSONRPC",
        "0.3",
    )
    assert old["supportsAuthenticatedExtendedCard"] is True
    assert old["security"] == [{"jwt": ["read"]}]
    assert old["skills"][0]["security"] == [{"oidc": ["write"]}]
    assert old["securitySchemes"]["key"] == {"type": "apiKey", "in": "header", "name": "X-Key"}

    assert MessageToDict(parse_agent_card(published)) == secured()
