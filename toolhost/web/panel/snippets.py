"""Copy-ready ways to call a tool or a persona through each interface."""

import json
import pprint
import shlex
from collections.abc import Mapping
from dataclasses import dataclass

from flask import request

from toolhost.text import storable
from toolhost.tools.signature import ToolSignature

_KEY_NOTE = "Needs an API key in TOOLHOST_API_KEY."
_KEY_HEADER = '-H "Authorization: Bearer $TOOLHOST_API_KEY"'


@dataclass(frozen=True)
class Snippet:
    interface: str
    note: str
    code: str


def tool_snippets(tool: ToolSignature, params: Mapping[str, object]) -> list[Snippet]:
    name, root = tool.tool_name, request.url_root
    tool_server = f"{root}api/v1/tool-server"
    mcp = {"type": "http", "url": f"{root}mcp", "headers": {"Authorization": "Bearer YOUR_KEY"}}
    return [
        Snippet("CLI", "On the server.", f"toolhost run {name} --params {_shell_json(params)}"),
        _python(f"run = host.run({name!r}, {pprint.pformat(params, sort_dicts=False)})", "run.output"),
        _curl(f"{root}api/v1/tools/{name}/run", {"params": params}),
        Snippet(
            "MCP",
            "For a client's settings file. On the server, the command `toolhost mcp` serves stdio.",
            json.dumps({"mcpServers": {"toolhost": mcp}}, indent=2),
        ),
        Snippet(
            "OpenAPI",
            f"Paste what this prints into Dify or a GPT action. Open WebUI takes the URL {tool_server}. "
            "Give each an API key as the bearer token.",
            f"curl {shlex.quote(f'{tool_server}/openapi.json')} {_KEY_HEADER}",
        ),
    ]


def persona_snippets(name: str) -> list[Snippet]:
    messages = [{"role": "user", "content": "Hello"}]
    openai = (
        "import os\nfrom openai import OpenAI\n\n"
        f'client = OpenAI(base_url="{request.url_root}v1", api_key=os.environ["TOOLHOST_API_KEY"])\n'
        f"reply = client.chat.completions.create(model={name!r}, messages={messages!r})\n"
        "print(reply.choices[0].message.content)"
    )
    return [
        Snippet("CLI", "On the server.", f"toolhost chat -m Hello -- {shlex.quote(name)}"),
        _python(f"reply = host.chat({name!r}, 'Hello')", "reply.text"),
        _curl(f"{request.url_root}v1/chat/completions", {"model": name, "messages": messages}),
        Snippet("OpenAI client", _KEY_NOTE, openai),
    ]


def _python(statement: str, result: str) -> Snippet:
    code = f"from toolhost import Toolhost\n\nwith Toolhost() as host:\n    {statement}\n    print({result})"
    return Snippet("Python", "In a process that shares the server's data folder or database.", code)


def _curl(url: str, body: object) -> Snippet:
    lines = [
        f"curl {shlex.quote(url)}",
        _KEY_HEADER,
        '-H "Content-Type: application/json"',
        f"-d {_shell_json(body)}",
    ]
    return Snippet("curl", _KEY_NOTE, " \\\n  ".join(lines))


def _shell_json(value: object) -> str:
    return shlex.quote(storable(json.dumps(value, ensure_ascii=False)))
