from tests.support.api import ok, refusal
from tests.support.community import live  # noqa: F401
from tests.support.discourse_stand_in.discourse_ai import add_agent
from tests.support.discourse_stand_in.fixtures import stand_in  # noqa: F401


def test_an_admin_imports_from_the_site(admin, api, live, stand_in):  # noqa: F811
    for name in ("Sorter", "Old"):
        add_agent(stand_in, name)
    assert refusal(api.post("/import/forum")) == (403, "permission")
    assert len(ok(admin.post("/import/forum?preview=true"))["items"]) == 2
    ok(admin.post("/import/forum?skip=Old"))
    assert [one["spec"]["name"] for one in ok(admin.get("/personas"))["items"]] == ["Sorter"]
