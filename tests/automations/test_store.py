import pytest

from tests.support.automations import automate
from toolhost.accounts.caller import CLI
from toolhost.admin.automations import run_now
from toolhost.errors import ConflictError, InvalidError


@pytest.mark.parametrize(
    ("fields", "cause"),
    [
        ({"tool": {"requires_approval": True}}, "needs approval"),
        ({"tool": {"parameters": [{"name": "city", "type": "string", "required": True}]}}, "city"),
        ({"categories": ["Nowhere"]}, "no category 'Nowhere'"),
    ],
)
def test_one_that_could_not_run_is_not_stored(host, fields, cause):
    with pytest.raises(InvalidError, match=cause):
        automate(host, **fields)
    assert host.automations.store.list().items == []


def test_a_category_must_be_one_of_the_sites(host, site):
    with pytest.raises(InvalidError, match="no category 'Nowhere'"):
        automate(host, categories=["Nowhere"])


def test_names_are_unique(host):
    with pytest.raises(ConflictError, match="already exists"):
        host.automations.store.save(automate(host).spec)


def test_a_tool_that_later_needs_approval_or_is_disabled_is_not_run(host, errors):
    automation = automate(host)
    host.tools.set_enabled(host.tools.get("probe").id, False)
    assert "disabled" in run_now(host, CLI, automation.id).message
    host.tools.set_enabled(host.tools.get("probe").id, True)
    host.tools.update("probe", lambda spec: spec.changed(requires_approval=True), author="ada")
    firing = run_now(host, CLI, automation.id)
    assert (firing.state, firing.run_id) == ("skipped", None)
    assert "needs approval" in errors()[0]


def test_its_tool_can_be_renamed_but_not_deleted(host):
    automation = automate(host)
    tool = host.tools.update("probe", lambda spec: spec.changed(tool_name="renamed"), author="ada")
    assert host.automations.store.get(automation.id).spec.tool_name == "renamed"
    with pytest.raises(ConflictError, match="automation probe"):
        host.tools.delete(tool.id)
