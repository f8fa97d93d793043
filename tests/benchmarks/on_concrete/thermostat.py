"""Many short calls of a circuit whose widths are declared."""

from concrete import fhe


@fhe.circuit({"reading": "encrypted", "target": "encrypted"})
def heating(reading: fhe.int4, target: fhe.int4):
    return fhe.univariate(lambda gap: max(gap, 0) // 2, outputs=fhe.uint4)(target - reading)


for reading in 4 * list(range(6)):
    print(heating.encrypt_run_decrypt(reading, 5))
