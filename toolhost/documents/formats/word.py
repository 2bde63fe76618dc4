"""A Word document, with tracked changes accepted. Mammoth converts it, once its numbers are written out."""

import io
import re
from collections.abc import Iterator
from typing import Any

import docx
import mammoth
from docx.opc.constants import RELATIONSHIP_TYPE
from docx.oxml.ns import qn

from toolhost.documents.formats import office
from toolhost.documents.formats.markdown import markdown_of
from toolhost.documents.formats.numerals import numeral

MAX_STYLE_DEPTH = 10
_HEADING_STYLE = re.compile(r"heading ([1-6])", re.IGNORECASE)
_NUMERALS = {"lowerLetter": "a", "upperLetter": "A", "lowerRoman": "i", "upperRoman": "I"}
# Not a deleted or moved paragraph, nor the second copy of a text box.
_SHOWN_PARAGRAPHS = (
    ".//w:p[not(w:pPr/w:rPr/w:del or w:pPr/w:rPr/w:moveFrom or ancestor::*[local-name() = 'Choice'])]"
)


def text_of(data: bytes) -> str:
    with office.opened(data, "Word", ".docx") as file:
        document = docx.Document(file)
        _write_out_styles(document)
        document.save(prepared := io.BytesIO())
        html = mammoth.convert_to_html(
            prepared,
            include_embedded_style_map=False,
            convert_image=mammoth.images.img_element(lambda _picture: {}),
        ).value
    # The arrow is Mammoth's link back from a footnote.
    return markdown_of(html.replace("↑</a>", "</a>"))


def _write_out_styles(document: Any) -> None:
    """Mammoth would begin a list anew after each interruption, and give headings no numbers."""
    styles = {style.get(qn("w:styleId")): style for style in document.styles.element}
    numbering = _Numbering(document)
    for paragraph in document.element.body.xpath(_SHOWN_PARAGRAPHS):
        lineage = list(_lineage(styles, paragraph.style))
        # A firm's template has styles of its own, based on Word's headings.
        names = (_value([style], "w:name") or "" for style in lineage)
        if heading := next(filter(None, map(_HEADING_STYLE.fullmatch, names)), None):
            paragraph.style = f"Heading{heading[1]}"
        list_id = _value([paragraph, *lineage], "w:pPr/w:numPr/w:numId")
        depth = _value([paragraph, *lineage], "w:pPr/w:numPr/w:ilvl") or "0"
        if list_id and (label := numbering.next_label(list_id, int(depth))) is not None:
            properties = paragraph.get_or_add_pPr()
            in_list = properties.get_or_add_numPr()
            in_list.get_or_add_numId().val = in_list.get_or_add_ilvl().val = 0
            properties.addnext(run := paragraph.add_r())
            run.text = f"{label} "


def _lineage(styles: dict[str, Any], style_id: str | None) -> Iterator[Any]:
    for _ in range(MAX_STYLE_DEPTH):
        if style_id is None or (style := styles.get(style_id)) is None:
            return
        yield style
        style_id = _value([style], "w:basedOn")


def _value(elements: list[Any], path: str) -> str | None:
    """The setting of the first element that has one."""
    found = (element.find(path, element.nsmap) for element in elements)
    return next((setting.get(qn("w:val")) for setting in found if setting is not None), None)


class _Numbering:
    """Counts as Word does: lists with one definition share their counters, unless one says where to start."""

    def __init__(self, document: Any) -> None:
        related = document.part.rels.values()
        parts = [one.target_part.element for one in related if one.reltype == RELATIONSHIP_TYPE.NUMBERING]
        entries = [entry for part in parts for entry in part]
        self._lists = {one.get(qn("w:numId")): one for one in entries if one.tag == qn("w:num")}
        definitions = [one for one in entries if one.tag == qn("w:abstractNum")]
        # The definition of a list that has a list style only points to the style's.
        of_styles = {style: one for one in definitions if (style := _value([one], "w:styleLink"))}
        self._definitions = {
            one.get(qn("w:abstractNumId")): of_styles.get(_value([one], "w:numStyleLink") or "", one)
            for one in definitions
        }
        self._counters: dict[Any, dict[int, int]] = {}
        self._begun: set[tuple[str, int]] = set()

    def next_label(self, list_id: str, depth: int) -> str | None:
        """Such as "2.1" or "(c)". None for a bullet."""
        if (used := self._lists.get(list_id)) is None:
            return None
        if (definition := self._definitions.get(_value([used], "w:abstractNumId"))) is None:
            return None

        def setting(name: str, depth: int) -> str | None:
            level = f"w:lvl[@w:ilvl='{depth}']/w:{name}"
            return _value([used], f"w:lvlOverride/{level}") or _value([definition], level)

        if setting("numFmt", depth) == "bullet":
            return None
        counters = self._counters.setdefault(definition, {})
        restart = _value([used], f"w:lvlOverride[@w:ilvl='{depth}']/w:startOverride")
        if depth not in counters or (restart and (list_id, depth) not in self._begun):
            counters[depth] = int(restart or setting("start", depth) or 0)
        else:
            counters[depth] += 1
        self._begun.add((list_id, depth))
        for deeper in [level for level in counters if level > depth]:
            del counters[deeper]

        def shown(placeholder: re.Match[str]) -> str:
            level = int(placeholder[1]) - 1
            number = counters.setdefault(level, int(setting("start", level) or 0))
            style = setting("numFmt", level) or ""
            return "" if style == "none" else numeral(number, _NUMERALS.get(style, "1"))

        return re.sub(r"%([1-9])", shown, setting("lvlText", depth) or "")
