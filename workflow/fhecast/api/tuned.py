"""What `tune` returns."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from fhecast import units
from fhecast.api.display import Rows, Shown
from fhecast.api.outcomes import FORECAST_BOUNDS, measured_bounds
from fhecast.ir.arguments import Plain, with_arguments
from fhecast.ir.backend.record import Backend
from fhecast.ir.parameters import BV
from fhecast.libraries.registry import BACKENDS

if TYPE_CHECKING:
    import pandas as pd
    from matplotlib.axes import Axes

_ALTERNATIVES_SHOWN = 8


@dataclass(frozen=True, kw_only=True, repr=False)
class Tuning(Shown):
    program: str
    arguments: dict[str, Plain]
    backend: str
    machine: str
    parameters: dict[str, Any]
    insecure: bool
    threads: int
    seconds: float
    seconds_low: float
    seconds_high: float
    joules: float
    energy_source: str
    energy_machine: str | None
    peak_bytes: int
    precision_bits: float | None  # None on BFV and BGV, which are exact
    rehearsed: bool
    gain: float | None  # the time of `defaults`, or else of `own`, over this
    # Each of these has parameters, threads, seconds, joules, peak_bytes, precision_bits, rehearsed.
    defaults: dict[str, Any] | None
    own: dict[str, Any] | None
    alternatives: list[dict[str, Any]]
    params: dict[str, Any]
    params_file: str | None
    code: str
    hazards: list[str]  # none, since a set that has any is not recommended
    verified: bool | None
    verified_precision_bits: float | None
    measurement: dict[str, Any] | None

    def to_frame(self) -> "pd.DataFrame":
        """The sets that trade time against memory and energy, fastest first."""
        import pandas as pd

        own = ("plain_modulus", "primes") if self._is_exact else ("level_budget",)
        names = ("log_n", "scale_bits", "first_bits", "digits", *own)
        return pd.DataFrame(
            {name: row["parameters"][name] for name in names}
            | {k: v for k, v in row.items() if k != "parameters"}
            for row in self.alternatives
        )

    def plot(self) -> "Axes":
        """Their time against their memory."""
        from fhecast.plots.outcomes import trade_off

        return trade_off(self.to_frame(), self._baselines()[:1], self._title(), self._facts()[:1])

    @property
    def _is_exact(self) -> bool:
        return self.precision_bits is None

    @property
    def _backend(self) -> Backend:
        return BACKENDS[self.backend]

    def _baselines(self) -> list[tuple[str, dict[str, Any]]]:
        usual = "the untuned set" if self._is_exact else f"{self._backend.library}'s defaults"
        both = (usual, self.defaults), ("the script's own set", self.own)
        return [(label, row) for label, row in both if row]

    def _title(self) -> str:
        name = with_arguments(self.program, self.arguments)
        where = f" on {self.backend}" if self._is_exact else ""
        return f"The fastest parameters for {name}{where}, forecast for {self.machine}"

    def _facts(self) -> Rows:
        time = units.within(self.seconds, self.seconds_low, self.seconds_high, FORECAST_BOUNDS)
        precision = "exact" if self._is_exact else f"about {self.precision_bits:.0f} bits"
        basis = f"rehearsed on {self._backend.library} in a small ring"
        rows: Rows = [
            ("Parameters", self._backend.parameters_from(self.parameters).describe()),
            ("Time", f"{time} on {units.counted(self.threads, 'thread')}"),
            ("Energy", units.energy(self.joules, self.energy_source, self.energy_machine)),
            ("Peak memory", units.size(self.peak_bytes)),
            ("Precision", f"{precision}, {basis if self.rehearsed else 'simulated'}"),
        ]
        for label, row in self._baselines():
            theirs = self._backend.parameters_from(row["parameters"])
            insecure = f" ({theirs.security_label})" * theirs.insecure
            gain = row["seconds"] / self.seconds
            rows.append(("Gain", f"{gain:.2f} times the speed of {label}{insecure}"))
        rows += self._verification(self.measurement) if self.measurement else []
        return rows + [("For --params", self.params_file or "")] * bool(self.params_file)

    def _verification(self, measured: dict[str, Any]) -> Rows:
        library, is_unchecked = self._backend.library, measured["correct"] is None
        if self._is_exact:
            what = (
                "that it runs (a script's answer is not checked)" if is_unchecked else "its answer"
            )
        else:
            what = f"its precision, at {self.verified_precision_bits or 0:.1f} bits"
            what += f" by {library}'s estimate" if is_unchecked else ""
        standard = None if self.insecure else self.parameters["security"]
        secure = f", and {library} accepts it as {standard}-bit secure" if standard else ""
        rows: Rows = [("Verified" if self.verified else "MISSED", what + secure)]
        if seconds := measured["seconds"]:
            low, high = measured["seconds_low"], measured["seconds_high"]
            bounds = measured_bounds(len(measured["samples"]), measured["visits"])
            time = units.within(seconds, low, high, bounds)
            ratio = units.three_digits(seconds / self.seconds)
            rows.append(("Measured time", f"{time}, {ratio} times the forecast"))
        return rows

    def _tables(self) -> list[Rows]:
        is_winner = [
            (row["parameters"], row["threads"]) == (self.parameters, self.threads)
            for row in self.alternatives
        ]
        # The winner, and others spread from the fastest to the smallest.
        last = len(self.alternatives) - 1
        shown = {
            round(i * last / (_ALTERNATIVES_SHOWN - 1)) for i in range(_ALTERNATIVES_SHOWN)
        } | {is_winner.index(True)}
        labelled = [("winner" if is_winner[i] else "", self.alternatives[i]) for i in sorted(shown)]
        rows = [{"Set": label} | self._cells(row) for label, row in labelled + self._baselines()]
        return [[tuple(rows[0]), *(tuple(row.values()) for row in rows)]]

    def _cells(self, row: dict[str, Any]) -> dict[str, str]:
        p = row["parameters"]
        cells = {"N": f"2^{p['log_n']}"}
        if self._is_exact:
            cells |= {"p": str(p["plain_modulus"]), "Depth": str(p["depth"])}
            cells |= {"Primes": f"{p['primes']} × {p['scale_bits']}", "Keys": _key_switching(p)}
        else:
            cells |= {"Primes": f"{p['first_bits']}/{p['scale_bits']}", "Digits": str(p["digits"])}
            if self.parameters["level_budget"]:
                cells["Budget"] = ", ".join(map(str, p["level_budget"] or "–"))
        cells |= {
            "Threads": str(row["threads"]),
            "Time": units.duration(row["seconds"]),
            "Memory": units.size(row["peak_bytes"]),
            "Energy": units.energy(row["joules"], "", None),
        }
        return cells if self._is_exact else cells | {"Bits": f"{row['precision_bits']:.0f}"}

    def _code(self) -> list[str]:
        return self.code.splitlines()


def _key_switching(parameters: dict[str, Any]) -> str:
    digits = units.counted(parameters["digits"], "digit")
    return f"hybrid, {digits}" if parameters["special_primes"] else BV
