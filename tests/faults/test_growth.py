"""At ten times a usual size, CPU time and peak memory grow about tenfold, and not a hundredfold."""

import gc
import json
import resource
import tracemalloc

import pytest

from tests.faults.effort import figure, full_only
from tests.support.exports import entry_of, file_of
from tests.support.scripts import run_body
from toolhost import Run
from toolhost.documents.chunks import chunks_of
from toolhost.documents.formats import read_text
from toolhost.tools.from_openapi import Api
from toolhost.tools.import_export.importer import ImportOptions

MOST_GROWTH = 30
LEAST_SECONDS, LEAST_BYTES = 0.005, 100_000
"""Less than this at the usual size is noise."""


def _script(body, params=lambda n: {"n": n}, **fields):
    def work(host, n):
        run = run_body(host, body, params(n), limits={"heap_mb": 100, "cpu_ms": 60_000}, **fields)
        assert run.error is None, run.error
        return run

    return work


def _chunking(unit):
    return lambda _host, n: chunks_of(unit * (n // len(unit)), 374, 10, has_headings=True)


def _reading(filename, unit):
    return lambda _host, n: read_text(filename, (unit * (n // len(unit))).encode())


def _importing(host, n):
    document = {"agent": {"name": "A", "description": "B", "system_prompt": "C"}}
    file = file_of(document | {"custom_tools": [entry_of(f"tool{each}") for each in range(n)]})
    host.import_exports([file], ImportOptions("test", True, (), True))


def _listing(_host, n):
    paths = {f"/things{each}": {"get": {"operationId": "same"}} for each in range(n)}
    Api(json.dumps({"openapi": "3.1.0", "paths": paths}).encode()).listing()


ROWS = [
    {
        "name": "rows",
        "type": "array",
        "item_type": {"type": "struct", "fields": [{"name": "id", "type": "integer"}]},
    }
]
MASKING = "secrets.mask('a long secret value');"
WORK = {
    "arguments": (
        5000,
        _script("return params.rows.length", lambda n: {"rows": [{"id": "1"}] * n}, parameters=ROWS),
    ),
    "result": (10_000, _script("return Array.from({ length: params.n }, (_, id) => ({ id, part: id / 7 }))")),
    "host calls": (500, _script("for (let i = 0; i < params.n; i++) crypto.sha256('a')")),
    "log lines": (500, _script("for (let i = 0; i < params.n; i++) console.log(i)")),
    "storage keys": (40, _script("for (let i = 0; i < params.n; i++) storage.set(i, i)")),
    "masked text": (10_000, _script(f"{MASKING} return 'a long secret value, '.repeat(params.n)")),
    "masked base64": (10_000, _script(f"{MASKING} return btoa('a long secret value!!'.repeat(params.n))")),
    "tokens of one word": (
        30_000,
        _script("return llm.truncate('x'.repeat(params.n), params.n / 20).length"),
    ),
    "details": (1000, _script("globalThis.details = () => '<p><b>x</b>'.repeat(params.n)")),
    "nested details": (10_000, _script("globalThis.details = () => '<div>'.repeat(params.n)")),
    "chunks of prose": (100_000, _chunking("Goods can be returned within thirty days. ")),
    "chunks of one word": (40_000, _chunking("x")),
    "chunks of open markers": (100_000, _chunking("[[metadata ")),
    "chunks of nested quotes": (20_000, _chunking("> ")),
    "table": (100_000, _reading("a.csv", "a,b,c\n")),
    "web page": (100_000, _reading("a.html", "<p>Some <b>text</b></p>")),
    "nested web page": (25_000, _reading("a.html", "<div><li>x")),
    "imported tools": (12, _importing),
    "OpenAPI operations": (300, _listing),
}


def _cpu_seconds(work, host, size):
    """With the processes that read files. One full collection would cost as much as most of this work."""
    gc.disable()
    try:
        started = _cpu_so_far()
        result = work(host, size)
        return _cpu_so_far() - started + (result.usage.cpu_ms / 1000 if isinstance(result, Run) else 0)
    finally:
        gc.enable()


def _cpu_so_far():
    usages = map(resource.getrusage, (resource.RUSAGE_SELF, resource.RUSAGE_CHILDREN))
    return sum(usage.ru_utime + usage.ru_stime for usage in usages)


def _peak_bytes(work, host, size):
    """Python's own. V8's memory has a limit instead."""
    tracemalloc.start()
    try:
        work(host, size)
        return tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()


@full_only
@pytest.mark.parametrize("name", WORK)
def test_ten_times_the_input_costs_about_ten_times_as_much(host, name):
    size, work = WORK[name]
    work(host, size)
    seconds = [_cpu_seconds(work, host, each) for each in (size, 10 * size)]
    peaks = [_peak_bytes(work, host, each) for each in (size, 10 * size)]
    time_growth, memory_growth = (
        seconds[1] / max(seconds[0], LEAST_SECONDS),
        peaks[1] / max(peaks[0], LEAST_BYTES),
    )
    figure(f"{name}: {seconds[1]:.2f} s (x{time_growth:.0f}), {peaks[1] / 1e6:.0f} MB (x{memory_growth:.0f})")
    assert max(time_growth, memory_growth) < MOST_GROWTH
