import fhecast as fc


@fc.kernel(x=fc.Reals(64), y=fc.Reals(64))
def energy(x, y):
    return ((x - y.rotate(1)) ** 2).sum() * 0.5


@fc.kernel(a=fc.Words(fc.UInt(4), 1), b=fc.Words(fc.UInt(4), 1))
def largest(a, b):
    return fc.select(a[0] < b[0], b[0], a[0])
