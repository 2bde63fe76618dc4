import sqlite3
from contextlib import closing

from playwright.sync_api import expect

from tests.support.scripts import store


def test_a_database_is_added_tested_bound_and_tried_on_the_bench(panel, host, tmp_path):
    with closing(sqlite3.connect(tmp_path / "shop.db")) as direct:
        direct.executescript(
            'CREATE TABLE orders (id integer, "<b>item" text); INSERT INTO orders VALUES (1, 2)'
        )
        host.services.vault.set("shop_url", f"sqlite:///{tmp_path}/shop.db")
        tool = store(host, "const invoke = () => sql.query('db', 'DELETE FROM orders')", connections=["db"])

        page = panel.open("/admin/connections/new?kind=sql&name=shop")
        page.get_by_label("Database URL").select_option("shop_url")
        page.get_by_label("Writable").check()
        page.get_by_role("button", name="Add the connection").click()
        page.get_by_role("button", name="Test").click()
        expect(page.locator("#tested")).to_contain_text("Connected to SQLite")
        page.get_by_text("Tables", exact=True).click()
        expect(page.locator(".sql-table")).to_contain_text("orders")
        panel.check_quality()

        page = panel.open(f"/admin/tools/{tool.id}")
        page.get_by_role("tab", name="Access").click()
        page.get_by_label("Bound connection").select_option("shop")
        page.get_by_text("Tables of db").click()
        page.locator(".sql-table summary").click()
        expect(page.locator(".sql-table dt")).to_have_text(["id", "<b>item"])
        page.locator("#run").click()
        expect(page.locator("#result")).to_contain_text("was rolled back")
        expect(page.locator(".timeline")).to_contain_text("DELETE FROM orders")
        assert direct.execute("SELECT count(*) FROM orders").fetchall() == [(1,)]
