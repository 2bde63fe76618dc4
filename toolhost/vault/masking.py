"""Keeps a run's secrets out of everything that is stored, shown or sent to a model."""

import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from itertools import count
from threading import Lock, get_ident
from typing import Any, TypeVar

from toolhost.vault.credentials import SIGNED_JWT, authorizations_in, issued_tokens
from toolhost.vault.forms import MASK, Forms, SecretParts, cores_in, forms_of, parts_of
from toolhost.vault.fragments import may_hold_a_fragment, without_fragments
from toolhost.vault.json_text import still_json

__all__ = ["MASK", "Masker"]

Value = TypeVar("Value")

# Each value costs a few passes over all that the run recorded, and a server chooses how many it sends.
MAX_LEARNED = 200
MAX_LEARNED_LENGTH = 10_000
_SHORTEST_PART = 16

# JSON escapes are matched first, so that the "n" of "\n" does not count as base64.
_ESCAPE, _DIGIT = r"\\u[0-9a-fA-F]{4}|\\.", "[A-Za-z0-9+/_-]"
_BASE64_RUN = re.compile(rf"{_ESCAPE}|{_DIGIT}{{6,}}={{0,2}}")
_BASE64_LINES = re.compile(rf"{_ESCAPE}|(?:{_DIGIT}{{40,}}+(?:\r?\n|(?:\\r)?\\n))*{_DIGIT}+={{0,2}}")


class Masker:
    """Knows the secrets of one run. Its threads may share it."""

    def __init__(self) -> None:
        self._known: dict[str, list[Forms]] = {}
        self._learned = 0
        self._replacements: dict[str, str] = {}
        self._base64: set[str] = set()
        self._parts: set[str] = set()
        self._lock = Lock()
        self._changes: Counter[int] = Counter()

    @property
    def changes(self) -> int:
        """How many values it has changed for this thread."""
        return self._changes[get_ident()]

    def add(self, value: str) -> None:
        self._add(value, parts_of(value))

    def learn(self, tokens: Iterable[str]) -> None:
        """Adds credentials that the run sent or was issued."""
        for token in tokens:
            if self._learned >= MAX_LEARNED:
                return
            if token not in self._known and len(token) <= MAX_LEARNED_LENGTH:
                self._learned += 1
                self._add(token, SecretParts(frozenset([token]), MASK))

    def learn_from_request(self, options: object) -> None:
        """`options` are those that a script gave to `http` or `fetch`."""
        if isinstance(options, dict):
            self.learn(authorizations_in(options.get("headers")))

    def learn_from_answer(self, request: object, body: str | bytes, *, is_post: bool) -> None:
        """Adds the tokens in `body`, if the request for it carried a credential."""
        tokens = list(issued_tokens(body, may_be_wrapped=is_post))
        if tokens and (self.found_in(request) or any(map(SIGNED_JWT.search, _texts_in(request)))):
            self.learn(tokens)

    def _add(self, value: str, parts: SecretParts) -> None:
        with self._lock:
            if value in self._known or not parts.values:
                return
            self._known[value] = [forms_of(part) for part in parts.all]
            self._parts |= parts.all
            for forms in self._known[value]:
                self._base64 |= forms.base64
                for form in forms.literal:
                    self._replacements.setdefault(form, MASK)
            self._replacements[value] = parts.stand_in

    def found_in(self, value: object) -> list[str]:
        """The known values that occur in a JSON value, in any form."""
        with self._lock:
            known = list(self._known.items())
        everything = "\0".join(_texts_in(value)) if known else ""
        return [secret for secret, parts in known if any(forms.occur_in(everything) for forms in parts)]

    def knows_a_part(self, texts: Iterable[str]) -> bool:
        """Whether one of them stands inside a known value, as a key's base64 does in its PEM."""
        with self._lock:
            everything = "\0".join(self._parts)
        return bool(cores_in(everything, [text for text in texts if len(text) >= _SHORTEST_PART]))

    @property
    def known_count(self) -> int:
        return len(self._known)

    def mask_text(self, text: str) -> str:
        return self.mask(text)

    def mask(self, value: Value) -> Value:
        """Masks the strings, bytes, keys and numbers of a JSON value. A clean one is returned itself."""
        if not self._replacements:
            return value
        # One search of everything leaves few forms, mostly none, to look for in each string.
        everything = "\0".join(_texts_in(value))
        with self._lock:
            replacements = [pair for pair in self._replacements.items() if pair[0] in everything]
            cores = cores_in(everything, self._base64)
            cut = sorted(self._parts) if may_hold_a_fragment(everything, self._parts) else []
        if not replacements and not cores and not cut:
            return value
        replacements.sort(key=lambda pair: (-len(pair[0]), pair[0]))
        masked: Value = _rewritten(value, partial(_replace, replacements, cores, cut))
        if masked == value:
            return value
        self._changes[get_ident()] += 1
        return masked


def _replace(replacements: list[tuple[str, str]], cores: list[str], cut: list[str], original: str) -> str:
    text = original
    # The whole run goes: the characters beside a core hold bits of the secret too.
    for runs in (_BASE64_RUN, _BASE64_LINES):
        if cores and cores_in(text, cores):
            text = runs.sub(lambda run: MASK if cores_in(run[0], cores) else run[0], text)
    for form, replacement in replacements:
        text = text.replace(form, replacement)
    for core in cores:
        text = text.replace(core, MASK)
    text = without_fragments(text, cut) if cut else text
    return text if text == original else still_json(original, text)


def _texts_in(value: object) -> list[str]:
    texts, pending = [], [value]
    while pending:
        item = pending.pop()
        if isinstance(item, str):
            texts.append(item)
        elif isinstance(item, dict):
            pending += item
            pending += item.values()
        elif isinstance(item, list | tuple):
            pending += item
        elif isinstance(item, bytes):
            texts.append(item.decode(errors="surrogateescape"))
        elif type(item) in (int, float):
            texts.append(str(item))
    return texts


def _rewritten(value: Any, rewrite: Callable[[str], str]) -> Any:
    if isinstance(value, str):
        return rewrite(value)
    if isinstance(value, dict):
        keys = _rewritten_keys(list(value), rewrite)
        return {key: _rewritten(item, rewrite) for key, item in zip(keys, value.values(), strict=True)}
    if isinstance(value, list | tuple):
        return [_rewritten(item, rewrite) for item in value]
    if isinstance(value, bytes):
        return rewrite(value.decode(errors="surrogateescape")).encode(errors="surrogateescape")
    if type(value) in (int, float) and rewrite(str(value)) != str(value):
        return MASK
    return value


def _rewritten_keys(keys: list[Any], rewrite: Callable[[str], str]) -> Iterator[Any]:
    """Keys that would become one are numbered, so that no entry is lost."""
    taken, numbers = set(keys), count(2)
    for key in keys:
        masked = unique = _rewritten(key, rewrite)
        while masked != key and unique in taken:
            unique = f"{masked}_{next(numbers)}"
        taken.add(unique)
        yield unique
