"""Short ways to replay runs, and to fill the record of runs."""

from tests.support.scripts import spec_of
from toolhost.tools.run import Recording, Run, RunError, Usage, new_run_id
from toolhost.tools.spec import Tool


def script_of(body):
    return f"async function invoke(params) {{ {body}\n}}"


def replay_body(host, run, body, **fields):
    """Replays `run`, as the database has it, against a draft."""
    draft = Tool(spec_of(script_of(body), **fields), checks_arguments="parameters" in fields)
    return host.replays.run(host.runs.get(run.id), draft)


def record(host, started_at, tool_id=1, source="rest", outcome="ok", wall_ms=10, entry="invoke"):
    """The id of a run that is said to have happened."""
    failed = outcome == "error"
    run = Run(
        id=new_run_id(started_at),
        tool_name=f"tool_{tool_id}",
        version=1,
        source=source,
        started_at=started_at,
        status="error" if failed else "ok",
        output={"error": "No."} if outcome == "returned_error" else None,
        error=RunError(kind="script", message="Oops") if failed else None,
        usage=Usage(wall_ms=wall_ms),
        recording=Recording(entry=entry, seed=0),
    )
    host.runs.record(run, tool_id)
    return run.id
