from queue import SimpleQueue
from threading import Event, current_thread

from toolhost.web.server import threads
from toolhost.web.server.threads import Threads


def test_work_beyond_the_limit_waits_and_idle_threads_end_and_come_back(monkeypatch):
    monkeypatch.setattr(threads, "IDLE_SECONDS", 0)
    pool = Threads(2)
    for _ in range(2):
        freed, done = Event(), SimpleQueue()
        for _ in range(10):
            pool.run(lambda freed=freed, done=done: freed.wait(60) and done.put(current_thread()))
        freed.set()
        used = {done.get(timeout=60) for _ in range(10)}
        assert len(used) == 2
        for thread in used:
            thread.join(60)
            assert not thread.is_alive()
