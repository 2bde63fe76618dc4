"""The scripts that every contender runs, and a toolhost to run them on."""

import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from toolhost import Run, Toolhost, ToolSpec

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


def expect(found: object, wanted: object) -> None:
    """A quick wrong answer must not count."""
    if isinstance(found, Run):
        found = found.error or found.output
    if found != wanted:
        raise AssertionError(f"Expected {wanted!r}, got {found!r}")
