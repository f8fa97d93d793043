import time

import pytest

from fhecast.libraries.registry import BACKENDS
from fhecast.profiler import energy
from fhecast.profiler.commands import Command, Supervisor
from fhecast.profiler.energy import NoMeterError, find_meter
from fhecast.profiler.host import Host
from fhecast.profiler.perf import Perf
from fhecast.profiler.powercap import Tally, package_zones
from fhecast.profiler.runner import run_job
from fhecast.profiler.worker import Worker
from fhecast.worker.protocol import PerfGate
from support.hardware import metered_host, rapl_zone, set_energy, stand_in_perf, write
from support.programs import small_job

POWER_EVENT = {"sys/bus/event_source/devices/power/events/energy-pkg": "event=0x02"}


def joules_of(root, zones, gains):
    tally = Tally(package_zones(Host(root)))
    tally.switch(True)
    for zone, joules in zip(zones, gains, strict=True):
        set_energy(zone, joules * 1e6)
    tally.switch(False)
    return tally.joules


def test_only_packages_are_summed(tmp_path):
    names = {
        "intel-rapl:0": "package-0",
        "intel-rapl:1": "package-1",
        "intel-rapl:0:0": "core",
        "intel-rapl:2": "psys",
        "intel-rapl-mmio:0": "package-0",
    }
    zones = [rapl_zone(tmp_path, folder, name) for folder, name in names.items()]
    assert joules_of(tmp_path, zones, (1, 2, 40, 80, 160)) == 3


@pytest.mark.parametrize(("vendor", "joules"), [("AuthenticAMD", 12), ("GenuineIntel", 24)])
def test_amds_chiplets_share_a_counter_and_intels_dies_do_not(tmp_path, vendor, joules):
    write(tmp_path, {"proc/cpuinfo": f"processor\t: 0\nvendor_id\t: {vendor}"})
    zones = [
        rapl_zone(tmp_path, f"intel-rapl:{n}", f"package-{n // 2}-die-{n % 2}") for n in range(4)
    ]
    assert joules_of(tmp_path, zones, (5, 5, 7, 7)) == joules


@pytest.mark.parametrize(("vendor", "watts"), [("AuthenticAMD", 100), ("GenuineIntel", 200)])
def test_perf_reads_an_amd_package_once(tmp_path, vendor, watts):
    packages = {0: 0, 1: 0, 16: 1, 24: 1}
    files = {
        f"sys/devices/system/cpu/cpu{cpu}/topology/physical_package_id": package
        for cpu, package in packages.items()
    }
    files["proc/cpuinfo"] = f"vendor_id\t: {vendor}"
    files["sys/bus/event_source/devices/power/cpumask"] = "0-1,16,24"
    host = Host(write(tmp_path, POWER_EVENT | files))
    assert find_meter(host, stand_in_perf(tmp_path, cpumask=list(packages))).idle_watts() == watts


def test_a_counter_that_wraps_twice_in_a_region_is_mended(tmp_path):
    zone = rapl_zone(tmp_path, "intel-rapl:0", "package-0", limit=10_000_000)
    tally = Tally([zone])
    with Worker(BACKENDS["clear"], 1) as worker, tally.switched_by(worker):
        gate, deadline = PerfGate(worker.control, worker.acks), time.monotonic() + 30
        set_energy(zone, 1e6)
        assert gate.switch(True)
        for joules in (6, 12, 18, 24):
            set_energy(zone, (1 + joules) % 10 * 1e6)
            while tally.joules != joules:
                assert time.monotonic() < deadline
                time.sleep(0.001)
        assert gate.switch(False)
        set_energy(zone, 9e6)
        assert gate.switch(False)
    assert tally.joules == 24


def test_a_counter_that_fails_in_a_region_gives_no_number(tmp_path):
    zone = rapl_zone(tmp_path, "intel-rapl:0", "package-0", limit=10_000_000)
    meter = find_meter(Host(tmp_path), Perf(None))
    with Supervisor(1) as worker, pytest.raises(NoMeterError, match="cannot be read"):
        meter.sample(worker, worker.add(Command(["rm", "-f", str(zone / "energy_uj")])))


def test_a_short_region_is_repeated_for_powercap(tmp_path):
    with metered_host(tmp_path, watts=80) as host:
        result = run_job(small_job(passes=("energy",)), host=host)
    (sample,) = result.cases[0].valid_samples("energy")
    assert sample.seconds >= 0.5
    assert result.cases[0].joules() == sample.joules / sample.calls
    assert result.meter == "powercap"
    assert [result.cases[0].watts(), result.idle_watts] == pytest.approx([80, 80], rel=0.3)


def test_perfs_power_event_serves_where_powercap_does_not(tmp_path):
    host = Host(write(tmp_path, POWER_EVENT))
    result = run_job(small_job(passes=("energy",)), host=host, perf=stand_in_perf(tmp_path))
    assert (result.meter, result.idle_watts) == ("perf", 50)
    assert result.cases[0].watts() == pytest.approx(50, rel=0.3)


def test_no_meter_means_no_number(tmp_path):
    result = run_job(small_job(passes=("energy",)), host=Host(tmp_path))
    assert (result.cases[0].joules(), result.unavailable) == (None, {"energy": energy.NO_METER})


def test_a_meter_for_root_only_names_the_remedy(tmp_path):
    (rapl_zone(tmp_path, "intel-rapl:0", "package-0") / "energy_uj").unlink()
    with pytest.raises(NoMeterError, match="chown"):
        find_meter(Host(write(tmp_path, POWER_EVENT)), stand_in_perf(tmp_path, denied=True))


def test_a_meter_that_stands_still_is_not_zero_joules(tmp_path):
    rapl_zone(tmp_path, "intel-rapl:0", "package-0")
    result = run_job(small_job(passes=("energy",)), host=Host(tmp_path))
    assert result.cases[0].joules() is None
    assert "stand still" in result.unavailable["energy"]
