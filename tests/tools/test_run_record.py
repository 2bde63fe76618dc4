from concurrent.futures import ThreadPoolExecutor
from threading import Event

import pytest

from tests.support.scripts import run_body, store
from toolhost.errors import DeniedError, InvalidError, NotFoundError


def test_a_run_is_recorded_with_its_version_calls_and_usage(host, web_server):
    url = web_server.on("/rate", {"rate": 2})
    tool = store(host, "function invoke() {}")
    script = f"function invoke() {{ console.warn('\\0'); return http.get('{url}').body }}"
    host.tools.save(tool.spec.changed(script=script), author="test", tool_id=tool.id)

    run = host.run("probe", context={"username": "ann"})

    stored = host.runs.get(run.id)
    assert stored.model_dump() == run.model_dump()
    assert (stored.version, stored.usage.http_requests, stored.calls[0].name) == (2, 1, "http.get")
    assert stored.recording.context == {"username": "ann"}
    assert stored.recording.calls[0].result["body"] == '{"rate": 2}'


def test_a_caller_is_not_shown_what_the_tool_read(host, web_server):
    run = run_body(host, f"http.get('{web_server.on('/', 'for the tool alone')}')")
    assert "for the tool alone" not in run.model_dump_json()


def test_a_reply_too_large_to_keep_is_marked(host, web_server):
    run = run_body(host, f"return http.get('{web_server.on('/', 'x' * 2_500_000)}').body.length")
    (call,) = host.runs.get(run.id).recording.calls
    assert (run.output, call.complete, call.result) == (2_500_000, False, None)


def test_a_request_left_under_way_is_listed_as_unfinished(host, web_server):
    release = Event()
    run = run_body(host, f"fetch('{web_server.on('/', lambda _: release.wait() and 'late')}'); return 1")
    release.set()
    assert (run.output, run.calls[0].error) == (1, "unfinished")


def test_threads_can_share_one_host(host):
    store(
        host,
        "const invoke = (p) => p.n * 2",
        parameters=[{"name": "n", "type": "integer", "description": "n"}],
    )
    with ThreadPoolExecutor(16) as threads:
        runs = list(threads.map(lambda n: host.run("probe", {"n": n}), range(200)))
    assert [host.runs.get(run.id).output for run in runs] == list(range(0, 400, 2))


def test_what_is_not_a_run_at_all_raises(host):
    tool = store(host, "function invoke() {}")
    with pytest.raises(NotFoundError, match="nothing"):
        host.run("nothing")
    with pytest.raises(InvalidError, match="context: user_id"):
        host.run("probe", context={"user_id": "ann"})
    host.tools.set_enabled(tool.id, False)
    with pytest.raises(DeniedError, match="disabled"):
        host.run("probe")
