import pytest

from fhecast.store.case import Case
from fhecast.store.tidy import rows
from support.runs import some_jobs


@pytest.mark.parametrize(
    ("program", "fields", "name"),
    [
        ("micro/matmul", {"size": 8, "synthetic_inputs": True}, "matmul 8"),
        ("t2/hamming", {"size": 4}, "t2/hamming 4"),
        ("workloads/logreg", {"size": 64, "synthetic_inputs": True}, "logreg (synthetic)"),
        ("workloads/logreg", {"size": 64, "reduced": True}, "logreg 64 (reduced)"),
        ("workloads/cifar10", {"size": 1}, "cifar10"),
        ("workloads/cifar10", {"size": 3}, "cifar10 3"),
        ("workloads", {"size": 3}, "workloads 3"),
    ],
)
def test_a_case_is_named_as_its_paper_declares(program, fields, name):
    case = Case(program=program, kind="program", summary="", **fields)
    assert rows.task(some_jobs(1)[0], case)["name"] == name
