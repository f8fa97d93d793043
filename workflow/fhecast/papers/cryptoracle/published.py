"""Figures printed in CryptOracle (Brynds et al., arXiv:2510.03565), kept for comparison."""

from typing import NamedTuple

# Table 5's defaults. The degree is that of the Chebyshev primitives in the authors' benchmark.
LOG_N, DEPTH, SLOTS = 16, 10, 4096
MATRIX_SIZE = 32
CHEBYSHEV_DEGREE = 59


class Application(NamedTuple):
    """A program of Table 3, and where the authors' data holds it and its primitives."""

    published_name: str
    counts: dict[str, int]
    measured_file: str = "microbenchmark-results"
    primitives_file: str = "all-primitives-timing-results"
    log_n: int | None = LOG_N  # None where the standard decides
    depth: int = DEPTH
    security: int = 0

    @property
    def group(self) -> str:
        return "microbenchmark" if self.measured_file.startswith("micro") else "workload"


APPLICATIONS = {
    "matmul": Application(
        "matrix_multiplication", {"add": 178, "mult": 16, "mult_plain": 32, "rotate": 193}
    ),
    "logistic": Application(
        "logistic_function",
        {"add": 70, "sub": 85, "sub_scalar": 31, "mult": 116, "mult_scalar": 67, "square": 8}
        | {"chebyshev_series": 1},
    ),
    "sign": Application(
        "sign_eval",
        {"add": 519, "sub": 310, "sub_scalar": 256, "mult": 568, "mult_scalar": 61}
        | {"chebyshev_series": 1},
    ),
    "cifar10": Application(
        "cifar10",
        {"add": 47, "add_plain": 2, "sub": 3, "sub_scalar": 4, "mult": 7, "mult_plain": 33}
        | {"rotate": 33},
        "all-workloads-no-resnet-results",
        "cifar10-primitives",
        depth=5,
    ),
    "resnet20": Application(
        "low_memory_resnet20",
        {"add": 6845, "add_plain": 24, "mult": 219, "mult_plain": 6475, "rotate": 1218}
        | {"fast_rotate": 152, "bootstrap": 21, "chebyshev_function": 12},
        "resnet-threads-sweep",
        "resnet-logreg-primitives",
    ),
    "logreg": Application(
        "logistic_regression",
        {"add": 39, "sub": 19, "mult": 9, "mult_plain": 40, "rotate": 20, "bootstrap": 9},
        "all-workloads-no-resnet-results",
        "resnet-logreg-primitives",
        log_n=None,
        depth=14,
        security=128,
    ),
    "chi-square": Application(
        "chi_square_test",
        {"add": 598, "sub": 7, "mult_no_relin": 207, "mult_plain": 4, "mult_scalar": 3},
        "chi-square-results",
        "chi-square-primitives",
        log_n=17,
        depth=3,
    ),
}

# Section 5.2.1: the geomean of the additive model's error.
CLAIMED_ERRORS = {
    ("microbenchmark", "seconds"): -0.0702,
    ("microbenchmark", "joules"): -0.0974,
    ("workload", "seconds"): 0.0840,
    ("workload", "joules"): 0.1567,
}
# Section 5.1.2: the thread count at which almost every microbenchmark uses the least energy.
CLAIMED_THRIFTIEST_THREADS = {"ryzen-9-7950x": 4, "i9-13900k": 2}
# Table 7, at 8 threads: each region's seconds, and the least and most that counting added.
REGION_THREADS = 8
REGION_SECONDS = {
    "ryzen-9-7950x": {"logistic": 6.68, "matmul": 10.16, "sign": 19.20},
    "i9-13900k": {"logistic": 6.24, "matmul": 9.77, "sign": 16.78},
}
EVENT_OVERHEAD = (0.281, 0.616)
# Section 5.2.4: the least and most forecast gain of the method for thin matrices.
CASE_STUDY_GAIN = (10, 15)
# Table 8: one prediction.
PREDICTION_SECONDS = 0.6
