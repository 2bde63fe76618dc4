"""Which isolation layers stand around a live worker, as the kernel reports them."""

from dataclasses import dataclass
from pathlib import Path

from toolhost.sandbox.isolation import IS_LINUX


@dataclass(frozen=True)
class KernelIsolation:
    memory_cap: bool
    system_call_filter: bool


def isolation_of(pid: int) -> KernelIsolation:
    if not IS_LINUX:
        return KernelIsolation(memory_cap=False, system_call_filter=False)
    process = Path("/proc", str(pid))
    data_limit = (process / "limits").read_text().partition("Max data size")[2].split()[0]
    # A container has a filter of its own, so ours is one more than this process has.
    has_filter = _filter_count(process) > _filter_count(Path("/proc/self"))
    return KernelIsolation(memory_cap=data_limit != "unlimited", system_call_filter=has_filter)


def _filter_count(process: Path) -> int:
    status = dict(line.partition(":")[::2] for line in (process / "status").read_text().splitlines())
    # Before Linux 5.9 there is only the mode: 0 for none, 2 for filtered.
    return int(status.get("Seccomp_filters", status["Seccomp"]))
