"""Turns each :name into the database's own placeholder. Values never enter the text.

SQLAlchemy's `text()` is not used, since it takes `'{"a":1}'` for a parameter and misreads `:id::int`.
"""

import json
import re
from collections.abc import Iterator
from dataclasses import dataclass

from toolhost.connections.sql.messages import Backend, Query, read_only
from toolhost.errors import SqlError

_SINGLE, _DOUBLE, _BACKTICK = "'[^']*+'?", '"[^"]*+"?', "`[^`]*+`?"
_ESCAPED_SINGLE, _ESCAPED_DOUBLE = r"'(?:[^'\\]++|\\.|'')*+'?", r'"(?:[^"\\]++|\\.)*+"?'
_BLOCK = r"/\*.*?(?:\*/|\Z)"
_DOLLARS = r"(?P<tag>\$(?:[^\W\d]\w*+)?\$).*?(?:(?P=tag)|\Z)"
_NOT_CODE: dict[Backend, tuple[str, ...]] = {
    "postgresql": (
        f"E{_ESCAPED_SINGLE}",
        _SINGLE,
        _DOUBLE,
        _DOLLARS,
        r"--[^\r\n]*",
        r"(?P<nested>/\*)",
        "::",
    ),
    "sqlite": (_SINGLE, _DOUBLE, _BACKTICK, r"\[[^\]]*+\]?", r"--[^\n]*", _BLOCK),
    # What stands in /*! */ is code.
    "mysql": (
        _ESCAPED_SINGLE,
        _ESCAPED_DOUBLE,
        _BACKTICK,
        r"(?:--\s|#)(?:(?<!\n)[^\n]*)?",
        r"/\*M?!\d*",
        _BLOCK,
    ),
}
_NAME = r"[^\W\d]\w*+"
_CODE = (
    rf"(?P<negated>NOT\s++)?IN\s*+(?:\(\s*+:(?P<list>{_NAME})\s*+\)|:(?P<bare_list>{_NAME}))",
    rf"(?<!\w):(?P<name>{_NAME})",
    r"(?P<word>\w[\w$]*+)",
    "(?P<semicolon>;)",
)
_POSITIONAL: dict[Backend, str] = {"postgresql": r"\$\d", "sqlite": r"\?|[$@]\w", "mysql": r"\?"}
_COMMENT_EDGE = re.compile(r"/\*|\*/")
_EMPTY_LIST: dict[Backend, tuple[str, str]] = {
    "postgresql": ("= ANY('{}')", "<> ALL('{}')"),
    "sqlite": ("IN ()", "NOT IN ()"),
    "mysql": ("IN (SELECT NULL FROM DUAL WHERE 0)", "NOT IN (SELECT NULL FROM DUAL WHERE 0)"),
}

READING = frozenset(("SELECT", "WITH", "VALUES", "TABLE"))
CHANGING = frozenset(("INSERT", "UPDATE", "DELETE", "REPLACE", "MERGE"))
_SESSION = (
    *("ABORT", "BEGIN", "COMMIT", "END", "RELEASE", "ROLLBACK", "SAVEPOINT", "START", "XA"),
    *("DEALLOCATE", "DECLARE", "DISCARD", "EXECUTE", "PREPARE"),
    *("LISTEN", "LOCK", "RESET", "SET", "UNLOCK", "USE"),
)
_LEFT_TO_THE_DATABASE = (
    *READING,
    *CHANGING,
    *("ALTER", "CALL", "CREATE", "DESC", "DESCRIBE", "DROP", "EXPLAIN", "PRAGMA", "SHOW", "TRUNCATE"),
)


@dataclass(frozen=True)
class Statement:
    text: str
    values: list[object]
    words: list[str]
    """Its keywords and names, in upper case."""
    has_several: bool
    """Whether a word follows a semicolon, and so begins another statement."""

    @property
    def command(self) -> str:
        return self.words[0]


def statement_of(query: Query, backend: Backend) -> Statement:
    statement = bound(query, backend)
    if not statement.words:
        raise SqlError("The query is empty.")
    command = statement.command
    if command in _SESSION:
        raise SqlError(f"{command} is not available: each query is a transaction and a session of its own.")
    # The database refuses it too, in obscure words. The body of a trigger or a procedure has semicolons.
    has_body = command not in READING | CHANGING and {"END", "RULE"} & set(statement.words)
    if statement.has_several and not has_body:
        raise SqlError("A query is one statement, and this text has several. Call sql.query once for each.")
    if command == "COPY" or (backend == "mysql" and {"OUTFILE", "DUMPFILE"} & set(statement.words)):
        raise SqlError("Copying to or from a file is not available. Use SELECT and INSERT.")
    # The database guards its data. But a read-only transaction allows commands such as NOTIFY and KILL.
    if query.mode == "read" and command not in _LEFT_TO_THE_DATABASE:
        raise read_only(f"{command[:40]} is not a query.")
    return statement


def bound(query: Query, backend: Backend) -> Statement:
    if "\0" in query.text:
        raise SqlError("The query has a NUL character.")
    pieces, values, words, end = [], list[object](), [], 0
    numbers: dict[str, int] = {}
    has_ended = has_several = False

    def value_of(name: str) -> object:
        if name not in query.params:
            raise SqlError(
                f"The query has :{name}, but the parameters have no {name}. Pass null for no value."
            )
        return query.params[name]

    def placeholder(value: object, name: str = "") -> str:
        if backend != "postgresql":
            values.append(as_json(value) if isinstance(value, dict | list) else value)
            return "?"
        # One number for a name, so that PostgreSQL infers its type once.
        if not name or name not in numbers:
            is_json = isinstance(value, dict) or (isinstance(value, list) and dict in map(type, value))
            values.append(as_json(value) if is_json else value)
            numbers[name] = len(values)
        return f"${numbers[name]}"

    for token in _tokens(query.text, backend):
        if word := token["word"]:
            words.append(word.upper())
            has_several = has_ended
            continue
        if token["semicolon"]:
            has_ended = bool(words)
            continue
        if token["positional"]:
            raise SqlError('Name each parameter, as in sql.query(alias, "… WHERE id = :id", {id: 7}).')
        if name := token["name"]:
            written = placeholder(value_of(name), name)
        elif name := token["list"] or token["bare_list"]:
            members = value if isinstance(value := value_of(name), list) else [value]
            written = f"{token['negated'] or ''}IN ({', '.join(map(placeholder, members))})"
            written = written if members else _EMPTY_LIST[backend][bool(token["negated"])]
        else:
            continue
        pieces += [query.text[end : token.start()], written]
        end = token.end()
    return Statement("".join([*pieces, query.text[end:]]), values, words, has_several)


def as_json(value: object) -> str:
    try:
        return json.dumps(value, ensure_ascii=False, separators=(",", ":"))
    except TypeError:
        raise SqlError("Bytes can be a parameter, but not a part of one.") from None


def _tokens(text: str, backend: Backend) -> Iterator[re.Match[str]]:
    kinds = (*_NOT_CODE[backend], *_CODE, f"(?P<positional>{_POSITIONAL[backend]})")
    pattern, position = re.compile("|".join(kinds), re.DOTALL | re.IGNORECASE), 0
    while token := pattern.search(text, position):
        yield token
        position = token.end()
        depth = int(token.lastgroup == "nested")
        while depth:
            if (edge := _COMMENT_EDGE.search(text, position)) is None:
                return
            depth, position = depth + (1 if edge[0] == "/*" else -1), edge.end()
