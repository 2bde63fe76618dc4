from contextlib import closing
from threading import Event

import pytest
from prometheus_client.parser import text_string_to_metric_families

from tests.support.api import new_key
from tests.support.model_servers import OpenAIServer
from tests.support.personas import store_body
from tests.support.scripts import store
from tests.support.waiting import wait_until
from toolhost import Toolhost
from toolhost.accounts.caller import PYTHON
from toolhost.errors import UnavailableError
from toolhost.jobs import Handler, Jobs
from toolhost.jobs.heartbeats import Heartbeats
from toolhost.jobs.worker import JobWorker
from toolhost.models.usage.budgets import BudgetSpec
from toolhost.operations import background
from toolhost.operations.housekeeping import Housekeeping
from toolhost.operations.node import Node
from toolhost.tools.run import RunOptions
from toolhost.vault.key_rotation import rotate_key
from toolhost.web.app import create_app

METRICS_KEY = "a-key-for-prometheus"


@pytest.fixture
def node(home):
    with Toolhost(metrics_key=METRICS_KEY) as host, closing(Node(host)) as node:
        yield node


@pytest.fixture
def get(node):
    client = create_app(node.host, node).test_client()
    return lambda path, key="": client.get(path, headers={"Authorization": f"Bearer {key}"})


def samples(response):
    return {
        (sample.name, *(value for _, value in sorted(sample.labels.items()))): sample.value
        for family in text_string_to_metric_families(response.text)
        for sample in family.samples
    }


@pytest.mark.slow
def test_jobs_that_cannot_start_show_in_readiness_until_they_do(node, get, caplog):
    with closing(Jobs(node.host.services.database)) as rival:
        rival.start(Handler("idle", print))
        node.background.start()
        wait_until(lambda: "could not start" in get("/readyz").json["checks"]["jobs"])
        assert (get("/readyz").status_code, get("/healthz").status_code) == (503, 200)
    wait_until(lambda: get("/readyz").status_code == 200)
    assert "Background jobs could not start" in caplog.text


@pytest.mark.slow
def test_a_stop_does_not_wait_for_a_start_that_is_stuck(node, monkeypatch):
    jobs, launch, freed = node.host.services.jobs, JobWorker._launch, Event()
    monkeypatch.setattr(background, "START_WAIT_SECONDS", 0)
    monkeypatch.setattr(JobWorker, "_launch", lambda worker: (freed.wait(60), launch(worker)))
    node.background.start()
    wait_until(jobs.has_worker)
    node.background.close()
    assert node.background.problem == "starting"

    freed.set()
    wait_until(lambda: node.background.problem is None)
    assert not jobs.has_worker()


def test_a_node_that_lacks_the_rotated_key_is_not_ready(node, get, home):
    old_key = (home / "secret.key").read_text()
    with Toolhost(secret_key=f"a-key-that-only-others-have,{old_key}") as other:
        list(rotate_key(other.services.database, other.services.cipher))
    assert "rotated" in get("/readyz").json["checks"]["secret_key"]


def test_metrics_need_their_own_key_or_an_admins(node, get):
    keys = ["", "wrong é", new_key(node.host).key, new_key(node.host, admin=True).key, METRICS_KEY]
    assert [get("/metrics", key).status_code for key in keys] == [401, 401, 403, 200, 200]
    assert get("/api/v1/tools", METRICS_KEY).status_code == 401


@pytest.mark.slow
def test_metrics_count_runs_workers_and_jobs(node, get, monkeypatch):
    host, release = node.host, Event()
    store_body(host, "good", "return 1")
    store_body(host, "bad", "throw 1")
    for name, source in (("good", "rest"), ("good", "rest"), ("good", "mcp"), ("bad", "rest")):
        host.run(name, source=source)
    monkeypatch.setattr(Housekeeping, "delete_old_records", lambda *_: {"waited": release.wait(60)})
    for key in "ab":
        host.services.jobs.enqueue("retention", key, None)
    node.background.start()

    def jobs():
        found = samples(get("/metrics", METRICS_KEY))
        return [found.get(("toolhost_jobs", "retention", state), 0) for state in ("running", "queued")]

    wait_until(lambda: min(jobs()) >= 1)
    release.set()
    wait_until(lambda: jobs() == [0, 0])
    found = samples(get("/metrics", METRICS_KEY))
    assert found["toolhost_runs_total", "ok", "rest", "good"] == 2
    assert found["toolhost_runs_total", "error", "rest", "bad"] == 1
    assert found["toolhost_run_errors_total", "script", "bad"] == 1
    assert found["toolhost_run_seconds_count", "good"] == 3
    assert (found["toolhost_workers", "busy"], found["toolhost_ready", "database"]) == (0, 1)
    assert found["toolhost_workers", "idle"] > 0


def test_a_hooks_run_is_not_counted_as_a_call(node, get):
    tool = store(node.host, "function invoke() { throw Error() } function customContext() {}", "hooked")
    for entry in "customContext", "invoke":
        node.host.runner.run(tool, {}, RunOptions("persona", entry, caller=PYTHON))
    found = samples(get("/metrics", METRICS_KEY))
    assert [key for key in found if key[0] == "toolhost_runs_total"] == [
        ("toolhost_runs_total", "error", "persona", "hooked")
    ]
    assert found["toolhost_hook_runs_total", "customContext", "ok", "hooked"] == 1


@pytest.mark.slow
def test_a_node_whose_database_refuses_writes_is_not_ready(node, get, monkeypatch):
    def refuse(*_arguments):
        raise UnavailableError("read-only")

    node.background.start()
    wait_until(lambda: get("/readyz").status_code == 200)
    with monkeypatch.context() as patch:
        patch.setattr(Heartbeats, "beat", refuse)
        wait_until(lambda: get("/readyz").json["checks"]["database"] == "refuses writes")
    wait_until(lambda: get("/readyz").status_code == 200)


def test_metrics_give_todays_use_of_models_and_of_budgets(node, get):
    host = node.host
    host.services.budgets.add(BudgetSpec(scope="user", tokens=72))
    store_body(host, "ask", "return llm.generate('a')")
    with OpenAIServer() as model:
        model.add_to(host.services, input_price=1000, output_price=1000)
        model.will("a")
        host.run("ask", context={"username": "Sam"})
    found = samples(get("/metrics", METRICS_KEY))
    assert found["toolhost_model_cost_dollars_today", "day", "", ""] == 0.018
    assert found["toolhost_model_input_tokens_today", "tool", "1", "ask"] == 11
    assert found["toolhost_model_requests_today", "user", "username:sam", "Sam"] == 1
    assert found["toolhost_budget_used_ratio", "user", ""] == 0.25
