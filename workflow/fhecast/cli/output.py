"""Prints answers."""

import json
import sys
from collections.abc import Sequence
from typing import Any

_WIDTH_OF_A_PIPE = 100_000


def print_json(document: Any) -> None:
    print(json.dumps(document, indent=2))


def print_outcome(outcome: Any, as_json: bool) -> None:
    print_json(outcome.to_dict()) if as_json else print(outcome.as_text())


def print_table(rows: Sequence[Sequence[str]]) -> None:
    """Cells wrap in a terminal, and never in a pipe. None is cut off, or read as markup."""
    from rich.console import Console
    from rich.table import Column, Table
    from rich.text import Text

    table = Table.grid(*(Column(overflow="fold") for _ in rows[0]), padding=(0, 2))
    for row in rows:
        table.add_row(*map(Text, row))
    console = Console(width=None if sys.stdout.isatty() else _WIDTH_OF_A_PIPE)
    for line in console.render_lines(table, pad=False):
        print("".join(segment.text for segment in line).rstrip())
