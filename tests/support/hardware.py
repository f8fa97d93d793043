"""Stand-ins for hardware that test machines lack."""

import json
import sys
import threading
import time
from contextlib import contextmanager
from pathlib import Path

from fhecast.profiler.host import Host
from fhecast.profiler.perf import Perf

POWERCAP = "sys/class/powercap"


def stand_in_perf(folder, **settings):
    script = write(folder, {"perf.json": json.dumps(settings)}) / "perf.py"
    script.write_text(Path(__file__).with_name("perf.py").read_text())
    return Perf(str(executable(folder / "perf", f'exec "{sys.executable}" -S "{script}" "$@"')))


def executable(path, shell_code):
    write(path.parent, {path.name: f"#!/bin/sh\n{shell_code}\n"})
    path.chmod(0o755)
    return path


def write(root, files):
    for name, content in files.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_text(f"{content}\n")
    return root


def rapl_zone(root, folder, name, limit=262_143_328_850):
    files = {"name": name, "energy_uj": 0, "max_energy_range_uj": limit}
    return write(root / POWERCAP / folder, files)


def set_energy(zone, microjoules):
    write(zone, {"next": int(microjoules)})
    (zone / "next").replace(zone / "energy_uj")


@contextmanager
def metered_host(root, watts=80, surge=None):
    """A host whose one package draws `watts`, and ten times that while the file `surge` exists."""
    zone, done = rapl_zone(root, "intel-rapl:0", "package-0"), threading.Event()

    def draw():
        joules, last = 0, time.monotonic()
        while not done.wait(0.002):
            now = time.monotonic()
            joules += (now - last) * watts * (10 if surge and surge.exists() else 1)
            last = now
            set_energy(zone, joules * 1e6)

    thread = threading.Thread(target=draw)
    thread.start()
    try:
        yield Host(root)
    finally:
        done.set()
        thread.join()


def fake_environment(root, real, shell_code, monkeypatch):
    """Points FHECAST_ENVS at an environment whose python runs the code, then the real one."""
    prefix, python = root / real.prefix.name, real.python
    libraries = f'LD_LIBRARY_PATH="{real.prefix}/lib"'
    executable(prefix / "bin" / "python", f'{shell_code}\n{libraries} exec "{python}" "$@"')
    (prefix / real.stamp.name).touch()
    monkeypatch.setenv("FHECAST_ENVS", str(root))
    return prefix
