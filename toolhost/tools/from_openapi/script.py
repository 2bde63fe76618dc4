"""Writes an operation's script. Text from the file enters it only through `_literal` and `_url`."""

import json
import re
from collections.abc import Iterator, Sequence
from pathlib import Path
from urllib.parse import quote

from toolhost.tools.from_openapi.credentials import Credential
from toolhost.tools.from_openapi.operation import FORM, MULTIPART, PLACEHOLDER, Input, Operation

_SEPARATORS = {"spaceDelimited": " ", "pipeDelimited": "|"}

_QUERY = """\
  for (const [name, value] of Object.entries(query)) {
    for (const item of [value ?? []].flat()) url.searchParams.append(name, item);
  }"""

_ANSWER = Path(__file__).with_name("answer.js").read_text("utf-8").strip()

_SEGMENT = """\
// One part of the path. "" and ".." would lead to another endpoint.
function segment(value) {
  const text = encodeURIComponent(value);
  if (["", ".", ".."].includes(text)) throw new Error(`"${text}" cannot be part of a path.`);
  return text;
}"""

_BRACKETED = """\
// {a: {b: 1}} under "name" becomes {"name[a][b]": 1}.
function bracketed(name, value) {
  if (typeof value !== "object" || value === null) return { [name]: value };
  const members = Object.entries(value).map(([key, inner]) => bracketed(`${name}[${key}]`, inner));
  return Object.assign({}, ...members);
}"""

_MULTIPART = r"""// A file is {filename, base64}.
function multipart(fields, boundary) {
  const utf8 = (text) => new TextEncoder().encode(text);
  const quoted = (text) => `"${text.replace(/["\\\r\n]/g, encodeURIComponent)}"`;
  const pieces = [];
  for (const [name, value] of Object.entries(fields)) {
    for (const item of [value ?? []].flat()) {
      const file = item.filename ? `; filename=${quoted(item.filename)}` : "";
      const head = `--${boundary}\r\nContent-Disposition: form-data; name=${quoted(name)}${file}\r\n\r\n`;
      const text = typeof item === "string" ? item : JSON.stringify(item);
      pieces.push(utf8(head), file ? crypto.base64UrlDecode(item.base64) : utf8(text), utf8("\r\n"));
    }
  }
  pieces.push(utf8(`--${boundary}--\r\n`));
  const bytes = new Uint8Array(pieces.reduce((length, piece) => length + piece.length, 0));
  pieces.reduce((offset, piece) => (bytes.set(piece, offset), offset + piece.length), 0);
  return bytes;
}"""


def write_script(
    operation: Operation, inputs: Sequence[Input], base_url: str, connection: str | None = None
) -> str:
    """`connection` is the alias of the credential that the host adds."""
    statements = "\n".join(_statements(operation, inputs, connection))
    helpers = (
        (_SEGMENT, any(one.location == "path" for one in inputs)),
        (_BRACKETED, any(map(_is_bracketed, inputs))),
        (_MULTIPART, _media_type(operation) == MULTIPART),
    )
    parts = [
        f"const BASE_URL = {_literal(base_url)};",
        f"async function invoke(params) {{\n{statements}\n}}",
        *(source for source, is_used in helpers if is_used),
        _ANSWER,
    ]
    return "\n\n".join(parts) + "\n"


def _statements(operation: Operation, inputs: Sequence[Input], connection: str | None) -> Iterator[str]:
    media_type = _media_type(operation)
    credentials = [one for one in operation.credentials if one.alias != connection]
    yield f"  const url = new URL({_url(operation.path, inputs)});"
    query = [_form_entry(one) for one in inputs if one.location == "query"]
    # Credentials come last, so that no argument can replace one.
    query += [_entry(one.name, _secret(one)) for one in credentials if one.location == "query"]
    if query:
        yield f"  const query = {_object(query)};\n{_QUERY}"
    if media_type == MULTIPART:
        yield "  const boundary = crypto.randomUUID();"
    yield f"  const headers = {_object(list(_headers(inputs, credentials, media_type)))};"
    if any(one.location == "header" and not one.parameter.required for one in inputs):
        yield "  for (const name in headers) if (headers[name] === undefined) delete headers[name];"
    options = f'method: "{operation.method}", redirect: "manual", headers'
    if connection:
        options += f", connection: {_literal(connection)}"
    if media_type:
        yield f"  const body = {_body(inputs, media_type)};"
        sent = {FORM: "body", MULTIPART: "body: multipart(body ?? {}, boundary)"}
        options += ", " + sent.get(media_type, "body: JSON.stringify(body)")
    yield f"  const response = await fetch(url, {{ {options} }});"
    yield "  return resultOf(response);"


