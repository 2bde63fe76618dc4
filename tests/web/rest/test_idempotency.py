from concurrent.futures import ThreadPoolExecutor

from tests.support.api import COUNT, ok, refusal
from tests.support.scripts import store

RUN = "/tools/probe/run"
ONCE = {"Idempotency-Key": "order-7"}


def test_a_retry_gets_the_first_result_even_after_the_tool_is_gone(host, api):
    tool = store(host, COUNT)
    first = ok(api.post(RUN, headers=ONCE))
    assert ok(api.post(RUN, headers=ONCE)) == first
    assert ok(api.post(RUN))["output"] == 2
    host.tools.delete(tool.id)
    assert ok(api.post(RUN, headers=ONCE)) == first


def test_a_failed_run_is_not_repeated_either(host, api):
    store(host, "function invoke() { throw 'no' }")
    assert ok(api.post(RUN, headers=ONCE))["id"] == ok(api.post(RUN, headers=ONCE))["id"]


def test_concurrent_retries_share_one_run(host, api, web_server):
    store(host, f"function invoke() {{ http.post('{web_server.on('/pay', 'paid')}'); sleep(200) }}")
    with ThreadPoolExecutor(8) as threads:
        runs = list(threads.map(lambda _: ok(api.post(RUN, headers=ONCE)), range(8)))
    assert len({run["id"] for run in runs}) == len(web_server.requests) == 1


def test_the_same_key_with_another_request_is_refused(host, api):
    store(host, COUNT)
    store(host, COUNT, "other")
    ok(api.post(RUN, headers=ONCE))
    assert refusal(api.post(RUN, headers=ONCE, json={"params": {"a": 1}})) == (422, "invalid")
    assert refusal(api.post("/tools/other/run", headers=ONCE)) == (422, "invalid")


def test_each_api_key_has_its_own_idempotency_keys(host, api, client_with):
    store(host, COUNT)
    assert [ok(client.post(RUN, headers=ONCE))["output"] for client in (api, client_with())] == [1, 2]


def test_a_request_that_never_ran_leaves_its_key_free(host, api):
    store(host, COUNT, parameters=[{"name": "n", "type": "integer", "required": True}])
    assert refusal(api.post(RUN, headers=ONCE)) == (422, "arguments")
    assert ok(api.post(RUN, headers=ONCE, json={"params": {"n": 1}}))["output"] == 1


def test_an_overlong_key_is_refused(api):
    assert refusal(api.post(RUN, headers={"Idempotency-Key": "k" * 256})) == (422, "invalid")
