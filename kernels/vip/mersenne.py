"""The Mersenne Twister MT19937 of Matsumoto and Nishimura, on a state that the client seeded."""

import numpy as np

import fhecast as fc

WORDS, MIDDLE = 624, 397
TWIST, TOP_BIT, LOW_BITS = 0x9908B0DF, 0x80000000, 0x7FFFFFFF
MASK_B, MASK_C = 0x9D2C5680, 0xEFC60000
SEED = 5489


def seeded(seed: int) -> list[int]:
    state = [seed]
    for i in range(1, WORDS):
        state.append((1812433253 * (state[-1] ^ state[-1] >> 30) + i) % 2**32)
    return state


def native(state: np.ndarray, size: int) -> np.ndarray:
    sequence = state.tolist()
    for i in range(size):
        joined = sequence[i] & TOP_BIT | sequence[i + 1] & LOW_BITS
        word = sequence[i + MIDDLE] ^ joined >> 1
        if joined % 2:
            word ^= TWIST
        sequence.append(word)
    y = np.array(sequence[WORDS:])
    y ^= y >> 11
    y ^= y << 7 & MASK_B
    y ^= y << 15 & MASK_C
    return np.asarray(y ^ y >> 18)


def tempered(y: fc.EncryptedWord) -> fc.EncryptedWord:
    y = y ^ y >> 11
    y = y ^ y << 7 & MASK_B
    y = y ^ y << 15 & MASK_C
    return y ^ y >> 18


@fc.kernel(
    state=fc.Words(fc.UInt(32), WORDS, values=seeded(SEED)),
    size=16,
    full_size=WORDS,
    exact=native,
)
def mersenne(state: list[fc.EncryptedWord], size: int) -> list[fc.EncryptedWord]:
    """As many pseudorandom words as the size says, from an encrypted state."""
    state, drawn = list(state), []
    for step in range(size):
        here, following, middle = ((step + offset) % WORDS for offset in (0, 1, MIDDLE))
        joined = state[here] & TOP_BIT | state[following] & LOW_BITS
        state[here] = state[middle] ^ joined >> 1 ^ (joined & 1) * TWIST
        drawn.append(tempered(state[here]))
    return drawn
