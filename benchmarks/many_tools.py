"""What a persona with all of GitHub's API costs, in tokens and in time. The model is scripted."""

import json
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from threading import Thread
from typing import Any
from urllib.parse import parse_qs, urlsplit

from benchmarks.public_tools import add_github_tools, embed_tools, github_file
from benchmarks.timing import at_most, in_turns, timed
from benchmarks.workloads import expect, new_host
from toolhost import Persona, Toolhost
from toolhost.models.spec import ModelSpec
from toolhost.models.tokens import count_tokens

ISSUES, PAGE = 1000, 100
LABELS = ("bug", "docs", "feature", "question", "security", "speed", "tests")
LIST_ISSUES = "issues_list_for_repo"
REPOSITORY = {"owner": "octocat", "repo": "hello"}
SEARCH = ("search_tools", {"query": "list repository issues"})
TASK = "Count the issues of octocat/hello by label."
CODE = f"""const counts: Record<string, number> = {{}};
for (let page = 1; ; page++) {{
  const issues = await tools.{LIST_ISSUES}({{ owner: "octocat", repo: "hello", per_page: {PAGE}, page }});
  if (!issues.length) return counts;
  for (const issue of issues) for (const {{ name }} of issue.labels) counts[name] = (counts[name] ?? 0) + 1;
}}"""

Calls = list[tuple[str, dict[str, Any]]]
Script = Callable[[list[str]], str | Calls]
"""The model's next answer, given the results of its calls so far."""


class Outside(ThreadingHTTPServer):
    """Both the model and GitHub."""

    def __init__(self) -> None:
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.script: Script = lambda _: "Hello."
        self.exchanges: list[tuple[str, str]] = []
        [example] = json.loads(github_file())["components"]["examples"]["issue-items"]["value"]
        # Far shorter than a real issue, which favours direct calls.
        brief = {
            key: value
            for key, value in example.items()
            if "url" not in key and not isinstance(value, dict | list)
        }
        self.issues = [brief | {"number": n, "labels": [{"name": LABELS[n * n % 7]}]} for n in range(ISSUES)]

    def completion(self, request: str) -> dict[str, Any]:
        results = [one["content"] for one in json.loads(request)["messages"] if one["role"] == "tool"]
        answer = self.script(results)
        message: dict[str, Any] = {"role": "assistant", "content": answer}
        if not isinstance(answer, str):
            functions = [{"name": name, "arguments": json.dumps(arguments)} for name, arguments in answer]
            numbered = enumerate(functions, len(results))
            calls = [{"id": f"call_{n}", "type": "function", "function": one} for n, one in numbered]
            message |= {"content": None, "tool_calls": calls}
        self.exchanges.append((request, json.dumps(message)))
        choice = {
            "index": 0,
            "message": message,
            "finish_reason": "stop" if message["content"] else "tool_calls",
        }
        return {
            "id": "1",
            "object": "chat.completion",
            "created": 1,
            "model": "scripted",
            "choices": [choice],
        }


class _Handler(BaseHTTPRequestHandler):
    server: Outside
    protocol_version, disable_nagle_algorithm = "HTTP/1.1", True

    def do_GET(self) -> None:
        query = parse_qs(urlsplit(self.path).query)
        page, size = int(query["page"][0]), int(query["per_page"][0])
        self._send(self.server.issues[(page - 1) * size : page * size])

    def do_POST(self) -> None:
        self._send(self.server.completion(self.rfile.read(int(self.headers["Content-Length"])).decode()))

    def log_message(self, *_: object) -> None:
        pass

    def _send(self, value: object) -> None:
        body = json.dumps(value).encode()
        self.send_response(200)
        self.send_header("Content-Type", "application/json")
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)


def many_tools() -> None:
    with _serving() as outside, new_host() as many, new_host() as few:
        count = add_github_tools(many, outside.url)
        others = [one.spec.tool_name for one in many.tools.catalogs.current().tagged(("github",)).tools]
        add_github_tools(few, outside.url, [LIST_ISSUES, *others[:9]])
        for host in (many, few):
            _add_personas(host, outside)
            embed_tools(host)
        _first_request(many, outside, count)
        _own_cost(many, few, outside, count)
        _counting_issues(many, outside)


