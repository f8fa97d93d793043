from fhecast.model.comparison import compare
from fhecast.results.runs import Run
from fhecast.studies.shipping import excerpt
from support.runs import reference, stored


def test_an_excerpt_is_small_and_keeps_its_times(tmp_path):
    _, jobs = excerpt(reference())
    kept = Run.load(stored(tmp_path / "excerpt", jobs))
    assert sum(path.stat().st_size for path in tmp_path.rglob("*.json")) < 1e6
    assert kept.backends == reference().backends
    cases = compare(reference(), kept, 0.05).cases
    assert {case["measured_ratio"] for case in cases} == {1}
