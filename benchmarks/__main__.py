import os
import platform
import sys
from importlib import import_module

# Imported when chosen, so that one benchmark's libraries do not weigh on another's process.
BENCHMARKS = {
    "trivial": "in_process",
    "libraries": "libraries",
    "host_call": "in_process",
    "large_fetch": "in_process",
    "computation": "in_process",
    "overlapping_fetches": "in_process",
    "rest": "over_http",
    "saturation": "over_http",
    "many_waiting": "over_http",
    "idle_memory": "over_http",
    "mcp": "over_mcp",
    "code_mode": "over_mcp",
    "large_loads": "large_loads",
    "cli": "command_line",
    "unchanged_push": "command_line",
    "features": "features",
    "turn": "turns",
    "long_answer": "turns",
    "two_processes": "several_processes",
    "indexing": "indexing",
    "search": "search",
    "cranfield": "relevance",
    "many_tools": "many_tools",
    "tool_recall": "relevance",
    "pages": "pages",
}

if __name__ == "__main__":
    chosen = sys.argv[1:] or list(BENCHMARKS)
    if unknown := set(chosen) - set(BENCHMARKS):
        sys.exit(f"No benchmark is named {', '.join(unknown)}. There are: {', '.join(BENCHMARKS)}.")
    print(f"{platform.platform()}, {os.cpu_count()} cores, Python {platform.python_version()}")
    for name in chosen:
        getattr(import_module(f"benchmarks.{BENCHMARKS[name]}"), name)()
