"""A row becomes a line that names its columns, so any fragment can be read without the header."""

import csv
import io
import re
from collections import Counter
from collections.abc import Iterator
from itertools import chain, islice, repeat

from toolhost.documents.formats import check_length, plain
from toolhost.errors import InvalidError

SAMPLE_ROWS = 50
_EXCEL_HINT = re.compile(r"sep=.\r?\n")


def text_of(data: bytes) -> str:
    text = plain.text_of(data)
    text = text[hint.end() :] if (hint := _EXCEL_HINT.match(text)) else text
    # The comma comes last and so loses a tie: files with other separators often have decimal commas.
    delimiter = max("\t;|,", key=lambda candidate: _shape(text, candidate))
    _, width = _shape(text, delimiter)
    return text_of_rows(_rows(text, delimiter if width else ","), has_columns=width > 0)


def text_of_rows(rows: Iterator[list[str]], *, has_columns: bool) -> str:
    lines, length = [], 0
    for line in _lines(rows, has_columns):
        check_length(length := length + len(line))
        lines.append(line)
    return "\n".join(lines)


def _shape(text: str, delimiter: str) -> tuple[int, int]:
    """How many of the first rows share the commonest width above one, and that width."""
    try:
        widths = Counter(len(row) for row in islice(_rows(text, delimiter), SAMPLE_ROWS))
    except InvalidError:
        return 0, 0
    shapes = [(count, width) for width, count in widths.items() if width > 1 and 2 * count >= widths[1]]
    return max(shapes, default=(0, 0))


def _rows(text: str, delimiter: str) -> Iterator[list[str]]:
    reader = csv.reader(io.StringIO(text, newline=""), delimiter=delimiter, skipinitialspace=True)
    try:
        for row in reader:
            if any(cells := [" ".join(cell.split()) for cell in row]):
                yield cells
    except csv.Error as error:
        raise InvalidError(f"is not valid CSV (line {reader.line_num}): {error}.") from None


def _lines(rows: Iterator[list[str]], has_columns: bool) -> Iterator[str]:
    """Rows above the header, such as a title, are kept as they are."""
    first_rows = list(islice(rows, SAMPLE_ROWS))
    filled = [sum(map(bool, row)) for row in first_rows]
    start = next((number for number, count in enumerate(filled) if 2 * count > max(filled)), 0)
    if not has_columns or start >= len(first_rows) - 1:
        yield from map(_joined, chain(first_rows, rows))
        return
    yield from map(_joined, first_rows[:start])
    for row in chain(first_rows[start + 1 :], rows):
        cells = zip(chain(first_rows[start], repeat("")), row, strict=False)
        yield "; ".join(f"{name}: {cell}" if name else cell for name, cell in cells if cell)


def _joined(row: list[str]) -> str:
    return ", ".join(filter(None, row))
