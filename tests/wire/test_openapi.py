"""The OpenAPI document is valid and describes what the servers do."""

import json
import re

from jsonschema import Draft202012Validator
from openapi_spec_validator import OpenAPIV31SpecValidator

from support import GENERATED
from support.raw import ROUTES, RawClient, http, message

DOCUMENT = json.loads((GENERATED / "json-schema/a2a.openapi.json").read_text())


def test_the_document_is_valid():
    OpenAPIV31SpecValidator(DOCUMENT).validate()


def test_it_has_every_route_with_and_without_a_tenant():
    def shape(path):
        return re.sub(r"\{\w+\}", "{}", path)

    described = {
        (method.upper(), shape(path)) for path, item in DOCUMENT["paths"].items() for method in item
    }
    for method, path in ROUTES.values():
        assert {(method, shape(path)), (method, shape(f"/{{tenant}}{path}"))} <= described


def test_real_responses_match_it(agent):
    client = RawClient(agent.url, "HTTP+JSON")
    for operation, params in [
        ("SendMessage", {"message": message("chunks 2")}),
        ("SendMessage", {"message": {}}),
        ("ListTasks", {"includeArtifacts": True}),
        ("GetTask", {"id": "none"}),
    ]:
        response = http.send(client.request(operation, **params))
        method, path = ROUTES[operation]
        responses = DOCUMENT["paths"][path][method.lower()]["responses"]
        described = responses.get(str(response.status_code)) or responses["default"]
        if "$ref" in described:
            described = DOCUMENT["components"]["responses"][described["$ref"].split("/")[-1]]
        schema = described["content"][response.headers["Content-Type"]]["schema"]

        Draft202012Validator(schema | {"components": DOCUMENT["components"]}).validate(
            response.json()
        )
