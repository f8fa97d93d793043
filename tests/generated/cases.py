"""A seed's script and its right answers. Run as a module with a seed, it prints the script."""

import sys
from dataclasses import dataclass
from functools import partial
from random import Random

from generated import gates, integers, reals
from generated.circuits import SHARING_FAULTS

# Faults are found and mended on the first, and the manual's figures come from the second.
DEVELOPMENT, PUBLISHED = range(300), range(30_000, 30_300)
# Some of the mistakes turn out harmless, and some scripts without one fail.
_SHARE_WITH_A_MISTAKE = 0.62


def _on_integers(scheme):
    return [
        (5, "circuit", partial(integers.circuit, scheme), integers.CIRCUIT_FAULTS),
        (4, "chain", partial(integers.chain, scheme), integers.CHAIN_FAULTS),
        (2, "shared keys", partial(integers.shared, scheme), SHARING_FAULTS),
    ]


# Each with its number of scripts in fifty.
_FAMILIES = [
    (14, "circuit", reals.circuit, reals.CIRCUIT_FAULTS),
    (5, "series", reals.series, reals.SERIES_FAULTS),
    (4, "bootstrap", reals.bootstrapped, reals.BOOTSTRAP_FAULTS),
    (2, "shared keys", reals.shared, SHARING_FAULTS),
    *_on_integers("BFV"),
    *_on_integers("BGV"),
    (3, "circuit", gates.circuit, gates.FAULTS),
]
_TURNS = [family for count, *family in _FAMILIES for _ in range(count)]
_STRIDE = 19  # coprime to the turns, so that a short range of seeds has every scheme


@dataclass(frozen=True)
class Case:
    seed: int
    scheme: str
    family: str
    mistake: str | None  # for reading a miss: only a real run says whether the script fails
    text: str
    answers: list  # for each printed result: what is meant, and what its series give in the clear

    def write(self, folder):
        path = folder / f"script_{self.seed}.py"
        path.write_text(self.text)
        return path


def generate(seed):
    random = Random(seed)
    family, write, faults = _TURNS[seed * _STRIDE % len(_TURNS)]
    mistake = random.choice(faults) if random.random() < _SHARE_WITH_A_MISTAKE else None
    script = write(random, mistake)
    return Case(seed, script.scheme, family, mistake, script.text(), script.answers)


if __name__ == "__main__":
    print(generate(int(sys.argv[1])).text, end="")
