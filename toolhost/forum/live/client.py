"""Requests to a Discourse site: who they act as, rate limits, and what its failures mean."""

import time
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from http import HTTPStatus
from typing import Any, TypeVar
from urllib.parse import quote

import httpx
from pydantic import BaseModel, JsonValue, TypeAdapter, ValidationError

from toolhost.egress import Egress, Request
from toolhost.egress.messages import Url
from toolhost.egress.retry_after import seconds_to_wait
from toolhost.errors import ForumError, HttpError, InvalidError, LimitError
from toolhost.forum.live.wire import Failure
from toolhost.forum.lookups import Lookups
from toolhost.forum.markup import plain_text
from toolhost.forum.protocol import ForumDeniedError, ForumRefusedError
from toolhost.forum.site import LiveForum
from toolhost.forum.values import SYSTEM, User
from toolhost.limits import MB
from toolhost.text import clip, storable
from toolhost.validation import describe

Shape = TypeVar("Shape", bound=BaseModel)
Fields = Mapping[str, object]

MAX_REPLY_BYTES = 50 * MB
MAX_REDIRECTS = 3
MAX_ATTEMPTS = 6
UNSTATED_WAIT_SECONDS = 2
HIDDEN = (HTTPStatus.FORBIDDEN, HTTPStatus.NOT_FOUND, HTTPStatus.GONE)
SESSION = "/session/current.json"
_JSON: TypeAdapter[JsonValue] = TypeAdapter(JsonValue)


class BadRequestError(ForumRefusedError):
    """The site does not take a parameter in this form, which may be a matter of its age."""


def user_path(username: str, ending: str = ".json") -> str:
    return f"/u/{quote(storable(username), safe='')}{ending}"


def parsed(shape: type[Shape], value: object) -> Shape:
    try:
        return shape.model_validate(value)
    except ValidationError as error:
        raise ForumError(f"The forum's answer is not what Discourse sends: {describe(error)}") from None


@dataclass(frozen=True)
class Answer:
    status: int
    headers: Mapping[str, str]
    body: bytes

    @property
    def failure(self) -> Failure:
        try:
            return Failure.model_validate_json(self.body)
        except ValidationError:
            return Failure()

    def error(self) -> ForumError:
        failure = self.failure
        reasons = ", ".join(failure.errors) if isinstance(failure.errors, tuple) else ""
        reason = clip(plain_text(reasons or failure.message or ""), 500)
        if "location" in self.headers:
            return ForumRefusedError(
                f"The forum redirects to {self.headers['location']}. Check the forum's URL."
            )
        message = reason or f"The forum answered with status {self.status}."
        if self.status >= HTTPStatus.INTERNAL_SERVER_ERROR or self.status == HTTPStatus.REQUEST_TIMEOUT:
            return ForumError(message)
        return (BadRequestError if self.status == HTTPStatus.BAD_REQUEST else ForumRefusedError)(message)

    def json(self) -> JsonValue:
        """Of a successful answer. Some failures come as 200 too."""
        if self.status >= HTTPStatus.MULTIPLE_CHOICES:
            raise self.error()
        try:
            value = _JSON.validate_json(self.body or b"{}")
        except ValidationError:
            raise ForumError("The forum's answer is not JSON. Check the forum's URL.") from None
        if isinstance(value, dict) and (value.get("success") is False or value.get("failed")):
            raise self.error()
        return value


