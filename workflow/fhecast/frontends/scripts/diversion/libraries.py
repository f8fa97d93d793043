"""The compiled libraries that open files for themselves, and whose calls name them."""

from __future__ import annotations

import importlib
import os
import re
import shutil
import sys
import tempfile
from contextlib import suppress
from functools import partial, wraps
from typing import Any
from urllib.parse import quote, unquote, urlsplit
from weakref import WeakKeyDictionary

from fhecast.frontends.scripts.diversion.calls import Call
from fhecast.frontends.scripts.diversion.routes import Router, Use

_ON_A_FILE = re.compile(r"(Serialize|Deserialize)[A-Z]\w*(?<!String)")
_SWITCHING_FOLDER = "demoData"  # where scheme switching keeps its files unless it is told
_SQLITE_ENDINGS = ("-journal", "-wal", "-shm")
_FACTORY_POSITION = 5  # among the arguments of `sqlite3.connect`
_DBM_ENDINGS = (".db", ".dir", ".pag")


def database_calls(router: Router) -> dict[Any, Call]:
    """Each real call's replacement, for the databases that this Python was built with."""
    calls: dict[Any, Call] = {}
    with suppress(ImportError):
        calls |= _route_sqlite(router, importlib.import_module("_sqlite3"))
    for module in ("_gdbm", "_dbm"):
        with suppress(ImportError):
            call = importlib.import_module(module).open
            calls[call] = partial(_open_table, router, call)
    return calls


def _route_sqlite(router: Router, library: Any) -> dict[Any, Call]:
    """The class opens the file, whether the script, a subclass or `connect` calls it."""
    real, real_connect = library.Connection, library.connect

    def start(self: Any, /, *args: Any, **options: Any) -> None:
        _connect(router, partial(real.__init__, self), *args, **options)

    def connect(*args: Any, **options: Any) -> Any:
        if len(args) <= _FACTORY_POSITION:
            options.setdefault("factory", routed)
        return real_connect(*args, **options)

    members = {"__init__": start, "__module__": real.__module__, "__slots__": ()}
    routed = type(real.__name__, (real,), members)
    for name in {"_sqlite3", "sqlite3", "sqlite3.dbapi2"} & sys.modules.keys():
        vars(sys.modules[name])["Connection"] = routed
    return {real_connect: connect}


def _connect(router: Router, call: Call, database: Any, *args: Any, **options: Any) -> Any:
    """Even a reader writes beside a database, so each is taken."""
    name = os.fsdecode(database)
    uri = urlsplit(name) if name.startswith("file:") else None
    path = unquote(uri.path) if uri else name
    if path not in ("", ":memory:") and not (uri and "mode=memory" in uri.query):
        path = _database(router, os.path.realpath(path), _SQLITE_ENDINGS)
        database = f"file:{quote(os.fsencode(path))}?{uri.query}" if uri else path
    return call(database, *args, **options)


def _open_table(router: Router, call: Call, file: Any, *args: Any) -> Any:
    return call(_database(router, os.fsdecode(file), _DBM_ENDINGS), *args)


def _database(router: Router, path: str, endings: tuple[str, ...]) -> str:
    for ending in endings:
        with suppress(OSError):
            router.route(path + ending, Use.UPDATE)
    try:
        return str(router.route(path, Use.UPDATE))
    except PermissionError:
        return str(router.route(path, Use.READ))
    except OSError:
        return os.path.join(os.devnull, "missing")  # for the library's own error


def route_openfhe(router: Router, library: Any) -> dict[Any, Call]:
    """Changes its classes, and returns each of its functions' replacements."""
    for name in filter(_ON_A_FILE.fullmatch, dir(library.CryptoContext)):
        call = partial(_on_file, router, getattr(library.CryptoContext, name), _use(name))
        setattr(library.CryptoContext, name, staticmethod(call))
    for verb in ("Serialize", "Deserialize"):
        if kind := getattr(library, f"SchemeSwitchingData{verb}r", None):
            _route_switching(router, kind, verb)
    return {
        getattr(library, name): partial(_on_file, router, getattr(library, name), _use(name))
        for name in filter(_ON_A_FILE.fullmatch, dir(library))
    }


def _use(name: str) -> Use:
    return Use.OVERWRITE if name.startswith("Serialize") else Use.READ


def _on_file(router: Router, call: Call, use: Use, filename: Any, *args: Any, **named: Any) -> Any:
    if isinstance(filename, str | bytes):
        try:
            filename = router.route(filename, use)
        except OSError:
            filename = ""  # the library fails in its own way
    return call(filename, *args, **named)


def _route_switching(router: Router, kind: Any, verb: str) -> None:
    """It names its own files, so it works in a folder of ours."""
    folders: WeakKeyDictionary[Any, str] = WeakKeyDictionary()
    set_folder, call = kind.SetDataDirectory, getattr(kind, verb)

    @wraps(set_folder)
    def remember(self: Any, dir: str) -> None:
        set_folder(self, dir)
        folders[self] = dir

    @wraps(call)
    def routed(self: Any) -> None:
        folder = folders.get(self, _SWITCHING_FOLDER)
        with tempfile.TemporaryDirectory() as own:
            set_folder(self, own)
            for name in os.listdir(folder) if verb == "Deserialize" else ():
                actual = router.route(os.path.abspath(f"{folder}/{name}"), Use.READ)
                os.symlink(actual, f"{own}/{name}")
            call(self)
            for name in os.listdir(own) if verb == "Serialize" else ():
                shutil.copyfile(f"{own}/{name}", f"{folder}/{name}")

    kind.SetDataDirectory = remember
    setattr(kind, verb, routed)
