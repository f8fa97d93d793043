import pytest

from fhecast.plots.flame import share_within
from fhecast.profiler import stacks
from fhecast.profiler.perf import DENIED
from fhecast.profiler.runner import run_job
from fhecast.profiler.stacks import UNNAMED, fold
from support.programs import small_job

SAMPLE = """  77
\t 1f0 intnat::Vector<intnat::Integer<unsigned long> >::ModMul (/a (b)/libOPENFHEcore.so.1)
\t 2f0 GOMP_parallel (/env/libgomp.so.1.0.0)
\t 3f0 lbcrypto::SchemeBase<lbcrypto::Poly<int> >::EvalMult (/env/libOPENFHEpke.so.1)
\t 4f0 [unknown] (/env/openfhe.cpython-310-x86_64-linux-gnu.so)
\t 5f0 _PyEval_EvalFrameDefault (/env/python3.10)

"""
INTERPRETER = "  77\n\t 5f0 _PyEval_EvalFrameDefault (/env/python3.10)\n\n"


def test_stacks_are_folded_from_the_librarys_first_frame():
    assert fold(SAMPLE * 2 + INTERPRETER) == {"SchemeBase::EvalMult;Vector::ModMul": 2, "Python": 1}


def test_a_real_multiplication_is_mostly_key_switching(openfhe):
    result = run_job(small_job(stacks=("primitives/mult",), passes=("counters",)))
    # Whoever may count a process may also sample it.
    if result.unavailable.get("page-faults") == DENIED:
        pytest.skip(DENIED)
    if not str(openfhe.python).isascii() and result.unavailable.get("stacks") == UNNAMED:
        pytest.skip(UNNAMED)
    assert share_within(result.cases[0].stacks, "KeySwitch") > 0.5


def test_stacks_without_names_give_a_reason_and_no_graph(monkeypatch):
    monkeypatch.setattr(stacks, "fold", lambda *_: fold(INTERPRETER))
    result = run_job(small_job(stacks=("primitives/mult",)))
    assert result.unavailable["stacks"] in (UNNAMED, DENIED)
    assert (result.status, result.cases[0].stacks) == ("ok", {})
