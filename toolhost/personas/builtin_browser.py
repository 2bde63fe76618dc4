"""WebBrowser: a page's text, fetched under the rules for a script's requests."""

import re
import time
from collections.abc import Mapping
from functools import partial
from http import HTTPStatus
from urllib.parse import urljoin

from pydantic import JsonValue, TypeAdapter

from toolhost.documents.formats import read_text
from toolhost.egress import Permit, Request, Response, SecretGuard
from toolhost.egress.messages import Url
from toolhost.errors import ArgumentsError, HttpError
from toolhost.services import Services
from toolhost.text import clip, decoded
from toolhost.tools.python import ToolContext, tool
from toolhost.validation import invalid_input
from toolhost.vault.hosts import Hosts

MAX_CHARACTERS = 50_000
READING_SECONDS = 30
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

    @tool(loading_message="Reading the page...", parallel_safe=True)
    def web_browser(self, context: ToolContext, url: str) -> dict[str, str]:
        """Reads a web page, a PDF or a text file on the internet. It runs no JavaScript.

        Args:
            url: The page's address
        """
        limits, url = self._services.settings.limits, url.strip().partition("#")[0]
        # A page could have the model write what it has read into an address, or spell it by choosing links.
        if not self._allowed_hosts and context.is_made_up(_SCHEME.sub("", url).removesuffix("/")):
            raise ArgumentsError(
                "Only an address that a user or another tool gave you can be read, as it was given, "
                "and not a link on a page. Ask the user to send it in a message."
            )
        permit = Permit(
            allowed_hosts=self._allowed_hosts,
            private_hosts=(),
            private_hosts_of=None,
            secrets=SecretGuard((), "", ()),
            seconds=_at_most(limits.http_seconds, context),
            response_bytes=limits.http_response_bytes,
            count_redirect=lambda: None,
        )
        request = Request("GET", Url.parse(url if "://" in url else f"https://{url}"), _HEADERS, None)
        response = self._services.egress.send(request, permit, "follow")
        if response.status >= HTTPStatus.MULTIPLE_CHOICES:
            raise HttpError(f"{response.url.authority} answered with status {response.status}.")
        text = _text_of(response, _at_most(READING_SECONDS, context))
        address = response.url.origin + response.url.target
        return {"url": address, "text": _with_whole_links(text, address)}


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
