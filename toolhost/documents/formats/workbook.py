"""Each visible sheet of an Excel workbook, under its name, as a CSV file of it would be read."""

from collections.abc import Iterator

from python_calamine import CalamineError, CalamineSheet, CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum

from toolhost.documents.formats import office
from toolhost.documents.formats.table import text_of_rows
from toolhost.errors import InvalidError
from toolhost.text import clip


def text_of(data: bytes) -> str:
    with office.opened(data, "Excel", ".xlsx") as file:
        workbook = CalamineWorkbook.from_filelike(file)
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
        return workbook.get_sheet_by_name(name, load_merged_cells=False, load_hyperlinks=True)
    except CalamineError as error:
        raise InvalidError(f"has a sheet that cannot be read, {clip(name, 50)}: {error}.") from None


def _rows(sheet: CalamineSheet) -> Iterator[list[str]]:
    addresses = {link.range[0]: link.target for link in sheet.hyperlinks if link.target}
    # The rows begin at the top of the sheet, but at the first column that is used.
    first_column = sheet.start[1] if sheet.start else 0
    for number, row in enumerate(sheet.iter_rows()):
        cells = [
            _linked(_shown(cell), addresses.get((number, column)))
            for column, cell in enumerate(row, start=first_column)
        ]
        if any(cells):
            yield cells


def _linked(text: str, address: str | None) -> str:
    return f"[{text}]({address})" if text and address and address != text else text


def _shown(cell: object) -> str:
    if isinstance(cell, float):
        # Every number is stored as a float, and Excel shows 15 digits of one.
        return str(int(cell)) if cell.is_integer() and abs(cell) < 2**53 else f"{cell:.15g}"
    return str(cell).upper() if isinstance(cell, bool) else " ".join(str(cell).split())
