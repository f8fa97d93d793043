"""`predict --json` from the shipped calibration. Naming its machine keeps this one out of it."""

import json
import zlib
from collections import Counter

import pytest

import fhecast as fc
from pinned.pinning import HERE, REPINS, Pins, output_of, run

PINS = Pins("forecasts")
UNENCRYPTED = {"clear", "aes", "native"}
# Left out of a pin where a forecast has them, which halves the file.
USUAL = {
    **dict.fromkeys(["size", "level", "degree", "approximation_error", "domain", "word_bits"]),
    **dict.fromkeys(["adder", "round_trips"]),
    **dict.fromkeys(["reduced", "synthetic", "synthetic_inputs", "insecure"], False),
    "arguments": {},
    "notes": [],
    "lines": [],
    "by_threads": [],
    "transfer_seconds": None,
    "bytes_per_second": None,
    "hazards": [],
    "probed": False,
    "extrapolated": False,
    "threads": 1,
    "machine": "amd-epyc-2cpu",
    "calibration": "reference",
    "model": "level-aware",
    "energy_source": "modelled",
    "energy_machine": "ryzen-9-7950x",
}
SIZES = (
    "evaluation_keys key_bytes bytes_per_key public_key_bytes ciphertext_bytes input_bytes "
    "output_bytes"
)
# Their own sizes take long to plan.
SMALLER = {
    "study/rectangular": 16,
    "t2/neural-network": 4,
    "vip/bubble-sort": 4,
    "vip/dot-product": 8,
    "vip/linear-regression": 8,
    "vip/poly-regression": 8,
}
QUICK = ("micro/logistic", "t2/chi-squared", "emu/gcd", "vip/hamming-distance", "table3/matmul")
VARIANTS = [
    "micro/logistic --threads 2",
    "micro/logistic --model additive",
    "micro/logistic --keep-levels --depth 12",
    "micro/logistic --security 256",
    "micro/logistic --log-n 12 --slots 2048",
    "micro/logistic --machine ryzen-9-7950x --threads 8",
    "micro/sign --bootstrap --depth 10",
    "micro/logistic --backend openfhe-bfv",
    *(f"micro/logistic --backend {backend}" for backend in sorted(UNENCRYPTED)),
    "primitives/mult --level 3",
    "primitives/bootstrap --backend tenseal-ckks",
    "table3/matmul --machine i9-13900k",
    "t2/chi-squared --backend openfhe-bfv --threads 2",
    "t2/chi-squared --backend openfhe-bgv --threads 2",
    "t2/chi-squared --backend openfhe-gates --threads 2",
    "t2/chi-squared --backend concrete --threads 2",
    "t2/chi-squared --backend openfhe-ckks",
    "t2/hamming --word-bits 4",
    "t2/euclidean --plain-modulus 786433",
    "emu/gcd --threads 2",
    "emu/gcd --reveal-branches",
    "emu/gcd --backend openfhe-ckks",
    "emu/sort --memory file",
    "units/add --adder prefix --word-bits 16",
    "programs/counts.csv",
    "programs/counts.csv --backend tenseal-ckks",
    "programs/counts.yaml --threads 2",
    "programs/kernel.py:energy",
    "programs/kernel.py:largest --backend openfhe-gates",
    "programs/kernel.py:largest --backend openfhe-bfv",
]
SCRIPTS = [
    "newton.py",
    "newton.py --threads 2",
    "bfv_statistics.py",
    "bgv_polynomial.py",
    "bootstrap_loop.py",
    "gates_maximum.py",
    "matrix_vector.py",
    "two_contexts.py",
]


def built_in():
    for program in json.loads(output_of("list", "--json")):
        name = program["name"]
        marks = [] if name in QUICK else [pytest.mark.slow]
        for backend in sorted(set(program["backends"]) - UNENCRYPTED):
            yield pytest.param(name, backend, marks=marks, id=f"{name}-{backend}")


def condensed(forecast):
    """A breakdown's rows become a checksum of their calls, and sums of their seconds."""
    pin = {
        name: forecast.get(name, "absent")
        for name in forecast | USUAL
        if name not in USUAL or forecast.get(name, "absent") != USUAL[name]
    }
    rows, seconds = pin["breakdown"], Counter()
    for row in rows:
        seconds[row["operation"]] += row["seconds"]
    calls = json.dumps([row | {"seconds": None} for row in rows], sort_keys=True)
    by_place = sum(place * row["seconds"] for place, row in enumerate(rows, 1))
    pin["breakdown"] = [f"{zlib.crc32(calls.encode()):08x}", by_place, dict(seconds)]
    if "functions" not in pin and "lines" in pin:
        pin["lines"] = condensed_lines(pin["lines"])
    if set(pin["memory"]) == set(SIZES.split()):
        pin["memory"] = [pin["memory"][name] for name in SIZES.split()]
    return pin


def condensed_lines(rows):
    """As a breakdown's. Moving or rewording a built-in program's lines keeps it."""
    counts = json.dumps([row["count"] for row in rows])
    by_place = sum(place * row["seconds"] for place, row in enumerate(rows, 1))
    return [f"{zlib.crc32(counts.encode()):08x}", by_place]


def predicted(*arguments):
    """Later options beat the two that come first."""
    status, output, errors = run(
        "predict", "--machine=reference", "--threads=1", *arguments, "--json"
    )
    assert status in (0, 2), errors
    return condensed(json.loads(output)) if status == 0 else "refused"


@pytest.mark.parametrize(("program", "backend"), list(built_in()))
def test_a_built_in_program(program, backend, no_data):
    size = ["--size", SMALLER[program]] if program in SMALLER else []
    PINS.check(f"{program} on {backend}", predicted(program, "--backend", backend, *size))


@pytest.mark.parametrize("arguments", VARIANTS)
def test_options_and_own_files(arguments, monkeypatch):
    monkeypatch.chdir(HERE)
    PINS.check(arguments, predicted(*arguments.split()))


@pytest.mark.parametrize(
    "arguments", [SCRIPTS[0], *(pytest.param(s, marks=pytest.mark.slow) for s in SCRIPTS[1:])]
)
def test_a_script(arguments, monkeypatch):
    # Whether there is time to try advice depends on the machine.
    monkeypatch.setattr("fhecast.api.advice.tried_advice", lambda *_: [])
    monkeypatch.chdir(HERE.parent / "frontends/scripts/openfhe/examples")
    name, forecast = f"--script {arguments}", predicted("--script", *arguments.split())
    # The errors of a series and a bootstrap are drawn from the library, which takes no seed.
    if not REPINS and (bits := PINS.values[name]["precision_bits"]) is not None:
        assert forecast["precision_bits"] == pytest.approx(bits, abs=2)
        forecast["precision_bits"] = bits
    PINS.check(name, forecast)


@pytest.mark.slow
@pytest.mark.parametrize("program", ["workloads/cifar10", "workloads/logreg"])
def test_a_workload_on_outside_data(program, mirror):
    PINS.check(f"{program} with outside data", predicted(program))


def test_the_function_gives_the_commands_forecast():
    forecast = fc.predict("micro/logistic", machine="reference", threads=1)
    pinned = PINS.values["micro/logistic on openfhe-ckks"]
    for name in ("seconds", "seconds_low", "seconds_high", "joules", "peak_bytes", "operations"):
        assert getattr(forecast, name) == pytest.approx(pinned[name], rel=1e-6)
