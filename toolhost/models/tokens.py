"""Counts and cuts text by tokens, offline. Where we lack a model's vocabulary, OpenAI's newest stands in."""

from __future__ import annotations

import base64
import re
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from threading import Lock
from typing import TYPE_CHECKING

from toolhost.models.messages import Image, Prompt
from toolhost.settings import BUNDLED

if TYPE_CHECKING:
    from tiktoken import Encoding

# tiktoken keeps these inside the functions that download its vocabularies.
_WORD_END = r"(?i:'s|'t|'re|'ve|'m|'ll|'d)?"
_UPPER, _LOWER = r"[\p{Lu}\p{Lt}\p{Lm}\p{Lo}\p{M}]", r"[\p{Ll}\p{Lm}\p{Lo}\p{M}]"
_SPLIT_PATTERNS = {
    "o200k_base": (
        rf"[^\r\n\p{{L}}\p{{N}}]?{_UPPER}*{_LOWER}+{_WORD_END}|[^\r\n\p{{L}}\p{{N}}]?{_UPPER}+{_LOWER}*{_WORD_END}"
        r"|\p{N}{1,3}| ?[^\s\p{L}\p{N}]+[\r\n/]*|\s*[\r\n]+|\s+(?!\S)|\s+"
    ),
    "cl100k_base": (
        r"'(?i:[sdmt]|ll|ve|re)|[^\r\n\p{L}\p{N}]?+\p{L}++|\p{N}{1,3}+| ?[^\s\p{L}\p{N}]++[\r\n]*+"
        r"|\s++$|\s*[\r\n]|\s+(?!\S)|\s"
    ),
}
_TOKENS_IN_AN_IMAGE = 1000
_PIECE_LENGTH = 2048
_UP_TO_LAST_WORD = re.compile(r".*\S(?= )", re.DOTALL)
_loading = Lock()


def count_tokens(text: str, model_id: str | None = None) -> int:
    encoding = _encoding_for(model_id)
    return sum(len(encoding.encode_ordinary(piece)) for piece in _pieces(text))


def truncate_tokens(text: str, n: int, model_id: str | None = None) -> str:
    """The longest start of `text` that its first `n` tokens spell in whole characters."""
    if len(text) <= n and most_tokens(text) <= n:
        return text
    encoding, kept = _encoding_for(model_id), 0
    for piece in _pieces(text):
        tokens = encoding.encode_ordinary(piece)
        if len(tokens) > n:
            return text[: kept + len(encoding.decode(tokens[: max(n, 0)], errors="ignore"))]
        n -= len(tokens)
        kept += len(piece)
    return text


def rough_tokens(prompt: Prompt) -> int:
    """Quick for a prompt of any size. It stands in until a server gives its own count."""
    texts = [offer.as_json for offer in prompt.tools]
    images = 0
    for message in prompt.messages:
        texts += [message.text, *(call.arguments for call in message.tool_calls)]
        images += sum(isinstance(part, Image) for part in message.parts)
    return sum(most_tokens(text) // 4 + 1 for text in texts) + images * _TOKENS_IN_AN_IMAGE


def most_tokens(text: str) -> int:
    """An upper bound that needs no vocabulary, which is slow to load: a token is at least one byte."""
    return len(text.encode(errors="surrogatepass"))


def _pieces(text: str) -> Iterator[str]:
    """Short pieces bound the tokenizer's work. No token spans the gap before a word, so cuts go there."""
    start = 0
    while len(text) - start > _PIECE_LENGTH:
        words = _UP_TO_LAST_WORD.match(text, start, start + _PIECE_LENGTH)
        end = words.end() if words else start + _PIECE_LENGTH
        yield text[start:end]
        start = end
    yield text[start:]


def _encoding_for(model_id: str | None) -> Encoding:
    from tiktoken.model import encoding_name_for_model

    try:
        name = encoding_name_for_model(model_id or "")
    except KeyError:
        name = None
    with _loading:
        return _load(name if name in _SPLIT_PATTERNS else "o200k_base")


@cache
def _load(name: str) -> Encoding:
    # A script is charged the CPU time of the thread that serves it, and should not pay for being the first.
    with ThreadPoolExecutor(1) as thread:
        return thread.submit(_read, name).result()


def _read(name: str) -> Encoding:
    from tiktoken import Encoding

    # tiktoken's own loader would copy the file into the user's cache folder.
    fields = (BUNDLED / f"{name}.tiktoken").read_bytes().split()
    ranks = dict(zip(map(base64.b64decode, fields[::2]), map(int, fields[1::2]), strict=True))
    return Encoding(name, pat_str=_SPLIT_PATTERNS[name], mergeable_ranks=ranks, special_tokens={})
