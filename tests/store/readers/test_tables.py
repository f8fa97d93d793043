import zipfile

import pytest
from hypothesis import given
from hypothesis import strategies as st
from openpyxl import Workbook

from fhecast.errors import InputError
from fhecast.frontends.counts.reading import read_counts
from fhecast.store.readers.tables import Limit, read_numeric_table

ROWS = [["area", "price"], *([i + 1.125, 1000 * i] for i in range(8))]


def workbook(path, **sheets):
    book = Workbook()
    book.remove(book.active)
    for title, rows in sheets.items():
        sheet = book.create_sheet(title)
        for row in rows:
            sheet.append(row)
    book.save(path)
    return path


def rewritten(path, old, new):
    with zipfile.ZipFile(path) as archive:
        parts = {name: archive.read(name) for name in archive.namelist()}
    assert any(old in part for part in parts.values())
    with zipfile.ZipFile(path, "w") as archive:
        for name, part in parts.items():
            archive.writestr(name, part.replace(old, new))
    return path


def values(path):
    table = read_numeric_table(path, ())
    numbers = ([table.number(row, name) for name in table.columns] for row in table.rows)
    return [table.columns, *numbers]


def test_the_first_sheet_with_a_table_is_read_and_named(tmp_path):
    later = [[1, 2, 5]] * 30
    path = workbook(tmp_path / "t.xlsx", About=[["Year", 2024]], Flats=ROWS, Other=later)
    assert values(path) == ROWS
    assert read_numeric_table(path, ()).notes == ["Read only the sheet 'Flats', of 3."]


def test_a_sheet_that_understates_its_size_loses_no_row(tmp_path):
    path = workbook(tmp_path / "t.xlsx", Flats=ROWS)
    assert values(rewritten(path, b'ref="A1:B9"', b'ref="A1:A2"')) == ROWS


def test_a_workbooks_numbers_and_its_texts_keep_their_own_marks(tmp_path):
    path = workbook(tmp_path / "t.xlsx", Flats=[*ROWS, ["0,5", "1.500"]])
    assert values(path) == [*ROWS, [0.5, 1500]]


def test_a_formula_needs_its_stored_result(tmp_path):
    path = workbook(tmp_path / "t.xlsx", Flats=[*ROWS, [1, "=B3*9"]])
    with pytest.raises(InputError, match="line 10: a formula has no stored result"):
        values(path)
    assert values(rewritten(path, b"</f><v />", b"</f><v>9000</v>")) == [*ROWS, [1, 9000]]


def test_a_damaged_or_oversized_workbook_is_refused(tmp_path):
    path = workbook(tmp_path / "t.xlsx", Flats=ROWS)
    with pytest.raises(InputError, match="unpacks to over the limit"):
        read_numeric_table(path, (), limit=Limit(bytes=path.stat().st_size))
    with pytest.raises(InputError, match="is damaged"):
        values(rewritten(path, b"</sheetData>", b""))


def test_counts_may_be_in_a_workbook(tmp_path):
    path = workbook(tmp_path / "c.xlsx", Counts=[["Operation", "Count"], ["mult", 2000]])
    assert [entry[:2] for entry in read_counts(path).entries] == [("mult", 2000)]


def test_a_file_with_both_decimal_marks_settles_no_doubt(tmp_path):
    (tmp_path / "t.csv").write_text("a;b\n0,5;0.5\n1;1.250\n")
    with pytest.raises(InputError, match=r"line 3, column 'b': '1\.250' could have"):
        values(tmp_path / "t.csv")


CELLS = st.sampled_from(["1", "2", "2.5", "2021", "", "x", "id", "#", "#4", "Total", "label"])


@given(st.lists(st.lists(CELLS, min_size=1, max_size=4), max_size=8), st.sampled_from(",;\t"))
def test_every_line_is_the_header_a_row_or_in_a_note(tmp_path, lines, delimiter):
    (tmp_path / "t.csv").write_text("\n".join(map(delimiter.join, lines)))
    try:
        table = read_numeric_table(tmp_path / "t.csv", ["label"])
    except InputError:
        return
    notes = " ".join(note for note in table.notes if note.startswith("Left out line"))
    named = {row.line for row in table.rows} | {int(each) for each in notes if each.isdigit()}
    unexplained = [i for i, cells in enumerate(lines, 1) if any(cells) and i not in named]
    assert len(unexplained) <= 1
