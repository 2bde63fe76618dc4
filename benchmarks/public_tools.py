"""Tools made from public files, which npm and pip fetch once into the user's cache folder."""

import json
import re
import subprocess
import sys
import tarfile
import zipfile
from typing import IO, Any

from platformdirs import user_cache_path

from benchmarks.workloads import TRIVIAL
from toolhost import Toolhost, ToolSpec
from toolhost.accounts.caller import Caller
from toolhost.admin.imports import import_openapi
from toolhost.tools.from_openapi import Api, Choices
from toolhost.tools.from_openapi.importer import MAX_TOOLS_AT_ONCE
from toolhost.tools.search import texts_of

CACHE = user_cache_path("toolhost-benchmarks")
GITHUB_VERSION, LEADERBOARD_VERSION = "24.0.0", "2026.3.23"
# All of its sets for Python in which a question is answered by one call.
QUESTION_SETS = ("simple_python", "multiple", "live_simple", "live_multiple")


def github_file() -> bytes:
    archive = CACHE / f"octokit-openapi-{GITHUB_VERSION}.tgz"
    if not archive.exists():
        _fetch("npm", "pack", "--silent", f"@octokit/openapi@{GITHUB_VERSION}")
    with tarfile.open(archive) as files:
        file = files.extractfile("package/generated/api.github.com.json")
        assert file
        return file.read()


def add_github_tools(host: Toolhost, base_url: str | None = None, only: list[str] | None = None) -> int:
    """With the tag `github`. Gives their number."""
    api = Api(github_file())
    names = only or [one.tool_name for one in api.listing().operations if not one.problem]
    for start in range(0, len(names), MAX_TOOLS_AT_ONCE):
        choices = Choices(
            operations=names[start : start + MAX_TOOLS_AT_ONCE], base_url=base_url, tags=("github",)
        )
        import_openapi(host, Caller.local("cli"), api, choices)
    return len(names)


def add_leaderboard_tools(host: Toolhost) -> dict[str, list[tuple[str, str]]]:
    """Gives each set's questions, with the tool that answers each. The first function of a name is kept."""
    wheel = CACHE / f"bfcl_eval-{LEADERBOARD_VERSION}-py3-none-any.whl"
    if not wheel.exists():
        pip = (sys.executable, "-m", "pip", "download", "--quiet", "--no-deps", "--only-binary=:all:")
        _fetch(*pip, f"bfcl-eval=={LEADERBOARD_VERSION}")
    functions: dict[str, dict[str, Any]] = {}
    sets: dict[str, list[tuple[str, str]]] = {name: [] for name in QUESTION_SETS}
    with zipfile.ZipFile(wheel) as files:
        for name, questions in sets.items():
            cases = _records(files.open(f"bfcl_eval/data/BFCL_v4_{name}.json"))
            answers = _records(files.open(f"bfcl_eval/data/possible_answer/BFCL_v4_{name}.json"))
            for case, answer in zip(cases, answers, strict=True):
                for function in case["function"]:
                    functions.setdefault(_tool_name(function["name"]).lower(), function)
                [[called]] = answer["ground_truth"]
                asked = " ".join(one["content"] for one in case["question"][0] if one["role"] == "user")
                questions.append((asked, _tool_name(functions[_tool_name(called).lower()]["name"])))
    for function in functions.values():
        host.tools.save(_spec(function), author="benchmark")
    return sets


def embed_tools(host: Toolhost) -> None:
    """Does now what the first search starts in the background."""
    index = host.services.index
    index.try_embedding_model(index.embedding_model())
    index.tool_vectors.fill(texts_of(host.tools.catalogs.current()))


def _spec(function: dict[str, Any]) -> ToolSpec:
    """A search reads only the names of parameters."""
    name, description = _tool_name(function["name"]), function["description"]
    parameters = [{"name": one, "type": "string"} for one in function["parameters"]["properties"]]
    described = {"name": name, "tool_name": name, "description": description, "summary": description[:200]}
    return ToolSpec.model_validate({**described, "parameters": parameters, "script": TRIVIAL})


def _tool_name(function_name: str) -> str:
    """The last underscore, which a search ignores, keeps it apart from GitHub's names."""
    return re.sub(r"\W", "_", function_name) + "_"


def _records(file: IO[bytes]) -> list[Any]:
    with file:
        return [json.loads(line) for line in file]


def _fetch(*command: str) -> None:
    CACHE.mkdir(parents=True, exist_ok=True)
    subprocess.run(command, cwd=CACHE, check=True, stdout=subprocess.DEVNULL)
