"""An answer that shows as text in a terminal, as tables in Jupyter, and as JSON."""

import html
import re
from collections.abc import Callable
from dataclasses import asdict, dataclass
from typing import Any

from fhecast.api.keywords import with_keywords

Rows = list[tuple[str, ...]]

# These classes keep MathJax from reading the dollar signs in a user's text.
NO_MATH = "tex2jax_ignore mathjax_ignore"
_LABEL_WIDTH = 14
_BAR = "background: linear-gradient(to right, #88ccee99 {0}, transparent {0}); min-width: 8em"
_HAZARD = (
    '<p role="alert" style="border-left: 0.4em solid #cc3311; background: #cc331122; '
    'padding: 0.5em"><strong>Hazard:</strong> {}</p>'
)


@dataclass(frozen=True, kw_only=True, repr=False)
class Shown:
    notes: list[str]

    def to_dict(self) -> dict[str, Any]:
        return asdict(self)

    def as_text(self, reword: Callable[[str], str] = str) -> str:
        """As the command line prints it."""
        facts = [f"{reword(label):<{_LABEL_WIDTH}} {value}" for label, value in self._facts()]
        notes = [f"Note: {reword(note)}" for note in self.notes]
        hazards = [f"HAZARD: {reword(hazard)}" for hazard in self._hazards()]
        tables, refusals = map(_aligned, self._tables()), list(map(reword, self._refusals()))
        sections = (hazards, [self._title(), *facts], *tables, self._code(), refusals, notes)
        return "\n\n".join("\n".join(lines) for lines in sections if lines)

    def __repr__(self) -> str:
        return self.as_text(with_keywords)

    def _repr_html_(self) -> str:
        parts = [_HAZARD.format(_html_prose(hazard)) for hazard in self._hazards()]
        facts: Rows = [(with_keywords(label), value) for label, value in self._facts()]
        parts += [f"<strong>{html.escape(self._title())}</strong>", _html_table([], facts)]
        parts += [_html_table(table[:1], table[1:]) for table in self._tables()]
        parts.append(self._html_code())
        parts += [f"<p>{_html_prose(text)}</p>" for text in (*self._refusals(), *self.notes)]
        return "".join(parts)

    def _title(self) -> str:
        raise NotImplementedError

    def _facts(self) -> Rows:
        raise NotImplementedError

    def _hazards(self) -> list[str]:
        """Why the program would give a wrong answer. They are shown before all else."""
        return []

    def _tables(self) -> list[Rows]:
        """Each with its header first."""
        return []

    def _code(self) -> list[str]:
        return []

    def _html_code(self) -> str:
        code = "\n".join(self._code())
        return f"<pre>{html.escape(code)}</pre>" if code else ""

    def _refusals(self) -> list[str]:
        return []


def _html_prose(message: str) -> str:
    return re.sub(r"`([^`]+)`", r"<code>\1</code>", html.escape(with_keywords(message)))


def _aligned(rows: Rows) -> list[str]:
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    is_number = [
        all(cell[:1].isdigit() for cell in column if cell) for column in zip(*rows[1:], strict=True)
    ]
    return [
        "  ".join(
            cell.rjust(width) if right else cell.ljust(width)
            for cell, width, right in zip(row, widths, is_number, strict=True)
        ).rstrip()
        for row in rows
    ]


def _html_table(header: Rows, rows: Rows) -> str:
    def cell(text: str, tag: str) -> str:
        is_share = text.endswith("%") and text[:-1].isdigit()
        style = f"text-align: left; padding: 0.1em 0.5em; {_BAR.format(text) * is_share}"
        return f'<{tag} style="{style}">{html.escape(text)}</{tag}>'

    tagged = [(row, "th") for row in header] + [(row, "td") for row in rows]
    lines = ("<tr>" + "".join(cell(text, tag) for text in row) + "</tr>" for row, tag in tagged)
    return f'<table class="{NO_MATH}" style="margin: 0.6em 0">{"".join(lines)}</table>'
