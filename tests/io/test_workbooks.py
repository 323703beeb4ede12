"""Workbooks in each format, as their own writers make them."""

import numpy as np
import openpyxl
import pandas as pd
import pytest
import xlwt
from numpy.testing import assert_array_equal
from odf import opendocument, style, table, text

from dccmvc import read_dataset, read_views

ERRORS = ["#DIV/0!", "#VALUE!", "#NUM!", "#REF!", "#NAME?", "#NULL!", "#N/A"]


def write_xlsx(path, sheets, hidden):
    book = openpyxl.Workbook()
    book.remove(book.active)
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        sheet.sheet_state = "hidden" if name == hidden else "visible"
        for row in rows:
            sheet.append(row)
    book.save(path)


def write_xls(path, sheets, hidden):
    book = xlwt.Workbook()
    for name, rows in sheets.items():
        sheet = book.add_sheet(name)
        sheet.visibility = int(name == hidden)
        for i, row in enumerate(rows):
            for j, cell in enumerate(row):
                if cell in ERRORS:
                    sheet.row(i).set_cell_error(j, {"#N/A": 42}.get(cell, cell))
                elif cell is not None:
                    sheet.write(i, j, cell)
    book.save(path)


def write_ods(path, sheets, hidden):
    book = opendocument.OpenDocumentSpreadsheet()
    unseen = style.Style(name="unseen", family="table")
    unseen.addElement(style.TableProperties(display="false"))
    book.automaticstyles.addElement(unseen)
    for name, rows in sheets.items():
        sheet = table.Table(name=name, **({"stylename": unseen} if name == hidden else {}))
        book.spreadsheet.addElement(sheet)
        for row in rows:
            sheet.addElement(line := table.TableRow())
            for cell in row:
                line.addElement(own := table.TableCell())
                if isinstance(cell, str):
                    own.setAttribute("valuetype", "string")
                    own.addElement(text.P(text=cell))
                elif cell is not None:
                    own.setAttribute("valuetype", "float")
                    own.setAttribute("value", cell)
    book.save(str(path))


WRITERS = {".xlsx": write_xlsx, ".xlsm": write_xlsx, ".xls": write_xls, ".ods": write_ods}


def rows_of(frame):
    cells = frame.reset_index().astype(object)
    return [list(cells.columns), *cells.where(cells.notna(), None).to_numpy().tolist()]


@pytest.mark.parametrize("ending", WRITERS)
def test_each_visible_sheet_is_a_view(frame, tmp_path, ending):
    frame = frame.set_axis(pd.Index(["007", "Zoë", *range(18)], name="id"))
    sheets = {
        "rna": [["Study 7"], *rows_of(frame)],
        "protein": rows_of(frame[::-1].add_prefix("p")),
        "labels": rows_of(pd.DataFrame({"arm": ["a", "b"] * 10}, frame.index)),
        "old": rows_of(frame.add_prefix("o")),
    }
    WRITERS[ending](path := tmp_path / f"book{ending}", sheets, "old")
    data = read_dataset(path, truth="arm")
    assert list(data.views) == ["rna", "protein"]
    assert list(data.views.ids[:3]) == ["007", "Zoë", "0"]
    assert list(data.truth) == ["a", "b"] * 10
    for block in data.views.take(np.arange(20)).values():
        assert_array_equal(block.values, frame)
    assert_array_equal(read_views(path, select="old")["old"].data, frame)


@pytest.mark.parametrize("ending", [*WRITERS, ".csv"])
@pytest.mark.parametrize("column", [0, 2])
def test_error_values_are_missing(frame, tmp_path, ending, column):
    errors, typed = [*ERRORS, "Err:502", "#SPILL!"], frame.astype(object)
    typed.iloc[: len(errors), column], frame.iloc[: len(errors), column] = errors, np.nan
    if ending == ".csv":
        typed.to_csv(tmp_path / "a.csv")
    else:
        WRITERS[ending](tmp_path / f"a{ending}", {"Sheet1": rows_of(typed)}, None)
    assert_array_equal(read_views(tmp_path / f"a{ending}")["a"].data, frame)


def test_an_error_value_is_no_category_and_no_comment(write):
    view = read_views(write("a.csv", "x,town\n#DIV/0!,p\n1.5,#REF!\n2.5,q\n0.5,p\n"))["a"]
    assert (view.shape[0], view.categories) == (4, {"town": ["p", "q"]})
