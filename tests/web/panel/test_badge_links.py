import pytest
from playwright.sync_api import expect

from tests.support.scripts import store
from tests.web.panel.editor_page import Editor
from toolhost.accounts.caller import PYTHON
from toolhost.accounts.keys import KeySpec
from toolhost.accounts.scopes import Scopes
from toolhost.admin import keys


@pytest.mark.parametrize(
    ("needs", "badge", "picker"),
    [
        ({"secret_contracts": [{"alias": "key"}]}, "Needs a secret", "Bound secret"),
        ({"connections": ["db"]}, "Needs a connection", "Bound connection"),
    ],
)
def test_a_badge_on_a_keys_page_leads_to_where_the_alias_is_bound(host, panel, needs, badge, picker):
    store(host, "const invoke = () => 1", **needs)
    key = keys.create(host, PYTHON, KeySpec(name="app", scopes=Scopes(tools=("probe",))))
    page = panel.open(f"/admin/keys/{key.id}")
    panel.check_quality()
    page.get_by_role("link", name=badge).click()
    expect(page.get_by_label(picker)).to_be_visible()
    page.get_by_role("tab", name="Script").click()
    expect(Editor(page).code).to_contain_text("invoke")
