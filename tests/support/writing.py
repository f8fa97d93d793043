"""The ways in which a script touches files, and a runner that prints what each of them gives.

As a program: SCRATCH HOW SNIPPETS, where HOW is `real`, `journaled` or `diverted`. Each snippet
runs in the folder of its number. It first gives up any privilege, so that modes bind root too.
"""

import ctypes
import json
import os
import random
import sys
import tempfile
from pathlib import Path

_CAPABILITY_VERSION = 0x20080522

PRELUDE = """
import csv, dbm, glob, gzip, io, json, logging, os, pickle, shelve, shutil, sqlite3, sys
import tarfile, tempfile, zipfile
import numpy as np
from pathlib import Path
"""

# `a`, `b`, `in/c` and `in/deep/d` are files; see `plant`.
WAYS = [
    *(
        f"with open({name!r}, {mode!r}) as f: f.write('new')"
        for name in ("a", "fresh", "link", "dangling", "folder-link/c", "in", "no/such", "a/x")
        for mode in ("w", "a", "x", "r+", "w+", "a+")
    ),
    "open('locked', 'w')",
    "open('shut/fresh', 'w')",
    "os.remove('shut/e')",
    "open('shut/e', 'a').write('new')",
    "os.chmod('shut', 0o755); os.remove('shut/e')",
    "open('shut/e', 'w').write('new'); os.remove('shut/e')",
    "open('loop', 'w')",
    "open('', 'w')",
    "open(b'a', 'wb').write(b'new'); say(os.listdir(b'in/deep'))",
    "open(os.path.abspath('in/../a'), mode='w').write('new')",
    "open('a', 'w', opener=lambda name, flags: os.open(name, flags)).write('new')",
    "io.open('a', 'w').write('new'); io.FileIO('b', 'a').write(b'new')",
    "say(isinstance(open('a', 'rb', 0), io.FileIO), open('a').name)",
    "with open('fresh', 'w') as f: f.write('new')\nos.replace(f.name, 'a')",
    "os.write(os.open('a', os.O_WRONLY), b'N'); os.open('fresh', os.O_CREAT, 0o600)",
    "os.open('a', os.O_RDONLY | os.O_TRUNC)",
    "d = os.open('in', os.O_RDONLY); os.unlink('c', dir_fd=d); say(os.listdir(d))",
    "d = os.open('in', os.O_RDONLY); os.rename('c', 'deep/d', src_dir_fd=d, dst_dir_fd=d)",
    "Path('a').write_text('new'); Path('fresh').touch(); Path('b').unlink()",
    "Path('x/y').mkdir(parents=True); Path('a').rename('x/y/a'); say(sorted(Path().rglob('a')))",
    "Path('a').chmod(0o600); Path('fresh').symlink_to('b'); say(Path('fresh').resolve().name)",
    "np.save('in/c', [1]); np.savez('z', v=[2]); say(np.load('in/c.npy'), np.load('z.npz')['v'])",
    "np.arange(3).tofile('a'); np.savetxt('b', [4]); say(np.fromfile('a', int), np.loadtxt('b'))",
    "m = np.memmap('a', mode='r+'); m[0] = 65; m.flush(); np.memmap('b', mode='w+', shape=2)",
    "pickle.dump(1, open('a', 'wb')); json.dump(2, open('b', 'w')); say(json.load(open('b')))",
    "csv.writer(open('a', 'a')).writerow([1, 2]); say(pickle.loads(pickle.dumps(open)) is open)",
    "with gzip.open('a', 'wt') as f: f.write('new')\nsay(gzip.open('a').read()); os.remove('a')",
    "shutil.unpack_archive(shutil.make_archive('z', 'gztar', 'in'), 'to'); os.remove('z.tar.gz')",
    "shutil.unpack_archive(shutil.make_archive('z', 'zip', 'in'), 'to'); os.remove('z.zip')",
    "shutil.copy('a', 'b'); shutil.copy2('a', 'in'); say(os.path.getmtime('in/a'))",
    "shutil.copy('a', 'link')",
    "shutil.copytree('in', 'to'); shutil.copytree('to', 'in/deep', dirs_exist_ok=True)",
    "shutil.move('in', 'to'); open('to/deep/d', 'a').write('new'); os.mkdir('in')",
    "shutil.rmtree('in'); os.makedirs('in/deep')",
    "open('in/deep/fresh', 'w'); shutil.rmtree('in')",
    "os.mkdir('in')",
    "os.makedirs('in/deep', exist_ok=True); os.mkdir('x'); os.rmdir('empty')",
    "os.rmdir('in')",
    "os.rename('empty', 'in')",
    "say(open('a').read()); os.remove('a'); os.remove('link'); say(os.access('a', os.R_OK))",
    "os.rename('a', 'b'); os.rename('a', 'b')",
    "os.chmod('a', 0o400); os.utime('b', (5, 6)); os.truncate('in/c', 1); say(os.stat('b')[8])",
    "f = open('a'); os.fchmod(f.fileno(), 0o600); os.utime(f.fileno(), (5, 6))",
    "os.link('a', 'fresh'); open('fresh', 'a').write('new')",
    "os.symlink(os.path.abspath('in'), 'to'); open('to/c', 'w').write('new')",
    "os.mkfifo('pipe'); f = os.open('pipe', os.O_RDWR); os.write(f, b'x'); say(os.read(f, 1))",
    "os.mkdir('x'); os.chdir('x'); open('../a', 'w'); open('y', 'w'); say(os.getcwd()[-2:])",
    "os.chdir('in'); open('c', 'w'); os.chdir('deep'); os.remove('d'); say(os.listdir())",
    "open('in/e', 'w'); say(sorted(glob.glob('in/*')), sorted(map(str, Path('in').iterdir())))",
    "with tempfile.NamedTemporaryFile(dir='.') as f: say(os.path.exists(f.name))",
    "with tempfile.TemporaryDirectory(dir='in') as d: Path(d, 'x').write_text('new')",
    "with tempfile.TemporaryFile(dir='.') as f: f.write(b'new')",
    "f, name = tempfile.mkstemp(); os.write(f, b'new'); shutil.move(name, 'a')",
    *(
        f"c = sqlite3.connect({target}); c.execute('pragma journal_mode=wal')\n"
        "c.execute('create table if not exists t(x)'); c.execute('insert into t values (1)')\n"
        "c.commit(); say(c.execute('select * from t').fetchall()); c.close()"
        for target in ("'db'", "Path('fresh')", "'file:db?mode=rw', uri=True", "':memory:'")
    ),
    *(
        "class Own(sqlite3.Connection):\n"
        "    def __init__(self, *args, **named): super().__init__(*args, **named); self.x = 1\n"
        f"c = {opening}; c.execute('pragma synchronous=off'); c.execute('update t set x = 8')\n"
        "c.commit(); say(type(c), type(c) is sqlite3.Connection, isinstance(c, sqlite3.Connection))"
        "\nsay(sqlite3.connect('db').execute('select * from t').fetchall()); c.close()"
        for opening in (
            "sqlite3.Connection('db')",
            "sqlite3.dbapi2.Connection(database='file:db', uri=True)",
            "Own('db')",
            "sqlite3.connect(database='db')",
            "sqlite3.connect('db', factory=Own)",
            "sqlite3.connect('db', 5, 0, None, True, Own)",
            "sqlite3.connect('db', factory=lambda name, **_: sqlite3.Connection(name))",
        )
    ),
    "sqlite3.connect('no/such')",
    "with shelve.open('s') as s: s['n'] = s.get('n', 0) + 1; say(s['n'])\n"
    "for name in glob.glob('s.*') + glob.glob('s'): os.remove(name)",
    "import logging.handlers as h; log = logging.Logger('x')\n"
    "log.addHandler(h.RotatingFileHandler('a', maxBytes=9, backupCount=1)); log.error('newest')",
    "open('/dev/null', 'w').write('x'); print('to the terminal', file=open('/dev/stderr', 'a'))",
    "if not os.fork(): os.write(os.open('a', os.O_WRONLY), b'N'); os._exit(0)\nos.wait()",
    "Path('made.py').write_text('x = 1'); sys.path.append(os.getcwd()); import made; say(made.x)",
]

