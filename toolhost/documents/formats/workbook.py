"""Each visible sheet of an Excel workbook, under its name, as a CSV file of it would be read."""

from collections.abc import Iterator

from python_calamine import CalamineError, CalamineSheet, CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum

from toolhost.documents.formats import office
from toolhost.documents.formats.table import text_of_rows
from toolhost.errors import InvalidError
from toolhost.text import clip


def text_of(data: bytes) -> str:
    with office.opened(data, "Excel", ".xlsx") as file:
        workbook = CalamineWorkbook.from_filelike(file, load_merged_cells=False)
        sheets = (
            _sheet(workbook, about.name)
            for about in workbook.sheets_metadata
            if about.visible == SheetVisibleEnum.Visible and about.typ == SheetTypeEnum.WorkSheet
        )
        return "\n\n".join(
            f"## {sheet.name}\n\n{text_of_rows(_rows(sheet), has_columns=sheet.width > 1)}"
            for sheet in sheets
            if sheet.height
        )


def _sheet(workbook: CalamineWorkbook, name: str) -> CalamineSheet:
    try:
        return workbook.get_sheet_by_name(name)
    except CalamineError as error:
        raise InvalidError(f"has a sheet that cannot be read, {clip(name, 50)}: {error}.") from None


def _rows(sheet: CalamineSheet) -> Iterator[list[str]]:
    for row in sheet.iter_rows():
        if any(cells := [_shown(cell) for cell in row]):
            yield cells


def _shown(cell: object) -> str:
    if isinstance(cell, float):
        # Every number is stored as a float, and Excel shows 15 digits of one.
        return str(int(cell)) if cell.is_integer() and abs(cell) < 2**53 else f"{cell:.15g}"
    return str(cell).upper() if isinstance(cell, bool) else " ".join(str(cell).split())
