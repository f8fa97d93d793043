import pytest

from fhecast.plots import releases
from fhecast.store.runs import Run


def found(name, ratio, verdict):
    bounds = {"ratio_low": ratio - 0.02, "ratio_high": ratio + 0.02, "smallest_change": 0.08}
    return {"program": f"primitives/{name}", "ratio": ratio, "verdict": verdict} | bounds


@pytest.fixture
def steps():
    return releases.tidy(
        {
            ("1.9", "1.10"): [found("add", 1.5, "slower"), found("mult", 1.04, "inconclusive")],
            ("1.10", "2.0"): [found("add", 1.0, "same"), found("mult", 0.25, "faster")],
        }
    )


def test_the_prose_follows_the_verdicts_in_the_releases_order(steps):
    assert releases.step_sentences(steps).items == [
        "From 1.9 to 1.10: 1 slower (`add` 1.50×) and 1 inconclusive (a change of about 8% would "
        "have shown).",
        "From 1.10 to 2.0: 1 faster (`mult` 0.25×) and 1 the same.",
    ]
    sentence, table = releases.slowdowns(steps)
    assert sentence.endswith("stopped 1.10.")
    assert table.rows.to_numpy().tolist() == [["1.10", "1.9", "add", "1.50 (1.48 to 1.52)"]]
    assert "are 0.50 of what they were" in releases.overall(steps)


def test_only_a_shown_change_is_coloured(steps):
    axes = releases.change_map(steps, ["mult", "add"], "Ratio").axes[0]
    cells = {text.get_position(): text.get_text() for text in axes.texts}
    assert cells == {(0, 0): "1.04?", (1, 0): "0.25", (0, 1): "1.50", (1, 1): "="}
    assert axes.collections[0].get_array().tolist() == [[1, 0.25], [1.5, 1]]


def test_the_shipped_runs_are_of_their_releases_and_were_measured_together():
    sittings = set()
    for release, folder in releases.folders().items():
        run = Run.load(folder)
        assert {job.library["version"][:5] for job in run.jobs} == {release}
        assert not run.problems
        sittings.add(tuple(job.sitting for job in run.jobs))
    (shared,) = sittings
    assert None not in shared
