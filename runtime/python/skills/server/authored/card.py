"""The card of a contract, as the generator derives it. A test holds the two to each other."""

import re
from collections.abc import Mapping, Sequence
from hashlib import sha256
from typing import Any

from ....core.json_schemas import with_definitions
from ....engine.agent import default_card
from ....tables import skills as table
from ....tables.package import AGENT_ID_URI
from ....types import AgentCard

Keys = Mapping[str, Any]

ROLES = {
    "input": "input",
    "output": "output",
    "stream": "chunk",
    "inputMetadata": "input-metadata",
    "outputMetadata": "output-metadata",
}
"""What a media type calls the payload under each key of a skill."""


def media_type(contract: Keys, skill: Keys, role: str) -> str:
    """The media type of a skill's payload."""
    agent = _label(contract.get("id", contract["name"]).lower().replace(" ", "-"))
    major = int(re.findall(r"[0-9]+", contract["version"])[0])
    return f"application/vnd.{agent}.{_label(skill['id'])}.{role}.v{major}+json"


def answer_role(question: str) -> str:
    """What a media type calls the answer to a question."""
    return f"ask.{_label(question)}"


def self_contained(schema: Keys, contract: Keys) -> dict[str, Any]:
    """A schema with the definitions that it needs."""
    return with_definitions(schema, contract.get("$defs", {}).get)


def card_of(contract: Keys, skills: Sequence[Keys]) -> AgentCard:
    """The card that shows these of the contract's skills."""
    entries, schemas, hints, details = [], [], [], []
    for skill in skills:
        roots = {
            role: skill[key] for key, role in ROLES.items() if key in skill and "Meta" not in key
        }
        roots |= {answer_role(name): schema for name, schema in skill.get("asks", {}).items()}
        roots |= {role: skill[key] for key, role in ROLES.items() if key in skill}
        modes = {role: media_type(contract, skill, role) for role in roots}
        questions = [
            {"name": name, "answerMode": modes[answer_role(name)]} for name in skill.get("asks", ())
        ]
        schemas += [
            {"mediaType": modes[role], "schema": self_contained(root, contract)}
            for role, root in roots.items()
        ]
        hint = _given(canonicalInputMode=modes["input"], canonicalOutputMode=modes.get("output"))
        hints.append({"skillId": skill["id"], **hint})
        detail = _given(
            chunkMode=modes.get("chunk"),
            questions=questions,
            inputMetadataMode=modes.get("input-metadata"),
            outputMetadataMode=modes.get("output-metadata"),
            **{key: skill.get(key) for key in table.DETAIL_KEYS},
        )
        details += [{"skillId": skill["id"], **detail}] if detail else []
        entries.append(_entry(skill, modes, [each["answerMode"] for each in questions]))

    draft = "2020-12" if any(skill.get("asks") for skill in skills) else None
    ours = (
        (table.MEDIA_TYPES_URI, table.MEDIA_TYPES_ABOUT, "schemas", schemas),
        (table.INVOCATION_HINTS_URI, table.INVOCATION_HINTS_ABOUT, "skills", hints),
        (table.STRUCTURED_INPUT_URI, table.STRUCTURED_INPUT_ABOUT, "jsonschema_draft", draft),
        (table.SKILL_DETAILS_URI, table.SKILL_DETAILS_ABOUT, "skills", details),
        (AGENT_ID_URI, table.AGENT_ID_ABOUT, "id", contract.get("id")),
    )
    declared = contract.get("capabilities", {})
    extensions = list(declared.get("extensions", ()))
    for uri, about, key, value in ours:
        if value:
            extensions.append({"uri": uri, "description": about, "params": {key: value}})
    capabilities = {"streaming": True, "pushNotifications": True, **declared}
    return AgentCard.model_validate(
        {
            "description": contract["name"],
            "defaultInputModes": ["text/plain"],
            "defaultOutputModes": ["text/plain"],
            "supportedInterfaces": default_card(contract["name"]).supported_interfaces,
            **contract,
            "capabilities": capabilities | {"extensions": extensions},
            "skills": entries,
        }
    )


def _entry(skill: Keys, modes: Mapping[str, str], answer_modes: Sequence[str]) -> Keys:
    taken = [modes["input"], *answer_modes, *skill.get("inputFiles", ()), *table.PLAIN_INPUT_MODES]
    given = [modes.get("output"), modes.get("chunk"), *skill.get("outputFiles", ()), "text/plain"]
    return {
        "name": skill["id"],
        "description": skill.get("name", skill["id"]),
        "tags": [skill["id"]],
        **skill,
        "inputModes": list(dict.fromkeys(taken)),
        "outputModes": list(dict.fromkeys(filter(None, given))),
    }


def _given(**keys: object) -> dict[str, object]:
    return {key: value for key, value in keys.items() if value}


def _label(name: str) -> str:
    """A name as it is, if a media type can hold it. Otherwise its ASCII words and a hash."""
    if len(name) <= table.MAX_LABEL_CHARS and re.fullmatch(r"[a-z0-9_-]+", name):
        return name
    parted = re.sub(r"([a-z][0-9]*(?=[A-Z])|[A-Z][0-9]*(?=[A-Z][a-z]))", r"\1 ", name)
    words = "-".join(re.findall(r"[A-Za-z0-9]+", parted)).lower()
    digest = sha256(name.encode()).hexdigest()[:8]
    return f"{words[: table.MAX_LABEL_CHARS - 9]}-{digest}".lstrip("-")
