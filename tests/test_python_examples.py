"""Runs every Python example in the README and the docs, on a small site that has what they mention."""

import json
import re
import sys
from contextlib import ExitStack
from pathlib import Path
from textwrap import dedent
from types import ModuleType

import pytest

from tests.support.embeddings import use_endpoint
from tests.support.model_servers import Call, OpenAIServer
from tests.support.personas import store_body, store_persona
from tests.support.server import Server
from toolhost.accounts.keys import KeySpec

ROOT = Path(__file__).parents[1]
DOCUMENTED_URL = "http://127.0.0.1:8000"
_EXAMPLE = re.compile(r"^( *)```(?:python|py)\n(.*?)^\1```", re.MULTILINE | re.DOTALL)
_SAMPLES = {"integer": 7, "number": 7, "boolean": True, "array": [], "object": {}}


def examples():
    for page in [ROOT / "README.md", *sorted(ROOT.glob("docs/**/*.md"))]:
        text = page.read_text("utf-8")
        for match in _EXAMPLE.finditer(text):
            line = text.count("\n", 0, match.start()) + 1
            yield pytest.param(page, "\n" * line + dedent(match[2]), id=f"{page.name}:{line}")


def call_the_first_tool_then_answer(body):
    if "response_format" in body:
        fields = body["response_format"]["json_schema"]["schema"]["properties"]
        return json.dumps({name: _SAMPLES.get(field["type"], "B-12") for name, field in fields.items()})
    if body["messages"][-1]["role"] == "tool" or not body.get("tools"):
        return "Here you are."
    function = body["tools"][0]["function"]
    schema = function["parameters"]
    arguments = {
        name: _SAMPLES.get(schema["properties"][name]["type"], "B-12") for name in schema.get("required", [])
    }
    return Call(function["name"], json.dumps(arguments))


@pytest.fixture
def site(host, tmp_path, monkeypatch, web_server):
    numbers = [{"name": name, "type": "number", "required": True} for name in ("amount", "rate", "months")]
    store_body(host, "loan_quote", "return {monthly: params.amount / params.months}", parameters=numbers)
    store_body(host, "weather", "return {degrees: 7}", parameters=[{"name": "city", "type": "string"}])
    store_persona(host, "Support")
    (tmp_path / "loan_quote.tool.json").write_text(json.dumps(host.export("loan_quote")))
    (tmp_path / "terms.md").write_text("Early repayment is free.")
    use_endpoint(host.services.index, web_server)
    monkeypatch.chdir(tmp_path)
    with OpenAIServer() as model:
        model.add_to(host.services)
        model.will(*[call_the_first_tool_then_answer] * 20)
        monkeypatch.setenv("OPENAI_BASE_URL", model.base_url)
        monkeypatch.setenv("OPENAI_API_KEY", "none")
        yield


@pytest.mark.parametrize(("page", "code"), list(examples()))
def test_the_example_runs(host, site, monkeypatch, page, code):
    # A real module, in which dataclasses and type hints can look names up.
    example = ModuleType("example")
    monkeypatch.setitem(sys.modules, "example", example)
    with ExitStack() as opened:
        if DOCUMENTED_URL in code:
            code = code.replace(DOCUMENTED_URL, opened.enter_context(Server()).url)
            example.KEY = host.services.keys.create(KeySpec(name="docs")).key
        exec(compile(code, page, "exec"), vars(example))
        if client := getattr(example, "client", None):
            client.close()
