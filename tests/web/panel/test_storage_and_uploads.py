from playwright.sync_api import expect

from tests.support.scripts import store
from toolhost import Context
from toolhost.uploads import NewFile

KEEPER = """function invoke() {
  for (const key of ["user:ann", "user:bob", "<b>total</b>", "cache"]) storage.set(key, "a private note");
}"""


def confirm(page, within, label):
    within.get_by_role("button", name=label, exact=True).click()
    page.get_by_role("dialog").get_by_role("button", name=label, exact=True).click()


def test_an_admin_finds_a_tools_storage_and_clears_it(panel, host):
    tool = store(host, KEEPER)
    host.run("probe")
    page = panel.open(f"/admin/tools/{tool.id}")
    page.get_by_role("button", name="More actions").click()
    page.get_by_role("link", name="Storage").click()
    keys = page.locator("tbody td:first-child")
    expect(keys).to_have_text(["<b>total</b>", "cache", "user:ann", "user:bob"])
    panel.check_quality()

    confirm(page, page.get_by_role("row", name="cache"), "Delete")
    expect(page.get_by_text("Deleted 1 key.")).to_be_visible()
    page.get_by_label("Keys that begin with").fill("user:")
    confirm(page, page, "Delete these")
    expect(keys).to_have_text(["<b>total</b>"])
    confirm(page, page, "Clear storage")
    expect(page.get_by_text("Nothing is stored")).to_be_visible()


def test_an_admin_finds_and_deletes_uploads(panel, host):
    uploads = host.services.uploads
    for name, user, data in [("a.txt", "ann", b"1"), ("b.txt", "bob", b"1"), ("c.txt", "cy", b"2")]:
        uploads.create(NewFile(name, data), Context(username=user))
    page = panel.page
    page.get_by_role("link", name="Uploads").click()
    names = page.locator("tbody a")
    expect(names).to_have_text(["c.txt", "b.txt", "a.txt"])
    panel.check_quality()

    page.get_by_role("button", name="Delete old uploads").click()
    page.get_by_label("Older than, in days").fill("30")
    page.get_by_role("dialog").get_by_role("button", name="Delete").click()
    expect(page.get_by_text("Deleted 0 uploads.")).to_be_visible()
    confirm(page, page.get_by_role("row", name="a.txt"), "Delete all 2")
    expect(names).to_have_text(["c.txt"])
    confirm(page, page.get_by_role("row", name="c.txt"), "Delete")
    expect(page.get_by_text("There are no uploads")).to_be_visible()
    assert list(uploads.files.walk()) == []


def test_a_read_only_account_sees_neither(reader, host):
    paths = ["/admin/uploads", f"/admin/tools/{store(host, KEEPER).id}/storage"]
    assert [reader.get(path).status_code for path in paths] == [403, 403]
