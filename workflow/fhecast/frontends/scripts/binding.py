"""The library that scripts are written against."""

import re
from pathlib import Path

BINDING = "openfhe-python"
_IMPORT = re.compile(rb"^\s*(import|from) openfhe\b", re.MULTILINE)


def is_script(path: Path) -> bool:
    code = path.read_bytes()
    return bool(_IMPORT.search(code)) and b"fhecast" not in code
