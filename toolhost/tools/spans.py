"""The OpenTelemetry span of a run."""

from collections.abc import Callable
from dataclasses import replace

from toolhost.models.usage.meter import Meter
from toolhost.tools.run import Run, RunOptions
from toolhost.tracing import Tracer


def traced(
    tracer: Tracer, tool_name: str, options: RunOptions, carry_out: Callable[[RunOptions], Run]
) -> Run:
    outer = options.meter or Meter(options.caller, options.context)
    with tracer.span("execute_tool", tool_name, outer.span) as span:
        run = carry_out(replace(options, meter=outer.nested(span=span)))
        span.note(
            {
                "gen_ai.tool.name": tool_name,
                "toolhost.run.id": run.id,
                "toolhost.run.source": run.source,
                "toolhost.run.version": run.version,
                "toolhost.run.cpu_ms": run.usage.cpu_ms,
            }
        )
        if run.error:
            span.fail(run.error.kind)
        return run