def _first_request(host: Toolhost, outside: Outside, count: int) -> None:
    print(f"\nThe first request of a persona with {count:,} tools")
    for persona in ("default", "code"):
        host.chat(persona, "Hello")
        at_most(f"tokens in the {persona} mode", count_tokens(outside.exchanges[-1][0]), 1500)


def _own_cost(many: Toolhost, few: Toolhost, outside: Outside, count: int) -> None:
    def one_call(results: list[str]) -> str | Calls:
        return "Done." if results else [(LIST_ISSUES, REPOSITORY | {"page": 1, "per_page": 1})]

    def hello(_: list[str]) -> str:
        return "Hello."

    def search_first(results: list[str]) -> str | Calls:
        return one_call(results[1:]) if results else [SEARCH]

    turns: list[tuple[str, str, Script]] = [
        ("A turn with no call", "default", hello),
        ("A turn with one call", "default", one_call),
        ("A turn with a search and a call", "search", search_first),
    ]
    for title, persona, outside.script in turns:
        contenders = {
            f"{count:,} tools": timed(partial(many.chat, persona, "Hello")),
            "10 tools": timed(partial(few.chat, persona, "Hello")),
        }
        with_many, with_few = in_turns(title, contenders, rounds=40).values()
        at_most("times the turn with ten", with_many.p50 / with_few.p50, 1.5)


def _counting_issues(host: Toolhost, outside: Outside) -> None:
    def count(issues: list[Any]) -> dict[str, int]:
        return Counter(label["name"] for issue in issues for label in issue["labels"])

    def directly(results: list[str]) -> str | Calls:
        """At its cheapest: all pages are asked for at once, so that each passes through the model once."""
        if results:
            return json.dumps(count([issue for page in results for issue in json.loads(page)]))
        return [(LIST_ISSUES, REPOSITORY | {"page": n + 1, "per_page": PAGE}) for n in range(ISSUES // PAGE)]

    def by_code(results: list[str]) -> str | Calls:
        if not results:
            return [SEARCH]
        assert LIST_ISSUES in [tool["name"] for tool in json.loads(results[0])["tools"]], results[0]
        return json.dumps(json.loads(results[1])["result"]) if results[1:] else [("run_code", {"code": CODE})]

    print(f"\nCounting {ISSUES:,} issues by label, tokens of all requests and answers")
    tokens = {}
    for persona, outside.script in (("direct", directly), ("code", by_code)):
        outside.exchanges.clear()
        expect(json.loads(host.chat(persona, TASK).text), count(outside.issues))
        tokens[persona] = sum(count_tokens(text) for exchange in outside.exchanges for text in exchange)
        print(f"  {persona:<60}{tokens[persona]:>10,}")
    at_most("code, in percent of direct calls", 100 * tokens["code"] / tokens["direct"], 5)


def _add_personas(host: Toolhost, outside: Outside) -> None:
    model = {"name": "scripted", "provider": "openai", "model_id": "scripted", "context_window": 2_000_000}
    host.services.models.add(ModelSpec.model_validate(model | {"base_url": f"{outside.url}/v1"}))
    personas: dict[str, dict[str, Any]] = {
        "default": {"tool_tags": ["github"]},
        "search": {"tool_tags": ["github"], "tool_mode": "search"},
        "code": {"tool_tags": ["github"], "tool_mode": "code"},
        "direct": {"tools": [LIST_ISSUES]},
    }
    for name, fields in personas.items():
        persona = Persona.model_validate({"name": name, "system_prompt": "You help with GitHub.", **fields})
        host.personas.store.save(persona, author="benchmark")


@contextmanager
def _serving() -> Iterator[Outside]:
    with Outside() as server:
        Thread(target=server.serve_forever, daemon=True).start()
        try:
            yield server
        finally:
            server.shutdown()
