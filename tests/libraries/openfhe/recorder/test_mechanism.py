"""The recorder on a mock library, whose work is known exactly and whose time has a known floor."""

import os
import platform
import resource
import signal
import subprocess
import time
from pathlib import Path

import pytest

from fhecast.errors import InputError
from fhecast.ir.recording import OUTSIDE, Unrecordable
from fhecast.profiler.recorder import Recorder, Slowing, recipe

pytestmark = pytest.mark.slow

HERE = Path(__file__).parent
PAUSE = 0.01  # of each of the mock's pieces of work


def gcc(*arguments):
    compiler = Recorder.tool("gcc")
    runtime = compiler.parents[1] / "lib"
    options = ("-Wall", "-Wextra", "-Werror", f"-Wl,-rpath,{runtime},-rpath-link,{runtime}")
    subprocess.run([compiler, *options, *arguments], check=True)


@pytest.fixture(scope="module")
def program(tmp_path_factory):
    folder = tmp_path_factory.mktemp("a mock")
    library, program = folder / "libOPENFHEmock.so", folder / "program"
    gcc("-shared", "-fPIC", "-fopenmp", HERE / "mock_library.c", "-o", library)
    gcc("-pthread", HERE / "mock_program.c", library, "-o", program)
    return program


@pytest.fixture(scope="module")
def real(openfhe):
    return Recorder.for_environment(openfhe)


@pytest.fixture(scope="module")
def recorder(program, real):
    return Recorder.for_libraries((*real.libraries, program.with_name("libOPENFHEmock.so")))


@pytest.fixture
def record(recorder, program):
    def run(*steps, status=0, **mode):
        with recorder.session(**mode) as session:
            variables = session.variables() | {"OMP_WAIT_POLICY": "passive"}
            assert subprocess.run([program, *steps], env=variables).returncode == status
            return session.read()

    return run


def test_the_work_of_openmps_threads_and_tasks_is_the_operations(record):
    (row,) = record("operate", "threads").rows
    assert (row.op, row.calls, row.ring) == ("re_keygen", 3, 64)
    assert {kind: limbs for kind, limbs in row.work.items() if limbs} == {"ntt": 9, "sampling": 9}


def test_ordered_calls_are_not_merged(record):
    rows = record("sample", "operate", "sample", ordered=True).rows
    assert [(row.op, row.calls) for row in rows] == [(OUTSIDE, 1), ("re_keygen", 1), (OUTSIDE, 1)]


@pytest.mark.parametrize(
    ("steps", "samplings"), [("fork sample", 3), ("spawn sample", 3), ("exec", 2)]
)
def test_each_process_counts_once(record, steps, samplings):
    assert record("sample", *steps.split()).work["sampling"] == samplings


def test_counts_outlive_a_killed_process(record):
    assert record("operate", "kill", status=-signal.SIGKILL).operations == {"re_keygen": 1}


def test_a_journal_grows(record):
    assert len(record(*["sample"] * 130, ordered=True).rows) == 130


def test_times_are_exclusive_and_callers_are_found(record, program):
    started = time.monotonic()
    (row,) = record("operate", timed=True).rows
    assert row.seconds <= time.monotonic() - started
    assert min(row.work_seconds["ntt"], row.work_seconds["sampling"]) >= 3 * PAUSE
    caller = row.callers[0]
    named = [Recorder.tool("addr2line"), "-f", "-e", caller.file, hex(caller.address)]
    assert (Path(caller.file), subprocess.check_output(named).split()[0]) == (program, b"run")


@pytest.mark.parametrize(("slowed", "spared"), [("ntt", "sampling"), ("sampling", "ntt")])
def test_one_kind_alone_is_really_slowed(record, slowed, spared):
    started = time.monotonic()
    seconds = record("sample", timed=True, slow=(slowed, 40)).work_seconds
    assert seconds[spared] < 40 * PAUSE <= seconds[slowed] <= time.monotonic() - started


