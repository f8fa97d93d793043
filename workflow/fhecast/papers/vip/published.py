"""Figures from VIP-Bench (Biernacki et al.), in C++ on a 2.6 GHz Xeon Gold."""

from typing import NamedTuple

# Table IV calls a benchmark shallow up to this many operations from an input to a result.
SHALLOW = 5


class Published(NamedTuple):
    is_complex: bool  # these two are Table IV's
    is_deep: bool
    backend: str  # these two are Table V's: the faster of SEAL's schemes, or else the stand-in
    slowdown: float


# In the paper's order.
BENCHMARKS = {
    "hamming-distance": Published(False, True, "CKKS", 116),
    "dot-product": Published(False, True, "BFV", 180),
    "x-gradient": Published(False, False, "BFV", 10_427),
    "linear-regression": Published(False, False, "CKKS", 147),
    "poly-regression": Published(False, True, "CKKS", 88),
    "roberts-cross": Published(False, False, "CKKS", 18_371),
    "eulers-approx": Published(False, True, "AES", 60),
    "triangle-count": Published(False, True, "AES", 411),
    "mersenne": Published(False, True, "AES", 12),
    "bubble-sort": Published(True, True, "AES", 276),
    "nonlinear-nn": Published(True, False, "AES", 1.2),
    "edit-distance": Published(True, True, "AES", 62),
    "fft-int": Published(True, True, "AES", 447),
    "nr-solver": Published(True, True, "AES", 20),
    "lda": Published(True, True, "AES", 236),
    "kepler": Published(True, True, "AES", 150),
    "parrondo": Published(True, True, "AES", 947),
    "mnist-cnn": Published(True, True, "AES", 154),
}
