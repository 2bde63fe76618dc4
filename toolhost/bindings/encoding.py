"""What `TextDecoder` and `response.text()` ask of Python's codecs."""

import codecs
from functools import cache

import webencodings

from toolhost.bindings.function import Effect, host_function
from toolhost.bindings.scope import RunScope
from toolhost.errors import InvalidError
from toolhost.text import decoded


class OpenStreams(dict[int, codecs.IncrementalDecoder]):
    """Decoders that may hold the first bytes of a character, by the number that their TextDecoder chose."""


@host_function("encoding._name", Effect.LOCAL)
def name(scope: RunScope, label: str) -> str | None:
    encoding = webencodings.lookup(label)
    return None if encoding is None or encoding.name == "replacement" else encoding.name


@host_function("encoding._decode", Effect.LOCAL)
def decode(scope: RunScope, data: bytes, name: str, fatal: bool, stream: int, more: bool) -> str | None:
    """None if `fatal` is set and the bytes are not valid."""
    streams, errors = scope.state(OpenStreams), "strict" if fatal else "replace"
    try:
        if name.startswith("windows-"):
            return codecs.charmap_decode(data, errors, _windows_table(name))[0]
        decoder = streams.pop(stream, None) or _codec(name).incrementaldecoder(errors)
        text = decoder.decode(data, final=not more)
    except UnicodeError:
        return None
    if more:
        streams[stream] = decoder
    return text


@host_function("encoding._body", Effect.LOCAL)
def body(scope: RunScope, data: bytes, content_type: str) -> str:
    return decoded(data, content_type)


def _codec(name: str) -> codecs.CodecInfo:
    # The standard reads GBK as its superset.
    encoding = webencodings.lookup("gb18030" if name == "gbk" else name)
    if encoding is None:
        raise InvalidError("Unknown encoding.")
    codec: codecs.CodecInfo = encoding.codec_info
    return codec


@cache
def _windows_table(name: str) -> str:
    """The standard fills the gaps below 0xA0 with control characters, where Python has errors."""
    undefined = "\ufffe"
    return "".join(
        _codec(name).decode(bytes([byte]), "ignore")[0] or (chr(byte) if byte < 0xA0 else undefined)
        for byte in range(256)
    )
