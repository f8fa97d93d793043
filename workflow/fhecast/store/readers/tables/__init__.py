"""The one reader of users' tables: CSV as a spreadsheet or an editor saves it, and workbooks.

Whatever it leaves out of a file is named in the table's notes, which each reader passes on.
"""

from fhecast.store.readers.tables.cells import is_missing, parse_number
from fhecast.store.readers.tables.headers import read_numeric_table, read_table
from fhecast.store.readers.tables.sheets import Limit
from fhecast.store.readers.tables.table import Row, Table, report

__all__ = [
    "Limit",
    "Row",
    "Table",
    "is_missing",
    "parse_number",
    "read_numeric_table",
    "read_table",
    "report",
]
