"""A notebook's run, and the way it shows prose, tables and figures."""

import html
import io
import os
import re
import textwrap
from collections.abc import Callable, Mapping
from functools import cached_property
from pathlib import Path
from typing import Any

import pandas as pd
from IPython.display import display
from matplotlib.figure import Figure

from fhecast import units
from fhecast.model.stored_models import Models
from fhecast.plots import style
from fhecast.plots.marks import ABSENT, BORROWED, CONTENT, FORECAST, MEASURED, OWN
from fhecast.plots.summaries import verdict
from fhecast.store.disk.paths import Workspace
from fhecast.store.figures import PNG_DPI, save_figure
from fhecast.store.locating import find_run
from fhecast.store.runs import Run, shipped_figure
from fhecast.store.tidy import tables

_LONG_CELL = re.compile(r"<td>(?=[^<]{50})")


class Chapter:
    """Opens on the run in `run_folder`, or on the reference run when that lacks what it `needs`.

    All text is escaped, so a program or machine may have any name.
    """

    def __init__(
        self,
        run_folder: str | None = None,
        figures_folder: str | None = None,
        needs: Callable[["Chapter"], bool] = lambda _: True,
        needs_ckks: bool = True,
        models_folder: str | None = None,
    ) -> None:
        style.apply()
        self._figures = Path(figures_folder) if figures_folder else None
        self._models = Path(models_folder) if models_folder else None
        named = run_folder or os.environ.get("FHECAST_RUN")
        self.own_run = self.run = Run.load(
            find_run(Workspace.find(), str(named)) if named else None
        )
        self.cases = tables.valid(self.run)
        if not self.run.is_reference and ((needs_ckks and self.cases.empty) or not needs(self)):
            self.run = Run.load()
            self.cases = tables.valid(self.run)
            self.warn(
                "This run did not measure what this chapter needs. It shows the shipped "
                f"reference run instead, from another machine ({self.run.machine.name}).",
                BORROWED,
            )
        if "FHECAST_RUN" in os.environ and not figures_folder:
            self.say(f"This notebook shows the run `{self.run.name}`, measured on {self.machine}.")

    @cached_property
    def machine(self) -> str:
        reference = " (the reference machine)" if self.run.is_reference else ""
        return f"{self.run.machine.cpu}, {self.run.machine.logical_cpus} CPUs{reference}"

    @property
    def models(self) -> Models:
        """The calibrations of the run that is shown, as the model notebook stored them."""
        return self.models_of(self.run)

    def models_of(self, run: Run) -> Models:
        return Models(run, self._models)

    def of_kind(self, kind: str) -> pd.DataFrame:
        return self.cases[self.cases.kind == kind]

    def say(self, text: str, content: str | None = None) -> None:
        _show(f"<p>{_prose(text)}</p>", text, content=content)

    def lacks(self, text: str) -> None:
        """Says what this section cannot show, which the page on the papers then repeats."""
        self.say(text, ABSENT)

    def name_single_thread_count(self, rows: pd.DataFrame) -> None:
        """For a figure by threads."""
        if rows.threads.nunique() == 1:
            self.lacks("This run has one thread count here, so the scaling is not shown.")

    def warn(self, text: str, content: str | None = None) -> None:
        title = '<p class="admonition-title">Note</p>'
        markup = f'<div class="admonition warning">{title}<p>{_prose(text)}</p></div>'
        _show(markup, text, content=content)

    def bullets(self, items: list[str]) -> None:
        _show(f"<ul>{''.join(f'<li>{_prose(item)}</li>' for item in items)}</ul>", "\n".join(items))

    def table(
        self,
        rows: pd.DataFrame,
        caption: str,
        formats: Mapping[str, Callable[[Any], str]] = {},
        *,
        measured: bool = True,
        own: bool = False,
    ) -> None:
        """`formats` maps columns to functions. A missing value shows as a dash."""
        shown = pd.DataFrame(
            {
                name: [
                    "–" if pd.isna(v) else _powers(formats.get(name, str)(v)) for v in rows[name]
                ]
                for name in rows.columns
            }
        )
        table = shown.to_html(index=False, border=0, justify="left", classes="fhecast")
        table = _LONG_CELL.sub('<td class="wraps">', table)
        markup = f'<p class="caption">{_prose(caption)}</p><div class="scrolls">{table}</div>'
        _show(markup, shown.to_string(index=False), content=_content(measured, own))

    def figure(
        self,
        figure: Figure,
        name: str,
        caption: str,
        rows: pd.DataFrame | None = None,
        origin: str = "",
        *,
        measured: bool = True,
        own: bool = False,
    ) -> None:
        """Shows and saves it. Its footer is `origin`, or the machine and what `rows` share."""
        origin = origin or "; ".join(
            filter(None, (self.machine, "" if rows is None else conditions(rows)))
        )
        figure.supxlabel(textwrap.fill(origin, 125), fontsize=7, color="#555555")
        svg = io.StringIO()
        figure.savefig(svg, format="svg", metadata={"Date": None, "Creator": None})
        if self._figures:
            save_figure(self._figures / f"{name}.svg", svg.getvalue().encode())
            figure.set_layout_engine(None)  # laying it out again would take most of the time
            png = io.BytesIO()
            figure.savefig(png, format="png", dpi=PNG_DPI, metadata={"Software": None})
            save_figure(self._figures / f"{name}.png", png.getvalue())
        _show(svg.getvalue(), caption, "image/svg+xml", _content(measured, own))
        _show(f'<p class="caption">{_prose(caption)}</p>', caption)

    def shipped_figure(self, name: str, caption: str) -> None:
        """A figure as the project shipped it, for when its data cannot be had."""
        _show(shipped_figure(name).read_text(encoding="utf-8"), caption, "image/svg+xml")
        _show(f'<p class="caption">{_prose(caption)} (Shipped figure.)</p>', caption)


