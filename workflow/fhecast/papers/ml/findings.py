"""What an experiment of `ml` found, beside the costs of its phases."""

from typing import Self

from fhecast.papers.ml.learning.experiments import BOSTON
from fhecast.store.formats import Record
from fhecast.store.job import JobResult
from fhecast.store.machine import Machine
from fhecast.store.papers import Findings

# Also the backend of its jobs, which no fit or other chapter takes for its own.
ML = "ml"
_OWN_TABLE = "own table"
# The fields that follow from the experiment, the table's shape and the machine. A field that is
# not named here stays with the owner of the table.
_PUBLISHABLE = {
    *("experiment", "model", "scheme", "training", "study_settings", "encrypted_model", "correct"),
    *("synthetic_inputs", "seed", "training_records", "held_out_records", "padded_features"),
    *("steps", "refresh_rounds", "ciphertexts", "ciphertext_bytes", "key_bytes", "message_bytes"),
    *("baseline_records", "baseline_bytes", "client_machine"),
}


class Quantization(Record):
    """Of BFV. Bits are those of the fraction."""

    feature_bits: int  # of the training table
    weight_bits: int | None  # during descent
    query_bits: int  # of the held-out records and the finished model
    bound: float  # on every decrypted integer, proven beforehand
    largest: float  # of those integers, when computed without a modulus
    integer_columns: list[str]
    exact_columns: list[str]  # of those, the ones whose values the training table still tells apart


class Learning(Findings):
    PAPER = ML
    BACKEND = "tenseal-ckks"
    VERSION = 1

    model: str
    scheme: str
    training: str
    study_settings: bool
    encrypted_model: bool = False  # it was trained in the clear, and sent encrypted

    data: str
    own_table: bool = False
    seed: int
    training_records: int
    held_out_records: int
    features: int
    padded_features: int | None = None  # with zeros for each column that was left out

    accuracy: float | None = None  # on the held-out records, by encrypted inference
    clear_accuracy: float | None = None  # of the same model, in floating point throughout
    majority_accuracy: float | None = None  # of always guessing the commoner class
    mse: float | None = None  # of the predicted classes, as in the study
    probability_mse: float | None = None  # of logistic regression's sigmoid
    correct: bool | None
    score_error: float | None = None  # the largest distance from the scores in floating point
    fresh_noise_budget: int | None = None
    noise_budget: int | None = None  # the least of any ciphertext that was decrypted
    quantization: Quantization | None = None

    steps: int | None
    rate: float | None = None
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
    def is_private(self) -> bool:
        """Of a user's table. Its name says so, if its flag does not."""
        return self.own_table or not (self.synthetic_inputs or self.data == BOSTON)

    def publishable(self) -> Self:
        """Of a user's table, the costs alone. They are all that the driver is sent, or stores."""
        if not self.is_private:
            return self
        features = self.padded_features or self.features
        kept = {name: getattr(self, name) for name in _PUBLISHABLE}
        # Our parameters hold any table. Whether the study's do depends on its values.
        kept["correct"] = None if self.study_settings else self.correct
        plain_bytes = self.plain_bytes // self.features * features
        return type(self)(
            **kept, data=_OWN_TABLE, own_table=True, features=features, plain_bytes=plain_bytes
        )

    @property
    def expansion(self) -> float:
        return self.ciphertext_bytes / self.plain_bytes

    @property
    def baseline_expansion(self) -> float | None:
        plain_bytes = 8 * self.baseline_records * self.features
        return self.baseline_bytes / plain_bytes if plain_bytes else None


def learning_of(job: JobResult) -> Learning:
    assert isinstance(job.findings, Learning)
    return job.findings
