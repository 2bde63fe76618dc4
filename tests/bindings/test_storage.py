import time
import tracemalloc

import pytest
from sqlalchemy import func, select

from tests.support.scripts import output_of, run_body, store
from toolhost.db.storage import StorageEntryRow

COUNTER = "function invoke() { return storage.increment('n'); }"
SIMULATED = {"simulate_writes": True}
real_and_simulated = pytest.mark.parametrize("options", [{}, SIMULATED], ids=["real", "simulated"])


@pytest.mark.parametrize("value", [0, False, "", None, 1.5, "é\0😀", [1, [2]], {"a": {"b": None}}])
def test_a_later_run_reads_what_was_set(host, value):
    output_of(host, "storage.set('key', params.value)", {"value": value})
    assert output_of(
        host, "return JSON.stringify(storage.get('key')) === JSON.stringify(params.value)", {"value": value}
    )


@real_and_simulated
def test_a_run_sees_its_own_writes(host, options):
    output_of(host, "storage.set('user:1', 'old'); storage.set('user:2', 'old'); storage.set('n', 10)")
    body = """
        storage.set("user:0", "new");
        storage.set(42, "by number");
        return [storage.delete("user:1"), storage.delete("user:1"), storage.get("user:1"), storage.get("42"),
            storage.increment("n"), storage.increment("n", -0.5),
            storage.list("user:"), storage.list(), storage.list("%")]"""
    users = ["user:0", "user:2"]
    expected = [True, False, None, "by number", 11, 10.5, users, ["42", "n", *users], []]
    assert output_of(host, body, options=options) == expected


def test_simulated_writes_change_nothing(host):
    output_of(host, "storage.set('kept', 1)")
    output_of(host, "storage.delete('kept'); storage.set('a', 1); storage.increment('b')", options=SIMULATED)
    assert output_of(host, "return storage.list()") == ["kept"]


def test_a_value_expires_and_counting_does_not_prolong_it(host):
    body = """storage.set("gone", 1, { ttl: 0.05 }); storage.set("kept", 1, { ttl: 600 });
        storage.increment("window", 1, { ttl: 600 }); storage.increment("window", 1, { ttl: 0.05 })"""
    output_of(host, body)
    time.sleep(0.06)
    later = "return [storage.get('gone'), storage.list(), storage.increment('gone')]"
    assert output_of(host, later) == [None, ["kept", "window"], 1]


@real_and_simulated
@pytest.mark.parametrize(
    ("call", "reason"),
    [
        ("storage.set('', 1)", "key"),
        ("storage.get('k'.repeat(513))", "at most 512"),
        ("storage.set('a', 1, { expires: 5 })", "expires"),
        ("storage.set('a', 1, { ttl: 0 })", "greater than 0"),
        ("storage.set('a', new Uint8Array(1))", "JSON values"),
        ("storage.set('a', 'x'.repeat(1e6))", "1,000,000 a key"),
        ("storage.set('a', '1'); storage.increment('a')", "other than a number"),
        ("storage.increment('a', 'many')", "amount"),
        ("storage.increment('a', 2 ** 53)", "too large to be exact"),
    ],
)
def test_a_wrong_call_throws_and_names_the_cause(host, options, call, reason):
    assert reason in run_body(host, call, options=options).error.message


def test_each_tool_has_its_own_values(host):
    store(host, COUNTER, "first")
    store(host, COUNTER, "second")
    assert [host.run(name).output for name in ("first", "first", "second")] == [1, 2, 1]


def test_an_unstored_tool_keeps_values_apart_from_a_stored_one_of_its_name(host):
    store(host, COUNTER, "probe")
    host.run("probe")
    assert [output_of(host, "return storage.increment('n', 10)") for _ in range(2)] == [10, 20]
    assert output_of(host, "return storage.get('n')", tool_name="other") is None
    assert host.run("probe").output == 2


def test_values_outlast_an_edit_and_go_with_the_tool(host):
    tool = store(host, COUNTER)
    host.run("probe")
    host.tools.save(tool.spec.changed(summary="Edited"), author="test", tool_id=tool.id)
    assert host.run("probe").output == 2
    host.tools.delete(tool.id)
    with host.services.database.read() as session:
        assert session.scalar(select(func.count()).select_from(StorageEntryRow)) == 0


@pytest.mark.parametrize("stored", ["token", "{ auth: `Basic ${btoa('me:' + token)}` }"])
def test_a_masked_value_is_real_to_a_later_script_and_still_masked_in_its_run(host, web_server, stored):
    url = web_server.on("/token", {"access_token": "tok-4f9a-77c1-e02b"})
    fetch_token = "const key = secrets.mask('client-secret');"
    fetch_token += "const token = JSON.parse(http.post(params.url, { body: key }).body).access_token;"
    sent = output_of(
        host,
        f"{fetch_token} const v = {stored}; storage.set('t', v); return crypto.sha1(JSON.stringify(v))",
        {"url": url},
    )
    run = run_body(
        host, "const v = storage.get('t'); console.log(v); return [crypto.sha1(JSON.stringify(v)), v]"
    )
    assert run.output[0] == sent
    shown = run.model_dump_json() + run.recording.model_dump_json()
    assert "4f9a-77c1" not in shown
    assert "bWU6dG9rLTRmOWEt" not in shown


def test_a_secret_in_a_key_stays_masked_in_a_listing(host):
    output_of(host, "secrets.mask('tok-4f9a-77c1'); storage.set('https://api/?key=tok-4f9a-77c1', 1)")
    [key] = output_of(host, "return storage.list()")
    assert key.startswith("https://api/?key=")
    assert "4f9a" not in key


def test_a_token_that_is_stored_before_it_is_masked_stays_masked(host):
    output_of(host, "storage.set('t', {token: 'tok-4f9a-77c1'}); secrets.mask('tok-4f9a-77c1')")
    read = output_of(host, "const {token} = storage.get('t'); return [token, token.length]")
    assert read == ["REDACTED", 13]


def test_a_run_does_not_hold_on_to_what_it_has_written(host):
    output_of(host, "storage.set('warm', 1)")
    writes = "for (let n = 0; n < 60; n++) storage.set(n, 'x'.repeat(900_000), { ttl: 0.001 })"
    tracemalloc.start()
    try:
        output_of(host, writes)
        _now, peak = tracemalloc.get_traced_memory()
    finally:
        tracemalloc.stop()
    assert peak < 30 * 900_000


def test_listing_is_charged_to_the_scripts_cpu(host):
    output_of(host, "for (let n = 0; n < 100; n++) storage.set(n, n)")
    run = run_body(host, "for (let n = 0; n < 1000; n++) storage.list('none')", limits={"cpu_ms": 200})
    assert run.error.kind == "timeout"
