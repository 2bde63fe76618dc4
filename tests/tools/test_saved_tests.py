import json
from datetime import UTC, datetime

import pytest
from sqlalchemy import func, select

from tests.support.replays import replay_body, script_of
from tests.support.scripts import run_body, store
from toolhost.db.saved_tests import SavedTestRow
from toolhost.errors import ConflictError, InvalidError, LimitError, NotFoundError
from toolhost.tools.saved_tests import MAX_TESTS
from toolhost.tools.spec import Tool

PARAMETERS = [{"name": "n", "type": "number", "description": "A number"}]


@pytest.fixture
def tool(host):
    return store(host, script_of("return params.n * 2"), parameters=PARAMETERS)


def keep(host, tool, params=None, name=""):
    run = host.runs.get(host.run(tool, params).id)
    return host.tests.keep(tool.id, run, author="ada", name=name)


def draft(tool, body):
    return Tool(tool.spec.changed(script=script_of(body)), id=tool.id)


def test_a_kept_run_passes_until_a_draft_changes_its_output(host, tool):
    keep(host, tool, {"n": 0})
    keep(host, tool, {"n": 2})
    assert host.tests.run_all(tool).passed == 2
    suite = host.tests.run_all(draft(tool, "return params.n * 3"))
    assert (suite.passed, suite.failed) == (1, 1)
    assert [difference.diff for difference in suite.verdicts[1].differences] == ["-4\n+6"]


def test_a_failure_can_be_the_expected_outcome(host, tool):
    refusing = draft(tool, "throw new Error('No')")
    test = keep(host, refusing)
    assert host.tests.run(refusing, test.id).matches
    assert not host.tests.run(tool, test.id).matches


def test_accepting_makes_the_new_result_the_expected_one(host, tool):
    test, tripling = keep(host, tool, {"n": 2}), draft(tool, "return params.n * 3")
    assert host.tests.accept(tripling, test.id).matches
    assert host.tests.run(tripling, test.id).matches
    assert not host.tests.run(tool, test.id).matches


def test_a_result_that_lacked_a_reply_is_neither_accepted_nor_kept(host, tool):
    test, body = keep(host, tool, {"n": 2}), "return storage.get('n')"
    with pytest.raises(InvalidError, match=r"no reply for storage\.get"):
        host.tests.accept(draft(tool, body), test.id)
    replay = replay_body(host, run_body(host, "return 1"), body).run
    with pytest.raises(InvalidError, match=r"storage\.get was not recorded"):
        host.tests.keep(tool.id, replay, author="ada")


def test_a_run_whose_reply_was_too_large_is_refused(host, tool, web_server):
    with pytest.raises(InvalidError, match="too large to keep"):
        keep(host, draft(tool, f"http.get('{web_server.on('/', 'x' * 2_100_000)}')"))


def test_a_test_holds_no_secret_and_needs_none(host, web_server):
    url = web_server.on("/", lambda request: request.headers["X-Key"])
    body = f"return http.get('{url}', {{headers: {{'X-Key': secrets.get('key')}}}}).body"
    tool = store(host, script_of(body), secret_contracts=[{"alias": "key"}])
    host.services.vault.set("shop", "sk-8f3a91c7")
    host.services.vault.bind(tool.id, "key", "shop")
    keep(host, tool)
    host.services.vault.set("shop", "another")
    with host.services.database.read() as session:
        stored = b"".join(session.execute(select(SavedTestRow.run, SavedTestRow.recording)).one())
    assert b"X-Key" in stored
    assert b"8f3a91c7" not in stored
    assert (host.tests.run_all(tool).passed, len(web_server.requests)) == (1, 1)


def test_tests_outlast_their_runs_and_an_import_but_not_their_tool(host, tool, tmp_path):
    keep(host, tool, {"n": 2})
    host.history.delete_before(datetime.now(UTC))
    path = tmp_path / "probe.json"
    path.write_text(json.dumps(host.export("probe")).replace("params.n * 2", "2 * params.n"))
    host.import_file(path, force=True)
    imported = host.tools.get("probe")
    assert (imported.version, host.tests.run_all(imported).passed) == (2, 1)
    host.tools.delete(tool.id)
    with host.services.database.read() as session:
        assert session.scalar(select(func.count(SavedTestRow.id))) == 0


def test_a_test_without_a_name_is_named_after_its_arguments(host, tool):
    for params in ({"n": 2}, {"n": 2}, {}):
        keep(host, tool, params)
    assert [test.name for test in host.tests.of(tool.id)] == ["n: 2", "n: 2 (2)", "No arguments"]


def test_a_name_is_unique_short_and_on_one_line(host, tool):
    assert keep(host, tool, name=" two\nlines ").name == "two lines"
    with pytest.raises(ConflictError, match="already has a test named 'two lines'"):
        keep(host, tool, name="two lines")
    with pytest.raises(InvalidError, match="at most 100 characters"):
        keep(host, tool, name="x" * 101)


def test_a_tool_has_a_bounded_number_of_tests(host, tool):
    run = host.run(tool, {"n": 1})
    for _ in range(MAX_TESTS):
        host.tests.keep(tool.id, run, author="ada")
    with pytest.raises(LimitError, match="at most 200 tests"):
        host.tests.keep(tool.id, run, author="ada")


def test_a_test_is_reached_only_through_its_own_tool(host, tool):
    test, other = keep(host, tool), store(host, script_of(""), "other")
    for tool_id, test_id in ((other.id, test.id), (tool.id, 10**30)):
        with pytest.raises(NotFoundError):
            host.tests.delete(tool_id, test_id)
    assert host.tests.delete(tool.id, test.id) == test
    assert host.tests.of(tool.id) == []


def test_a_tool_must_be_saved_before_it_has_tests(host):
    with pytest.raises(NotFoundError, match="Save the tool first"):
        host.tests.keep(99, run_body(host, "return 1"), author="ada")
