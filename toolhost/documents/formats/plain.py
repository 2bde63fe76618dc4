import webencodings

from toolhost.errors import InvalidError


def text_of(data: bytes) -> str:
    try:
        text: str = webencodings.decode(data, "utf-8", errors="strict")[0]
    except UnicodeDecodeError as error:
        line = data.count(b"\n", 0, error.start) + 1
        raise InvalidError(f"is not UTF-8 text (line {line}). Save it as UTF-8.") from None
    if "\0" in text:
        raise InvalidError("is not UTF-8 text: it holds NUL bytes. Save it as UTF-8.")
    return text
