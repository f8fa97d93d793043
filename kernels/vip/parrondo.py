"""Parrondo's paradox: two losing games that win when they are mixed at random.

Game A tosses a nearly fair coin. Game B tosses a bad coin when the capital is a multiple of three,
and a good one otherwise. The client draws the tosses and the choices of game, and encrypts them.
"""

import numpy as np

import fhecast as fc

# A toss is a byte, and wins if it is below the coin's number.
NEARLY_FAIR, BAD, GOOD = 127, 24, 191
ROUNDS_FOR_EACH_TRIAL = 4


def all_rounds(size: int) -> int:
    return size * (size // ROUNDS_FOR_EACH_TRIAL)


def native(tosses: np.ndarray, plays_b: np.ndarray, size: int) -> list[int]:
    capitals = []
    for trial in np.stack([tosses, plays_b], axis=1).reshape(-1, size, 2).tolist():
        capital = 0
        for toss, is_b in trial:
            coin = (GOOD if capital % 3 else BAD) if is_b else NEARLY_FAIR
            capital += 1 if toss < coin else -1
        capitals.append(capital)
    return [sum(capitals), sum(c > 0 for c in capitals), sum(c < 0 for c in capitals)]


def play(tosses: list[fc.EncryptedWord], plays_b: list[fc.EncryptedWord]) -> fc.EncryptedWord:
    capital = fc.Int(len(tosses).bit_length() + 1)(0)
    for toss, is_b in zip(tosses, plays_b, strict=True):
        wins_b = fc.select(capital % 3 == 0, toss < BAD, toss < GOOD)
        wins = fc.select(is_b, wins_b, toss < NEARLY_FAIR)
        capital = fc.select(wins, capital + 1, capital - 1)
    return capital


@fc.kernel(
    tosses=fc.Words(fc.UInt(8), all_rounds),
    plays_b=fc.Words(fc.Bool, all_rounds),
    size=16,
    sizes=range(ROUNDS_FOR_EACH_TRIAL, 257),
    full_size=64,
    exact=native,
)
def parrondo(
    tosses: list[fc.EncryptedWord], plays_b: list[fc.EncryptedWord], size: int
) -> list[fc.EncryptedWord]:
    """Trials of as many rounds as the size says: the total gain, and how many won and lost."""
    count = fc.Int(len(tosses).bit_length() + 1)
    gain = won = lost = count(0)
    for start in range(0, len(tosses), size):
        capital = play(tosses[start : start + size], plays_b[start : start + size])
        gain, won, lost = gain + capital, won + count(capital > 0), lost + count(capital < 0)
    return [gain, won, lost]
