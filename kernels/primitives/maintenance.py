"""The steps that manage a ciphertext's size, scale and level."""

import fhecast as fc


@fc.kernel(x=fc.Reals(), y=fc.Reals(), primitive="relinearize")
def relinearize(x: fc.Encrypted, y: fc.Encrypted) -> fc.Encrypted:
    """Relinearize a three-part ciphertext."""
    return x * y + y * y


@fc.kernel(x=fc.Reals(), primitive="rescale")
def rescale(x: fc.Encrypted) -> fc.Encrypted:
    """Divide a product by its last prime."""
    return x * 0.75


@fc.kernel(x=fc.Reals(), y=fc.Reals(), primitive="drop")
def drop(x: fc.Encrypted, y: fc.Encrypted) -> fc.Encrypted:
    """Drop limbs without rescaling."""
    return x * y * 0.5 + x


@fc.kernel(x=fc.Reals(), primitive="bootstrap")
def bootstrap(x: fc.Encrypted) -> fc.Encrypted:
    """EvalBootstrap, and the rescale that it leaves pending."""
    return x.bootstrap()
