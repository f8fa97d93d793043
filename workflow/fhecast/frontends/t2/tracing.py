"""Runs a checked program's plaintext part, and records its encrypted part as a circuit.

Each tree is first turned into a closure, since a large program's loops run a million times.
"""

from collections.abc import Callable
from typing import Any

from fhecast.compiler.words.clear import number_text
from fhecast.errors import InputError
from fhecast.frontends.t2.checking import BOOLEAN, DOUBLE, ENC_INT, ENCRYPTED, INT, Checker
from fhecast.frontends.t2.operators import PLAIN, PLAIN_UNARY, Encrypted, Secret, bounded
from fhecast.frontends.t2.syntax import SourceError, Tree
from fhecast.ir.words import MOST_SLOTS, Reveal, WordCircuit

# Each turn of a loop is a step, and so is each statement in it and each element that is copied.
MOST_STEPS = 3_000_000
MOST_ELEMENTS = 1_000_000

Action = Callable[[], Any]


class Tracer:
    def __init__(self, checker: Checker, circuit: WordCircuit, file: str) -> None:
        self._types, self._circuit, self._file = checker.types, circuit, file
        self._encrypted = Encrypted(circuit)
        self._converters: dict[str, Callable[[Any], Any]] = {
            INT: int,
            DOUBLE: float,
            BOOLEAN: bool,
            **dict.fromkeys(ENCRYPTED, self._secret),
        }
        # An encrypted value that was never set is None, and reads as an encryption of zero.
        self._values: dict[str, Any] = {
            name: [] if kind.endswith("[]") else _blank(kind)
            for name, kind in checker.variables.items()
        }
        self._steps, self._is_started = 0, False

    def action(self, tree: Tree | None) -> Action:
        if tree is None:
            return lambda: True
        made: Action = getattr(self, f"_{tree.kind}")(tree)
        return made

    def _block(self, tree: Tree) -> Action:
        actions = list(map(self.action, tree.parts))

        def run() -> None:
            self._steps += len(actions)
            for action in actions:
                action()

        return run

    _declare = _return = _block

    def _branch(self, tree: Tree) -> Action:
        condition, yes, no = map(self.action, tree.parts)
        return lambda: yes() if condition() else no()

    def _loop(self, tree: Tree) -> Action:
        first, condition, step, body = map(self.action, tree.parts)

        def run() -> None:
            first()
            while condition():
                self._spend(tree, 1)
                body()
                step()

        return run

    def _assign(self, tree: Tree) -> Action:
        place, value = tree.parts
        target, store = self._types[id(place)], self._storer(place)
        evaluate = self.action(value)
        convert = self._converters[target.removesuffix("[]")]

        def copy(items: list[Any]) -> list[Any]:
            self._spend(tree, len(items))
            return [None if item is None else convert(item) for item in items]

        def fill(items: list[Any]) -> Secret:
            if not items:
                raise InputError("this array is empty, so it fills no slots. Give it elements.")
            self._spend(tree, len(items))
            return self._encrypted.encrypt(*items)

        if value.kind == "braces" or self._types[id(value)].endswith("[]"):
            make = self._located(tree, copy if target.endswith("[]") else fill)
            return lambda: store(make(evaluate()))
        make = self._located(tree, convert) if target in ENCRYPTED else convert
        return lambda: store(make(evaluate()))

    def _call(self, tree: Tree) -> Action:
        arguments, circuit = list(map(self.action, tree.parts)), self._circuit
        is_whole = bool(tree.parts) and self._types[id(tree.parts[0])] == ENC_INT

        def show(value: Any, count: int = 1) -> None:
            if not 0 <= count <= MOST_SLOTS:
                raise InputError(f"this prints {count} slots. Give 0 to {MOST_SLOTS:,}.")
            self._spend(tree, count + 10)
            is_secret = isinstance(value, Secret)
            circuit.lines.append(
                Reveal(value.word, count, is_whole) if is_secret else number_text(value)
            )

        def rotate(value: Secret, places: int) -> None:
            offset = places if tree.text == "rotate_left" else -places
            store(self._encrypted.node("rotate", value, offset=offset))

        def start() -> None:
            circuit.start = circuit.start if self._is_started else len(circuit.nodes)
            circuit.stop, self._is_started = None, True

        def stop() -> None:
            circuit.stop = len(circuit.nodes)

        store = self._storer(tree.parts[0]) if tree.text.startswith("rotate") else print
        effects: dict[str, Callable[..., None]] = {"tstart": start, "tstop": stop}
        effects |= dict.fromkeys(["print", "print_batched"], show)
        effects |= dict.fromkeys(["rotate_left", "rotate_right"], rotate)
        # What is left are hints about noise, which the lowering manages by itself.
        effect = self._located(tree, effects.get(tree.text, lambda *_: None))
        return lambda: effect(*[argument() for argument in arguments])

    def _literal(self, tree: Tree) -> Action:
        value = tree.text
        return lambda: value

    def _braces(self, tree: Tree) -> Action:
        items = list(map(self.action, tree.parts))
        return lambda: [item() for item in items]

    def _new(self, tree: Tree) -> Action:
        length = self.action(tree.parts[0])

        def make() -> list[Any]:
            if not 0 <= (count := length()) <= MOST_ELEMENTS:
                raise SourceError(
                    tree, f"this array has {count:,} elements. The limit is 0 to {MOST_ELEMENTS:,}."
                )
            return [_blank(tree.text)] * int(count)

        return make

    def _size(self, tree: Tree) -> Action:
        return lambda: len(self._values[tree.text])

    def _name(self, tree: Tree) -> Action:
        values, name = self._values, tree.text
        if self._types[id(tree)] in ENCRYPTED:
            return lambda: self._set_or_zero(tree, values, name)
        return lambda: values[name]

    def _element(self, tree: Tree) -> Action:
        values, name, index = self._values, tree.text, self._index(tree)
        if self._types[id(tree)] in ENCRYPTED:
            return lambda: self._set_or_zero(tree, values[name], index())
        return lambda: values[name][index()]

    def _unary(self, tree: Tree) -> Action:
        operand, symbol = self.action(tree.parts[0]), tree.text
        if self._types[id(tree)] in ENCRYPTED:
            apply = self._located(tree, self._encrypted.unary)
            return lambda: apply(symbol, operand())
        function = PLAIN_UNARY[symbol]
        checked = self._located(tree, bounded)
        return lambda: checked(function(operand()))

    def _binary(self, tree: Tree) -> Action:
        symbol = tree.text
        left, right = map(self.action, tree.parts)
        if self._types[id(tree)] in ENCRYPTED:
            apply = self._located(tree, self._encrypted.binary)
            return lambda: apply(symbol, left(), right())
        if symbol in ("&&", "||"):
            return (
                (lambda: bool(left() and right()))
                if symbol == "&&"
                else lambda: bool(left() or right())
            )
        function = PLAIN[symbol]

        def run() -> Any:
            try:
                return bounded(function(left(), right()))
            except InputError as error:
                raise SourceError(tree, str(error)) from error

        return run

    def _choice(self, tree: Tree) -> Action:
        condition, yes, no = map(self.action, tree.parts)
        if self._types[id(tree.parts[0])] in ENCRYPTED:
            select = self._located(tree, self._encrypted.select)
            return lambda: select(condition(), yes(), no())
        convert = self._located(tree, self._converters[self._types[id(tree)]])
        return lambda: convert(yes() if condition() else no())

    def _storer(self, place: Tree) -> Callable[[Any], None]:
        values, name = self._values, place.text
        if place.kind == "name":
            return lambda value: values.__setitem__(name, value)
        index = self._index(place)
        return lambda value: values[name].__setitem__(index(), value)

    def _index(self, tree: Tree) -> Action:
        index, values, name = self.action(tree.parts[0]), self._values, tree.text

        def checked() -> Any:
            if not 0 <= (place := index()) < len(values[name]):
                raise SourceError(
                    tree,
                    f"the index {place} lies outside '{name}', which has {len(values[name])} "
                    "elements. Check the index, or make the array with `new` or braces.",
                )
            return place

        return checked

    def _secret(self, value: Any) -> Secret:
        return value if isinstance(value, Secret) else self._encrypted.encrypt(value)

    def _set_or_zero(self, tree: Tree, holder: Any, key: Any) -> Any:
        if holder[key] is None:
            holder[key] = self._located(tree, self._secret)(0)
        return holder[key]

    def _located(self, tree: Tree, function: Callable[..., Any]) -> Callable[..., Any]:
        source = f"{self._file}:{tree.line}"

        def run(*arguments: Any) -> Any:
            self._encrypted.source = source
            try:
                return function(*arguments)
            except InputError as error:
                raise SourceError(tree, str(error)) from error

        return run

    def _spend(self, tree: Tree, steps: int) -> None:
        self._steps += steps
        if self._steps > MOST_STEPS:
            raise SourceError(
                tree,
                f"the program is still running at the limit of {MOST_STEPS:,} steps. Check that "
                "its loops end, or use a smaller size.",
            )


def _blank(kind: str) -> Any:
    return {INT: 0, DOUBLE: 0.0, BOOLEAN: False}.get(kind)
