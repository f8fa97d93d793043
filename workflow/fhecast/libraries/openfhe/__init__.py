"""OpenFHE.

- `Rescale` does nothing under the automatic scaling techniques, so plans rescale with `Compress`.
- Under `FLEXIBLEAUTO` each level has its own scale. Dropping limbs keeps the old one, and the next
  plaintext or scalar product corrects it.
- A bootstrap needs one level left, and returns its input as it is if that has more than it would.
- Its moduli and the depth of its routines are restated here, so that a kernel's forecast needs no
  library. Tests compare them with OpenFHE: run those after changing its version.
- Slot packing at a small prime aborts the process, and so does a plaintext product with a BFV
  ciphertext of three parts. A fork hangs once OpenMP has started its threads.
"""
