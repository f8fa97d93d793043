"""The tables of the emulator's chapter, or why a run has none. Rows are those of `tables`."""

import pandas as pd

from fhecast.papers.cryptoemu import published
from fhecast.papers.cryptoemu.tables import TITLES
from fhecast.plots import formats
from fhecast.plots.chapter import security
from fhecast.plots.outputs import Lack, Output, Table

_COUNT = "{:,.0f}".format


def calls(rows: pd.DataFrame) -> Output:
    """Tables I and II."""
    if rows.empty:
        return _left_out("`gates/*`")
    rows = rows.sort_values(["time", "word_bits"])
    theirs = [
        published.TRANSFERS.get(row.unit, {}).get(row.word_bits) or published.CALLS.get(row.unit)
        for row in rows.itertuples()
    ]
    names = rows.unit.str.replace("_", ", ")
    table = pd.DataFrame({"Call": names, "On": rows.domain, "Time": rows.time, "The paper": theirs})
    times = dict.fromkeys(["Time", "The paper"], formats.duration)
    gates = Table(
        table[table.On == "bits"].drop(columns="On"),
        "After Table I: one call on encrypted bits. Ours include a call from Python.",
        times,
    )
    transfers = Table(
        table[table.On != "bits"].sort_values(["Call", "On"]),
        "After Table II: loading and storing a word. Our memory holds serialized ciphertexts, so "
        "that any process can use them, and serializing is nearly all of this time.",
        times,
    )
    return [gates, transfers]


def bootstraps(units: pd.DataFrame, width: int) -> Table:
    """`units` are of that width, on one core."""
    rows = units[units.unit.isin(published.BOOTSTRAPS)].sort_values("bootstraps")
    table = {
        "Unit": rows.unit.map(TITLES),
        "Bootstraps": rows.bootstraps,
        "The paper's": [published.BOOTSTRAPS[unit](width) for unit in rows.unit],
        "Time": rows.time,
        "Which is": rows.basis,
    }
    return Table(
        pd.DataFrame(table),
        f"At {width} bits on one core, against the formulas of the paper's section VII-A. Our "
        "shifter also handles amounts beyond the word size, as ARM does.",
        {"Time": formats.duration} | dict.fromkeys(["Bootstraps", "The paper's"], _COUNT),
        measured=rows.seconds.notna().any(),
    )


def adders(additions: pd.DataFrame, chosen: pd.DataFrame, width: int) -> Table | None:
    """`additions` has every adder, and `chosen` the units as they are compiled."""
    rows = additions[additions.forecast.notna()]
    if rows.adder.nunique() < 2:
        return None
    cells = [
        f"{formats.duration(row.forecast)}, {row.bootstraps:.0f} bootstraps"
        for row in rows.itertuples()
    ]
    table = rows.assign(cell=cells).pivot_table("cell", "threads", "adder", aggfunc="first")
    table.insert(0, "The model picks", chosen[chosen.unit == "add"].set_index("threads").adder)
    table = table.rename(columns=str.capitalize).rename_axis(index="Cores", columns=None)
    caption = f"Forecasts of the two adders at {width} bits."
    return Table(table.reset_index(), caption, measured=False)


def against_bgv(packed: pd.DataFrame, gates: pd.DataFrame, width: int) -> Output:
    """Table XXIV. Both are of that width, and `packed` is on one thread."""
    packed = packed.set_index("unit").reindex(list(published.SPEEDUPS)).dropna(subset="time")
    if packed.empty:
        return _left_out("the units on `openfhe-bgv`")
    most = gates.threads[gates.unit.isin(TITLES)].max()
    one, many = (gates[gates.threads == count].set_index("unit") for count in (1, most))
    # A unit without gates has no forecast, and no use for more cores.
    parallel = many.time.reindex(packed.index).fillna(one.time)
    ratios = {
        "Speed-up": (packed.time / parallel).where(one.bootstraps > 0),
        "The paper's": pd.Series(published.SPEEDUPS),
    }
    times = {"BGV": packed.time, "Gates, 1 core": one.time, f"Gates, {most} cores": parallel}
    bases = [formats.listed(sorted(set(part.basis))) for part in (packed, one, many)]
    return Table(
        pd.DataFrame({"Unit": packed.index} | ratios | times, index=packed.index),
        f"After Table XXIV, at {width} bits. The speed-up is BGV's time over that of the gates on "
        f"{most} cores. BGV's times are {bases[0]}, the gates' on one core {bases[1]}, and those "
        f"on {most} {bases[2]}. A unit without gates shows the emulator's own overhead.",
        dict.fromkeys(times, formats.duration) | dict.fromkeys(ratios, _ratio),
        measured=packed.seconds.notna().any(),
    )


def programs(rows: pd.DataFrame) -> Output:
    if rows.empty:
        return _left_out("`emu/*`")
    rows = rows.sort_values(["unit", "backend", "threads"])
    branches = rows.round_trips.gt(0).map({True: "revealed", False: "none"})
    table = {
        "Program": rows.unit + ", " + rows.word_bits.map("{:.0f} bits".format),
        "Time": rows.seconds,
        "Backend": rows.backend,
        "Cores": rows.threads,
        "Forecast's error": rows.raw_error,
        "Bootstraps": rows.bootstraps,
        "Branches": branches.mask(rows.hides_branches, "hidden"),
        "Round trips": rows.round_trips,
    }
    return Table(
        pd.DataFrame(table),
        "Each ran between a client and a server, and its registers, flags and memory were checked. "
        f"These times are as measured ({security(rows)}).",
        {"Time": formats.duration, "Forecast's error": formats.signed_percent}
        | dict.fromkeys(["Bootstraps", "Round trips"], _COUNT),
    )


def hiding(prices: pd.DataFrame) -> Table | None:
    """Of the rows of `hiding.prices`."""
    if prices.empty:
        return None
    counts = {"bound": "Bound", "bootstraps": "Bootstraps", "round_trips": "Round trips"}
    titles = {"program": "Program", "branches": "Branches", "forecast": "Time"}
    titles |= {"ratio": "Against revealed", **counts}
    last = prices.iloc[-1]
    return Table(
        prices[list(titles)].rename(columns=titles),
        f"Forecasts for the programs' own inputs, at {last.word_bits} bits on one core of this "
        f"run's machine ({last.parameters}), with no latency for a round trip. A loop's lower "
        "bound is the least that those inputs need, and the higher is the program's own.",
        dict.fromkeys(counts.values(), _COUNT)
        | {"Time": formats.duration, "Against revealed": _ratio},
        measured=False,
    )


def _left_out(programs: str) -> Lack:
    return Lack(f"Not shown, since this run's preset leaves out {programs}.")


def _ratio(value: float) -> str:
    return f"{formats.three_digits(value)}×"
