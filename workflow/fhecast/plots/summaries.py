"""Tables and sentences that more than one notebook shows, or that would crowd one."""

from collections.abc import Iterable

import pandas as pd

from fhecast import units
from fhecast.model import validation
from fhecast.model.forecast import LEVEL_AWARE
from fhecast.papers.cryptoracle import published as cryptoracle
from fhecast.store import tables
from fhecast.store.runs import Run


def machine_table(run: Run) -> pd.DataFrame:
    machine, unknown = run.machine, "not exposed"
    idle = [job.idle_watts for job in run.alike_jobs if job.idle_watts]
    pinned = {",".join(map(str, job.cpus)) for job in run.alike_jobs if job.cpus}
    days = sorted({job.started[:10] for job in run.alike_jobs})
    facts = {
        "CPU": machine.cpu + " (virtual machine)" * machine.virtual,
        "Sockets, cores, CPUs": f"{machine.sockets}, {machine.cores}, {machine.logical_cpus}",
        "SMT": unknown if machine.smt is None else "on" if machine.smt else "off",
        "Governor": machine.governor or unknown,
        "Caches": ", ".join(f"{k} {v // 1024:,} KiB" for k, v in machine.caches.items()) or unknown,
        "Memory": units.size(machine.memory_bytes),
        "System": f"Linux {machine.kernel}, {machine.architecture}",
        "Library": ", ".join(run.libraries) or "not started",
        "Pinned to CPUs": "; ".join(sorted(pinned)) or "no",
        "Idle package power": f"{pd.Series(idle).median():.3g} W" if idle else "no meter",
        "Measured on": " to ".join(dict.fromkeys(days[:1] + days[-1:])) or "nothing yet",
        "Measuring time": units.duration(sum(job.elapsed_seconds for job in run.alike_jobs)),
    }
    return pd.DataFrame(facts.items(), columns=["Property", "Value"])


def why_no(run: Run, title: str, *keys: str) -> str:
    """The sentence that stands in for a panel that could not be measured."""
    reason = next(filter(None, map(run.why_unavailable, keys)), None)
    if reason is None:
        return f"{title}: not shown, since this run's preset leaves out that pass."
    cause = reason.split(". ")[0].rstrip(".")
    first = cause[0].lower() if cause[1].islower() else cause[0]
    return f"{title}: not shown, since {first}{cause[1:]}."


def with_interval(rows: pd.DataFrame) -> list[str]:
    """Each row's raw median and interval, flagged where it is unstable."""
    return [
        units.within(row.seconds, row.low, row.high) + (" †" if row.unstable else "")
        for row in rows.itertuples()
    ]


def real_programs(rows: pd.DataFrame) -> pd.DataFrame:
    """Without what only tests the model, and what has a chapter of its own."""
    return rows[~rows.suite.isin(["validation", "table3", "workloads", "study"])]


def showcase(rows: pd.DataFrame) -> pd.DataFrame:
    """One case of each program: those of the main parameter set, and each workload's largest."""
    main = default_size(tables.main_setting(rows[~rows.suite.isin(["workloads", "study"])]))
    workloads = rows[rows.suite == "workloads"]
    order = workloads.sort_values(["reduced", "log_n", "threads"], ascending=[True, False, True])
    largest = workloads.merge(order.drop_duplicates("program")[["job", "name"]])
    return pd.concat([main[main.threads == main.threads.min()], largest], ignore_index=True)


def accuracy_row(rows: pd.DataFrame, steady: bool) -> dict[str, object]:
    """Against times with drift taken out, or as they were measured."""
    prefix, errors = ("steady_", rows.error) if steady else ("", rows.raw_error)
    row = {"cases": len(rows), **validation.summary(errors)}
    if (rows.model == LEVEL_AWARE).all():
        row |= {"coverage": rows[f"{prefix}covered"].mean()}
        row |= {"half-width": rows[f"{prefix}half_width"].median()}
    return {name.capitalize(): value for name, value in row.items()}


def default_size(rows: pd.DataFrame) -> pd.DataFrame:
    """Of the matrix sizes, only the one nearest to CryptOracle's."""
    is_matmul = rows.program == "micro/matmul"
    distance = (rows["size"].astype(float) - cryptoracle.MATRIX_SIZE).abs()
    return rows[~is_matmul | (distance == distance[is_matmul].min())]


def counts_table(operations: pd.DataFrame) -> pd.DataFrame:
    """Our counts by program, each with CryptOracle's in brackets where it gives them."""
    columns = {}
    for (name, program), group in operations.groupby(["name", "program"]):
        own = group[group.job == group.job.iloc[0]].groupby("op")["count"].sum()
        is_comparable = (
            program != "micro/matmul" or group["size"].iloc[0] == cryptoracle.MATRIX_SIZE
        )
        paper = cryptoracle.APPLICATIONS.get(program.partition("/")[2] if "/" in program else "")
        columns[name] = own, paper.counts if paper and is_comparable else None
    names = sorted({op for own, paper in columns.values() for op in (*own.index, *(paper or ()))})
    cells = {
        name: [f"{own.get(op, 0)}" + (f" ({paper.get(op, 0)})" if paper else "") for op in names]
        for name, (own, paper) in columns.items()
    }
    return pd.DataFrame({"Operation": names} | cells)


def matmul_speedups(cases: pd.DataFrame) -> pd.DataFrame:
    """Our matrix product against CryptOracle's counts, priced with the same job's primitives."""
    counts = pd.Series(cryptoracle.APPLICATIONS["matmul"].counts)
    top = cases[(cases.kind == "primitive") & cases.at_top & cases["name"].isin(counts.index)]
    costs = top.pivot_table(index="job", columns="name", values="steady")
    anchors = costs.reindex(columns=counts.index).dropna() @ counts
    ours = cases[(cases.program == "micro/matmul") & (cases["size"] == cryptoracle.MATRIX_SIZE)]
    ours = ours[ours.job.isin(anchors.index)]
    anchor = ours.job.map(anchors).astype(float)
    return ours.assign(anchor=anchor, speedup=anchor / ours.steady)


def verdict(security_label: str) -> str:
    """Without its remark in brackets."""
    return security_label.partition(" (")[0]


def percent(share: float) -> str:
    return f"{share:.1%}"


def signed_percent(share: float) -> str:
    return f"{share:+.1%}"


def listed(words: Iterable[str]) -> str:
    *first, last = words
    return f"{', '.join(first)} and {last}" if first else last


ACCURACY_FORMATS = {
    **dict.fromkeys(["Mean absolute", "Half-width"], percent),
    **dict.fromkeys(["Worst", "Signed geomean"], signed_percent),
    "Coverage": "{:.0%}".format,
}


def wins(kind: str, winners: pd.Series) -> str:
    (leader, most), *others = winners.value_counts().items()
    first = f"`{leader}` is the fastest in {most} of {units.counted(len(winners), 'task')}"
    return f"On {kind}, {listed([first, *(f'`{name}` in {count}' for name, count in others)])}."
