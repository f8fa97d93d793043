"""What the layers below know of CryptOracle."""

from collections.abc import Iterable
from typing import TYPE_CHECKING

from fhecast.frontends.front_end import BuiltIn
from fhecast.store.papers import Naming, Paper

if TYPE_CHECKING:
    from fhecast.frontends.source import Source


def _programs() -> Iterable["Source"]:
    from fhecast.papers.cryptoracle.table_3 import programs

    return programs()


BUILT_IN = BuiltIn(_programs)
PAPER = Paper(
    namings={
        **dict.fromkeys(("primitives", "micro", "validation", "study"), Naming(shows_suite=False)),
        "workloads": Naming(
            shows_suite=False, is_application=True, batched=frozenset({"workloads/cifar10"})
        ),
    }
)
