"""A T2 file, and its way to a circuit.

Comments that begin with @ give a file's defaults, and leave it valid for any other compiler.
"""

import re
from collections.abc import Set
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache
from pathlib import Path
from typing import TYPE_CHECKING

from fhecast.compiler.program import Program, Target
from fhecast.compiler.words import clear, ranges
from fhecast.compiler.words.conditions import warn_of_even_conditions, with_tested_conditions
from fhecast.compiler.words.program import Compiled, prepare_words
from fhecast.errors import InputError, UnsupportedError, suggestion
from fhecast.frontends.options import with_options
from fhecast.frontends.source import Results, Run, Source
from fhecast.frontends.t2.record import T2Options
from fhecast.frontends.text import read_source, summary_of
from fhecast.ir.backend.defaults import USUAL, USUAL_SCHEMES
from fhecast.ir.parameters import Request
from fhecast.ir.schemes import GATES, LOOKUPS
from fhecast.ir.words import BINARY, INTEGER, REAL, Domain, WordCircuit
from fhecast.libraries.registry import backends_for, having, in_the_clear

if TYPE_CHECKING:
    from fhecast.frontends.t2.syntax import Tree

_SCHEME_OF_PRIMITIVE = {"gate_bootstrap.t2": GATES, "lookup.t2": LOOKUPS}
_COMMENT = re.compile(r"//[^\n]*|/\*.*?(?:\*/|\Z)", re.DOTALL)
_DIRECTIVES = {
    "size": r"(\w+)((?: +[0-9]{1,9})*)",
    "word-bits": r"([0-9]{1,2})",
    "plain-modulus": r"([0-9]{1,10})",
}


@dataclass(frozen=True, kw_only=True)
class T2Source(T2Options, Source):
    file: str
    text: str
    suite: str | None = None  # of a built-in program
    prints_bits: bool = False

    noun = "a T2 program"

    @classmethod
    def read(cls, path: Path, suite: str | None = None) -> "T2Source":
        name = f"{suite}/{path.stem}" if suite else path.name
        text = path.read_text("utf-8") if suite else read_source(path)
        return cls(name=name, file=path.name, text=text, suite=suite)

    def __post_init__(self) -> None:
        if self.size is not None and self.default_size is None:
            raise InputError(
                f"{self.file} has only one size. Leave out --size, or name the variable that it "
                "sets in a comment, as in `// @size n`."
            )

    def text_at(self, place: str) -> list[str]:
        return self.text.split("\n")

    @property
    def summary(self) -> str:
        return summary_of(self.text)

    @property
    def is_primitive(self) -> bool:
        return self.suite == "primitives"

    @property
    def default_size(self) -> int | None:
        """What the file itself assigns to its size's variable."""
        return int(found[1]) if (found := self._size_assignment) else None

    @property
    def paper_sizes(self) -> list[int]:
        return list(map(int, self._directives["size"][2].split())) if self.default_size else []

    @cached_property
    def kind(self) -> str:
        """Its domain, unless --word-bits says otherwise."""
        if re.search(r"\bEncDouble\b", self._code):
            return REAL
        return BINARY if "word-bits" in self._directives else INTEGER

    @property
    def inapplicable(self) -> Set[str]:
        return {"level"}

    @property
    def backends(self) -> list[str]:
        if self.is_primitive:
            return [*having("encrypt", _SCHEME_OF_PRIMITIVE[self.file]), in_the_clear().name]
        return backends_for(self.kind)

    @property
    def usual_backend(self) -> str:
        if self.is_primitive:
            return USUAL[_SCHEME_OF_PRIMITIVE[self.file]]
        return USUAL[GATES if self.word_bits and self.kind != REAL else USUAL_SCHEMES[self.kind]]

    @property
    def least_modulus(self) -> int | None:
        if self._with_directives.request.plain_modulus:
            return None
        circuit = self.compile().circuit
        return ranges.least_modulus(circuit) if circuit.domain.kind == INTEGER else 2

    def compile(self) -> Compiled:
        source = self._with_directives
        return _compiled(replace(source, request=Request()), source.request.plain_modulus)

    def size_and_domain(self) -> tuple[int | None, str | None]:
        compiled = self.compile()
        return compiled.size, compiled.circuit.domain.describe()

    def execute(self, target: Target, run: Run, as_bits: bool) -> Results:
        compiled = self.compile()
        if as_bits and compiled.circuit.domain.kind != BINARY:
            remedy = "Leave it out" if self.kind == REAL else "Pass --word-bits too"
            raise InputError(f"--print-binary is for binary words. {remedy}.")
        if target.backend.rehearses or not compiled.circuit.outputs:
            return {"output": clear.printed_lines(compiled.circuit, compiled.values, as_bits)}
        return run(replace(self, prints_bits=as_bits).prepare(target))

    def _prepare(self, target: Target) -> Program:
        if self.is_primitive:
            self._require_backend(target, "it has no such operation")
        request = self._with_directives.request
        compiled = self.compile()
        if target.backend.name not in self.backends:
            what = "reals" if self.kind == REAL else "whole numbers, which CKKS only approximates"
            raise UnsupportedError(f"it computes on {what}. Use one of {', '.join(self.backends)}.")
        return prepare_words(compiled, request, target, self.prints_bits)

    @cached_property
    def _with_directives(self) -> "T2Source":
        """The file's own word size and modulus, where none is given."""
        own = {k.replace("-", "_"): int(v[1]) for k, v in self._directives.items() if k != "size"}
        given = {"word_bits": self.word_bits, "plain_modulus": self.request.plain_modulus}
        try:
            return with_options(self, {name: given[name] or own[name] for name in own})
        except InputError as error:
            raise InputError(f"{self.file}: {error}") from error

    @cached_property
    def _code(self) -> str:
        return _COMMENT.sub(lambda comment: " " * len(comment[0]), self.text)

    @cached_property
    def _directives(self) -> dict[str, re.Match[str]]:
        found = {}
        for comment in _COMMENT.finditer(self.text):
            if directive := re.fullmatch(r"//\s*@([\w-]+)\s*(.*?)\s*", comment[0]):
                name, rest = directive.groups()
                # Others, such as @author, are not ours.
                if name in _DIRECTIVES or suggestion(name, _DIRECTIVES).startswith("Did"):
                    found[name] = self._checked(name, rest, comment.start())
        return found

    def _checked(self, name: str, rest: str, offset: int) -> re.Match[str]:
        if name in _DIRECTIVES and (match := re.fullmatch(_DIRECTIVES[name], rest)):
            return match
        line = self.text.count("\n", 0, offset) + 1
        raise InputError(
            f"{self.file}:{line}:1: '@{name} {rest:.30}' is not understood. Write `@size NAME`, "
            "`@word-bits NUMBER` or `@plain-modulus NUMBER`."
        )

    @cached_property
    def _size_assignment(self) -> re.Match[str] | None:
        if "size" not in self._directives:
            return None
        name = self._directives["size"][1]
        if found := re.search(rf"\b{name}\s*=\s*([0-9]{{1,9}})\s*[;,]", self._code):
            return found
        raise InputError(
            f"{self.file} never sets '{name}' to a number, as its @size needs. Set it."
        )

    def _sized(self, size: int | None) -> str:
        found = self._size_assignment
        return (
            f"{self.text[: found.start(1)]}{size}{self.text[found.end(1) :]}"
            if found
            else self.text
        )