def test_only_the_calls_of_that_operation_and_ring_are_slowed(record):
    def seconds(*slowing):
        return record("operate", timed=True, slow_calls=[Slowing(*slowing)]).rows[0].seconds

    assert seconds("re_keygen", 10, 64) >= 10 * 6 * PAUSE
    assert max(seconds("re_keygen", 200, 128), seconds("rotate", 200)) < 200 * 6 * PAUSE
    with pytest.raises(InputError, match="Did you mean 'rotate'"):
        seconds("rotat", 2)


@pytest.mark.parametrize("slow", [("nt", 2), ("ntt", 0.5), ("ntt", float("nan"))])
def test_a_slowing_that_cannot_be_is_refused(record, slow):
    with pytest.raises(InputError, match=r"Did you mean 'ntt'|1 or more"):
        record(slow=slow)


def test_an_argument_of_another_type_is_a_reason_and_no_crash(record):
    with pytest.raises(Unrecordable, match="an argument has another type"):
        record("mistype", "mistype")


def test_a_journal_without_room_is_a_reason_and_no_crash(recorder, program):
    def limit_files():
        signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
        resource.setrlimit(resource.RLIMIT_FSIZE, (0, 0))

    with recorder.session() as session:
        variables = session.variables()
        subprocess.run([program, "sample"], env=variables, preexec_fn=limit_files, check=True)
        with pytest.raises(Unrecordable, match="out of room"):
            session.read()


def test_another_build_runs_and_is_reported(recorder, program, tmp_path):
    (tmp_path / "libOPENFHEmock.so").write_bytes(recorder.libraries[-1].read_bytes())
    other = Recorder((tmp_path / "libOPENFHEmock.so",), recorder.folder)
    with other.session() as session:
        subprocess.run([program, "operate"], env=session.variables(), check=True)
        with pytest.raises(Unrecordable, match="another build"):
            session.read()


def test_a_process_without_the_library_gains_only_the_recorder(real):
    def loaded():
        maps = subprocess.run(["cat", "/proc/self/maps"], capture_output=True, text=True)
        assert not maps.stderr
        return {Path(line.split()[-1]).name for line in maps.stdout.splitlines() if ".so" in line}

    before, variables = loaded(), dict(os.environ)
    with real.session() as session, session.applied():
        gained = {name for name in loaded() - before if not name.startswith(("libdl", "libpthr"))}
        assert (gained, session.read().rows) == ({"libfhecast_recorder.so"}, ())
    assert os.environ == variables


def test_an_unknown_build_is_refused(program):
    with pytest.raises(Unrecordable, match=r"no known function for multiply.*1\.2\.3 to 1\.6\.1"):
        Recorder.for_program(program)


def test_a_build_that_binds_its_own_calls_is_refused(real):
    def without_relocations(name, *arguments):
        command = [Recorder.tool(name), *arguments]
        return "" if name == "objdump" else subprocess.check_output(command, text=True)

    with pytest.raises(Unrecordable, match="without -Bsymbolic"):
        recipe().listing_for(real.libraries, without_relocations)


def test_a_static_build_is_refused(tmp_path):
    sources = HERE / "mock_library.c", HERE / "mock_program.c"
    gcc(
        "-fopenmp",
        "-rdynamic",
        "-Wl,--allow-multiple-definition",
        *sources,
        "-o",
        tmp_path / "static",
    )
    with pytest.raises(Unrecordable, match="static has OpenFHE linked statically"):
        Recorder.for_program(tmp_path / "static")


def test_a_program_without_the_library_is_refused():
    with pytest.raises(Unrecordable, match="sh loads no OpenFHE"):
        Recorder.for_program("/bin/sh")


def test_a_missing_compiler_is_a_reason(real, tmp_path, monkeypatch):
    monkeypatch.setenv("FHECAST_ENVS", str(tmp_path))
    monkeypatch.setattr("fhecast.store.environments.conda.package_manager", lambda: None)
    with pytest.raises(Unrecordable, match=r"needs a compiler.*micromamba"):
        Recorder.for_libraries(real.libraries)


def test_another_architecture_is_a_reason(real, monkeypatch):
    monkeypatch.setattr(platform, "machine", lambda: "aarch64")
    with pytest.raises(Unrecordable, match="only on x86-64"):
        Recorder.for_libraries(real.libraries)
