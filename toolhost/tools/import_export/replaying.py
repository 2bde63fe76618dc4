"""An import that replaces a tool first replays that tool's saved tests."""

from collections.abc import Callable
from dataclasses import replace

from toolhost.tools.impact import Break, BreaksToolsError, Impact
from toolhost.tools.import_export.importer import ImportOptions
from toolhost.tools.import_export.report import ImportReport
from toolhost.tools.saved_tests import SavedTests

_WAY_OUT = " To import it all the same, allow failing tests (--allow-failures)."


def import_if_tests_pass(
    store: Callable[[ImportOptions], ImportReport], options: ImportOptions, tests: SavedTests
) -> ImportReport:
    """The tests run on a preview, since the import's own transaction must not wait for runs."""
    if not (options.force or options.preview):
        return store(options)
    preview = store(replace(options, preview=True))
    for item in preview.items:
        item.replay_tests(tests)
    if options.preview:
        return preview
    breaks = [
        Break(tool_id=verdict.test.tool_id, tool_name=item.name, verdict=verdict)
        for item in preview.items
        for verdict in item.broken
    ]
    if breaks and not options.allow_failures:
        raise BreaksToolsError("this import", Impact(breaks=breaks), _WAY_OUT)
    return store(replace(options, tested=preview))
