"""Levenshtein's distance between two strands of DNA, by the table of Wagner and Fischer."""

import numpy as np

import fhecast as fc

BASES = list(b"ACGT")
STRAND = fc.Words(fc.Char, lambda size: size, draw=lambda rng, size: rng.choice(BASES, size))


def native(a: np.ndarray, b: np.ndarray) -> int:
    first, second = a.tolist(), b.tolist()
    while first and second and first[-1] == second[-1]:
        del first[-1], second[-1]
    above = list(range(len(second) + 1))
    for i, letter in enumerate(first, 1):
        row = [i]
        for j, other in enumerate(second):
            row.append(above[j] if letter == other else 1 + min(above[j], above[j + 1], row[j]))
        above = row
    return above[-1]


def least(a: fc.EncryptedWord, b: fc.EncryptedWord) -> fc.EncryptedWord:
    return fc.select(a < b, a, b)


@fc.kernel(a=STRAND, b=STRAND, size=5, full_size=8, exact=native)
def edit_distance(a: list[fc.EncryptedWord], b: list[fc.EncryptedWord]) -> fc.EncryptedWord:
    """The fewest edits between two strands with as many characters as the size says."""
    distance = fc.UInt(max(len(a), len(b)).bit_length())
    above = [distance(j) for j in range(len(b) + 1)]
    for i, letter in enumerate(a, 1):
        row = [distance(i)]
        for j, other in enumerate(b):
            edited = least(least(above[j], above[j + 1]), row[j]) + 1
            row.append(fc.select(letter == other, above[j], edited))
        above = row
    return above[-1]
