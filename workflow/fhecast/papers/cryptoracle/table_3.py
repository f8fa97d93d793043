"""CryptOracle's programs, as far as the counts of its Table 3 describe them."""

from collections.abc import Iterator

from fhecast.frontends.counts.reading import Count, Counts
from fhecast.frontends.counts.replay import NARROW_MODULI, CountsSource
from fhecast.papers.cryptoracle.published import APPLICATIONS


def programs() -> Iterator[CountsSource]:
    for key, application in APPLICATIONS.items():
        name = f"table3/{key}"
        counts = Counts(
            name,
            [Count(op, times, place=name) for op, times in application.counts.items()],
            parameters={"depth": application.depth, **NARROW_MODULI},
            published_file=application.primitives_file,
        )
        yield CountsSource(name=name, counts=counts)
