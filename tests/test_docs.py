"""The manual holds together: its links lead somewhere, each page can be found, and its commands exist."""

import re
from pathlib import Path

import click
import pytest
from markdown_it import MarkdownIt

from toolhost.cli.root import root

ROOT = Path(__file__).parents[1]
README = ROOT / "README.md"
MANUAL = sorted(ROOT.glob("docs/**/*.md"))


def blocks_of(page):
    return MarkdownIt().enable("table").parse(page.read_text("utf-8"))


def links_in(page):
    """The file and the anchor of each link or image that stays within the project."""
    for block in blocks_of(page):
        for part in block.children or []:
            target = part.attrs.get("href") or part.attrs.get("src")
            if target and "://" not in target:
                path, _, anchor = target.partition("#")
                yield (page.parent / path).resolve() if path else page, anchor


def anchors_in(page):
    """As GitHub makes them from the headings."""
    blocks = blocks_of(page)
    headings = [blocks[at + 1].content for at, block in enumerate(blocks) if block.type == "heading_open"]
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("page", [*sorted(ROOT.glob("*.md")), *MANUAL], ids=lambda page: page.name)
def test_every_link_leads_to_a_file_and_a_heading_that_exist(page):
    broken = [
        f"{file.name}#{anchor}"
        for file, anchor in links_in(page)
        if not file.exists() or (anchor and anchor not in anchors_in(file))
    ]
    assert broken == []


def test_the_readme_links_to_every_page():
    linked = {file for file, _ in links_in(README)}
    assert [page.name for page in MANUAL if page not in linked] == []


def test_the_architecture_page_names_every_package():
    text = (ROOT / "docs/architecture.md").read_text("utf-8")
    packages = [marker.parent.name for marker in ROOT.glob("toolhost/*/__init__.py")]
    assert [name for name in packages if f"`toolhost/{name}/`" not in text] == []


def commands_in(page):
    """The words after `toolhost`, in code blocks and in inline code."""
    blocks = blocks_of(page)
    code = [block.content for block in blocks if block.info in ("sh", "console")]
    code += [part.content for block in blocks for part in block.children or [] if part.type == "code_inline"]
    lines = "\n".join(code).replace("\\\n", " ")
    return [words.split() for words in re.findall(r"(?:^|\$ |\$\()toolhost ([^#)\n]+)", lines, re.MULTILINE)]


def unknown_in(words):
    command = root
    while isinstance(command, click.Group) and words and not words[0].startswith("-"):
        name, *words = words
        if (command := command.get_command(click.Context(command), name)) is None:
            return [name]
    options = {"--help", *(name for one in command.params for name in one.opts + one.secondary_opts)}
    return [word for word in words if word.startswith("-") and word not in options]


def test_every_command_and_option_exists():
    commands = [words for page in (README, *MANUAL) for words in commands_in(page)]
    assert len(commands) > 100
    assert [(words, unknown) for words in commands if (unknown := unknown_in(words))] == []
