"""The description of a machine, as it is stored with every result."""

import hashlib
import re

from fhecast.store.formats import Record


class Machine(Record):
    cpu: str
    architecture: str
    logical_cpus: int
    cores: int | None
    sockets: int | None
    smt: bool | None
    governor: str | None
    caches: dict[str, int]  # bytes in one cache of each kind
    memory_bytes: int
    virtual: bool
    kernel: str
    label: str | None = None  # its name, where that is not made from the CPU's

    @property
    def name(self) -> str:
        if self.label:
            return self.label
        model = re.sub(r"\((R|TM)\)|\bCPU\b|\bProcessor\b|\d+-Core|@.*", "", self.cpu)
        return f"{re.sub(r'[^a-z0-9]+', '-', model.lower()).strip('-')}-{self.logical_cpus}cpu"

    @property
    def fingerprint(self) -> str:
        """Equal for machines that are alike, whatever their kernel and host name."""
        gibibytes = round(self.memory_bytes / 2**30)
        traits = (self.cpu, self.logical_cpus, self.smt, sorted(self.caches.items()), gibibytes)
        return hashlib.sha256(repr(traits).encode()).hexdigest()[:12]
