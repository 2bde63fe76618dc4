"""What `URL` and `URLSearchParams` ask of ada, the WHATWG parser that Node uses too."""

from contextlib import suppress
from typing import Literal, get_args
from urllib.parse import parse_qsl

import ada_url

from toolhost.bindings.function import Effect, host_function
from toolhost.bindings.scope import RunScope

Part = Literal["protocol", "username", "password", "host", "hostname", "port", "pathname", "search", "hash"]


@host_function("url._parse", Effect.LOCAL)
def parse(scope: RunScope, text: str, base: str | None = None) -> dict[str, object] | None:
    try:
        return _parts(ada_url.URL(text, base))
    except ValueError:
        return None


@host_function("url._change", Effect.LOCAL)
def change(scope: RunScope, href: str, part: Part, value: str) -> dict[str, object]:
    url = ada_url.URL(href)
    # By the standard, a setter ignores a value that does not fit.
    with suppress(ValueError):
        setattr(url, part, value)
    return _parts(url)


@host_function("url._pairs", Effect.LOCAL)
def pairs(scope: RunScope, query: str) -> list[list[str]]:
    # ada's binding fails on escapes that are not UTF-8, which the standard replaces.
    return [list(pair) for pair in parse_qsl(query, keep_blank_values=True)]


@host_function("url._query", Effect.LOCAL)
def query(scope: RunScope, pairs: list[tuple[str, str]]) -> str:
    params = ada_url.URLSearchParams("")
    for name, value in pairs:
        params.append(name, value)
    return str(params)


def _parts(url: ada_url.URL) -> dict[str, object]:
    """A part is given by its place in `href`, so that a long data: URL is in the heap only once."""
    href = url.href
    texts = {part: getattr(url, part) for part in get_args(Part)}
    places = {part: [href.index(text), len(text)] for part, text in texts.items()}
    return {"href": href, "origin": url.origin, **places}
