import numpy as np
import pytest

from support.programs import built_in, counts

SEEDS = range(1, 19)


@pytest.mark.parametrize("shape", ["deep", "wide", "rotations", "plaintexts"])
def test_each_seed_is_another_circuit_whose_answer_can_be_checked(shape):
    programs = [built_in(f"validation/{shape}", size=seed, depth=10) for seed in SEEDS]
    assert len({program.plan.digest for program in programs}) == len(SEEDS)
    assert programs[0].plan.digest == built_in(f"validation/{shape}", size=1, depth=10).plan.digest
    for program in programs:
        assert 100 * program.check.tolerances[0] < np.abs(program.check.expected[0]).max() <= 2


def test_the_shapes_differ_as_their_names_say():
    assert built_in("validation/deep").parameters.depth >= 7
    assert "mult" not in counts(built_in("validation/rotations"))
    assert counts(built_in("validation/plaintexts"))["mult_plain"] >= 12