WAYS_OF_PACKAGES = [
    "import pandas as pd; pd.DataFrame({'x': [1]}).to_csv('a'); say(pd.read_csv('a').shape)",
    "from matplotlib.figure import Figure; Figure((1, 1)).savefig('a', format='png')",
]

_MOVES = [
    "open({0}, 'w').write({2})",
    "open({0}, 'a').write({2})",
    "open({0}, 'x').write({2})",
    "os.mkdir({0})",
    "os.remove({0})",
    "os.rmdir({0})",
    "shutil.rmtree({0})",
    "os.rename({0}, {1})",
    "os.symlink({0}, {1})",
    "shutil.copy({0}, {1})",
]
_NAMES = [
    "a",
    "b",
    "x",
    "in",
    "in/c",
    "in/deep",
    "in/deep/d",
    "in/x",
    "x/c",
    "x/deep",
    "empty",
    "link",
    "folder-link/c",
]


def random_way(seed):
    draw = random.Random(seed)
    moves = (
        draw.choice(_MOVES).format(*map(repr, [*draw.sample(_NAMES, 2), str(step)]))
        for step in range(12)
    )
    return "\n".join(f"try: {move}\nexcept OSError: say({move!r})" for move in moves)


def plant(folder):
    import sqlite3

    for name in ("in/deep", "empty", "shut"):
        (folder / name).mkdir(parents=True)
    for name in ("a", "b", "in/c", "in/deep/d", "locked", "shut/e"):
        (folder / name).write_text(f"old {name}")
        os.utime(folder / name, (1, 2))
    for name, target in {"link": "a", "dangling": "z", "folder-link": "in", "loop": "loop"}.items():
        (folder / name).symlink_to(target)
    database = sqlite3.connect(folder / "db")
    database.executescript("pragma synchronous=off; create table t(x); insert into t values (7)")
    database.close()
    (folder / "locked").chmod(0o444)
    (folder / "shut").chmod(0o555)


