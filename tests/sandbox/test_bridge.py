import json
import socket
from contextlib import closing
from types import SimpleNamespace

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.support.scripts import run_body
from toolhost import Limits
from toolhost.bindings.catalog import prelude
from toolhost.sandbox import wire
from toolhost.sandbox.invocation import Answer
from toolhost.sandbox.pool import Pool
from toolhost.sandbox.sandbox import Sandbox
from toolhost.sandbox.session import Session
from toolhost.tools.invocations import plain_invocation

scalars = (
    st.none() | st.booleans() | st.integers(-(2**53) + 1, 2**53 - 1) | st.floats(-1e15, 1e15) | st.text()
)
PIECE = wire.PIECE_BYTES
long_texts = st.builds(
    lambda start, unit, count: start + unit * count,
    st.sampled_from(["", "x"]),
    st.sampled_from(["a", "é", "’", "😀", '"\\\0']),
    st.sampled_from([PIECE // 4, PIECE // 2 - 1, PIECE // 2, PIECE, PIECE + 1]),
)
long_bytes = st.sampled_from([0, 1, PIECE - 1, PIECE, 2 * PIECE + 1]).map(
    lambda n: bytes(i % 251 for i in range(n))
)


def trees(leaves):
    keys = st.text() | st.just("__proto__")
    return st.recursive(leaves, lambda inner: st.lists(inner) | st.dictionaries(keys, inner), max_leaves=8)


def pool_of(fork_servers, workers):
    heap_mb = Limits().heap_mb
    return Pool(
        fork_servers, prelude(), warm_heap_mb=heap_mb, max_workers=workers, busy_seconds=5, idle_seconds=60
    )


@pytest.fixture(scope="module")
def sandbox(fork_servers):
    with closing(pool_of(fork_servers, 2)) as pool:
        yield Sandbox(pool)


def invocation(script, **changes):
    return plain_invocation(script, Limits(), "test")._replace(**changes)


@settings(max_examples=150)
@given(trees(scalars | long_texts | long_bytes))
def test_values_cross_to_the_script_and_back_unchanged(sandbox, value):
    returned = []

    def answer(name, args):
        returned.extend(args if name == "storage.put" else [])
        return Answer([None, ["get", "put"]] if name == "_load" else value)

    (outcome,) = sandbox.run(invocation("function invoke() { storage.put(storage.get()) }"), answer)
    assert outcome.failure is None
    assert returned == [value]


@settings(max_examples=100)
@given(trees(scalars | long_texts))
def test_params_come_back_as_the_result_unchanged(sandbox, value):
    echo = invocation("const invoke = (params) => params", params_json=json.dumps(value))
    (outcome,) = sandbox.run(echo, None)
    assert outcome.value == value


def test_a_lone_surrogate_comes_out_well_formed(sandbox):
    (outcome,) = sandbox.run(invocation(r"const invoke = () => ['😀'[0], '\\ud83d', '😀']"), None)
    assert outcome.value == ["\ufffd", "\\ud83d", "😀"]


def piece(data, encoding=wire.LATIN1, end=wire.END_MESSAGE):
    return wire.HEADER.pack(len(data), encoding, end, 0) + data


@pytest.mark.parametrize(
    "garbage",
    [
        piece(b"not json"),
        piece(b'{"a": 1}'),
        piece(b'["http.get", [NaN]]'),
        piece(b"x", end=wire.END_PART) + piece(b'["f", [{"\\u0000blob": 0}, {"\\u0000blob": 0}]]'),
        piece(b"short", wire.BYTES),
        piece(b"short", wire.BYTES, wire.END_PART) + piece(b"1", wire.BYTES),
        piece(wire.REPORT.pack(99, 0, 0, False) + b"1", wire.BYTES),
        piece(wire.REPORT.pack(0, float("nan"), 0, False) + b"1", wire.BYTES),
    ],
)
def test_garbage_from_a_worker_is_an_internal_error_and_ends_the_worker(garbage):
    ours, theirs = socket.socketpair()
    with ours, theirs:
        theirs.sendall(garbage)
        worker = SimpleNamespace(channel=wire.Channel(ours), runs=0, loads_ahead=False)
        session = Session(worker, invocation(""), None, None)
        (outcome,) = session.run()
    assert outcome.failure.kind == "internal"
    assert not session.worker_is_reusable


@pytest.mark.parametrize("then", ["return llm.get('short')", "return 'short'"])
def test_an_answer_cut_off_by_a_stack_overflow_reaches_no_later_call_or_run(fork_servers, then):
    def answer(name, args):
        if name == "_load":
            return Answer([None, ["get"]])
        return Answer("x" * 3 * PIECE if args == ["long"] else "short")

    # Near the stack's end there is room to ask, but not to read a long answer.
    script = f"""function dive() {{
            try {{ dive() }} catch {{ llm.get('short'); try {{ llm.get('long') }} catch {{}} }} }}
        function invoke() {{ llm.get('short'); dive(); {then} }}"""
    with closing(pool_of(fork_servers, 1)) as pool:
        for each in (script, "const invoke = () => 'short'"):
            (outcome,) = Sandbox(pool).run(invocation(each, wall_seconds=60), answer)
            assert (outcome.value, outcome.failure) == ("short", None)


@pytest.mark.parametrize("beside", ["small", "x" * 20_000], ids=len)
@pytest.mark.parametrize(
    "value", [0, 7, None, [0], {"\0blob": 0}, "y" * 20_000], ids=lambda each: str(each)[:9]
)
def test_data_may_have_the_key_that_marks_a_large_string(host, value, beside):
    data = {"first": {"\0blob": value}, "\0blob": value, "beside": beside}
    run = run_body(host, "storage.set('data', params); return storage.get('data')", data)
    assert (run.error, run.output) == (None, data)
