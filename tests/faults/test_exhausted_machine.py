import resource
from concurrent.futures import ThreadPoolExecutor
from threading import Event

from tests.support.scripts import run_body


def test_when_no_worker_can_start_the_run_is_busy_and_those_in_flight_go_on(host, web_server):
    started, release = Event(), Event()
    url = web_server.on("/wait", lambda _request: (started.set(), release.wait(60), "done")[2])
    fork_server = host.pool.fork_servers.start(host.settings.limits.heap_mb).pid
    with ThreadPoolExecutor() as threads:
        in_flight = threads.submit(run_body, host, f"return http.get('{url}').body")
        assert started.wait(60)
        limits = resource.prlimit(fork_server, resource.RLIMIT_NOFILE)
        resource.prlimit(fork_server, resource.RLIMIT_NOFILE, (3, limits[1]))
        refused = run_body(host, "return 1")
        resource.prlimit(fork_server, resource.RLIMIT_NOFILE, limits)
        assert run_body(host, "return 1").output == 1
        release.set()
    assert refused.error.kind == "busy"
    assert "Too many open files" in refused.error.message
    assert in_flight.result().output == "done"
