def utf8(text: str) -> bytes:
    """As TextEncoder gives it: a script's string may hold half a surrogate pair, which becomes U+FFFD."""
    try:
        return text.encode()
    except UnicodeEncodeError:
        return text.encode("utf-16", "surrogatepass").decode("utf-16", "replace").encode()
