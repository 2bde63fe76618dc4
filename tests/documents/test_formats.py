import io
import zipfile
from concurrent.futures import ThreadPoolExecutor
from datetime import date

import docx
import pptx
import pytest
import xlsxwriter
from docx.enum.style import WD_STYLE_TYPE
from docx.opc.constants import RELATIONSHIP_TYPE
from docx.oxml import OxmlElement, parse_xml
from docx.oxml.ns import nsdecls, qn

from tests.support.pdfs import pdf_of, text_page
from toolhost.documents import formats
from toolhost.documents.formats import MAX_FILE_BYTES, read_text
from toolhost.documents.formats.markdown import MAX_DEPTH
from toolhost.errors import InvalidError, LimitError, ToolhostError

PASSWORD = f"/ID[<00><00>]/Encrypt<</Filter/Standard/V 1/R 2/P -4/O<{'11' * 32}>/U<{'22' * 32}>>>"


def zip_of(name, content):
    with zipfile.ZipFile(buffer := io.BytesIO(), "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        archive.writestr(name, content)
    return buffer.getvalue()


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
@pytest.mark.parametrize("newline", ["\n", "\r\n", "\r"])
def test_text_is_the_same_however_it_was_saved(encoding, newline):
    assert read_text("NOTES.TXT", f"Café{newline}crème".encode(encoding)) == "Café\ncrème"


@pytest.mark.parametrize(
    "table",
    [
        'Part,Name\nA-1,"Bolt, short"\nA-2,\n',
        "\ufeffPart;Name\r\nA-1;Bolt, short\r\n;\r\n\r\nA-2;\r\n",
        "sep=;\nPart;Name\nA-1;Bolt, short\nA-2;",
        'Part\tName\t\nA-1\t"Bolt,\nshort"\t\nA-2\t\t\n',
        'Part, Name\nA-1, "Bolt, short"\nA-2\n',
    ],
)
def test_a_csv_row_names_its_columns(table):
    assert read_text("parts.csv", table.encode()) == "Part: A-1; Name: Bolt, short\nPart: A-2"


def test_a_title_above_a_csv_header_and_a_single_column_are_kept_as_text():
    assert read_text("a.csv", b"Price list,\nPart,Price\nA-1,5\n") == "Price list\nPart: A-1; Price: 5"
    assert read_text("a.csv", b"apples\npears\n") == "apples\npears"


def test_a_web_page_gives_what_a_reader_sees():
    page = """<html><head><style>p {}</style><script>var a = "<p>x";</script></head><nav>Home</nav>
        <h2><a href=x>Care</a></h2>
        <p>Wash <b>co</b>ld &amp;\n dry.<br>Café<!-- no --><ul><li>One<li><p>Two</ul>
        <table><tr><th>Size<th>Price<tr><td>S<td>5</table><pre>a\n  b</pre>"""
    assert read_text("care.htm", page.encode()) == (
        "## [Care](x)\n\nWash cold & dry.  \nCafé\n\n- One\n- Two\n\n"
        "| Size | Price |\n| --- | --- |\n| S | 5 |\n\n```\na\n  b\n```"
    )


def test_a_web_page_keeps_the_addresses_of_links_and_the_numbers_of_lists():
    page = """<base href="https://example.com/hr/"><title>Leave</title><header>HR</header>
        <ol start=3><li>Use <a href="leave form.pdf" title=x>this form</a><ol type=a><li>Sign<li>Date</ol>
        <li value=7><a href=#top>Wait</a> for snake_case <img alt=mail src="data:image/png;base64,AAAA"></ol>
        <ol reversed type=I><li>Two<li>One</ol>"""
    assert read_text("a.html", page.encode()) == (
        "Leave\n\nHR\n\n3. Use [this form](https://example.com/hr/leave%20form.pdf)\n"
        "   a. Sign\n   b. Date\n7. Wait for snake_case mail\n\nII. Two\nI. One"
    )


@pytest.mark.parametrize(
    ("head", "encoding"),
    [
        ('<meta charset="windows-1250">', "cp1250"),
        ('<META HTTP-EQUIV="Content-Type" CONTENT="text/html; charset=ISO-8859-2">', "iso-8859-2"),
        ('<?xml version="1.0" encoding="windows-1250"?>', "cp1250"),
        ('<meta charset="windows-1250">', "utf-16"),
    ],
)
def test_a_web_page_is_read_in_the_charset_that_it_names(head, encoding):
    assert read_text("a.html", f"{head}<p>Žluťoučký kůň".encode(encoding)) == "Žluťoučký kůň"


def test_a_page_with_thousands_of_unclosed_tags_is_read_to_its_end():
    assert read_text("a.html", b"<font>a " * 3000 + b"end").split() == ["a"] * 3000 + ["end"]


def test_endless_nesting_is_flattened_and_keeps_the_words_and_links():
    page = b"<blockquote>a " * 10_000 + b'<p><a href="https://example.com/form">the form</a>'
    text = read_text("a.html", page)
    assert text.replace(">", "").split() == ["a"] * 10_000 + ["[the", "form](https://example.com/form)"]
    assert max(line.count(">") for line in text.splitlines()) <= MAX_DEPTH


def saved(document):
    document.save(file := io.BytesIO())
    return file.getvalue()


def test_a_word_file_keeps_the_addresses_of_links():
    document = docx.Document()
    paragraph = document.add_paragraph("Use ", "List Bullet")
    link = document.part.relate_to("https://example.com/form?a=1&b=2", RELATIONSHIP_TYPE.HYPERLINK, True)
    paragraph._p.append(hyperlink := OxmlElement("w:hyperlink", {qn("r:id"): link}))
    hyperlink.append(paragraph.add_run("this form")._r)
    assert read_text("a.docx", saved(document)) == "- Use [this form](https://example.com/form?a=1&b=2)"


def test_a_word_file_has_the_numbers_that_word_shows():
    document = docx.Document()
    levels = [("upperRoman", 4, "%1."), ("lowerLetter", 1, "%1(%2)")]
    definition = "".join(
        f'<w:lvl w:ilvl="{depth}"><w:start w:val="{start}"/><w:numFmt w:val="{style}"/>'
        f'<w:lvlText w:val="{text}"/></w:lvl>'
        for depth, (style, start, text) in enumerate(levels)
    )
    numbering = document.part.numbering_part.element
    numbering.insert(
        0, parse_xml(f'<w:abstractNum {nsdecls("w")} w:abstractNumId="90">{definition}</w:abstractNum>')
    )
    clauses, restarted = numbering.add_num(90), numbering.add_num(90)
    restarted.add_lvlOverride(0).add_startOverride(1)

    def add(text, used, depth=0, style=None):
        in_list = document.add_paragraph(text, style)._p.get_or_add_pPr().get_or_add_numPr()
        in_list.get_or_add_ilvl().val, in_list.get_or_add_numId().val = depth, used.numId

    add("Leave", clauses, style="Heading 1")
    document.add_paragraph("Ask", "List Number")
    document.add_paragraph("A remark.")
    document.add_paragraph("Wait", "List Number")
    for text, used, depth in [("Paid", clauses, 1), ("Unpaid", clauses, 1), ("Pay", clauses, 0)]:
        add(text, used, depth)
    for text, used, depth in [("Bonus", clauses, 1), ("Annex", restarted, 0), ("Forms", restarted, 0)]:
        add(text, used, depth)

    assert read_text("a.docx", saved(document)).split("\n\n") == [
        *["# IV. Leave", "1. Ask", "A remark.", "2. Wait", "IV(a) Paid", "IV(b) Unpaid", "V. Pay"],
        *["V(a) Bonus", "I. Annex", "II. Forms"],
    ]


def test_a_workbook_gives_each_visible_sheet_as_rows_that_name_their_columns():
    with xlsxwriter.Workbook(file := io.BytesIO()) as workbook:
        prices = workbook.add_worksheet("Prices")
        prices.write("B2", "Price list")
        prices.write_row("B4", ["Part", "Price", "Since", "Stocked"])
        prices.write_row("B5", [4006381333931, 0.1 + 0.2, None, True])
        prices.write("D5", date(2026, 1, 31), workbook.add_format({"num_format": "dd/mm/yyyy"}))
        prices.write_url("B7", "https://example.com/007", string="007")
        prices.write_formula("C7", "=C5*10", value=3)
        workbook.add_worksheet("Empty")
        (margins := workbook.add_worksheet("Margins")).write("A1", "Private")
        margins.hide()
        workbook.add_worksheet("Notes").write_column("A1", ["apples", "pears"])
    assert read_text("A.XLSX", file.getvalue()) == (
        "## Prices\n\nPrice list\nPart: 4006381333931; Price: 0.3; Since: 2026-01-31; Stocked: TRUE\n"
        "Part: [007](https://example.com/007); Price: 3\n\n## Notes\n\napples\npears"
    )


def test_slides_give_titles_numbers_links_tables_and_notes():
    deck = pptx.Presentation()
    hidden, slide = (deck.slides.add_slide(deck.slide_layouts[1]) for _ in range(2))
    hidden.shapes.title.text, slide.shapes.title.text = "Private", "Leave <2026>"
    hidden.element.set("show", "0")
    (frame := slide.placeholders[1].text_frame).text = "Ask\nUse "
    for paragraph in frame.paragraphs:
        properties = paragraph._p.get_or_add_pPr()
        properties.append(properties.makeelement(qn("a:buAutoNum"), type="arabicPeriod"))
    run = frame.paragraphs[1].add_run()
    run.text, run.hyperlink.address = "this form", "https://example.com/form"
    slide.shapes.add_group_shape().shapes.add_textbox(0, 0, 9, 9).text = "Grouped"
    table = slide.shapes.add_table(2, 2, 0, 0, 9, 9).table
    for cell, text in zip(table.iter_cells(), ["Kind", "Days", "Paid", "30"], strict=True):
        cell.text = text
    slide.notes_slide.notes_text_frame.text = "Speak slowly."
    assert read_text("a.pptx", saved(deck)).split("\n\n") == [
        *["## Slide 2: Leave <2026>", "1. Ask", "2. Use [this form](https://example.com/form)", "Grouped"],
        *["| Kind | Days |\n| --- | --- |\n| Paid | 30 |", "Notes:", "Speak slowly."],
    ]


@pytest.mark.parametrize(
    ("corner", "reason"), [("XFD1048576", "Sheet1: Cell limit exceeded"), ("CL1000000", "too much memory")]
)
def test_a_small_file_that_would_fill_the_memory_is_refused(corner, reason):
    with xlsxwriter.Workbook(file := io.BytesIO()) as workbook:
        sheet = workbook.add_worksheet()
        sheet.write("A1", 1)
        sheet.write(corner, 1)
    with pytest.raises(ToolhostError, match=reason):
        read_text("a.xlsx", file.getvalue())


def test_a_reader_that_takes_too_long_is_stopped(monkeypatch):
    monkeypatch.setattr(formats, "MAX_SECONDS", 0.001)
    with pytest.raises(LimitError, match=r"a.html takes more than 0.001 s"):
        read_text("a.html", b"<p>Text")


def test_a_word_file_gives_headings_tables_and_tracked_insertions_in_order():
    document = docx.Document()
    document.add_heading("Returns", 2)
    for cell, text in zip(document.add_table(1, 2).rows[0].cells, ["Days", "30"], strict=True):
        cell.text = text
    paragraph = document.add_paragraph("Keep the ")
    paragraph._p.append(insertion := OxmlElement("w:ins"))
    insertion.append(paragraph.add_run("receipt.")._r)
    assert read_text("a.docx", saved(document)) == (
        "## Returns\n\n| Days | 30 |\n| --- | --- |\n\nKeep the receipt."
    )


def test_a_soft_hyphen_does_not_split_a_word():
    assert read_text("a.html", b"<p>Liefer&shy;zeit") == "Lieferzeit"


def test_a_style_that_is_based_on_a_heading_makes_a_heading():
    document = docx.Document()
    for name, base in [("Chapter", "Heading 2"), ("Annex", "Chapter"), ("Loop", "Loop")]:
        style = document.styles.add_style(name, WD_STYLE_TYPE.PARAGRAPH)
        style.base_style = document.styles[base]
        document.add_paragraph(name, style)
    assert read_text("a.docx", saved(document)) == "## Chapter\n\n## Annex\n\nLoop"


def test_pdfs_are_read_page_by_page_also_from_several_threads():
    files = [
        pdf_of(text_page(f"File {n} has a hyphen-", "ated word."), text_page("Page two")) for n in range(3)
    ]
    with ThreadPoolExecutor() as threads:
        texts = list(threads.map(lambda file: read_text("a.pdf", file), files))
    assert texts == [f"File {n} has a hyphenated word.\n\nPage two" for n in range(3)]


@pytest.mark.parametrize(
    ("filename", "data", "reason"),
    [
        ("a.pdf", pdf_of("0 0 500 500 re f"), "has no text; it looks scanned"),
        ("a.pdf", pdf_of(text_page("Hidden"), trailer=PASSWORD), "is encrypted"),
        ("a.pdf", b"%PDF-1.7 and no more", "is broken"),
        ("a.docx", b"PK and no more", "is broken"),
        ("a.docx", zip_of("other.txt", "x"), "is broken"),
        ("a.docx", zip_of("_rels/.rels", '<R Type="http://purl.oclc.org/ooxml/x"/>'), "is a Strict Open XML"),
        ("a.docx", b"\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1", "is encrypted"),
        ("a.txt", "one\ncafé".encode("cp1252"), r"is not UTF-8 text \(line 2\)"),
        ("a.html", "<p>café".encode("cp1252"), "is neither UTF-8 text nor in a charset that it names"),
        ("a.txt", b"a\0b\0", "is not UTF-8 text"),
        ("a.csv", b'a,b\n1,"' + b"x" * 200_000, "is not valid CSV"),
        ("a.md", b"", "is empty"),
        ("a.xlsx", saved(docx.Document()), "is broken, or was not saved by Excel"),
        ("a.pptx", b"\xd0\xcf\x11\xe0", "is encrypted, or in PowerPoint's old format"),
        ("a.xls", b"x", "is not of a supported type"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_file_that_cannot_be_read_gets_a_message_that_says_why(filename, data, reason):
    with pytest.raises(InvalidError, match=f"^{filename} {reason}"):
        read_text(filename, data)


def test_files_that_are_or_would_become_too_large_are_refused():
    with pytest.raises(LimitError, match="larger than 20 MiB"):
        read_text("a.txt", b"x" * (MAX_FILE_BYTES + 1))
    with pytest.raises(LimitError, match="unpacks to more than"):
        read_text("a.docx", zip_of("word/document.xml", bytes(101_000_000)))
    with pytest.raises(LimitError, match="holds more than"):
        read_text("a.csv", b"a," + b"b" * 100_000 + b"\n1,2" * 1000)
