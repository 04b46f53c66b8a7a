"""Calls a registry's skills over bare HTTP."""

from support.raw import RawClient, http, message
from support.tasks import state, text_of

API_KEYS = "ann:key-a,bo:key-b"


class Rejected(Exception):
    """The registry rejected a task. The argument is its reason."""


class RegistryClient:
    def __init__(self, url, key="key-a"):
        self._client = RawClient(url, headers={"X-API-Key": key} if key else {})
        skills = http.get(f"{url}/.well-known/agent-card.json").json()["skills"]
        self._media_types = {skill["id"]: skill["inputModes"][0] for skill in skills}

    def call(self, skill, /, **data):
        parts = [{"data": data, "mediaType": self._media_types[skill]}]
        task = self._client.call("SendMessage", message=message("", parts=parts))["task"]
        if state(task) == "REJECTED":
            raise Rejected(text_of(task["status"]["message"]))
        assert state(task) == "COMPLETED", task
        return task["artifacts"][-1]["parts"][-1]["data"]

    def urls(self, **query):
        return [agent["url"] for agent in self.call("search", **query)["agents"]]
