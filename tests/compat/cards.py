"""Cards for the tests in this folder."""

import json

from support import ROOT

URL = "https://agent.example/a2a"
SKILL = {"id": "look-up", "name": "Look up", "description": "Finds things.", "tags": ["search"]}
COMMON = {
    "name": "Sample",
    "description": "A sample.",
    "version": "1.0.0",
    "capabilities": {"streaming": True},
    "defaultInputModes": ["text/plain"],
    "defaultOutputModes": ["text/plain"],
    "skills": [SKILL],
}
CASES = [json.loads(line) for line in (ROOT / "spec/cases/cards.jsonl").read_text().splitlines()]


def interface(version, binding="JSONRPC", url=URL):
    return {"url": url, "protocolBinding": binding, "protocolVersion": version}


def current(**fields):
    """A clean 1.0 card."""
    return COMMON | {"supportedInterfaces": [interface("1.0")]} | fields


def legacy(**fields):
    """A clean 0.3 card."""
    return COMMON | {"protocolVersion": "0.3.0", "url": URL} | fields


def needs(**schemes):
    """A requirement in its canonical 1.0 form."""
    lists = {name: {"list": scopes} if scopes else {} for name, scopes in schemes.items()}
    return {"schemes": lists} if lists else {}


def http(scheme):
    return {"httpAuthSecurityScheme": {"scheme": scheme}}


def api_key(name, location="header"):
    return {"apiKeySecurityScheme": {"location": location, "name": name}}


def secured(**fields):
    """A card for both generations, with every kind of scheme."""
    device = {"deviceAuthorizationUrl": URL, "tokenUrl": URL, "scopes": {"read": "Reads."}}
    code = {"authorizationUrl": URL, "tokenUrl": URL, "scopes": {"a": "A."}, "pkceRequired": True}
    card = current(
        supportedInterfaces=[interface("1.0"), interface("1.0", "HTTP+JSON"), interface("0.3")],
        capabilities={"streaming": True, "extendedAgentCard": True},
        securitySchemes={
            "key": api_key("X-Key"),
            "jwt": http("bearer"),
            "device": {"oauth2SecurityScheme": {"flows": {"deviceCode": device}}},
            "code": {"oauth2SecurityScheme": {"flows": {"authorizationCode": code}}},
            "oidc": {"openIdConnectSecurityScheme": {"openIdConnectUrl": URL}},
            "tls": {"mtlsSecurityScheme": {"description": "Ours."}},
        },
        securityRequirements=[needs(jwt=["read"])],
        skills=[SKILL | {"securityRequirements": [needs(oidc=["write"])]}],
    )
    return card | fields


def contains(actual, expected):
    """Whether `actual` has all that `expected` has. Lists must be as long."""
    if isinstance(expected, dict):
        return all(key in actual and contains(actual[key], it) for key, it in expected.items())
    if isinstance(expected, list):
        return len(actual) == len(expected) and all(map(contains, actual, expected))
    return actual == expected
