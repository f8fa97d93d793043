"""Package energy through RAPL, from powercap or from perf's power events."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, Protocol

from fhecast.profiler import counters
from fhecast.profiler.host import Host, cpus_in
from fhecast.profiler.perf import CSV, Perf, PerfError, gated_sample
from fhecast.profiler.powercap import CounterError, Tally, package_zones
from fhecast.profiler.worker import Region, Worker
from fhecast.store.counters import Counter

# RAPL updates about once a millisecond, so shorter regions are repeated, as in CryptOracle.
MIN_SECONDS = 0.5
# A script is not repeated, since its set-up may take far longer than its calls.
_BRIEFEST_SECONDS = 0.05
NO_METER = (
    "This machine exposes no RAPL energy counters, as is usual in a virtual machine. "
    "Measure on an Intel or AMD machine's bare metal."
)
UNREADABLE = (
    "RAPL is readable by root only, since its readings can leak other users' secrets "
    "(CVE-2020-8694). To let yourself alone read it, run "
    "`sudo chown $USER /sys/class/powercap/intel-rapl:*/energy_uj`."
)
NOT_PERMITTED = (
    "perf may not read RAPL, whose readings can leak other users' secrets (CVE-2020-8694). Give "
    "CAP_PERFMON to a perf that you alone may run, and name it in FHECAST_PERF."
)
TOO_BRIEF = (
    f"The calls take under {_BRIEFEST_SECONDS:g} s in all, too little for RAPL, which advances "
    "once a millisecond. Repeat them in the script."
)

_PACKAGE_EVENT = "power/energy-pkg/"
_POWER_PMU = Path("sys/bus/event_source/devices/power")


class NoMeterError(Exception):
    """The message is stored as the reason why energy is unavailable."""


class Meter(Protocol):
    name: str

    def sample(self, worker: Worker, region: Region) -> tuple[dict[str, Any], float]:
        """The worker's timing of one sample, and the joules of all packages meanwhile."""

    def idle_watts(self) -> float: ...


def find_meter(host: Host, perf: Perf) -> Meter:
    zones = package_zones(host)
    files = ("energy_uj", "max_energy_range_uj")
    if zones and all((host.read(zone / file) or "").isdigit() for zone in zones for file in files):
        return PowercapMeter(zones)
    has_event = (host.root / _POWER_PMU / "events/energy-pkg").exists()
    if has_event:
        try:
            return PerfMeter(perf, _cpus_to_meter(host))
        except PerfError as error:
            if perf.path is None and not zones:
                raise NoMeterError(str(error)) from error
    raise NoMeterError(UNREADABLE if zones else NOT_PERMITTED if has_event else NO_METER)


class PowercapMeter:
    name = "powercap"

    def __init__(self, zones: list[Path]) -> None:
        self._zones = zones

    def sample(self, worker: Worker, region: Region) -> tuple[dict[str, Any], float]:
        with self._tally() as tally, tally.switched_by(worker):
            timing = gated_sample(worker, region.lasting(MIN_SECONDS))
        return _long_enough(timing), _advanced(tally.joules)

    def idle_watts(self) -> float:
        with self._tally() as tally:
            seconds = tally.count_for(MIN_SECONDS)
        return _advanced(tally.joules) / seconds

    @contextmanager
    def _tally(self) -> Iterator[Tally]:
        try:
            yield Tally(self._zones)
        except CounterError as error:
            raise NoMeterError(f"RAPL's counter cannot be read: {error}.") from error


class PerfMeter:
    """The kernel mends wraps and sums the sockets. Energy is counted machine-wide."""

    name = "perf"

    def __init__(self, perf: Perf, cpus: list[int]) -> None:
        only = ("-C", ",".join(map(str, cpus))) if cpus else ()
        self._perf, self._selection = perf, ("-a", *only, "-e", _PACKAGE_EVENT)
        self._joules_while("true")

    def sample(self, worker: Worker, region: Region) -> tuple[dict[str, Any], float]:
        region = region.lasting(MIN_SECONDS)
        timing, rows = counters.count(self._perf, worker, region, self._selection)
        return _long_enough(timing), _advanced(_joules(rows))

    def idle_watts(self) -> float:
        return _advanced(self._joules_while("sleep", str(MIN_SECONDS))) / MIN_SECONDS

    def _joules_while(self, *command: str) -> float:
        done = self._perf.run("stat", *CSV, *self._selection, *command)
        return _joules(counters.parse(done.stderr))


def _cpus_to_meter(host: Host) -> list[int]:
    """One for each package, where the kernel offers its counter again for each chiplet."""
    if not host.meters_whole_packages():
        return []
    packages: dict[str | None, int] = {}
    for cpu in cpus_in(host.read(_POWER_PMU / "cpumask") or ""):
        package = host.read(f"sys/devices/system/cpu/cpu{cpu}/topology/physical_package_id")
        packages.setdefault(package, cpu)
    return list(packages.values())


def _long_enough(timing: dict[str, Any]) -> dict[str, Any]:
    if timing["seconds"] < _BRIEFEST_SECONDS:
        raise NoMeterError(TOO_BRIEF)
    return timing


def _joules(rows: list[Counter]) -> float:
    values = [row.value for row in rows if row.event == _PACKAGE_EVENT and row.value is not None]
    if not values:
        raise PerfError("perf did not count the package's energy.")
    return sum(values)


def _advanced(joules: float) -> float:
    """Some hypervisors expose counters that stand still, which is no measurement of zero."""
    if joules <= 0:
        raise NoMeterError("The RAPL counters stand still. Measure on bare metal.")
    return joules
