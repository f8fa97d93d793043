"""What `tune` returns."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from fhecast import units
from fhecast.api.display import Rows, Shown
from fhecast.libraries.openfhe.script_parameters import ScriptParameters

if TYPE_CHECKING:
    import pandas as pd
    from matplotlib.axes import Axes

_ALTERNATIVES_SHOWN = 8
_BASELINES = {"defaults": "OpenFHE's defaults", "own": "the script's own set"}


@dataclass(frozen=True, kw_only=True, repr=False)
class Tuning(Shown):
    program: str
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
    precision_bits: float
    gain: float | None  # the time at OpenFHE's defaults, over this
    # Each of these has parameters, threads, seconds, joules, peak_bytes and precision_bits.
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

        names = ("log_n", "scale_bits", "first_bits", "digits", "level_budget")
        return pd.DataFrame(
            {name: row["parameters"][name] for name in names}
            | {k: v for k, v in row.items() if k != "parameters"}
            for row in self.alternatives
        )

    def plot(self) -> "Axes":
        """Their time against their memory."""
        from fhecast.plots.outcomes import trade_off

        return trade_off(self.to_frame(), self.defaults, self._title(), self._facts()[:1])

    def _title(self) -> str:
        return f"The fastest parameters for {self.program}, forecast for {self.machine}"

    def _facts(self) -> Rows:
        time = units.within(self.seconds, self.seconds_low, self.seconds_high)
        rows: Rows = [
            ("Parameters", ScriptParameters.from_summary(self.parameters).describe()),
            ("Time", f"{time} on {units.counted(self.threads, 'thread')}"),
            ("Energy", units.energy(self.joules, self.energy_source, self.energy_machine)),
            ("Peak memory", units.size(self.peak_bytes)),
            ("Precision", f"about {self.precision_bits:.0f} bits"),
        ]
        for name, label in _BASELINES.items():
            if row := getattr(self, name):
                theirs = ScriptParameters.from_summary(row["parameters"])
                insecure = f" ({theirs.security_label})" * theirs.insecure
                rows.append(
                    (
                        "Gain",
                        f"{row['seconds'] / self.seconds:.2f} times the speed of {label}{insecure}",
                    )
                )
        if self.measurement:
            estimated = self.measurement["correct"] is None
            reached = (
                f"{self.verified_precision_bits or 0:.1f} bits"
                + " by OpenFHE's estimate" * estimated
            )
            time = (
                f" in {units.duration(self.measurement['seconds'])}"
                if self.measurement["seconds"]
                else ""
            )
            secure = f", and OpenFHE accepts it as {self.parameters['security']}-bit secure" * bool(
                self.parameters["security"] and not self.insecure
            )
            rows.append(
                ("Verified" if self.verified else "MISSED", f"measured {reached}{time}{secure}")
            )
        return rows + [("For --params", self.params_file or "")] * bool(self.params_file)

    def _tables(self) -> list[Rows]:
        rows: Rows = [
            (
                "Set",
                "N",
                "Primes",
                "Digits",
                "Budget",
                "Threads",
                "Time",
                "Memory",
                "Energy",
                "Bits",
            )
        ]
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
        labelled += [
            (label, row) for name, label in _BASELINES.items() if (row := getattr(self, name))
        ]
        for label, row in labelled:
            p = row["parameters"]
            budget = ", ".join(map(str, p["level_budget"] or "–"))
            cost = (
                units.duration(row["seconds"]),
                units.size(row["peak_bytes"]),
                units.energy(row["joules"], "", None),
            )
            setting = (
                f"2^{p['log_n']}",
                f"{p['first_bits']}/{p['scale_bits']}",
                str(p["digits"]),
                budget,
            )
            rows.append(
                (label, *setting, str(row["threads"]), *cost, f"{row['precision_bits']:.0f}")
            )
        return [rows if self.parameters["level_budget"] else [row[:4] + row[5:] for row in rows]]

    def _code(self) -> list[str]:
        return self.code.splitlines()


def as_code(parameters: ScriptParameters, threads: int) -> str:
    is_enforced = parameters.security and not parameters.insecure
    standard = f"{parameters.security}_classic" if is_enforced else "NotSet"
    settings = {
        "SecurityLevel": f"openfhe.HEStd_{standard}",
        "RingDim": 1 << parameters.log_n,
        "BatchSize": parameters.slots,
        "MultiplicativeDepth": parameters.total_depth,
        "ScalingModSize": parameters.scale_bits,
        "FirstModSize": parameters.first_bits,
        "NumLargeDigits": parameters.digits,
        "ScalingTechnique": f"openfhe.{parameters.scaling}",
    }
    if parameters.secret != "UNIFORM_TERNARY":
        settings["SecretKeyDist"] = f"openfhe.{parameters.secret}"
    if parameters.is_complex:
        settings["CKKSDataType"] = "openfhe.COMPLEX"
    lines = [
        f"# Run with OMP_NUM_THREADS={threads}.",
        "import openfhe",
        "",
        "parameters = openfhe.CCParamsCKKSRNS()",
    ]
    lines += [f"parameters.Set{name}({value})" for name, value in settings.items()]
    lines.append("cc = openfhe.GenCryptoContext(parameters)")
    lines.append('for feature in ("PKE", "KEYSWITCH", "LEVELEDSHE", "ADVANCEDSHE", "FHE"):')
    lines.append("    cc.Enable(getattr(openfhe, feature))")
    if parameters.level_budget:
        lines.append(
            f"cc.EvalBootstrapSetup({list(parameters.level_budget)}, [0, 0], {parameters.slots})"
        )
    return "\n".join(lines) + "\n"
