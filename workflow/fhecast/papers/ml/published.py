"""Figures from the study by Mandal, Mazumder and Paul (2025), on a Core i9-13900."""

from typing import NamedTuple


class Published(NamedTuple):
    preparation_seconds: float
    training_seconds: float
    inference_seconds: float
    accuracy: float
    expansion: float


# Table 6.1, by our names for its rows.
TABLE = {
    "means-bfv-clear": Published(0.80, 0.01, 4.97, 0.82, 4158.21),
    "means-bfv-encrypted": Published(2.12, 1.31, 5.30, 0.47, 4158.34),
    "means-ckks-clear": Published(2.59, 0.01, 7.17, 0.79, 4212.50),
    "means-ckks-encrypted": Published(5.47, 2.15, 5.10, 0.49, 4212.17),
    "logistic-ckks-clear": Published(2.46, 0.01, 2.69, 0.71, 4213.21),
    "logistic-ckks-encrypted": Published(5.47, 19.05, 2.76, 0.00, 4213.26),
}
