"""Tries each isolation layer and each dependency for real, and says what it found."""

from collections.abc import Callable, Iterator
from typing import Literal

import click

from toolhost.cli.output import print_table
from toolhost.errors import ToolhostError
from toolhost.host import Toolhost
from toolhost.sandbox.invocation import Answer
from toolhost.sandbox.isolation import IS_LINUX, MIB, memory_allowance
from toolhost.sandbox.probe import isolation_of
from toolhost.tools.invocations import plain_invocation

Verdict = Literal["ok", "off", "FAILED"]
Finding = tuple[str, Verdict, str]


@click.command("doctor")
@click.pass_context
def doctor_command(ctx: click.Context) -> None:
    """Check the installation, and say which of the sandbox's isolation layers are in place."""
    with Toolhost() as host:
        findings = [*_storage(host), *_sandbox(host)]
    print_table(("Check", "State", "Detail"), findings)
    ctx.exit(1 if any(verdict == "FAILED" for _, verdict, _ in findings) else 0)


def _storage(host: Toolhost) -> Iterator[Finding]:
    services = host.services
    yield "Database", "ok", services.database.url.render_as_string(hide_password=True)
    yield _attempt("Secret key", lambda: services.cipher.verify(), "opens the stored secrets")
    private_hosts = ", ".join(host.settings.private_hosts) or "none"
    yield _attempt("Outbound HTTP", lambda: services.egress, f"private hosts: {private_hosts}")


def _sandbox(host: Toolhost) -> Iterator[Finding]:
    limits = host.settings.limits

    calls: list[str] = []

    def answer(name: str, _args: object) -> Answer:
        calls.append(name)
        return Answer(None)

    def ending_of(body: str, cpu_ms: int = limits.cpu_ms) -> str:
        invocation = plain_invocation(f"function invoke() {{ {body} }}", limits, "doctor")._replace(
            cpu_ms=cpu_ms
        )
        (outcome,) = host.sandbox.run(invocation, answer)
        return outcome.failure.kind if outcome.failure else "ok"

    runs = _attempt("V8", lambda: ending_of(""), "a new isolate for each run, in a worker process")
    yield runs
    if runs[1] != "ok":
        return
    yield "CPU limit", _verdict(ending_of("for (;;);", 50) == "timeout"), f"{limits.cpu_ms} ms"
    hoard = "for (const all = []; ; ) all.push({});"
    yield "Heap limit", _verdict(ending_of(hoard) == "memory"), f"{limits.heap_mb} MB"

    ending_of("Promise.reject();")
    # Finding them needs V8's C++ names, which another build of mini-racer may not export.
    yield "Unhandled rejections", _verdict("_rejected" in calls), "reported in the run's log"

    isolation = isolation_of(host.pool.idle_pids()[-1])
    total = f"{memory_allowance(limits.heap_mb) // MIB} MB, typed arrays included"
    for name, is_up, detail in (
        ("Total memory limit", isolation.memory_cap, total),
        ("System-call filter", isolation.system_call_filter, "seccomp: no files, sockets or programs"),
    ):
        yield (name, _verdict(is_up), detail) if IS_LINUX else (name, "off", "needs Linux")


def _attempt(name: str, check: Callable[[], object], detail: str) -> Finding:
    try:
        check()
    except ToolhostError as error:
        return name, "FAILED", str(error)
    return name, "ok", detail


def _verdict(holds: bool) -> Verdict:
    return "ok" if holds else "FAILED"
