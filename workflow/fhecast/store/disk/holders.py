"""Names the processes that hold a lock. The kernel knows them, so the file itself stays empty."""

import re
from contextlib import suppress
from pathlib import Path

import psutil

# A waiter's line has an arrow before its kind.
_HELD = re.compile(r"^\d+: +FLOCK +\w+ +\w+ +(\d+) +\w+:\w+:(\d+) ", re.MULTILINE)
# Only a command's own name is taken, since its arguments may be private.
_KINDS = {
    r"(?:\0fhecast\.cli|(?:^|[/\0])fhecast)\0([a-z]+)(?:\0|$)": "fhecast {}",
    r"\0fhecast\.pipeline\.running\.step\0([a-z_]+)\.py(?:\0|$)": "the step '{}' of a run",
    r"[/\0](snakemake|fhecast\.pipeline\.running\.keeper)(?:\0|$)": "Snakemake",
}


def holders_of(lock: Path) -> str:
    """Such as 'process 4711 (fhecast measure)'."""
    found = []
    with suppress(OSError):
        inode = str(lock.stat().st_ino)
        for pid, held in _HELD.findall(Path("/proc/locks").read_text()):
            if held == inode:
                with suppress(psutil.Error):
                    found.append(f"process {pid} ({_kind(psutil.Process(int(pid)))})")
    return " and ".join(found) or "a process on another host, in a container, or hidden from you"


def _kind(process: psutil.Process) -> str:
    line = "\0".join(process.cmdline())
    for pattern, kind in _KINDS.items():
        if match := re.search(pattern, line):
            return kind.format(match[1])
    return "a program that uses fhecast"
