"""All from a worker is untrusted: its frames, their JSON, V8's text for an exception, and host calls."""

import json
import signal
import socket
from types import SimpleNamespace
from typing import get_args

import pytest
from hypothesis import example, given
from hypothesis import strategies as st
from pydantic_core import to_json

from tests.faults.mutations import damaged, fuzzing, mutants, phrases
from tests.support.scripts import run_body
from toolhost.accounts.scopes import Grant
from toolhost.sandbox import failures, wire
from toolhost.sandbox.forkserver import Death
from toolhost.sandbox.invocation import Answer, Invocation
from toolhost.sandbox.session import Session

INVOCATION = Invocation("function invoke() {\n}", "fuzz", 2000, 10, 300, 100, 4_000_000)
JSON_TEXTS = phrases(
    *[
        "[",
        "]",
        "{",
        "}",
        ",",
        ":",
        '"',
        '"a"',
        "1",
        "1e999",
        "NaN",
        "null",
        '"\\ud800"',
        '"\\uD800"',
        '{"\\u0000blob":0}',
    ]
)
EXCEPTION_TEXTS = phrases(
    "tool.js:1: ", "tool.js:", "Error: ", "\nx\n  ^\n", "\n    at f (tool.js:", ":1)", "1"
)


def _piece(data, encoding=wire.BYTES, end=wire.END_MESSAGE):
    return wire.HEADER.pack(len(data[:30_000]), encoding, end, 0) + data[:30_000]


def _report(code, text):
    return _piece(wire.REPORT.pack(code, 0.001, -1, False) + text.encode(errors="surrogatepass"))


def _call(arguments):
    text = f'["f",[{arguments}]]'.encode("utf-16-le", "surrogatepass")
    return _piece(b"blob", end=wire.END_PART) + _piece(text, wire.UTF16)


@fuzzing
@example(_report(wire.RETURNED, "1e999"))
@example(_report(wire.RETURNED, '"\\uD800"'))
@example(_call("NaN"))
@given(
    st.binary(max_size=60)
    | damaged(_call('{"\\u0000blob":0}') + _report(wire.RETURNED, '{"a":[1]}'))
    | st.builds(_report, st.integers(0, 7), JSON_TEXTS | EXCEPTION_TEXTS)
    | st.builds(_call, JSON_TEXTS)
)
def test_whatever_a_worker_sends_the_host_gets_plain_json_or_a_failure(sent):
    def answer(_name, arguments):
        _assert_storable(arguments)
        return Answer(None)

    ours, theirs = socket.socketpair()
    with ours, theirs:
        theirs.sendall(sent)
        theirs.shutdown(socket.SHUT_WR)
        worker = SimpleNamespace(
            channel=wire.Channel(ours), runs=0, loads_ahead=False, end=lambda: Death(None, 0, "")
        )
        (outcome,) = Session(worker, INVOCATION, None, answer).run()
    _assert_storable([outcome.value, outcome.failure and outcome.failure.message])


def _assert_storable(value):
    json.dumps(value, allow_nan=False, default=repr)
    to_json(value, bytes_mode="hex")


@fuzzing
@example(f"tool.js:1: Error\nx\n^\n\n    at f (tool.js:{'9' * 5000}:1)")
@example(f"tool.js:1: Error\nx\n^\n\n    at f (tool.js:1:{'9' * 30})")
@example("tool.js:-1: Error\nx\n^\n")
@given(EXCEPTION_TEXTS)
def test_the_position_read_from_an_exception_is_in_the_script_or_absent(text):
    failure = failures.from_exception("script", text, INVOCATION)
    assert failure.line is None or (1 <= failure.line <= 2 and 0 <= failure.column < 2**31)


def test_a_script_that_forges_its_stack_fails_as_any_other(host):
    forging = "const e = Error('no'); e.stack = '    at f (tool.js:' + '9'.repeat(5000) + ':1)'; throw e"
    assert run_body(host, forging).error.kind == "script"


def test_a_death_by_any_signal_is_named():
    for number in range(1, signal.NSIG):
        assert failures.from_death(Death(number, 0, ""), INVOCATION).message


CALLS = [
    ["storage.set", "key", {"a": 1}, {"ttl": 60}],
    ["storage.increment", "count", 2, {"ttl": 60}],
    ["storage.list", "k"],
    ["upload.create", "a.txt", "aGk="],
    ["upload.getBase64", "upload://abc.png", 1000],
    ["upload.getUrl", "upload://abc.png"],
    ["llm.truncate", "some words", 1],
    ["llm.generate", {"messages": [{"type": "user", "content": "Hi"}]}, {"temperature": 1}],
    ["index.search", "words", {"filenames": ["a.txt"], "limit": 3}],
    ["crypto.hmacSha256", "key", "text"],
    ["secrets.mask", "a long value"],
    ["chain.setCustomRaw", "text"],
    ["discourse.getPost", 1],
    ["discourse.getUser", "alice"],
    ["discourse.search", {"search_query": "printer", "max_results": 3, "category": "General"}],
    ["discourse.filterTopics", {"q": "tag:paper", "limit": 3, "page": 0}],
    ["discourse.createTopic", {"category_name": "General", "title": "A title", "raw": "Text", "tags": ["a"]}],
    ["discourse.createPost", {"topic_id": 1, "raw": "Text", "username": "bob", "reply_to_post_number": 1}],
    ["discourse.editTopic", 1, {"category": "General", "tags": ["a"], "visible": True}, {"append": True}],
    ["discourse.setCustomField", "post", 1, "key", "value"],
    ["discourse.createStagedUser", {"email": "a@example.com", "username": "ann", "name": "Ann"}],
]


@pytest.mark.usefixtures("built_in")
def test_no_arguments_make_a_host_function_fail_by_our_fault(host):
    @fuzzing
    @example(("upload.getBase64", [1, "Infinity"]))
    @given(st.sampled_from(CALLS).flatmap(lambda call: st.tuples(st.just(call[0]), mutants(call[1:]))))
    def check(call):
        name, arguments = call
        body = f"try {{ return {name}(...{json.dumps(arguments)}) }} catch (error) {{ return error.code }}"
        run = run_body(host, body, grants=get_args(Grant))
        assert run.error is None or run.error.kind != "internal"
        assert run.output not in ("internal", "unavailable")
        assert host.runs.get(run.id).output == run.output

    check()
