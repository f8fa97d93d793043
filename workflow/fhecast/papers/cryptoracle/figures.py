"""CryptOracle's figures, redrawn from its published measurements."""

import pandas as pd
from matplotlib.figure import Figure
from matplotlib.ticker import EngFormatter

from fhecast import units
from fhecast.model import validation
from fhecast.papers.cryptoracle import published as cryptoracle
from fhecast.plots import costs, style

ORIGIN = "From CryptOracle's published data"
AT_DEFAULTS = (
    f"N = {style.ring(cryptoracle.LOG_N)}, depth {cryptoracle.DEPTH}, no security standard set"
)
METRICS = {"seconds": "Time", "joules": "Energy"}
EVENTS = ("instructions", "cache-references", "dTLB-loads", "page-faults", "ipc", "cache-misses")

_FIGURE_5_PRIMITIVES = ("add", "add_plain", "mult", "mult_plain", "rotate")


def primitives_at_defaults(table: pd.DataFrame) -> pd.DataFrame:
    rows = table[table.has_default_parameters & table.is_primitive & ~table.is_noise]
    rows = rows[(rows.log_n == cryptoracle.LOG_N) & (rows.depth == cryptoracle.DEPTH)]
    return rows[rows.program.isin(_FIGURE_5_PRIMITIVES)].rename(columns={"program": "name"})


def by_threads(rows: pd.DataFrame) -> Figure:
    """Time above and energy below, with a column for each machine."""
    machines = list(rows.machine.unique())
    figure, panels = style.panels(2 * len(machines), 2.6, len(machines), sharex=True, sharey="row")
    for position, axes in enumerate(panels):
        row, column = divmod(position, len(machines))
        group = rows[rows.machine == machines[column]]
        style.draw_lines(axes, group, "threads", list(METRICS)[row])
        costs.label_x(axes, group, "threads")
        axes.set(title="" if row else machines[column], xlabel="Threads" if row else "")
    time, energy = panels[0], panels[len(machines)]
    time.set_ylabel("Time")
    energy.set_ylabel("Package energy")
    style.log_scale(time.yaxis)
    style.log_scale(energy.yaxis, EngFormatter("J"))
    style.add_legend(figure)
    return figure


def events(primitives: pd.DataFrame) -> Figure:
    rows = primitives.melt(["name", "threads"], EVENTS, "event", "value").dropna()
    return costs.events(rows)


def matrix_sizes(table: pd.DataFrame) -> Figure:
    rows = table[table["size"].notna() & table.log_n.notna() & (table.depth == cryptoracle.DEPTH)]
    return costs.matrix_sizes(rows.assign(steady=rows.seconds))


def errors(rows: pd.DataFrame) -> Figure:
    figure, panels = style.panels(len(METRICS), 3.4, sharey=True)
    for axes, (metric, title) in zip(panels, METRICS.items(), strict=True):
        group = rows[rows.metric == metric]
        style.draw_lines(axes, group, "threads", "error")
        costs.label_x(axes, group, "threads")
        axes.axhline(0, color="black", linewidth=0.6)
        axes.set_title(title)
    panels[0].set_ylabel("Additive model against measurement")
    style.percent_scale(panels[0].yaxis)
    style.add_legend(figure)
    return figure


def claims_table(errors: pd.DataFrame) -> pd.DataFrame:
    return pd.DataFrame(
        {"Programs": f"{group}s", "Metric": METRICS[metric].lower(), "The paper's geomean": claim}
        | {
            name.capitalize(): value
            for name, value in validation.summary(
                errors[(errors.group == group) & (errors.metric == metric)].error
            ).items()
        }
        for (group, metric), claim in cryptoracle.CLAIMED_ERRORS.items()
    )


def regions_table(measured: pd.DataFrame) -> pd.DataFrame:
    rows = []
    for machine, claims in cryptoracle.REGION_SECONDS.items():
        for name, claim in claims.items():
            own = measured[(measured.machine == machine) & (measured["name"] == name)]
            by_count = own.set_index("threads")
            seconds = by_count.seconds[cryptoracle.REGION_THREADS]
            claimed = cryptoracle.CLAIMED_THRIFTIEST_THREADS[machine]
            thriftiest = f"{by_count.joules.idxmin()} ({claimed})"
            time = f"{seconds:.2f} s ({claim:.2f} s)"
            rows.append((machine, name, time, thriftiest))
    columns = [
        "Machine",
        "Program",
        f"Time at {units.counted(cryptoracle.REGION_THREADS, 'thread')}",
    ]
    return pd.DataFrame(rows, columns=[*columns, "Threads for the least energy"])


def error_table(rows: pd.DataFrame, keys: list[str]) -> pd.DataFrame:
    table = pd.DataFrame(
        dict(zip(keys, values, strict=True))
        | {"cases": len(group)}
        | validation.summary(group.error)
        for values, group in rows.groupby(keys)
    )
    return table.rename(columns=str.capitalize)
