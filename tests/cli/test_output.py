import sys

from fhecast.cli.output import print_table

ROWS = [("Name", "Size", "What"), ("[bold]a[/b] :smile:", "7", "word " * 80 + "end")]


def test_a_piped_table_has_each_row_whole_on_one_line(capsys, monkeypatch):
    monkeypatch.setenv("COLUMNS", "40")
    print_table(ROWS)
    header, row = capsys.readouterr().out.splitlines()
    assert row == "  ".join((ROWS[1][0], "7   ", ROWS[1][2]))
    assert header.index("What") == row.index("word")


def test_a_narrow_terminal_loses_no_character(capsys, monkeypatch):
    monkeypatch.setenv("COLUMNS", "20")
    monkeypatch.setenv("TERM", "xterm")
    monkeypatch.setattr(sys.stdout, "isatty", lambda: True)
    print_table(ROWS)
    printed = capsys.readouterr().out
    assert max(map(len, printed.splitlines())) <= 20
    given = "".join(cell for row in ROWS for cell in row)
    assert sorted("".join(printed.split())) == sorted(given.replace(" ", ""))
