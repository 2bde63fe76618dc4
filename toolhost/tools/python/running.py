"""Makes a Run of one call of a Python tool."""

import logging
import time
from datetime import UTC, datetime

from toolhost.errors import ToolhostError
from toolhost.text import clip, storable
from toolhost.tools.python.runtime import PythonTool, ToolContext
from toolhost.tools.run import MAX_MESSAGE_LENGTH, Run, RunError, RunOptions, Usage, error_kind, new_run_id

logger = logging.getLogger(__name__)


def attempt(tool: PythonTool, arguments: object, options: RunOptions) -> Run:
    started_at, started = datetime.now(UTC), time.perf_counter()
    output, error = None, None
    try:
        caller = options.caller.on_behalf_of(options.context)
        turn = options.turn
        context = ToolContext.of(options.context, turn.deadline, caller, turn.files)
        output = tool.call(arguments, context)
    except Exception as failure:
        code = failure.code if isinstance(failure, ToolhostError) else None
        # Our own errors name their cause, which the run keeps.
        if code is None:
            logger.info("The tool %s raised", tool.signature.tool_name, exc_info=True)
        message = storable(clip(str(failure) or type(failure).__name__, MAX_MESSAGE_LENGTH))
        error = RunError(kind=error_kind(code, "script"), message=message)
    return Run(
        id=new_run_id(started_at),
        tool_name=tool.signature.tool_name,
        version=None,
        source=options.source,
        caller=options.caller.identity,
        conversation_id=options.turn.conversation_id,
        parent_id=options.parent_id,
        started_at=started_at,
        status="error" if error else "ok",
        output=storable(output) if isinstance(output, str) else output,
        error=error,
        usage=Usage(wall_ms=round((time.perf_counter() - started) * 1000, 3)),
    )
