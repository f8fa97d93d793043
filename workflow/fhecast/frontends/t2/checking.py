"""The type checker. It sees every branch, whether it runs or not."""

from fhecast.errors import suggestion
from fhecast.frontends.t2.syntax import SourceError, Tree
from fhecast.ir.words import BINARY, REAL

INT, DOUBLE, BOOLEAN, ENC_INT, ENC_DOUBLE = "int", "double", "boolean", "EncInt", "EncDouble"
ENCRYPTED = (ENC_INT, ENC_DOUBLE)
COMPARISONS = ("==", "!=", "<", "<=", ">", ">=")
LOGICAL = ("&&", "||")
_WHOLE_ONLY = ("%", "&", "|", "^", "<<", ">>", ">>>", "~")
_WORDS_ONLY = (*_WHOLE_ONLY[:-1], "/")
# What each statement takes: e for an encrypted value, p for a place that holds one, i for an int,
# and s for any single value.
_CALLS = {
    "print": "s",
    "print_batched": "ei",
    "rotate_left": "pi",
    "rotate_right": "pi",
    "tstart": "",
    "tstop": "",
    "reduce_noise": "a",
    "match_params": "aa",
}


def declarations(program: Tree) -> list[Tree]:
    blocks = (part for part in program.parts if part.kind == "block")
    return [part for block in blocks for part in block.parts if part.kind == "declare"]


