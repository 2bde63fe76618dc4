import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from datetime import datetime, timedelta
from threading import Event

import pytest

from tests.support.waiting import wait_until
from toolhost.db.base import now
from toolhost.errors import ConflictError, UnavailableError
from toolhost.jobs import Handler, Jobs, worker
from toolhost.jobs.repeater import Repeater
from toolhost.jobs.worker import QUIET_POLL_SECONDS

WORKER_THAT_HANGS = """
import time
from toolhost.db.database import Database
from toolhost.jobs import Handler, Jobs
from toolhost.settings import Settings

def run(job):
    job.step("first", lambda: "from the dead worker")
    job.step("second", lambda: (print("hanging", flush=True), time.sleep(170)))

Jobs(Database(Settings.load())).start(Handler("work", run))
time.sleep(170)
"""
WORKER_THAT_EXITS = """
import threading, time, toolhost
from toolhost.jobs import Handler

def run(job):
    running.set()
    while True:
        time.sleep(0.01)
        job.stop_if_asked()

running = threading.Event()
toolhost.Toolhost().services.jobs.start(Handler("work", run))
running.wait()
"""


def collector(seen, **options):
    return Handler("work", lambda job: seen.append(job.arguments), **options)


def test_a_key_runs_once_until_its_record_is_pruned(services, capfd):
    jobs, seen = services.jobs, []
    jobs.enqueue("work", "a", {"n": 1})
    jobs.enqueue("work", "a", {"n": 2})
    assert not jobs.has_worker()
    jobs.start(collector(seen))
    assert jobs.has_worker()
    wait_until(lambda: seen)
    jobs.enqueue("work", "a", {"n": 3})
    jobs.enqueue("work", "b", None)
    wait_until(lambda: len(seen) == 2)
    assert seen == [{"n": 1}, None]

    assert jobs.prune(now() - timedelta(days=1)) == 0
    wait_until(lambda: jobs.prune(now() + timedelta(seconds=5)))
    jobs.enqueue("work", "a", {"n": 4})
    wait_until(lambda: seen[-1] == {"n": 4})
    jobs.close()
    assert not jobs.has_worker()
    assert capfd.readouterr() == ("", "")


def test_a_job_that_is_rolled_back_or_withdrawn_never_runs(services):
    jobs, seen = services.jobs, []
    with pytest.raises(ZeroDivisionError), services.database.write() as session:
        jobs.enqueue("work", "a", "rolled back", session)
        _ = 1 / 0
    jobs.enqueue("work", "b", "withdrawn")
    jobs.withdraw("work", "b")
    jobs.enqueue("work", "c", "kept")
    jobs.start(collector(seen))
    assert wait_until(lambda: seen) == ["kept"]


def test_a_job_asked_for_in_this_process_waits_for_no_poll(services, monkeypatch):
    monkeypatch.setattr(worker, "POLL_SECONDS", 3600)
    jobs, database, seen = services.jobs, services.database, []
    jobs.start(collector(seen))
    jobs.enqueue("work", "a", "alone")
    wait_until(lambda: seen == ["alone"])
    with database.transaction():
        jobs.enqueue("work", "b", "in a transaction")
        # A worker that was woken too early would look now, and find nothing.
        time.sleep(0.1)
    wait_until(lambda: seen == ["alone", "in a transaction"])


def test_a_job_stopped_by_a_shutdown_resumes_after_its_last_finished_step(services, caplog):
    done, release = [], Event()

    def run(job):
        def wait():
            done.append("second")
            while not release.wait(0.01):
                job.stop_if_asked()

        first = job.step("first", lambda: done.append("first") or {"id": 7})
        job.step("second", wait)
        done.append(first)

    services.jobs.enqueue("work", "a", None)
    services.jobs.start(Handler("work", run))
    wait_until(lambda: "second" in done)
    services.jobs.close()
    release.set()
    services.jobs.start(Handler("work", run))
    wait_until(lambda: len(done) == 4)
    assert done == ["first", "second", "second", {"id": 7}]
    assert caplog.messages == []


@pytest.mark.slow
def test_the_job_of_a_live_worker_is_left_alone_and_that_of_a_killed_one_is_taken_over(services):
    seen = []
    services.jobs.enqueue("work", "a", None)
    with subprocess.Popen([sys.executable, "-c", WORKER_THAT_HANGS], stdout=subprocess.PIPE) as other:
        try:
            assert other.stdout.readline() == b"hanging\n"
            services.jobs.start(Handler("work", lambda job: seen.append(job.step("first", lambda: "again"))))
            time.sleep(2)
            assert seen == []
        finally:
            other.kill()
    assert wait_until(lambda: seen) == ["from the dead worker"]


def test_a_step_outlasts_an_unavailable_database_and_a_failed_job_blocks_no_other(services):
    troubles, seen = [UnavailableError("down"), ValueError("a bug")], []

    def work():
        if troubles:
            raise troubles.pop()
        return "done"

    services.jobs.enqueue("work", "a", None)
    services.jobs.enqueue("work", "b", None)
    services.jobs.start(Handler("work", lambda job: seen.append(job.step("only", work))))
    assert wait_until(lambda: seen) == ["done"]
    assert troubles == []


def test_a_handler_with_a_cron_line_is_given_each_time(services):
    seen = []
    services.jobs.start(collector(seen, cron="* * * * * *"))
    assert abs(datetime.fromisoformat(wait_until(lambda: seen)[0]) - now()) < timedelta(seconds=30)


def test_a_second_jobs_in_the_process_can_enqueue_but_not_start(services):
    seen, second = [], Jobs(services.database)
    services.jobs.start(collector(seen))
    with pytest.raises(ConflictError, match="already works"):
        second.start(collector(seen))
    second.enqueue("work", "a", 1)
    second.close()
    assert wait_until(lambda: seen) == [1]


def test_a_process_that_exits_does_not_wait_for_a_long_job(services):
    services.jobs.enqueue("work", "a", None)
    ended = subprocess.run([sys.executable, "-c", WORKER_THAT_EXITS], capture_output=True, timeout=100)
    assert (ended.returncode, ended.stderr) == (0, b"")


@pytest.mark.slow
def test_a_worker_that_waits_to_stop_leaves_queued_jobs_to_the_others(services, monkeypatch):
    jobs, begun, released, finished = services.jobs, Event(), Event(), []
    close = Repeater.close
    # Time for DBOS to claim the queued job, should another stop before DBOS does.
    monkeypatch.setattr(Repeater, "close", lambda repeater: time.sleep(0.5) or close(repeater))

    def run(job):
        if job.arguments == "long":
            job.step("wait", lambda: begun.set() or finished.append(released.wait(60)))
        else:
            wait_until(job.stop_if_asked)

    for name in ("long", "short", "queued"):
        jobs.enqueue("work", name, name)
    jobs.start(Handler("work", run, concurrency=2))
    before = {("work", "running"): 2, ("work", "queued"): 1}
    # A job counts as running from when it is claimed, which is before its step begins.
    wait_until(lambda: begun.is_set() and jobs.counts() == before)
    with ThreadPoolExecutor() as threads:
        closed = threads.submit(jobs.close)
        time.sleep(QUIET_POLL_SECONDS + 1)
        meanwhile = jobs.counts()
        released.set()
        closed.result()
    assert (meanwhile, finished) == (before, [True])
