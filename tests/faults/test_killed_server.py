import itertools
import os
import random
import signal
import sqlite3
import time
from contextlib import closing
from datetime import timedelta
from functools import partial
from threading import Event

from tests.faults.effort import figure, sized
from tests.faults.processes import app_process_of, processes_of
from tests.faults.traffic import N, Witness, ask, repeating, taking_n, wait_until_ready
from tests.support.api import new_key
from tests.support.embeddings import embeddings, use_endpoint
from tests.support.scripts import spec_of, store
from tests.support.server import Server
from tests.support.waiting import wait_until
from toolhost.db.base import now

KILLS = sized(3, 50)
PARAGRAPHS = 100


def _kill_the_app_process(server):
    """Its fork servers and workers end with it. The supervisor starts another, so that is killed next."""
    beneath = {each.pid for each in processes_of(server) if server.process.pid not in (each.pid, each.parent)}
    os.kill(app_process_of(server).pid, signal.SIGKILL)
    wait_until(lambda: beneath.isdisjoint(each.pid for each in processes_of(server)))
    server.kill()


WAYS_TO_KILL = [lambda server: server.kill(), lambda server: server.process.kill(), _kill_the_app_process]


def _version(n):
    """Every field tells which save it came from."""
    return spec_of(f"function invoke() {{ return {n} }}", "edited", description=f"Save {n}", summary=f"{n}")


def _document(n):
    return "\n\n".join(f"Paragraph {line} of document {n} is about kittens." for line in range(PARAGRAPHS))


class Writers:
    """Each method makes one write, and notes it if the server acknowledged it."""

    def __init__(self, key):
        self._key = key
        self.versions, self.runs, self.witnessed, self.documents = {}, {}, [], []

    def save(self, server, n):
        answer = self._ask(server, "PUT", "/tools/edited", {"spec": _version(n).model_dump(mode="json")})
        if answer.status:
            assert self.versions.setdefault(answer.body["version"], n) == n

    def keep(self, server, n):
        if (answer := self._ask(server, "POST", "/tools/keeps/run", {"params": {"n": n}})).is_ok:
            self.runs[answer.body["id"]] = n

    def report(self, server, n):
        if self._ask(server, "POST", "/tools/witnessed/run", {"params": {"n": n}}).is_ok:
            self.witnessed.append(n)

    def wait(self, server, _n):
        self._ask(server, "POST", "/tools/waits/run")

    def attach(self, server, n):
        if self._ask(server, "PUT", f"/tools/keeps/documents/{n}.txt", _document(n).encode()).status:
            self.documents.append(n)
        time.sleep(0.7)

    def _ask(self, server, *request):
        answer = ask(server, self._key, *request)
        assert answer.status in (200, 202, None), answer
        return answer


def test_a_server_killed_at_any_moment_keeps_all_that_it_acknowledged(host, web_server):
    index, witness, chance = host.services.index, Witness(host, web_server), random.Random(7)
    use_endpoint(index, web_server)
    killed_once = Event()

    def embed_slowly(request):
        """So at least the first kill finds a document unfinished."""
        killed_once.wait(120)
        time.sleep(0.1)
        return embeddings(request)

    web_server.on("/words/embeddings", embed_slowly)
    edited = host.tools.save(_version(-1), author="test")
    keeping = taking_n("storage.set(n % 5000, n); return upload.create('n.txt', btoa(n)).short_url")
    keeps = store(host, keeping, "keeps", parameters=[N], rag_chunk_tokens=16, rag_chunk_overlap_tokens=0)
    store(host, "function invoke() { sleep(50000) }", "waits")
    writers, numbers, interrupted = Writers(new_key(host, admin=True).key), itertools.count(), 0
    writes = [writers.save, writers.keep, writers.keep, writers.report, writers.wait, writers.attach]

    for kill in itertools.islice(itertools.cycle(WAYS_TO_KILL), KILLS):
        with Server() as server:
            wait_until_ready(server)
            with repeating(*(partial(write, server) for write in writes), numbers=numbers):
                for acknowledged in (writers.versions, writers.runs, writers.documents):
                    wait_until(lambda grown=acknowledged, before=len(acknowledged): len(grown) > before, 60)  # noqa: B008
                time.sleep(chance.random())
                kill(server)
                wait_until(lambda server=server: not processes_of(server))
        interrupted += any(each.state == "indexing" for each in index.list(keeps.id, limit=10_000).items)
        killed_once.set()

    with Server():
        listed = lambda: index.list(keeps.id, limit=10_000).items  # noqa: E731
        wait_until(lambda: all(document.state != "indexing" for document in listed()), sized(90, 300))
    assert {(each.state, each.indexed, each.total) for each in listed()} == {
        ("ready", PARAGRAPHS, PARAGRAPHS)
    }
    for n in writers.documents:
        assert index.get_file(keeps.id, f"{n}.txt") == _document(n)
        hits = index.search(keeps.id, "kittens", filenames=[f"{n}.txt"], limit=200)
        assert sorted(hit.fragment for hit in hits) == sorted(_document(n).split("\n\n"))

    latest = host.tools.get("edited")
    saves = {number: host.tools.version(edited.id, number).spec for number in range(1, latest.version + 1)}
    assert latest.spec == saves[latest.version]
    assert all(spec == _version(int(spec.summary)) for spec in saves.values())
    assert all(saves[number] == _version(n) for number, n in writers.versions.items())

    storage = host.services.storage.of(keeps.id, "keeps")
    for run_id, n in writers.runs.items():
        assert host.services.uploads.stored(host.runs.get(run_id).output).data == str(n).encode()
        assert storage.get(str(n % 5000)).value >= n
    reports = witness.counts()
    assert set(reports.values()) == {1}
    assert set(writers.witnessed) <= set(reports)
    if host.services.database.is_sqlite:
        with closing(sqlite3.connect(host.settings.home / "toolhost.db")) as file:
            assert file.execute("PRAGMA integrity_check").fetchall() == [("ok",)]
    assert interrupted
    figure(
        f"{KILLS} kills, {interrupted} with indexing unfinished: all {len(writers.versions):,} saves, "
        f"{len(writers.runs) + len(writers.witnessed):,} runs and {len(writers.documents)} documents kept"
    )


def test_a_start_leaves_the_documents_that_wait_for_indexing_in_their_places(host, web_server):
    index, jobs, released = host.services.index, host.services.jobs, Event()
    use_endpoint(index, web_server)
    web_server.on("/words/embeddings", lambda request: released.wait(60) and embeddings(request))
    tool = store(host, "function invoke() {}")
    for n in range(4):
        index.add(tool.id, f"{n}.txt", b"Refunds take five days.")
    jobs.start(index.handler)
    wait_until(lambda: sum(jobs.counts().values()) == 4)
    index.refresh_all()
    released.set()
    assert {index.wait(tool.id, f"{n}.txt").state for n in range(4)} == {"ready"}
    wait_until(lambda: not any(jobs.counts().values()))
    assert jobs.prune(now() + timedelta(minutes=1)) == 4
