"""What an experiment of `ml` found, beside the costs of its phases."""

from fhecast.results.machine import Machine
from fhecast.results.store import Record


class Quantization(Record):
    """Of BFV. Bits are those of the fraction."""

    feature_bits: int  # of the training table
    weight_bits: int | None  # during descent
    query_bits: int  # of the held-out records and the finished model
    bound: float  # on every decrypted integer, proven beforehand
    largest: float  # of those integers, when computed without a modulus
    integer_columns: list[str]
    exact_columns: list[str]  # of those, the ones whose values the training table still tells apart


class Learning(Record):
    experiment: str
    model: str
    scheme: str
    training: str
    study_settings: bool

    data: str
    synthetic_inputs: bool
    seed: int
    training_records: int
    held_out_records: int
    features: int

    accuracy: float  # on the held-out records, by encrypted inference
    clear_accuracy: float  # of the same model, trained and applied in floating point
    majority_accuracy: float | None = None  # of always guessing the commoner class
    mse: float  # of the predicted classes, as in the study
    probability_mse: float | None  # of logistic regression's sigmoid
    correct: bool
    score_error: float  # the largest distance from the scores in floating point
    fresh_noise_budget: int | None
    noise_budget: int | None  # the least of any ciphertext that was decrypted
    quantization: Quantization | None

    steps: int | None
    rate: float | None
    refresh_rounds: int
    # Of logistic regression in the clear: the largest training score at each step, had it gone on.
    score_growth: list[float] = []

    ciphertexts: int  # that hold the table
    ciphertext_bytes: int
    plain_bytes: int  # of the same features, as float64
    key_bytes: int
    message_bytes: dict[str, int] = {}  # that each role sent to the other, but for the baseline
    baseline_records: int = 0
    baseline_bytes: int = 0

    client_machine: Machine | None = None  # where it is not like the server's

    @property
    def expansion(self) -> float:
        return self.ciphertext_bytes / self.plain_bytes

    @property
    def baseline_expansion(self) -> float | None:
        plain_bytes = 8 * self.baseline_records * self.features
        return self.baseline_bytes / plain_bytes if plain_bytes else None
