"""A program that reads a file from stdin and prints its text, or prints why not and fails."""

import os
import resource
import sys
from contextlib import suppress

from toolhost.documents.formats import MAX_MEMORY_BYTES, MAX_SECONDS, OVER_LIMIT, read_here
from toolhost.errors import InvalidError, LimitError

# The converters recurse for each level of nesting, and a page with unclosed tags has thousands.
MAX_RECURSION = 20_000


def main(reader: str) -> tuple[str, int]:
    # pypdfium2 imports NumPy, whose threads would use up the memory limit on a large machine.
    os.environ["OPENBLAS_NUM_THREADS"] = "1"
    sys.setrecursionlimit(MAX_RECURSION)
    limits = {
        resource.RLIMIT_DATA: MAX_MEMORY_BYTES,
        resource.RLIMIT_CPU: MAX_SECONDS,
        resource.RLIMIT_CORE: 0,
    }
    for kind, most in limits.items():
        with suppress(ValueError):
            resource.setrlimit(kind, (most, most))
    try:
        return read_here(reader, sys.stdin.buffer.read()), 0
    except LimitError as error:
        return str(error), OVER_LIMIT
    except InvalidError as error:
        return str(error), 1
    except MemoryError:
        return "needs too much memory to read. Split it into smaller files.", OVER_LIMIT
    except RecursionError:
        return "is nested too deeply.", OVER_LIMIT


if __name__ == "__main__":
    output, status = main(sys.argv[1])
    sys.stdout.buffer.write(output.encode(errors="replace"))
    sys.stdout.buffer.flush()
    # The caller waits for the exit, and freeing every object takes longer than reading a small file.
    os._exit(status)