class Checker:
    """`types` holds the type of each expression, by its identity."""

    def __init__(self, domain: str) -> None:
        self.variables: dict[str, str] = {}
        self.types: dict[int, str] = {}
        self._domain = domain

    def statement(self, tree: Tree | None) -> None:
        if tree is None:
            return
        if tree.kind == "declare":
            name, declared = tree.text
            if name in self.variables:
                raise SourceError(tree, f"'{name}' is declared twice. Rename one of them.")
            self.variables[name] = declared
        if tree.kind == "assign":
            self._assignment(*tree.parts)
        elif tree.kind == "call":
            self._call(tree)
        elif tree.kind == "return":
            self._scalar(tree.parts[0])
        else:
            condition = {"branch": 0, "loop": 1}.get(tree.kind)
            for place, part in enumerate(tree.parts):
                self._condition(part) if place == condition else self.statement(part)

    def _assignment(self, place: Tree, value: Tree) -> None:
        target = self._type(place)
        element = target.removesuffix("[]")
        if value.kind == "braces":
            given = [(item, self._scalar(item)) for item in value.parts]
        else:
            given = [(value, self._type(value))]
        is_list = value.kind == "braces" or given[0][1].endswith("[]")
        if target != element and not is_list:
            raise SourceError(value, f"'{place.text}' is an array. Give it braces, or an index.")
        for item, kind in given:
            kind = kind.removesuffix("[]")
            if is_list and target == element and (target not in ENCRYPTED or kind in ENCRYPTED):
                raise SourceError(
                    item,
                    f"a list cannot go into one {target}. A list fills an array, or the slots of "
                    "an encrypted value if it is plaintext.",
                )
            if kind in ENCRYPTED and element not in ENCRYPTED:
                raise SourceError(
                    item,
                    f"an encrypted value cannot go into the {target} '{place.text}'. Declare that "
                    f"as {kind}.",
                )
            if kind in (DOUBLE, ENC_DOUBLE) and element not in (DOUBLE, ENC_DOUBLE):
                wider = ENC_DOUBLE if element in ENCRYPTED else DOUBLE
                raise SourceError(
                    item,
                    f"a {kind} would lose its fraction in the {target} '{place.text}'. Declare "
                    f"that as {wider}.",
                )

    def _call(self, tree: Tree) -> None:
        if tree.text not in _CALLS:
            raise SourceError(
                tree, f"T2 has no function '{tree.text}'. {suggestion(tree.text, _CALLS)}"
            )
        wanted = _CALLS[tree.text]
        if len(tree.parts) != len(wanted):
            raise SourceError(
                tree,
                f"{tree.text} has {len(tree.parts)} arguments here. Give it {len(wanted)}.",
            )
        for letter, part in zip(wanted, tree.parts, strict=True):
            if letter == "i":
                self._whole(part, f"the last argument of {tree.text}")
            elif letter == "a":
                self._type(part)
            elif self._scalar(part) not in ENCRYPTED and letter != "s":
                raise SourceError(part, f"{tree.text} is for slots. Give it an encrypted value.")
            if letter == "p" and part.kind not in ("name", "element"):
                raise SourceError(part, f"{tree.text} acts in place. Give it a name or an element.")

    def _condition(self, tree: Tree | None) -> None:
        if tree and self._scalar(tree) in ENCRYPTED:
            raise SourceError(
                tree,
                "this condition is encrypted, so the server cannot follow it. Compute both "
                "outcomes, and choose with `(condition) ? a : b`.",
            )

    def _whole(self, tree: Tree, what: str) -> None:
        kind = self._scalar(tree)
        if kind in ENCRYPTED:
            raise SourceError(
                tree,
                f"{what} is encrypted, so the server cannot follow it. Visit every case, and "
                "choose with `(condition) ? a : b`.",
            )
        if kind == DOUBLE:
            raise SourceError(tree, f"{what} is a double. Give an int.")

    def _scalar(self, tree: Tree) -> str:
        kind = self._type(tree)
        if kind.endswith("[]"):
            raise SourceError(tree, f"this is a whole {kind}, where one value belongs. Index it.")
        return kind

    def _type(self, tree: Tree) -> str:
        self.types[id(tree)] = kind = self._inferred(tree)
        return kind

    def _inferred(self, tree: Tree) -> str:
        if tree.kind == "literal":
            return {bool: BOOLEAN, int: INT, float: DOUBLE}[type(tree.text)]
        if tree.kind == "braces":
            raise SourceError(tree, "braces can only be assigned. Use a plain `=`.")
        if tree.kind == "new":
            self._whole(tree.parts[0], "this length")
            return f"{tree.text}[]"
        if tree.kind in ("name", "element", "size"):
            return self._variable(tree)
        kinds = [self._scalar(part) for part in tree.parts]
        is_secret = any(kind in ENCRYPTED for kind in kinds)
        has_fraction = any(kind in (DOUBLE, ENC_DOUBLE) for kind in kinds[tree.kind == "choice" :])
        if has_fraction and tree.text in _WHOLE_ONLY and (tree.text != "~" or not is_secret):
            raise SourceError(tree, f"{tree.text} is for whole numbers. Use int or EncInt.")
        if not is_secret:
            is_test = tree.text in (*COMPARISONS, *LOGICAL, "!")
            return BOOLEAN if is_test else DOUBLE if has_fraction else INT
        self._require_domain(tree, kinds, has_fraction)
        return ENC_DOUBLE if has_fraction else ENC_INT

    def _require_domain(self, tree: Tree, kinds: list[str], has_fraction: bool) -> None:
        if self._domain == REAL:
            is_scaling = tree.text == "/" and has_fraction and kinds[1] not in ENCRYPTED
            if tree.text in (*COMPARISONS, *_WORDS_ONLY) and not is_scaling:
                raise SourceError(
                    tree,
                    f"with an EncDouble it runs on CKKS, which has no encrypted {tree.text}. "
                    "Use EncInt throughout, with --word-bits, or a polynomial.",
                )
        elif has_fraction:
            raise SourceError(tree, "a double cannot meet an EncInt. Use an int, or EncDouble.")
        elif tree.text in _WORDS_ONLY and self._domain != BINARY:
            raise SourceError(
                tree, f"an encrypted {tree.text} exists only on binary words. Pass --word-bits."
            )

    def _variable(self, tree: Tree) -> str:
        if tree.text not in self.variables:
            hint = suggestion(tree.text, self.variables) if self.variables else ""
            hint = hint if hint.startswith("Did") else "Declare it first."
            raise SourceError(tree, f"'{tree.text}' is not declared. {hint}")
        kind = self.variables[tree.text]
        if tree.kind == "name":
            return kind
        if not kind.endswith("[]"):
            raise SourceError(tree, f"'{tree.text}' is one {kind}. Declare it as {kind}[].")
        if tree.kind == "size":
            return INT
        self._whole(tree.parts[0], "this index")
        return kind.removesuffix("[]")
