"""Workers have toolhost's own JavaScript compiled, and a script cannot tell."""

from contextlib import closing

import pytest

from tests.support.scripts import output_of, run_script
from toolhost import Toolhost
from toolhost.sandbox.forkservers import ForkServers
from toolhost.tools.host_calls import HostCalls


@pytest.fixture
def asked(monkeypatch):
    calls, answer = [], HostCalls.answer
    monkeypatch.setattr(HostCalls, "answer", lambda *call: calls.append(call[1:]) or answer(*call))
    return calls


def test_only_the_dom_comes_from_the_host(host, asked):
    assert output_of(host, "return [typeof fetch, btoa('a'), typeof Buffer]") == [
        "function",
        "YQ==",
        "function",
    ]
    assert asked == []
    assert output_of(host, "return typeof DOMParser") == "function"
    assert asked == [("_load", ["dom"])]


def test_without_precompiling_every_global_comes_from_the_host(home, asked):
    with closing(ForkServers(precompile=False)) as servers, Toolhost(fork_servers=servers) as host:
        assert output_of(host, "return btoa('a')") == "YQ=="
    assert asked == [("_load", ["base64"])]


@pytest.mark.parametrize("start", ["", "await null;"], ids=["at once", "in a microtask"])
def test_loading_a_global_runs_no_microtask(host, start):
    script = f"""async function invoke() {{
        {start}
        const order = [], later = Promise.resolve().then(() => order.push('later'));
        order.push(btoa('a'));
        await later;
        return order;
    }}"""
    assert run_script(host, script).output == ["YQ==", "later"]


def test_a_global_that_the_stack_had_no_room_for_loads_later(host):
    body = """let overflows = 0;
        function dive() {
            try { return dive() } catch (error) {
                if (!(error instanceof RangeError)) return String(error);
                overflows++;
                return new Headers({ a: 'b' }).get('a');
            }
        }
        return [dive(), overflows > 1]"""
    assert output_of(host, body) == ["b", True]


def test_what_a_run_does_to_a_global_is_not_in_the_next(home):
    with Toolhost(max_workers=1) as host:
        look = "return [new Headers({ a: 'b' }).get('a'), Headers.mark ?? null]"
        assert output_of(host, f"Headers.prototype.get = () => 'x'; Headers.mark = 1; {look}") == ["x", 1]
        (worker,) = host.pool.idle_pids()
        assert output_of(host, look) == ["b", None]
        assert host.pool.idle_pids() == [worker]
