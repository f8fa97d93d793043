"""Rehearses a script on TenSEAL's Python, with our classes in place of its compiled ones."""

from __future__ import annotations

from collections.abc import Callable
from types import SimpleNamespace
from typing import Any

import numpy as np
import tenseal
from tenseal import _ts_cpp as native
from tenseal import sealapi

from fhecast.frontends.scripts.runtime.watcher import Refusal
from fhecast.frontends.scripts.tenseal.runtime import context, ring, vectors
from fhecast.frontends.scripts.tenseal.runtime.calls import ENCRYPTED, Follower
from fhecast.frontends.scripts.tenseal.runtime.encrypted import stand_in
from fhecast.frontends.scripts.tenseal.runtime.ledger import LEDGER, Piece
from fhecast.frontends.scripts.tenseal.runtime.sizes import Facts
from fhecast.frontends.scripts.tenseal.runtime.tensors import Tensor

_FOLLOWED = "0.3.18"
_MORE_PRIMES = "Add inner primes to coeff_mod_bit_sizes, which may need a larger ring."
_REMEDIES = {
    "scale out of bounds": f"Each product uses a prime, and too few are left. {_MORE_PRIMES}",
    "end of modulus switching chain reached": f"No prime is left to rescale by. {_MORE_PRIMES}",
    "scale mismatch": "Operands of a sum need the same scale. Leave auto_rescale on.",
    "no global scale": "Set the context's global_scale.",
    "the current context doesn't hold a Galois keys": "Call generate_galois_keys() first.",
    "result ciphertext is transparent": "SEAL makes no result whose random part has cancelled.",
}


class Rehearser(Follower):
    def __init__(self) -> None:
        super().__init__()
        LEDGER.notes = self.notes
        if tenseal.__version__ != _FOLLOWED:
            self.notes[f"This is TenSEAL {tenseal.__version__}, rehearsed as {_FOLLOWED}."] = None
        for kind in ENCRYPTED:
            name = kind.__name__
            plain = native.PlainTensorInt64 if name.startswith("BFV") else native.PlainTensorDouble
            base = vectors.Vector if name.endswith("Vector") else Tensor
            setattr(native, name, stand_in(getattr(native, name), base, plain))
        own: tuple[Any, ...] = (
            context.TenSEALContext,
            context.SecretKey,
            context.Decryptor,
            *context.OPAQUE.values(),
        )
        for each in (*own, vectors.im2col_encoding, vectors.enc_matmul_encoding):
            setattr(native, each.__name__, each)
        # TenSEAL asks this for the size of a pool that the script leaves open.
        vars(tenseal.enc_context)["multiprocessing"] = SimpleNamespace(cpu_count=lambda: 0)
        sealapi.KeyGenerator = native.KeyGenerator = _refuse_keys

    def run(self, call: Callable[[], Any], phase: str, place: str) -> tuple[Any, dict[Any, float]]:
        LEDGER.place = place
        LEDGER.work.clear()
        try:
            with np.errstate(all="ignore"):
                return call(), dict(LEDGER.work)
        finally:
            LEDGER.place = ""

    def facts(self, context: Any) -> Facts:
        return Facts(*context.ring.facts)

    def explain(self, error: BaseException) -> str | None:
        if remedy := _REMEDIES.get(str(error)):
            return f"{type(error).__name__}: {error}. {remedy}"
        if isinstance(error.__cause__, ring.BadParameters):
            return f"{type(error).__name__}: {error}: {error.__cause__}"
        return None

    def report(self) -> dict[str, Any]:
        report = super().report()
        for call, amounts in zip(report["calls"], self.amounts.values(), strict=True):
            call["work"] = [(*p[1:], n) for p, n in amounts.items() if isinstance(p, Piece) and n]
        hazards = LEDGER.hazards if LEDGER.has_decrypted else LEDGER.hazards_sent
        return report | {
            "hazards": list(hazards.values()),
            "has_decrypted": LEDGER.has_decrypted,
            "unpriced": list(LEDGER.unpriced),
            "error": max(LEDGER.errors, default=0),
            "keys": [self.traffic.keys[facts] for facts in self.contexts],
            "held_bytes": LEDGER.peak_bytes,
            "input_bytes": LEDGER.bytes["input"],
            "output_bytes": LEDGER.bytes["output"],
        }


def _refuse_keys(*_: Any) -> None:
    raise Refusal(
        "fhecast follows TenSEAL's vectors and tensors, and not SEAL's own calls. Write those as "
        "a kernel, and give --backend tenseal-ckks or tenseal-bfv."
    )
