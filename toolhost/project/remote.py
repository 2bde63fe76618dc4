"""A site on a server, through REST."""

import os
from typing import TypeVar
from urllib.parse import quote

import httpx
from pydantic import BaseModel, RootModel, TypeAdapter

from toolhost.errors import InvalidError, ToolhostError, UnauthenticatedError, UnavailableError
from toolhost.personas.testing.comparison import Report
from toolhost.project.messages import (
    Checks,
    Items,
    Keys,
    PersonaSuite,
    Plan,
    Proposal,
    Pulled,
    Push,
    Pushed,
    SiteState,
    Suite,
    Trial,
    Tried,
)
from toolhost.tools.run import Run
from toolhost.validation import BaseUrl, invalid_input

Answer = TypeVar("Answer", bound=BaseModel)

KEY_VARIABLE = "TOOLHOST_API_KEY"
_TIMEOUT = httpx.Timeout(900, connect=20)


class ServerError(ToolhostError):
    def __init__(self, code: str, message: str) -> None:
        super().__init__(message)
        self.code = code


class _Problem(BaseModel):
    code: str
    message: str


class _Refusal(BaseModel):
    error: _Problem


class RemoteSite:
    def __init__(self, url: str) -> None:
        with invalid_input("--server"):
            self._url = (
                TypeAdapter(BaseUrl).validate_python(url).removesuffix("/api/v1").removesuffix("/admin")
            )
        key = os.environ.get(KEY_VARIABLE, "").strip()
        if not key:
            raise UnauthenticatedError(f"Set {KEY_VARIABLE} to an API key of {self._url}.")
        if not (key.isascii() and key.isprintable()):
            raise InvalidError(f"{KEY_VARIABLE} does not hold an API key.")
        headers = {"Authorization": f"Bearer {key}", "Content-Type": "application/json"}
        self._client = httpx.Client(base_url=f"{self._url}/api/v1", headers=headers, timeout=_TIMEOUT)

    def close(self) -> None:
        self._client.close()

    def state(self) -> SiteState:
        return self._read(SiteState, self._ask("/project"))

    def items(self, wanted: Keys) -> Items:
        return self._read(Items, self._ask("/project/items", wanted))

    def note_pull(self, pulled: Pulled) -> None:
        self._ask("/project/pulled", pulled)

    def plan(self, proposal: Proposal) -> Plan:
        return self._read(Plan, self._ask("/project/plan", proposal))

    def push(self, push: Push) -> Pushed:
        return self._read(Pushed, self._ask("/project/push", push))

    def test(self, suite: Suite) -> Checks:
        return self._read(Checks, self._ask("/project/test", suite))

    def test_persona(self, suite: PersonaSuite) -> Report:
        for line in self._ask("/project/test-persona", suite).text.split("\n"):
            if line.startswith("data: {"):
                return Report.model_validate_json(line.removeprefix("data: "))
        raise UnavailableError(f"{self._url} broke off before the tests had ended.")

    def run(self, trial: Trial) -> Tried:
        return self._read(Tried, self._ask("/project/run", trial))

    def run_stored(self, tool_name: str, params: object, context: object) -> Run:
        """Any key that may run the tool will do."""
        body = RootModel[dict[str, object]]({"params": params, "context": context})
        return self._read(Run, self._ask(f"/tools/{quote(tool_name, safe='')}/run", body))

    def _ask(self, path: str, body: BaseModel | None = None) -> httpx.Response:
        try:
            content = body.model_dump_json() if body else None
            response = self._client.request("POST" if body else "GET", path, content=content)
        except httpx.HTTPError as error:
            raise UnavailableError(f"{self._url} did not answer: {error or type(error).__name__}") from None
        if response.is_redirect:
            raise InvalidError(f"{self._url} redirects to {response.headers.get('location')}. Use that site.")
        if not response.is_success:
            problem = self._read(_Refusal, response).error
            raise ServerError(problem.code, problem.message)
        return response

    def _read(self, model: type[Answer], response: httpx.Response) -> Answer:
        try:
            return model.model_validate(response.json())
        except ValueError:
            raise UnavailableError(
                f"{self._url} does not answer as this toolhost expects (status {response.status_code})."
            ) from None
