"""The record of runs, from every source."""

from pydantic import Field

from toolhost.db.paging import Page
from toolhost.tools.run import Recording, Run
from toolhost.tools.run_history import RunFilter, RunListing
from toolhost.tools.statistics.periods import Window
from toolhost.tools.statistics.service import Statistics
from toolhost.web.current import current_host
from toolhost.web.endpoints.inputs import Input, Paging
from toolhost.web.endpoints.resource import Resource

resource = Resource("Runs")


class RunSearch(RunFilter, Paging):
    pass


class StatisticsOptions(RunFilter, Input):
    tool_name: str | None = Field(default=None, description="Left out: all tools together.")
    window: Window = Field(default="day", description="Unless there is `since` or `until`.")


class TracedRun(Run):
    """With all that went in and out, masked."""

    recording: Recording | None


@resource.operation("GET /runs")
def list_runs(query: RunSearch) -> Page[RunListing]:
    """List runs, newest first"""
    return current_host().history.search(query, after=query.after, limit=query.limit)


@resource.operation("GET /runs/<run_id>")
def get_run(run_id: str) -> TracedRun:
    """Read a run with its arguments and host calls"""
    return TracedRun(**dict(current_host().runs.get(run_id)))


@resource.operation("GET /statistics")
def get_statistics(query: StatisticsOptions) -> Statistics:
    """Read the volume, errors and latency of runs over time"""
    host = current_host()
    tool_id = query.tool_id if query.tool_name is None else host.tools.get(query.tool_name).id
    return host.statistics.matching(query.model_copy(update={"tool_id": tool_id}), query.window)