def are_own(rows: pd.DataFrame) -> bool:
    """Whether they are of the user's programs alone."""
    return bool((rows.suite == "own").all())


def conditions(rows: pd.DataFrame) -> str:
    """What the rows have in common, and whether any of them is insecure."""
    labels: dict[str, Callable[[int], str]] = {
        "log_n": lambda value: f"N = {style.ring(value)}",
        "depth": "depth {}".format,
        "slots": "{} slots".format,
        "threads": lambda value: units.counted(value, "thread"),
    }
    shared = [
        label(int(rows[column].iloc[0]))
        for column, label in labels.items()
        if column in rows and rows[column].nunique() == 1
    ]
    return ", ".join(filter(None, [*shared, security(rows)]))


def security(rows: pd.DataFrame) -> str:
    """The weakest of the rows' own labels. An outside command has none."""
    labelled = rows.dropna(subset="security_label").astype({"secure_bits": float})
    labelled = labelled.sort_values("secure_bits")
    verdicts, is_secure = labelled.security_label.map(verdict), labelled.secure_bits > 0
    if is_secure.all():
        weakest = "".join(verdicts[:1])
        return f"at least {weakest}" if verdicts.nunique() > 1 else weakest
    doubts = " or ".join(sorted(set(verdicts[~is_secure])))
    return f"some parameter sets {doubts}" if is_secure.any() else f"{doubts} parameters"


def _content(measured: bool, own: bool) -> str:
    return OWN if own else MEASURED if measured else FORECAST


def _prose(text: str) -> str:
    """Escaped, with `code` and 2^14 set as such."""
    return re.sub(r"`([^`]+)`", r"<code>\1</code>", html.escape(_powers(text)))


def _powers(text: str) -> str:
    return re.sub(r"\b2\^(\d+)", lambda match: style.ring(int(match[1])), text)


def _show(markup: str, text: str, kind: str = "text/html", content: str | None = None) -> None:
    data, metadata = {kind: markup, "text/plain": text}, {CONTENT: content} if content else {}
    display(data, metadata=metadata, raw=True)  # type: ignore[no-untyped-call]
