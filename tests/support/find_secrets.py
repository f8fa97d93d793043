"""Run by TenSEAL's Python: prints what SEAL can load each file as, under each parameter set."""

import json
import sys
from pathlib import Path

import tenseal
from tenseal import sealapi

from fhecast.libraries.seal.parameters import read
from fhecast.libraries.seal.runtime.context import SealContext

KINDS = ("SecretKey", "Ciphertext", "GaloisKeys", "RelinKeys")


def loads(kind, context, path):
    try:
        getattr(sealapi, kind)().load(context, str(path))
    except Exception:
        return False
    return True


def holds_a_context(path):
    try:
        tenseal.context_from(path.read_bytes())
    except Exception:
        return False
    return True


if __name__ == "__main__":
    folder = Path(sys.argv[1])
    contexts = [SealContext(read(each)).context for each in json.loads(sys.argv[2])]
    sealapi.KeyGenerator(contexts[-1]).secret_key().save(str(folder / "planted"))
    found = {
        str(path.relative_to(folder)): [
            *(kind for kind in KINDS if any(loads(kind, each, path) for each in contexts)),
            *["Context"] * holds_a_context(path),
        ]
        for path in folder.rglob("*")
        if path.is_file()
    }
    print(json.dumps(found))
