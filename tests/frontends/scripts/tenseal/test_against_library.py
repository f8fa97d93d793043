"""The rehearsal against the real TenSEAL at full size, call by call."""

import json
import os
import runpy
import subprocess
from pathlib import Path

import numpy as np
import pytest

from fhecast.store.disk.paths import PACKAGE
from fhecast.store.environments.conda import Environment
from support.cpp import tool

pytestmark = pytest.mark.slow
TRIAL = Path(__file__).with_name("trial.py")
SEED, PROGRAMS = os.environ.get("FHECAST_TRIAL", "1 12").split()


def counters_in(folder):
    """A library whose functions count a call, and pass every word of it on to SEAL's."""
    symbols = [symbol for _, symbol in runpy.run_path(str(TRIAL))["SYMBOLS"]]
    words = [f"word{number}" for number in range(12)]
    typed = ", ".join(f"long {word}" for word in words)
    lines = [f"long calls[{len(symbols)}];", f"void (*targets[{len(symbols)}])({typed});"]
    lines += [
        f"void {symbol}({typed}) {{ calls[{n}]++; targets[{n}]({', '.join(words)}); }}"
        for n, symbol in enumerate(symbols)
    ]
    options = ["-x", "c", "-", "-shared", "-fPIC", "-fexceptions", "-o", folder / "counters.so"]
    compiler = tool("x86_64-conda-linux-gnu-g++")
    subprocess.run([compiler, *options], input="\n".join(lines), text=True, check=True)
    return folder / "counters.so"


@pytest.fixture(scope="module")
def steps(tmp_path_factory):
    """Pairs of the real and the rehearsed."""
    environment = Environment("tenseal")
    environment.build(print)
    variables = os.environ | {"PYTHONPATH": str(PACKAGE.parent), "PYTHONDONTWRITEBYTECODE": "1"}
    real, rehearsed = (
        subprocess.run(
            [environment.python, "-P", TRIAL, SEED, PROGRAMS, *library],
            env=variables,
            stdout=subprocess.PIPE,
            check=True,
        ).stdout.splitlines()[-1]
        for library in ([counters_in(tmp_path_factory.mktemp("counters"))], [])
    )
    return list(zip(json.loads(real), json.loads(rehearsed), strict=False))


def having(steps, name):
    found = [(real, own) for real, own in steps if name in real and name in own]
    assert len(found) > 4
    return found


def miss(real, own, name="values"):
    return np.abs(np.subtract(real["values"], own[name])).max()


@pytest.mark.parametrize("fact", ["code", "refused", "shape", "form", "calls"])
def test_it_refuses_the_same_and_makes_the_same_calls_and_ciphertexts(steps, fact):
    having(steps, fact)
    pairs = [(real["code"], real.get(fact), own.get(fact)) for real, own in steps]
    assert not [pair for pair in pairs if pair[1] != pair[2]]


def test_the_trial_meets_every_usual_refusal_and_hazard(steps):
    refusals = " ".join(real.get("refused", "") for real, _ in steps)
    usual = "scale out of bounds", "end of modulus", "scale mismatch", "transparent", "Galois"
    assert not [each for each in usual if each not in refusals]
    kinds = {kind for _, own in steps for kind in own.get("hazards", ())}
    assert kinds >= {"noise", "overflow", "scale", "fault"}


def test_serialized_sizes_are_within_two_percent(steps):
    for real, own in having(steps, "bytes"):
        assert own["bytes"] == pytest.approx(real["bytes"], rel=0.02), real["code"]


def test_integers_are_the_same_unless_the_noise_is_a_hazard(steps):
    exact = having(steps, "budget")
    assert not [
        real["code"] for real, own in exact if miss(real, own) and "noise" not in own["hazards"]
    ]
    doubts = [
        (own["budget"] - real["budget"], real["code"]) for real, own in exact if real["budget"]
    ]
    assert not [each for each in doubts if not -6 <= each[0] <= 2]
    assert np.mean([abs(bits) for bits, _ in doubts]) < 1


def test_reals_are_as_precise_as_is_said(steps):
    sound = [(real, own) for real, own in having(steps, "values") if "budget" not in real]
    ratios = [
        (miss(real, own, "exact") / own["error"], len(real["values"]), real["code"])
        for real, own in sound
        if not own["hazards"]
    ]
    # The real noise is not seeded, and a single value's may happen to be next to nothing.
    assert not [each for each in ratios if each[0] > 2 ** (6 if each[1] > 3 else 12)]
    assert np.mean([2**-3 < ratio < 2**3 for ratio, _, _ in ratios]) > 0.85
    assert 0.5 < np.median([ratio for ratio, _, _ in ratios]) < 2


def test_what_a_scale_or_a_packing_gets_wrong_is_wrong_in_the_same_way(steps):
    wrong = [(real, own) for real, own in steps if own.get("hazards") in (["scale"], ["fault"])]
    alike = [
        miss(real, own) < 0.1 * np.abs(own["values"]).max()
        for real, own in wrong
        if "budget" not in real
    ]
    assert len(alike) > 4
    assert np.mean(alike) > 0.7