def _media_type(operation: Operation) -> str | None:
    return operation.body.media_type if operation.body and operation.method != "GET" else None


def _url(path: str, inputs: Sequence[Input]) -> str:
    """Percent-encoding leaves no backtick, backslash or brace to end the template or begin code in it."""
    values = {one.wire_name: f"${{segment({_value(one)})}}" for one in inputs if one.location == "path"}
    pieces = (
        values[piece] if position % 2 else quote(piece, safe="/%:@,;=+*!&$()?", errors="replace")
        for position, piece in enumerate(PLACEHOLDER.split(path))
    )
    return f"`${{BASE_URL}}{''.join(pieces)}`"


def _headers(
    inputs: Sequence[Input], credentials: Sequence[Credential], media_type: str | None
) -> Iterator[str]:
    yield 'Accept: "application/json, */*;q=0.5"'
    if media_type:
        with_boundary = f"`{MULTIPART}; boundary=${{boundary}}`"
        yield _entry("Content-Type", with_boundary if media_type == MULTIPART else _literal(media_type))
    yield from (_entry(one.wire_name, _text(one, ",")) for one in inputs if one.location == "header")
    yield from (_entry(one.name, _secret(one)) for one in credentials if one.location == "header")
    if cookies := [
        f"{_literal(f'{one.name}=')} + {_secret(one)}" for one in credentials if one.location == "cookie"
    ]:
        yield _entry("Cookie", ' + "; " + '.join(cookies))


def _body(inputs: Sequence[Input], media_type: str) -> str:
    if whole := next((one for one in inputs if one.location == "whole body"), None):
        return _value(whole)
    fields = (one for one in inputs if one.location == "body")
    return _object(
        [_form_entry(one) if one.encoding else _entry(one.wire_name, _value(one)) for one in fields]
    )


def _form_entry(one: Input) -> str:
    if _is_bracketed(one):
        return f"...bracketed({_literal(one.wire_name)}, {_value(one)})"
    encoding, kind = one.encoding, one.parameter.type
    explodes = encoding and (encoding.style == "form" if encoding.explode is None else encoding.explode)
    if explodes and kind == "struct":
        return f"...{_value(one)}"
    if explodes and kind == "array":
        return _entry(one.wire_name, _value(one))
    return _entry(one.wire_name, _text(one, _SEPARATORS.get(encoding.style, ",") if encoding else ","))


def _is_bracketed(one: Input) -> bool:
    return one.encoding is not None and one.encoding.style == "deepObject" and one.location != "header"


def _text(one: Input, separator: str) -> str:
    """An expression for the value in one piece."""
    value, kind = _value(one), one.parameter.type
    if one.encoding is None or kind == "struct":
        return f"JSON.stringify({value})"
    if kind == "json":
        return f'typeof {value} === "object" ? JSON.stringify({value}) : {value}'
    return f"{value}?.join({_literal(separator)})" if kind == "array" else value


def _secret(credential: Credential) -> str:
    value = f"secrets.get({_literal(credential.alias)})"
    if credential.scheme == "Basic":
        return f"`Basic ${{crypto.base64Encode({value})}}`"
    return f"`Bearer ${{{value}}}`" if credential.scheme else value


def _value(one: Input) -> str:
    return f"params.{one.parameter.name}"


def _entry(key: str, value: str) -> str:
    if key == "__proto__":
        # Written plainly, this key would set the object's prototype.
        return f"[{_literal(key)}]: {value}"
    return f"{key if re.fullmatch('[A-Za-z_][A-Za-z0-9_]*', key) else _literal(key)}: {value}"


def _object(entries: Sequence[str]) -> str:
    line = f"{{ {', '.join(entries)} }}"
    return line if len(line) <= 80 else "{\n" + "".join(f"    {entry},\n" for entry in entries) + "  }"


def _literal(text: str) -> str:
    return json.dumps(text)