def tree(folder, *, times=False):
    """Every name below a folder, with its mode and what it holds."""
    found = {}
    for parent, folders, files in os.walk(folder):
        for path in (Path(parent, name) for name in folders + files):
            held = path.read_bytes().hex() if path.is_file() else None
            held = os.path.basename(os.readlink(path)) if path.is_symlink() else held
            facts = path.lstat()
            found[os.path.relpath(path, folder)] = [
                facts.st_mode,
                held,
                times and facts.st_mtime_ns,
            ]
    return found


def _outcome(snippet, folder):
    said = []
    os.chdir(folder)
    try:
        exec(PRELUDE + snippet, {"say": lambda *values: said.append(repr(values))})
    except Exception as error:
        said.append(repr((type(error), getattr(error, "filename", None))))
    return {"said": said, "files": tree(folder)}


def _main(scratch, how, snippets):
    from fhecast.frontends.scripts.diversion import divert

    header, none = (ctypes.c_uint32 * 2)(_CAPABILITY_VERSION, 0), (ctypes.c_uint32 * 6)()
    assert ctypes.CDLL(None).capset(header, none) == 0
    root, ways = Path.cwd(), json.loads(Path(snippets).read_text())
    if how != "real":
        divert(scratch, tempfile.mkdtemp(dir=scratch), is_journaled=how == "journaled")
    print(json.dumps([_outcome(way, root / str(number)) for number, way in enumerate(ways)]))


if __name__ == "__main__":
    _main(*sys.argv[1:])
