"""The tool editor, as a test drives it."""

from playwright.sync_api import expect


class Editor:
    def __init__(self, page):
        self.page = page
        self.result = page.locator("#result")
        self.code = page.locator("#monaco .view-lines")
        expect(self.code).to_be_visible()

    def tab(self, name):
        self.page.get_by_role("tab", name=name).click()
        return self.page.get_by_role("tabpanel", name=name)

    def show_script(self):
        self.tab("Script")

    def write(self, script):
        """Pasted, so that the editor neither indents it nor closes its brackets."""
        self.show_script()
        self.code.click()
        self.page.keyboard.press("Control+a")
        self.page.evaluate(
            """text => {
                const clipboardData = new DataTransfer();
                clipboardData.setData("text/plain", text);
                const paste = new ClipboardEvent("paste", { clipboardData, bubbles: true });
                document.activeElement.dispatchEvent(paste);
            }""",
            script,
        )
        expect(self.code).to_contain_text(script.strip().splitlines()[0])

    def describe(self, name):
        definition = self.tab("Definition")
        definition.locator("#name").fill(name)
        definition.locator("#description").fill("Gives the price of a number of items, with tax.")
        definition.locator("#summary").fill("Price an order")
        return definition

    def argument(self, name):
        return self.page.locator("#argument-fields").get_by_label(name, exact=True)

    def part(self, name):
        return self.result.locator(f"[data-part={name}]")

    def run(self):
        self._press("Control+Enter", "**/tools/run")
        expect(self.result).to_have_attribute("aria-busy", "false")

    def save(self):
        self._press("Control+s", "**/save")
        expect(self.page.locator("#save")).to_have_attribute("aria-busy", "false")

    def _press(self, keys, url):
        with self.page.expect_request(url):
            self.page.keyboard.press(keys)


class LibraryEditor(Editor):
    def show_script(self):
        """It has no tabs."""


def open_editor(panel, tool=None):
    return Editor(panel.open(f"/admin/tools/{tool.id if tool else 'new'}"))
