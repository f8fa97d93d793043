import pytest

import fhecast as fc
from fhecast.model.comparison import compare
from fhecast.pipeline.report.shipping import excerpt, require_idle, ship
from fhecast.store.runs import Run
from support.runs import reference, some_jobs, stored


def test_an_excerpt_is_small_and_keeps_its_times(tmp_path):
    _, jobs = excerpt(reference())
    kept = Run.load(stored(tmp_path / "excerpt", jobs))
    assert sum(path.stat().st_size for path in tmp_path.rglob("*.json")) < 1e6
    assert kept.backends == reference().backends
    cases = compare(reference(), kept, 0.05).cases
    assert {case["measured_ratio"] for case in cases} == {1}


@pytest.mark.parametrize(("threads", "share"), [(1, 0.5), (2, 0.15)])
def test_a_run_under_load_is_not_shipped(tmp_path, threads, share):
    require_idle(reference())
    quiet, loaded = jobs = some_jobs()
    loaded.threads, loaded.others_cpu_share = threads, share
    with pytest.raises(fc.InputError, match=f"during 1 job.*\n.*{loaded.name}") as caught:
        ship(Run.load(stored(tmp_path / "run", jobs)), tmp_path, lambda _: {})
    assert quiet.name not in str(caught.value)