class RestClient:
    def __init__(
        self,
        egress: Egress,
        settings: LiveForum,
        api_key: str,
        seconds_left: Callable[[], float],
        lookups: Lookups,
    ) -> None:
        self.settings = settings
        self.lookups = lookups
        self._egress = egress
        self._api_key = api_key.strip()
        self._seconds_left = seconds_left
        if not (self._api_key.isascii() and self._api_key.isprintable()):
            raise ForumRefusedError(
                f"The secret {settings.api_key_secret} does not hold a Discourse API key."
            )

    def with_bot(self, username: str) -> "RestClient":
        """It shares this one's look-ups."""
        settings = self.settings.model_copy(update={"bot_username": username})
        return RestClient(self._egress, settings, self._api_key, self._seconds_left, self.lookups)

    def get(self, shape: type[Shape], user: User | None, path: str, **params: Any) -> Shape | None:
        value = self.get_json(user, path, **params)
        return None if value is None else parsed(shape, value)

    def get_json(self, user: User | None, path: str, **params: Any) -> JsonValue:
        """None if it is missing or hidden."""
        answer = self.fetch(user, path, params=params or None)
        return None if answer.status in HIDDEN else answer.json()

    def fetch(self, user: User | None, path: str, max_bytes: int = MAX_REPLY_BYTES, **request: Any) -> Answer:
        """Reads as a visitor if there is no user, or if the user is staged and so cannot sign in."""
        if user and not user.staged:
            return self._following_redirects(user.username, path, max_bytes, request)
        if not self.lookups.login_required:
            answer = self._following_redirects(None, path, max_bytes, request)
            if not (answer.status in HIDDEN and answer.failure.error_type == "not_logged_in"):
                return answer
            self.lookups.login_required = True
        # What the bot sees beyond the public is dropped by `Sharing`.
        return self._following_redirects(self.settings.bot_username, path, max_bytes, request)

    def write(self, user: User, method: str, path: str, fields: Fields) -> JsonValue:
        """Sends the fields that are not None, as JSON."""
        body = {name: value for name, value in fields.items() if value is not None}
        return self.submit(user, method, path, json=body)

    def submit(self, user: User, method: str, path: str, **request: Any) -> JsonValue:
        answer = self._send(user.username, method, self.settings.url + path, MAX_REPLY_BYTES, request)
        if answer.status in HIDDEN:
            raise ForumDeniedError
        return answer.json()

    def check_acts_as(self, username: str) -> None:
        if self._send(username, "GET", self.settings.url + SESSION, MAX_REPLY_BYTES, {}).status in HIDDEN:
            raise ForumRefusedError(
                f"The API key cannot act as {username}. It must be a key for all users, "
                "and that account must be active and not suspended."
            )

    def _following_redirects(
        self, username: str | None, path: str, max_bytes: int, request: dict[str, Any]
    ) -> Answer:
        url = self.settings.url + path
        for _ in range(MAX_REDIRECTS):
            answer = self._send(username, "GET", url, max_bytes, request)
            if "location" not in answer.headers:
                break
            try:
                url, request = str(httpx.URL(url).join(answer.headers["location"])), {}
            except (httpx.InvalidURL, ValueError):
                break
            # Only a file may live elsewhere, and the key does not go there.
            if not url.startswith(self.settings.url + "/"):
                if not path.startswith("/uploads/"):
                    break
                username = None
        return answer

    def _send(
        self, username: str | None, method: str, url: str, max_bytes: int, request: dict[str, Any]
    ) -> Answer:
        headers = {"Accept": "application/json", "User-Agent": "toolhost"}
        if username is not None:
            headers |= {"Api-Key": self._api_key, "Api-Username": username}
        deadline = time.monotonic() + self._seconds_left()
        for attempt in range(1, MAX_ATTEMPTS + 1):
            answer = self._send_once(method, url, headers, max_bytes, request, deadline)
            if answer.status != HTTPStatus.TOO_MANY_REQUESTS:
                break
            wait = seconds_to_wait(answer.headers, unstated=UNSTATED_WAIT_SECONDS * attempt)
            if attempt == MAX_ATTEMPTS or time.monotonic() + wait >= deadline:
                raise ForumError(f"The forum's rate limit was reached. It asks to wait {wait:.0f} s.")
            time.sleep(wait)
        if username is not None and answer.status < HTTPStatus.MULTIPLE_CHOICES:
            self.lookups.accepted.add(username.lower())
        if answer.status == HTTPStatus.FORBIDDEN and url.startswith(self.settings.url + "/"):
            self._check_forbidden(answer, username, method, url.removeprefix(self.settings.url))
        return answer

    def _check_forbidden(self, answer: Answer, username: str | None, method: str, path: str) -> None:
        """Raises unless the 403 means hidden content. A refused key looks just the same."""
        if not answer.failure.model_fields_set:
            raise ForumRefusedError(
                f"{self.settings.url} answered 403, but not as Discourse does. Check the forum's URL, "
                "and any proxy or firewall in front of it."
            )
        if username is None or username.lower() in self.lookups.accepted - {SYSTEM.username}:
            return
        if username == SYSTEM.username:
            # Only a direct chat is closed to the system user.
            if method == "GET" and not path.startswith("/chat/"):
                raise ForumRefusedError(
                    "The forum refused the API key. It must be a global key for all users."
                )
            return
        if username.lower() == self.settings.bot_username.lower() and path != SESSION:
            self.check_acts_as(username)
        elif not self.lookups.accepted:
            self.check_acts_as(SYSTEM.username)

    def _send_once(
        self,
        method: str,
        url: str,
        headers: dict[str, str],
        max_bytes: int,
        request: dict[str, Any],
        deadline: float,
    ) -> Answer:
        seconds = min(deadline - time.monotonic(), self._egress.request_seconds)
        self.lookups.requests += 1
        try:
            # httpx only encodes the query, the JSON or the form.
            encoded = httpx.Request(method, url, **request)
            if content_type := encoded.headers.get("content-type"):
                headers = headers | {"Content-Type": content_type}
            sent = Request(method, Url.parse(str(encoded.url)), headers, encoded.read() or None)
            response = self._egress.send_trusted(sent, seconds, max_bytes)
        except LimitError:
            raise LimitError(f"The forum's answer is larger than {max_bytes} bytes.") from None
        except (HttpError, InvalidError, httpx.InvalidURL) as error:
            raise ForumError(f"The forum at {self.settings.url} cannot be reached. {error}") from None
        return Answer(response.status, response.headers, response.body)
