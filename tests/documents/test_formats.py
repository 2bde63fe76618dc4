import io
import zipfile
from concurrent.futures import ThreadPoolExecutor

import docx
import pytest
from docx.enum.style import WD_STYLE_TYPE
from docx.oxml import OxmlElement

from tests.support.pdfs import pdf_of, text_page
from toolhost.documents.formats import MAX_FILE_BYTES, read_text
from toolhost.errors import InvalidError, LimitError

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
        "## Care\n\nWash cold & dry.\nCafé\n\n- One\n\n- Two\n\nSize | Price\nS | 5\n\na\n  b"
    )


def test_a_word_file_gives_headings_tables_and_tracked_insertions_in_order():
    document = docx.Document()
    document.add_heading("Returns", 2)
    for cell, text in zip(document.add_table(1, 2).rows[0].cells, ["Days", "30"], strict=True):
        cell.text = text
    paragraph = document.add_paragraph("Keep the ")
    paragraph._p.append(insertion := OxmlElement("w:ins"))
    insertion.append(paragraph.add_run("receipt.")._r)
    document.save(file := io.BytesIO())
    assert read_text("a.docx", file.getvalue()) == "## Returns\n\nDays | 30\n\nKeep the receipt."


def test_a_soft_hyphen_does_not_split_a_word():
    assert read_text("a.html", b"<p>Liefer&shy;zeit") == "Lieferzeit"


def test_a_style_that_is_based_on_a_heading_makes_a_heading():
    document = docx.Document()
    for name, base in [("Chapter", "Heading 2"), ("Annex", "Chapter"), ("Loop", "Loop")]:
        style = document.styles.add_style(name, WD_STYLE_TYPE.PARAGRAPH)
        style.base_style = document.styles[base]
        document.add_paragraph(name, style)
    document.save(file := io.BytesIO())
    assert read_text("a.docx", file.getvalue()) == "## Chapter\n\n## Annex\n\nLoop"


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
        ("a.txt", b"a\0b\0", "is not UTF-8 text"),
        ("a.csv", b'a,b\n1,"' + b"x" * 200_000, "is not valid CSV"),
        ("a.md", b"", "is empty"),
        ("a.xlsx", b"x", "is not of a supported type"),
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
