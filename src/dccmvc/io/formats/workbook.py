"""Excel and OpenDocument workbooks: a table on each sheet."""

import zipfile
from pathlib import Path
from typing import Any

import numpy as np

from dccmvc.errors import InputError
from dccmvc.io.contents import Contents, Origin, Table, stem
from dccmvc.io.dataset import LeftOut
from dccmvc.io.guards import check_fits, require
from dccmvc.io.options import Options
from dccmvc.io.tables.header import HEAD_ROWS, find_layout, trim
from dccmvc.views.cells import decimal_mark, text_of

_UNNAMED = ("Sheet", "Tabelle", "Feuil", "Hoja", "Foglio", "Blad", "Planilha", "Лист")


def read_workbook(path: Path, options: Options) -> Contents:
    calamine = require("python_calamine", path)
    size = path.stat().st_size
    if zipfile.is_zipfile(path):
        with zipfile.ZipFile(path) as archive:
            size = sum(member.file_size for member in archive.infolist())
    check_fits(path, 3 * size)
    sheets, contents = {}, Contents()
    with calamine.CalamineWorkbook.from_path(path) as book:
        for about in book.sheets_metadata:
            hidden = about.visible != calamine.SheetVisibleEnum.Visible
            if hidden and not options.names(options.select, about.name):
                contents.left_out.append(LeftOut(str(path), about.name, "a hidden sheet"))
            elif about.typ == calamine.SheetTypeEnum.WorkSheet:
                sheet = book.get_sheet_by_name(about.name, load_merged_cells=False)
                check_fits(f"{path}:{about.name}", 48 * sheet.height * sheet.width)
                if rows := sheet.to_python():
                    sheets[about.name] = rows
    if not sheets:
        raise InputError(f"{path} is empty.")
    for name, rows in sheets.items():
        origin = Origin(path, name, found=len(sheets) > 1)
        if len(rows) == 1 and origin.found and all(isinstance(cell, str) for cell in rows[0]):
            contents.left_out.append(LeftOut(str(path), name, "one line of text"))
        else:
            contents.items.append(_table(name, rows, origin, options))
    if len(contents.tables) == 1 and contents.tables[0].name.rstrip("0123456789 ") in _UNNAMED:
        contents.tables[0].name = stem(path)
    return contents


def _table(name: str, rows: list[list[Any]], origin: Origin, options: Options) -> Table:
    head = [[_typed(cell) for cell in row] for row in rows[:HEAD_ROWS]]
    layout = find_layout(head, origin, options)
    cells = np.array(rows[layout.start :], dtype=object)
    columns = [_column(column) for column in cells.T]
    typed = [[cell if isinstance(cell, str) else "" for cell in row] for row in rows[:HEAD_ROWS]]
    decimal = options.decimal or decimal_mark(layout.values(typed), origin)
    table = Table(name, origin, layout.header, columns, len(cells), decimal)
    trim(table)
    return table


def _typed(cell: Any) -> str:
    return cell if isinstance(cell, str) else text_of(cell)


def _column(cells: np.ndarray) -> np.ndarray:
    """A column as floats if it has only numbers and empty cells."""
    if all(isinstance(cell, int | float) or cell == "" for cell in cells):
        return np.where(cells == "", np.nan, cells).astype(float)
    return cells
