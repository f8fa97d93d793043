"""Forecast sizes of keys, query and answer against real files, and the time to read and write."""

import json
import os

from benchmarks.shared import CHECKOUT, fhecast, timed
from fhecast.store.environments.conda import Environment

_PAIR = CHECKOUT / "tests/frontends/scripts/openfhe/pair.py"
_KERNELS = (
    "micro/logistic --log-n 14",
    "primitives/bootstrap --log-n 12 --slots 64",
    "vip/dot-product --backend openfhe-bfv",
    "vip/dot-product --backend openfhe-bgv",
    "vip/dot-product --backend tenseal-bfv",
    "primitives/rotate --backend tenseal-ckks --log-n 14 --depth 5",
    "vip/hamming-distance --size 2 --backend openfhe-gates",
    "vip/hamming-distance --size 2 --backend concrete",
)


def _both(*arguments):
    measured = fhecast("measure", "--json", "--repeats", 1, *arguments).output
    return json.loads(fhecast("predict", "--json", *arguments).output), json.loads(measured)


def _show_sizes(title, forecast, measured):
    sizes = forecast["transfer_bytes"], measured["transfer_bytes"]
    errors = (f"{name} {sizes[0][name] / real - 1:+.2%}" for name, real in sizes[1].items() if real)
    print(f"{title} (target: within 2%): {', '.join(errors)}")


def kernels(scratch):
    for kernel in _KERNELS:
        _show_sizes(kernel, *_both("--dir", scratch, *kernel.split()))


def scripts(scratch):
    """The client is forecast before it runs, and the server from the client's real files."""
    os.environ["XDG_STATE_HOME"] = str(scratch / "state")
    environment = Environment("openfhe")
    for case in ("ckks", "sparse", "bootstrap", "bgv", "bfv", "text", "secure_gates"):
        script = "--dir", scratch, "--script", _PAIR, "--"
        client = json.loads(fhecast("predict", "--json", *script, "ask", scratch, case).output)
        variables = os.environ | environment.variables()
        timed(environment.python, _PAIR, "ask", scratch, case, env=variables)
        forecast, measured = _both(*script, "answer", scratch, case)
        sent = {"transfer_bytes": measured["transfer_bytes"] | {"answer": 0}}
        _show_sizes(f"{case}, the client", client, sent)
        _show_sizes(f"{case}, the server", forecast, measured)
        spent = [
            sum(line["seconds"] for line in each["lines"] if "erialize" in line["code"])
            for each in (forecast, measured)
        ]
        print(f"{case}, its reading and writing (no target): {spent[0] / spent[1] - 1:+.0%}")


PARTS = (kernels, scripts)
