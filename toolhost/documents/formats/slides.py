"""Each shown slide of a PowerPoint file: its title, text, tables and speaker's notes."""

from collections.abc import Iterable, Iterator
from html import escape
from typing import Any

from pptx import Presentation
from pptx.oxml.ns import qn
from pptx.shapes.group import GroupShape

from toolhost.documents.formats import office
from toolhost.documents.formats.markdown import markdown_of
from toolhost.documents.formats.numerals import numeral

_NUMERALS = {"alphaLc": "a", "alphaUc": "A", "romanLc": "i", "romanUc": "I"}


def text_of(data: bytes) -> str:
    with office.opened(data, "PowerPoint", ".pptx") as file:
        slides = enumerate(Presentation(file).slides, start=1)
        html = "".join(_slide(slide, number) for number, slide in slides if _is_shown(slide))
    return markdown_of(html)


def _is_shown(slide: Any) -> bool:
    return slide.element.get("show") not in ("0", "false")


def _slide(slide: Any, number: int) -> str:
    title = slide.shapes.title
    heading = " ".join(title.text.split()) if title is not None and title.has_text_frame else ""
    body = "".join(_shapes(shape for shape in slide.shapes if shape != title))
    notes = slide.notes_slide.notes_placeholder if slide.has_notes_slide else None
    if notes is not None and (said := "".join(_shapes([notes]))):
        body += f"<p>Notes:</p>{said}"
    if not (heading or body):
        return ""
    return f"<h2>Slide {number}{': ' if heading else ''}{escape(heading)}</h2>{body}"


def _shapes(shapes: Iterable[Any]) -> Iterator[str]:
    for shape in shapes:
        if isinstance(shape, GroupShape):
            yield from _shapes(shape.shapes)
        elif getattr(shape, "has_table", False):
            yield "<table>"
            for row in shape.element.iter(qn("a:tr")):
                cells = (" ".join(_paragraphs(cell, shape.part)) for cell in row.iter(qn("a:tc")))
                yield f"<tr><td>{'</td><td>'.join(cells)}</td></tr>"
            yield "</table>"
        else:
            yield from _paragraphs(shape.element, shape.part)


def _paragraphs(container: Any, part: Any) -> Iterator[str]:
    """From the XML, since python-pptx has no property for a paragraph's number."""
    counts: dict[int, int] = {}
    for paragraph in container.iter(qn("a:p")):
        if not paragraph.text.strip():
            continue
        properties, label = paragraph.get_or_add_pPr(), ""
        count = counts.get(properties.lvl, 0)
        counts = {level: counted for level, counted in counts.items() if level < properties.lvl}
        if (numbered := properties.find(qn("a:buAutoNum"))) is not None:
            counts[properties.lvl] = count + 1
            style = _NUMERALS.get(numbered.get("type", "")[:7], "1")
            label = f"{numeral(int(numbered.get('startAt', 1)) + count, style)}. "
        yield f"<p>{label}{''.join(_run(run, part) for run in paragraph.content_children)}</p>"


def _run(run: Any, part: Any) -> str:
    text = escape(run.text).replace("\v", "<br>")
    link = run.find(f"{qn('a:rPr')}/{qn('a:hlinkClick')}")
    target = part.rels.get(link.rId) if link is not None else None
    return f'<a href="{escape(target.target_ref)}">{text}</a>' if target and target.is_external else text
