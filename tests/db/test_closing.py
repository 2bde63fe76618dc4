"""Threads outlive `Toolhost.close`: a lease's renewal, a turn that nobody reads, a job, a streamed answer."""

import threading
from threading import Event

import pytest
from sqlalchemy import event, text

from tests.support.model_servers import OpenAIServer
from tests.support.open_connections import open_connections
from tests.support.personas import store_persona
from tests.support.scripts import store
from tests.support.waiting import wait_until
from toolhost import Toolhost
from toolhost.errors import UnavailableError
from toolhost.jobs import Handler
from toolhost.personas.unattended import unattended


@pytest.fixture
def opened():
    """The connections that the test has opened, and that are still open."""
    before = set(open_connections)
    return lambda: set(open_connections) - before


@pytest.mark.parametrize("durable", [True, False])
def test_a_transaction_under_way_is_finished_and_its_connection_closed(opened, host, durable):
    with host.services.database.write(durable=durable) as session:
        session.execute(text("CREATE TABLE late (id integer)"))
        host.close()
        assert len(opened()) == 1
    assert not opened()
    with Toolhost() as again, again.services.database.read() as session:
        assert session.scalar(text("SELECT count(*) FROM late")) == 0


def test_a_connection_is_closed_that_comes_back_at_the_very_moment(opened, host):
    database = host.services.database
    event.listen(database.engine, "checkin", lambda *_: host.close(), once=True)
    with database.connect():
        pass
    assert not opened()


def test_nothing_connects_to_a_closed_database(opened, host):
    database = host.services.database
    store(host, "function invoke() {}")
    host.run("probe")
    host.close()

    def enter(block):
        with block as entered:
            entered.execute(text("SELECT 1"))

    for use in (
        lambda: enter(database.read()),
        lambda: enter(database.write()),
        lambda: enter(database.write(durable=False)),
        lambda: enter(database.begin()),
        lambda: enter(database.connect()),
        lambda: enter(database.transaction()),
        lambda: host.run("probe"),
    ):
        with pytest.raises(UnavailableError, match="this Toolhost is closed"):
            use()
    database.try_write(text("DELETE FROM leases"))
    assert not opened()


def test_a_turn_that_nobody_reads_is_stopped_and_its_threads_end(opened, host, monkeypatch, caplog):
    monkeypatch.setattr("toolhost.models.service.CLOSE_WAIT_SECONDS", 60)
    asked, may_answer, before = Event(), Event(), set(threading.enumerate())
    with OpenAIServer() as model:
        model.add_to(host.services)
        model.will(lambda _body: (asked.set(), may_answer.wait(60), "Too late")[-1])
        store_persona(host)
        unattended(host.stream("Helper", "Hello", conversation="c")).close()
        assert asked.wait(60)
        host.close()
        may_answer.set()
    wait_until(lambda: set(threading.enumerate()) <= before)
    assert not opened()
    assert "counted by its estimate only" not in caplog.text
    with Toolhost() as again:
        assert again.personas.conversations.get("c").status == "interrupted"


@pytest.mark.slow
def test_a_job_that_outlasts_the_closing_connects_to_nothing_and_is_done_again(opened, host):
    running, may_end, outcomes = Event(), Event(), []

    def slowly():
        running.set()
        may_end.wait(60)

    def outlast(job):
        try:
            outcomes.append(job.step("slow", slowly))
        except Exception as error:
            outcomes.append(error)
            raise

    host.services.jobs.enqueue("work", "a", None)
    host.services.jobs.start(Handler("work", outlast))
    assert running.wait(60)
    host.services.jobs.close(1)
    host.close()
    may_end.set()
    assert isinstance(wait_until(lambda: outcomes)[0], Exception)
    assert not opened()
    with Toolhost() as again:
        again.services.jobs.start(Handler("work", lambda _job: outcomes.append("again")))
        wait_until(lambda: "again" in outcomes)
