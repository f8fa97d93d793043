"""What a file of Python imports, found without running it."""

import ast
import warnings
from collections.abc import Iterator
from pathlib import Path

from fhecast.errors import InputError

_IMPORTERS = ("import_module", "__import__")


def imported_by(file: Path) -> set[str]:
    """The top-level packages. A file that does not parse has none."""
    return {name.partition(".")[0] for level, name in _imports(_parsed(file)) if not level}


def imported_through(script: Path) -> set[str]:
    """Those of the script, and of the modules beside it that it reaches."""
    root = script.resolve().parent
    waiting, seen, packages = [script], {script}, set[str]()
    while waiting:
        file = waiting.pop()
        for level, name in _imports(_parsed(file, must_parse=file is script)):
            folder = file.parent.joinpath(*[".."] * (level - 1)).resolve() if level else root
            own = [each for each in _files_of(folder, name) if each not in seen]
            seen.update(own)
            waiting += own
            if not level:
                packages.add(name.partition(".")[0])
    return packages


def _parsed(file: Path, must_parse: bool = False) -> ast.AST:
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")  # running it will warn
            return ast.parse(file.read_bytes())
    except SyntaxError as error:
        if must_parse:
            line = f":{error.lineno}" if error.lineno else ""
            raise InputError(f"{file.name}{line}: SyntaxError: {error.msg}") from error
    except OSError as error:
        if must_parse:
            raise InputError(f"{file} cannot be read: {error.strerror}.") from error
    return ast.Module([], [])


def _imports(tree: ast.AST) -> Iterator[tuple[int, str]]:
    """Each with its number of leading dots. What `from` takes may be a module too."""
    for node in ast.walk(tree):
        match node:
            case ast.Import(names):
                yield from ((0, each.name) for each in names)
            case ast.ImportFrom(module, names, level):
                yield from ((level, f"{module or ''}.{each.name}".strip(".")) for each in names)
            case ast.Call(
                ast.Name(called) | ast.Attribute(attr=called), [ast.Constant(str(name)), *_]
            ) if called in _IMPORTERS:
                yield 0, name


def _files_of(folder: Path, name: str) -> Iterator[Path]:
    """Importing a.b runs the files of both."""
    for part in filter(str.isidentifier, name.split(".")):
        yield from filter(Path.is_file, (folder / f"{part}.py", folder / part / "__init__.py"))
        folder /= part
