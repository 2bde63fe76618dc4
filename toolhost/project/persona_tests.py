"""Runs a folder's persona tests on a site, with the folder's prompt and tools and the site's models."""

from toolhost.accounts.caller import Caller
from toolhost.admin import persona_tests
from toolhost.errors import ConflictError
from toolhost.host import Toolhost
from toolhost.modules.program import LIBRARY_PREFIX
from toolhost.personas.testing.comparison import Reports, draft_candidate
from toolhost.project.drafts import Bench
from toolhost.project.inventory import Inventory
from toolhost.project.items import ToolItem
from toolhost.project.messages import PersonaSuite
from toolhost.tools.spec import StoredTool


def run_suite(host: Toolhost, caller: Caller, suite: PersonaSuite) -> Reports:
    spec, bench = suite.persona.spec, Bench(host, suite)
    stored = host.personas.store.find(spec.name)
    if stored or suite.documents:
        _refuse_other_documents(host, suite)

    def as_tool(number: int, item: ToolItem) -> StoredTool:
        script = item.spec.script
        # Only a library can hide a hook.
        compiled = host.modules.compiler.compile(script) if LIBRARY_PREFIX in script else None
        return StoredTool(item.spec, -number, 0, item.enabled, compiled=compiled, find_module=bench.find)

    tools = [as_tool(number, item) for number, item in enumerate(suite.tools, 1)]
    candidates = [
        draft_candidate(host.runner, spec, stored.id if stored else None, variant.model, tools)
        if variant.version is None
        else persona_tests.stored_candidate(host, spec.name, variant)
        for variant in suite.options.variants
    ]
    return persona_tests.run_cases(host, caller, spec.name, candidates, suite.cases, suite.options)


def _refuse_other_documents(host: Toolhost, suite: PersonaSuite) -> None:
    """Only a site has an index, and answers from other documents would say nothing about the folder."""
    if suite.persona.documents_among(Inventory(host).state.digests) != suite.documents:
        raise ConflictError(
            f"{suite.persona.spec.name} has other documents on this site than in the folder, and a test "
            "searches the site's. Push the folder to a test site, and run the tests there."
        )
