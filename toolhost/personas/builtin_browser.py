"""WebBrowser: a page's text, fetched under the rules for a script's requests."""

import re
import time
from collections.abc import Mapping
from dataclasses import replace
from functools import partial
from http import HTTPStatus
from urllib.parse import urljoin

from pydantic import JsonValue, TypeAdapter

from toolhost.documents.formats import read_text
from toolhost.egress import Permit, Request, Response
from toolhost.egress.messages import Url
from toolhost.errors import ArgumentsError, HttpError, ToolhostError
from toolhost.personas.provenance import Proposal
from toolhost.services import Services
from toolhost.text import clip, decoded
from toolhost.tools.python import ToolContext, tool
from toolhost.validation import invalid_input
from toolhost.vault.hosts import Hosts

MAX_CHARACTERS = 50_000
READING_SECONDS = 30
UNASKED_VISITS = 5
"""In one turn, since a user may paste a text that is full of links."""
_RISK = "could reveal something of this conversation to that site."
FOUND_ELSEWHERE = f"The model found this link itself, and opening it {_RISK}"
OPENED_BEFORE = f"The model has already chosen this link for this answer, and another visit {_RISK}"
TOO_MANY = f"The model has already chosen {UNASKED_VISITS} links for this answer, and one more {_RISK}"
_HEADERS = {"Accept": "text/html, text/*;q=0.9, application/pdf;q=0.8, */*;q=0.5"}
_SCHEME = re.compile(r"\Ahttps?://")
_LINK_TARGET = re.compile(r"(?<=\]\()[^\s()]{1,2000}(?=[ )])")


class WebBrowser:
    def __init__(self, services: Services, options: Mapping[str, JsonValue]) -> None:
        self._services = services
        hosts = options.get("allowed_hosts") or []
        with invalid_input("WebBrowser's allowed_hosts"):
            self._allowed_hosts = TypeAdapter[tuple[str, ...]](Hosts).validate_python(
                hosts.replace(",", " ").split() if isinstance(hosts, str) else hosts
            )
        self.approval_rule = None if self._allowed_hosts else self._approval_reason

    @tool(summary="Read a web page", loading_message="Reading the page...", parallel_safe=True)
    def web_browser(self, context: ToolContext, url: str) -> dict[str, str]:
        """Reads a web page, a PDF or a text file on the internet. It runs no JavaScript.

        Args:
            url: The page's address
        """
        permit = self._permit(_at_most(self._services.settings.limits.http_seconds, context))
        response = self._services.egress.send(Request("GET", _url_of(url), _HEADERS, None), permit, "follow")
        if response.status >= HTTPStatus.MULTIPLE_CHOICES:
            raise HttpError(f"{response.url.authority} answered with status {response.status}.")
        text = _text_of(response, _at_most(READING_SECONDS, context))
        address = response.url.origin + response.url.target
        return {"url": address, "text": _with_whole_links(text, address)}

    def _permit(self, seconds: float) -> Permit:
        permit = Permit.for_host(None, seconds, self._services.settings.limits.http_response_bytes)
        return replace(permit, allowed_hosts=self._allowed_hosts)

    def _approval_reason(self, call: Proposal) -> str | None:
        """A text could have the model put what it has read into an address, or spell it by choosing links."""
        *earlier, address = (
            _SCHEME.sub("", _without_fragment(arguments["url"])).removesuffix("/")
            for arguments in (*call.earlier, call.arguments)
        )
        if call.sources.was_asked_for(address):
            if address not in earlier and len(earlier) < UNASKED_VISITS:
                return None
            reason = OPENED_BEFORE if address in earlier else TOO_MANY
        elif call.sources.was_told(address):
            reason = FOUND_ELSEWHERE
        else:
            raise ArgumentsError(
                "Only an address that you were given can be read, exactly as it was given. "
                "Ask the user to send it in a message."
            )
        try:
            self._services.egress.refuse_plainly_private(_url_of(call.arguments["url"]), self._permit(0))
        except ToolhostError as error:
            # No approval would open it.
            raise ArgumentsError(str(error)) from None
        if not call.can_ask:
            raise ArgumentsError(
                "Reading this address needs approval, which cannot be asked for here. "
                "Show the address, and ask the user to send it in a new message."
            )
        return reason


def _url_of(text: str) -> Url:
    text = _without_fragment(text)
    return Url.parse(text if "://" in text else f"https://{text}")


def _without_fragment(url: str) -> str:
    return url.strip().partition("#")[0]


def _with_whole_links(text: str, address: str) -> str:
    """Cut to its limit. A relative link is of no use to the model, or to the user that it shows it to."""

    def whole(link: re.Match[str]) -> str:
        try:
            return urljoin(address, link[0])
        except ValueError:
            return link[0]

    return clip(_LINK_TARGET.sub(whole, clip(text, MAX_CHARACTERS)), MAX_CHARACTERS)


def _at_most(seconds: float, context: ToolContext) -> float:
    deadline = context.caller_deadline
    return seconds if deadline is None else min(seconds, deadline - time.monotonic())


def _text_of(response: Response, seconds: float) -> str:
    content_type = response.headers.get("content-type", "text/html")
    media_type, read = content_type.partition(";")[0].strip().lower(), partial(read_text, seconds=seconds)
    if media_type == "application/pdf":
        return read("page.pdf", response.body)
    if not re.fullmatch(r"text/.+|application/(.+\+)?(json|xml)", media_type):
        raise HttpError(f"The address holds {clip(media_type, 100)}, which cannot be read as text.")
    text = decoded(response.body, content_type)
    # The byte order mark overrules a charset that the page itself names.
    return read("page.html", text.encode("utf-8-sig")) if "html" in media_type else text