# Ranking the backends compiles one program for each in turn.
@lru_cache(maxsize=2)
def _compiled(source: T2Source, modulus: int | None) -> Compiled:
    # Imported here to keep other programs quick to start.
    from fhecast.frontends.t2.checking import Checker
    from fhecast.frontends.t2.syntax import SourceError, parse
    from fhecast.frontends.t2.tracing import Tracer

    size = source.size or source.default_size
    try:
        tree = parse(source._sized(size))
        circuit = WordCircuit(_domain(source, tree, source.word_bits, modulus))
        checker = Checker(circuit.domain.kind)
        checker.statement(tree)
        Tracer(checker, circuit, source.file).action(tree)()
    except SourceError as error:
        raise error.located(source.file) from error
    if circuit.domain.kind == INTEGER and not modulus:
        ranges.require_bounded(circuit)
    if circuit.domain.kind == BINARY:
        warn_of_even_conditions(circuit)
    return Compiled(
        source.name,
        source.summary,
        size,
        with_tested_conditions(circuit),
        is_primitive=source.is_primitive,
        synthetic_inputs=source.suite is not None,
        reduced=bool(size) and (size or 0) < min(source.paper_sizes, default=0),
    )


def _domain(source: T2Source, tree: "Tree", word_bits: int | None, modulus: int | None) -> Domain:
    from fhecast.frontends.t2.checking import ENC_DOUBLE, declarations
    from fhecast.frontends.t2.syntax import SourceError

    if source.kind != REAL:
        return Domain(BINARY, word_bits) if word_bits else Domain(INTEGER, 0, modulus or 0)
    if word_bits or modulus:
        option = "--word-bits" if word_bits else "--plain-modulus"
        first = next((d for d in declarations(tree) if ENC_DOUBLE in d.text[1]), tree)
        raise SourceError(
            first, f"an EncDouble is a real, and {option} is for EncInt. Leave it out."
        )
    return Domain(REAL)
