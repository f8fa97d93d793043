"""What the holder of the secret key does."""

import fhecast as fc


@fc.kernel(x=fc.Reals(), primitive="encode")
def encode(x: fc.Encrypted) -> fc.Encrypted:
    """Encode a vector as a plaintext."""
    return x


@fc.kernel(x=fc.Reals(), primitive="encrypt")
def encrypt(x: fc.Encrypted) -> fc.Encrypted:
    """Encrypt an encoded plaintext with the public key."""
    return x


@fc.kernel(x=fc.Reals(), primitive="decrypt")
def decrypt(x: fc.Encrypted) -> fc.Encrypted:
    """Decrypt and decode."""
    return x


@fc.kernel(x=fc.Reals(), primitive="keygen")
def keygen(x: fc.Encrypted) -> fc.Encrypted:
    """KeyGen: a secret key and its public key."""
    return x


@fc.kernel(x=fc.Reals(), primitive="switch_keygen")
def switch_keygen(x: fc.Encrypted) -> fc.Encrypted:
    """KeySwitchGen: one switching key, as relinearization and each rotation need."""
    return x


@fc.kernel(x=fc.Reals(), primitive="encode_scalar")
def encode_scalar(x: fc.Encrypted) -> fc.Encrypted:
    """Encode one whole number as a plaintext, on BFV and BGV."""
    return x
