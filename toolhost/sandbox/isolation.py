"""What the kernel enforces on a worker, whatever V8 does."""

import ctypes
import errno
import resource
import signal
import sys

MIB = 2**20
IS_LINUX = sys.platform == "linux"

_PR_SET_PDEATHSIG, _PR_SET_THP_DISABLE = 1, 41
_CLONE_THREAD = 0x10000

# No files, sockets, programs or other processes. Names that an architecture lacks are skipped by libseccomp.
_ALLOWED_CALLS = """
    read write writev recvfrom sendto close
    brk mmap munmap mremap mprotect madvise membarrier pkey_alloc pkey_free pkey_mprotect
    futex rseq set_robust_list sched_yield sched_getaffinity gettid getpid exit exit_group
    rt_sigaction rt_sigprocmask rt_sigreturn sigaltstack restart_syscall
    clock_gettime clock_getres clock_nanosleep nanosleep gettimeofday time setitimer getrusage getrandom
"""


def memory_allowance(heap_mb: int) -> int:
    """Bytes that a run may add to an idle worker, heap included: 48 MB for the default heap."""
    return (28 + 2 * heap_mb) * MIB


class Isolation:
    """Prepared once in the fork server, applied in each worker."""

    def __init__(self, heap_mb: int) -> None:
        self._allowance = memory_allowance(heap_mb)
        self._libc = ctypes.CDLL(None)
        self._filter = _system_call_filter() if IS_LINUX else None

    def bind_to_parent(self) -> None:
        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
        if IS_LINUX:
            self._libc.prctl(_PR_SET_PDEATHSIG, ctypes.c_ulong(signal.SIGKILL))
            # Page faults tell how much memory a run touched only while all pages are of one size.
            self._libc.prctl(_PR_SET_THP_DISABLE, *map(ctypes.c_ulong, (1, 0, 0, 0)))

    def apply(self) -> None:
        """Call with one isolate ready, as that is the idle size."""
        if self._filter is not None:
            cap = _data_size() + self._allowance
            resource.setrlimit(resource.RLIMIT_DATA, (cap, cap))
            self._filter.load()


def _data_size() -> int:
    with open("/proc/self/status", "rb") as status:  # noqa: PTH123
        return int(status.read().partition(b"VmData:")[2].split()[0]) * 1024


def _system_call_filter() -> "SyscallFilter":
    import pyseccomp

    # An error rather than a kill, because libraries probe for files and do without them.
    allow_list = pyseccomp.SyscallFilter(pyseccomp.ERRNO(errno.EPERM))
    allow_list.set_attr(pyseccomp.Attr.CTL_TSYNC, 1)
    for name in _ALLOWED_CALLS.split():
        allow_list.add_rule(pyseccomp.ALLOW, name)
    only_threads = pyseccomp.Arg(0, pyseccomp.MASKED_EQ, _CLONE_THREAD, _CLONE_THREAD)
    allow_list.add_rule(pyseccomp.ALLOW, "clone", only_threads)
    # A filter cannot read clone3's flags. On this answer, and no other, libc falls back to clone.
    allow_list.add_rule(pyseccomp.ERRNO(errno.ENOSYS), "clone3")
    return allow_list


TYPE_CHECKING = False
if TYPE_CHECKING:
    from pyseccomp import SyscallFilter
