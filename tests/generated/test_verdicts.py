"""A small part of the benchmark `verdicts`, and the rules by which it counts."""

import pytest

from generated import verdicts
from generated.cases import DEVELOPMENT, generate
from generated.truths import Truth, judge, truth_of
from generated.verdicts import Verdict, miss, verdict_of

# Cheap ones, far from the edge of their noise: a real run draws new keys.
SEEDS = {
    0: ("CKKS", "right"),
    35: ("CKKS", "wrong"),
    30: ("CKKS", "throws"),
    70: ("BFV", "right"),
    4: ("BFV", "wrong"),
    12: ("BFV", "aborts"),
    18: ("BGV", "right"),
    10: ("BGV", "wrong"),
    71: ("gates", "throws"),
}


@pytest.mark.slow
@pytest.mark.parametrize("seed", SEEDS)
def test_a_real_run_bears_the_verdict_out(seed, tmp_path):
    case = generate(seed)
    truth, verdict = truth_of(case, tmp_path), verdict_of(case, tmp_path)
    assert (case.scheme, truth.outcome) == SEEDS[seed]
    assert miss(truth, verdict) is None, (truth, verdict)
    assert truth.line is None or verdict.names(truth.line)


def test_a_seed_always_gives_the_same_script():
    texts = [generate(seed).text for seed in DEVELOPMENT[:20]]
    assert texts == [generate(seed).text for seed in DEVELOPMENT[:20]]
    assert len(set(texts)) == len(texts)


@pytest.mark.parametrize(
    ("seed", "factor", "outcome"),
    [
        (0, 1 + 1e-6, "right"),
        (0, 1.001, "imprecise"),
        (0, 1.1, "wrong"),
        (0, float("nan"), "wrong"),
        (70, 1, "right"),
        (70, -1, "wrong"),
    ],
)
def test_what_a_script_prints_is_held_to_its_answer(seed, factor, outcome):
    case = generate(seed)
    output = "\n".join(f"result {(rows[0] * factor).tolist()}" for rows in case.answers)
    assert judge(case, output).outcome == outcome


@pytest.mark.parametrize(
    ("truth", "verdict", "expected"),
    [
        (Truth("wrong"), Verdict("clean"), verdicts.CLEAN_BUT_FAILS),
        (Truth("aborts"), Verdict("hazard"), None),
        (Truth("throws"), Verdict("crashed"), verdicts.NO_VERDICT),
        (Truth("right"), Verdict("hazard"), verdicts.FALSE_ALARM),
        (Truth("right", 30), Verdict("clean", 32.9), None),
        (Truth("right", 30), Verdict("clean", 26.9), verdicts.PRECISION_OFF),
        (Truth("right", 30), Verdict("clean"), verdicts.PRECISION_OFF),
        (Truth("imprecise", 10), Verdict("hazard"), None),
        (Truth("imprecise", 10), Verdict("refused"), verdicts.FALSE_ALARM),
        (Truth("imprecise", 10), Verdict("clean", 20), verdicts.CLEAN_BUT_FAILS),
    ],
)
def test_misses(truth, verdict, expected):
    assert miss(truth, verdict) == expected
