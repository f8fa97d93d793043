import pytest

from fhecast.errors import InputError
from fhecast.profiler import counters, perf
from fhecast.profiler.counters import DEFAULT_EVENTS, EventCounter, parse, split_events
from fhecast.profiler.perf import Perf
from fhecast.profiler.runner import run_job
from fhecast.store.counters import event_counts
from support.hardware import stand_in_perf
from support.programs import small_job


def counted(tool, **sampling):
    result = run_job(small_job(passes=("counters",), min_seconds=0.1, **sampling), perf=tool)
    assert result.status == "ok"
    assert result.cases[0].seconds().median > 0
    return result, result.cases[0]


def test_perfs_csv_is_read_in_all_its_forms():
    rows = parse(
        "# started on Thu Jan  1 00:00:00 2026\n\nEvents enabled\n"
        "1200;;instructions:u;500;62.50;2.00;insn per cycle\n"
        ";;;;;0.31;stalled cycles per insn\n"
        "12,50;msec;task-clock;500;100,00;;\n"
        "<not supported>;;branches;0;100.00;;\n"
        "<not counted>;;cpu_atom/branches/u;0;0.00;;\n"
        "0;;context-switches:u;500;100.00;;\n"
    )
    assert [(row.event, row.value, row.running, row.reason) for row in rows] == [
        ("instructions", 1200, 0.625, None),
        ("task-clock", 12.5, 1, None),
        ("branches", None, None, counters.NO_COUNTER),
        ("cpu_atom/branches/", None, 0, counters.NOT_COUNTED),
        ("context-switches", None, 1, counters.KERNEL_ONLY),
    ]


def test_a_raw_event_keeps_its_commas():
    events = split_events("cycles, cpu/event=0x3c,umask=0/u,faults,cycles")
    assert events == ("cycles", "cpu/event=0x3c,umask=0/u", "faults")


@pytest.mark.slow
@pytest.mark.parametrize("registers", [4, 3, 1])
def test_all_events_are_counted_with_no_multiplexing(tmp_path, registers):
    _, case = counted(stand_in_perf(tmp_path, counters=registers))
    rows = [row for sample in case.valid_samples("counters") for row in sample.counters]
    assert sorted(row.event for row in rows) == sorted(DEFAULT_EVENTS)
    assert {row.running for row in rows} == {1}


def test_only_the_region_is_counted(tmp_path):
    _, case = counted(stand_in_perf(tmp_path), events=("instructions", "cpu-cycles"))
    (sample,) = case.valid_samples("counters")
    assert 1 <= sample.counters[0].value / 6e9 / sample.seconds < 1.5
    assert case.counters()["ipc"] == pytest.approx(2)
    assert case.counters()["instructions"] == sample.counters[0].value / sample.calls


def test_a_hybrid_cpus_rows_are_weighted_by_their_running_shares():
    rows = parse(
        "1000;;cpu_core/instructions/u;500;70.00;;\n"
        "400;;cpu_atom/instructions:u/;500;25.00;;\n"
        "200;;cpu_lowpower/instructions/;500;5.00;;\n"
        "90;;cpu_core/branches/;500;100.00;;\n"
        "<not counted>;;cpu_atom/branches/;0;0.00;;\n"
        "80;;cpu_core/dTLB-loads/;500;50.00;;\n"
        "<not supported>;;cpu_atom/dTLB-loads/;0;100.00;;\n"
        "60;;cpu_core/slots/;500;50.00;;\n"
        "30;;cache-misses;500;50.00;;\n"
    )
    assert event_counts(rows) == {
        "cpu_core/instructions/": 700,
        "cpu_atom/instructions/": 100,
        "cpu_lowpower/instructions/": 10,
        "instructions": 810,
        "cpu_core/branches/": 90,
        "cpu_atom/branches/": 0,
        "branches": 90,
        "cpu_core/dTLB-loads/": 40,
        "cpu_atom/dTLB-loads/": None,
        "dTLB-loads": None,
        "cpu_core/slots/": 30,
        "cache-misses": 30,
    }


@pytest.mark.parametrize("registers", [4, 1])
def test_a_hybrid_cpu_gives_each_kind_of_core_and_the_total(tmp_path, registers):
    kinds = {"cpu_core": (0.75, 1), "cpu_atom": (0.25, 0.5)}
    tool = stand_in_perf(tmp_path, hybrid=kinds, counters=registers)
    _, case = counted(tool, events=("instructions", "cpu-cycles"))
    sample, counts = case.valid_samples("counters")[0], case.counters()
    assert [row.running for row in sample.counters[:2]] == [0.75, 0.25]
    at_full_pace = sample.counters[0].value / sample.calls
    assert counts["cpu_atom/instructions/"] == pytest.approx(0.125 * at_full_pace)
    assert counts["instructions"] == pytest.approx(0.875 * at_full_pace)
    assert counts["ipc"] == counts["instructions"] / counts["cpu-cycles"]


def test_a_perf_of_the_users_own_is_used(tmp_path, monkeypatch):
    stand_in_perf(tmp_path)
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("FHECAST_PERF", "perf")
    _, case = counted(None, events=("instructions", "cpu-cycles"))
    assert case.counters()["ipc"] == pytest.approx(2)
    monkeypatch.setenv("FHECAST_PERF", "perf.json")
    with pytest.raises(InputError, match=r"FHECAST_PERF names perf\.json, which is no program"):
        Perf()


@pytest.mark.parametrize(
    ("settings", "reason"),
    [
        (None, perf.MISSING),
        ({"denied": True}, perf.DENIED),
        ({"virtual": True}, counters.NO_COUNTER),
    ],
)
def test_each_lack_has_its_own_reason_and_timing_goes_on(tmp_path, settings, reason):
    result, case = counted(stand_in_perf(tmp_path, **settings) if settings else Perf(None))
    assert result.unavailable["instructions"] == reason
    assert "instructions" not in case.counters()


def test_a_perf_that_cannot_attach_does_not_hang_the_worker(tmp_path):
    result, _ = counted(stand_in_perf(tmp_path, no_attach=True))
    assert result.unavailable == {"counters": perf.DENIED}


def test_an_unknown_event_does_not_take_the_others_with_it(tmp_path):
    counter = EventCounter(stand_in_perf(tmp_path), ["bogus", "instructions"])
    assert (counter.unavailable, counter.passes) == (
        {"bogus": counters.UNKNOWN_EVENT},
        [["instructions"]],
    )


def test_the_real_perf_counts_the_workers_cpu_time(monkeypatch):
    if reason := EventCounter(Perf(), ["task-clock"]).unavailable:
        pytest.skip(reason["task-clock"])
    monkeypatch.setenv("LC_ALL", "de_DE.UTF-8")
    _, case = counted(Perf(), events=("task-clock",))
    (sample,) = case.valid_samples("counters")
    assert sample.counters[0].value / 1000 == pytest.approx(sample.cpu_seconds, rel=0.3)
