"""The `toolhost` command."""

import atexit
import gc


def main() -> None:
    # Imports make many objects and no garbage; collecting meanwhile takes a fifth of a short command's time.
    gc.set_threshold(200_000)
    # Nor is the collection at exit worth its tenth.
    atexit.register(gc.freeze)
    from toolhost.cli.root import root

    root()
