"""The scripts that every contender runs, and a toolhost to run them on."""

import re
import secrets
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from toolhost import Run, Toolhost, ToolSpec
from toolhost.accounts.keys import KeySpec
from toolhost.accounts.scopes import Scopes

PARAMS = {"a": 2, "b": 3}
TRIVIAL = "function invoke(params) { return { sum: params.a + params.b }; }"
TRIVIAL_OUTPUT = {"sum": 5}

COMPUTATION = """
function fibonacci(n) { return n < 2 ? n : fibonacci(n - 1) + fibonacci(n - 2); }
function invoke() {
  const words = new Map();
  for (let i = 0; i < 200000; i++) {
    const word = "w" + ((i * 7919) % 5003);
    words.set(word, (words.get(word) ?? 0) + 1);
  }
  let primes = 0;
  for (let n = 2; n < 400000; n++) {
    let divisor = 2;
    while (divisor * divisor <= n && n % divisor) divisor++;
    if (divisor * divisor > n) primes++;
  }
  return [fibonacci(32), words.size, primes];
}"""
COMPUTATION_OUTPUT = [2178309, 5003, 33860]


@contextmanager
def new_host() -> Iterator[Toolhost]:
    """With the shipped defaults, except that scripts may reach the benchmark's own servers."""
    with tempfile.TemporaryDirectory() as home, Toolhost(home, private_hosts="127.0.0.1") as host:
        yield host


def store(host: Toolhost, name: str, script: str, **fields: Any) -> str:
    parameters = [{"name": key, "type": "number", "description": key} for key in PARAMS]
    described = {"name": name, "tool_name": name, "description": name, "summary": name}
    spec = ToolSpec.model_validate({**described, "script": script, "parameters": parameters, **fields})
    host.tools.save(spec, author="benchmark")
    return name


def new_key(host: Toolhost, *, admin: bool = False) -> str:
    return host.services.keys.create(KeySpec(name="benchmark", scopes=Scopes(admin=admin))).key


def sign_in(host: Toolhost, client: Any) -> str:
    """Signs an HTTP client in to the panel, and gives its CSRF token."""

    def token_of(path: str) -> str:
        return str(re.findall(r'name="csrf-token" content="([^"]+)"', client.get(path).text)[0])

    account = {"username": "benchmark", "password": secrets.token_urlsafe()}
    host.services.admins.create(account["username"], account["password"])
    client.post("/admin/sign-in", data=account | {"csrf_token": token_of("/admin/sign-in")})
    return token_of("/admin/runs")


def expect(found: object, wanted: object) -> None:
    """A quick wrong answer must not count."""
    if isinstance(found, Run):
        found = found.error or found.output
    if found != wanted:
        raise AssertionError(f"Expected {wanted!r}, got {found!r}")
