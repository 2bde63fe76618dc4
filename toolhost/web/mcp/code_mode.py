"""`search_tools` and `run_code`, in place of a list of every tool."""

from mcp import types

from toolhost.accounts.caller import Caller
from toolhost.host import Toolhost
from toolhost.tools.code import RUN_CODE, code_tool
from toolhost.tools.run import RunOptions
from toolhost.tools.search import SEARCH_TOOLS, search_tool
from toolhost.tools.spec import StoredTool
from toolhost.web.authorization import tool_named
from toolhost.web.mcp.results import call_result, code_result, listing_of


class CodeMode:
    def __init__(self, host: Toolhost, caller: Caller) -> None:
        self._host = host
        self._caller = caller
        self._search = search_tool(self._find, for_code=True)
        self._code = code_tool(self._named)
        host.pool.expect_untrusted()

    def listings(self) -> list[types.Tool]:
        """Code cannot call a tool that needs approval, so those are listed too."""
        tools = self._host.tools.catalogs.current().tools
        direct = [tool.spec for tool in tools if tool.spec.requires_approval and self._may_run(tool)]
        search = listing_of(self._search.signature)
        search.annotations = types.ToolAnnotations(read_only_hint=True)
        return [search, *map(listing_of, (self._code.spec, *direct))]

    def call(self, params: types.CallToolRequestParams, options: RunOptions) -> types.CallToolResult | None:
        """None for any other tool."""
        runner = self._host.runner
        if params.name == SEARCH_TOOLS:
            run = runner.run_python(self._search, params.arguments, options)
            return call_result(self._search.signature, run, self._host.services.uploads, options.context)
        if params.name == RUN_CODE:
            run = runner.run(self._code, params.arguments, options)
            return code_result(run, self._host.services.uploads, options.context)
        return None

    def _find(self, query: str, limit: int) -> list[StoredTool]:
        return self._host.runner.tool_search.find(
            self._host.tools.catalogs.current(), query, self._may_run, limit
        )

    def _named(self, name: str) -> StoredTool | None:
        return tool_named(self._host.tools, self._caller.scopes, name)

    def _may_run(self, tool: StoredTool) -> bool:
        return self._caller.scopes.may_run(tool.spec)
