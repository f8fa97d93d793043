"""Parses T2 source into a tree."""

from functools import cache
from typing import Any, NamedTuple

import lark

from fhecast.errors import InputError

MOST_NESTING = 200
_MOST_DIGITS = 400

_GRAMMAR = r"""
start: "int" "main" "(" "void"? ")" "{" (declaration | statement)* finish "}"
finish: "return" expression ";"
declaration: type declarator ("," declarator)* ";"
declarator: NAME [EQUALS value]
!type: scalar ["[" "]"]
!?scalar: "int" | "double" | "boolean" | "EncInt" | "EncDouble"

?statement: LEFT_BRACE statement* "}" -> block
    | IF "(" expression ")" statement ["else" statement] -> branch
    | WHILE "(" expression ")" statement -> while_loop
    | FOR "(" [simple] ";" [expression] ";" [simple] ")" statement -> for_loop
    | simple ";"
?simple: place (EQUALS | COMPOUND) value -> assign
    | place STEP -> step
    | STEP place -> step_first
    | NAME "(" (expression ("," expression)*)? ")" -> call
?place: NAME -> name
    | NAME "[" expression "]" -> element
?value: expression
    | LEFT_BRACE expression ("," expression)* "}" -> braces

?expression: any | any QUESTION expression ":" expression -> choice
!?any: all | any "||" all -> binary
!?all: bit_or | all "&&" bit_or -> binary
!?bit_or: bit_xor | bit_or "|" bit_xor -> binary
!?bit_xor: bit_and | bit_xor "^" bit_and -> binary
!?bit_and: equality | bit_and "&" equality -> binary
!?equality: order | equality ("==" | "!=") order -> binary
!?order: shift | order ("<" | "<=" | ">" | ">=") shift -> binary
!?shift: sum | shift ("<<" | ">>" | ">>>") sum -> binary
!?sum: product | sum ("+" | "-") product -> binary
!?product: signed | product ("*" | "/" | "%") signed -> binary
!?signed: primary | ("-" | "+" | "!" | "~") signed -> unary
?primary: place
    | NAME "." "size" -> size
    | (WHOLE | REAL | TRUE | FALSE) -> literal
    | NEW scalar "[" expression "]" -> new
    | "(" expression ")" -> bracketed

IF: "if"
WHILE: "while"
FOR: "for"
NEW: "new"
TRUE: "true"
FALSE: "false"
EQUALS: "="
QUESTION: "?"
LEFT_BRACE: "{"
STEP: "++" | "--"
COMPOUND: /(>>>|>>|<<|[-+*\/%&|^])=/
NAME: /[^\W\d]\w*/
REAL.2: /([0-9]+\.[0-9]*|\.[0-9]+)([eE][-+]?[0-9]+)?|[0-9]+[eE][-+]?[0-9]+/
WHOLE: /0[xX][0-9a-fA-F]+|[0-9]+/
COMMENT.3: /\/\/[^\n]*/ | /\/\*[\s\S]*?\*\//
%ignore COMMENT
%ignore /\s+/
"""
_SPOKEN = {"NAME": "a name", "$END": "the end of the file", "COMPOUND": "'+='", "STEP": "'++'"}


class Tree(NamedTuple):
    kind: str
    text: Any  # a name, an operator, a type or a number
    parts: tuple[Any, ...]  # trees, and None for what is left out
    line: int
    column: int
    depth: int


class SourceError(Exception):
    """A fault at a place. `located` adds the file."""

    def __init__(self, place: Any, message: str) -> None:
        super().__init__(message)
        self.line, self.column = place.line, place.column

    def located(self, file: str) -> InputError:
        return InputError(f"{file}:{self.line}:{self.column}: {self}")


def parse(text: str) -> Tree:
    try:
        tree: Any = _parser().parse(text)
    except lark.UnexpectedCharacters as error:
        raise SourceError(error, f"{error.char!r} has no meaning in T2. Remove it.") from error
    except lark.UnexpectedToken as error:
        raise SourceError(_place_of(error), _explanation(error, text)) from error
    return Tree(*tree)


@cache
def _parser() -> lark.Lark:
    return lark.Lark(_GRAMMAR, parser="lalr", lexer="basic", transformer=_Builder())


def _place_of(error: lark.UnexpectedToken) -> Any:
    return error.token if error.token.line else lark.Token("", "", line=1, column=1)


def _explanation(error: lark.UnexpectedToken, text: str) -> str:
    start = error.token.start_pos or 0
    if "/*" in text[max(start - 1, 0) : start + 2] and error.token.type != "$END":
        return "this comment never ends. Close it with */."
    found = "the file ends" if error.token.type == "$END" else f"'{error.token:.30}' stands"
    expected = error.accepts or error.expected
    if "MAIN" in expected or expected == {"INT"}:
        return f"{found} where the program should begin. Start with `int main(void) {{`."
    if "RETURN" in expected and error.token.type in ("RBRACE", "$END"):
        return f"{found} before the program's `return`. End it with `return 0; }}`."
    if "WHOLE" in expected:
        return f"{found} where a value belongs. Give a name, a number or a bracket."
    if "IF" in expected:
        return (
            f"{found} where a statement belongs. Declarations and `return` stand directly in "
            "main, outside any block."
        )
    closers = {"SEMICOLON", "RPAR", "RSQB", "RBRACE", "COMMA", "COLON"} & set(expected)
    words = [
        _SPOKEN.get(name) or f"'{_parser().get_terminal(name).pattern.value}'"
        for name in sorted(closers or expected)
    ]
    return f"{found} where {' or '.join(words)} belongs. Add that, here or just before."


def _tree(kind: str, place: Any, text: Any = None, *parts: Any) -> Tree:
    depth = 1 + max([part.depth for part in parts if part], default=0)
    if depth > MOST_NESTING:
        raise SourceError(
            place, f"this nests deeper than the limit of {MOST_NESTING}. Split it into statements."
        )
    return Tree(kind, text, parts, place.line, place.column, depth)


@lark.v_args(inline=True)
class _Builder(lark.Transformer[lark.Token, Tree]):
    """Runs as the parser reduces, so that no recursion meets a deep program."""

    def start(self, *parts: Tree) -> Tree:
        return _tree("block", parts[0], None, *parts)

    def finish(self, value: Tree) -> Tree:
        return _tree("return", value, None, value)

    def type(self, scalar: lark.Token, bracket: lark.Token | None, *_: object) -> str:
        return f"{scalar}[]" if bracket else str(scalar)

    def declarator(self, name: lark.Token, equals: Any, value: Tree | None) -> Tree:
        first = value and self.assign(self.name(name), equals, value)
        return _tree("declare", name, str(name), first)

    def declaration(self, type: str, *names: Tree) -> Tree:
        return _tree("block", names[0], None, *(n._replace(text=(n.text, type)) for n in names))

    def block(self, brace: lark.Token, *statements: Tree) -> Tree:
        return _tree("block", brace, None, *statements)

    def branch(self, word: lark.Token, *parts: Tree | None) -> Tree:
        return _tree("branch", word, None, *parts)

    def while_loop(self, word: lark.Token, condition: Tree, body: Tree) -> Tree:
        return self.for_loop(word, None, condition, None, body)

    def for_loop(self, word: lark.Token, *parts: Tree | None) -> Tree:
        return _tree("loop", word, None, *parts)

    def assign(self, place: Tree, operator: lark.Token, value: Tree) -> Tree:
        if operator != "=":
            value = _tree("binary", operator, operator[:-1], place, value)
        return _tree("assign", place, None, place, value)

    def step(self, place: Tree, operator: lark.Token) -> Tree:
        return self.assign(
            place, operator.update(value=f"{operator[0]}="), _tree("literal", place, 1)
        )

    def step_first(self, operator: lark.Token, place: Tree) -> Tree:
        return self.step(place, operator)

    def call(self, name: lark.Token, *arguments: Tree) -> Tree:
        return _tree("call", name, str(name), *arguments)

    def name(self, name: lark.Token) -> Tree:
        return _tree("name", name, str(name))

    def element(self, name: lark.Token, index: Tree) -> Tree:
        return _tree("element", name, str(name), index)

    def size(self, name: lark.Token) -> Tree:
        return _tree("size", name, str(name))

    def braces(self, brace: lark.Token, *items: Tree) -> Tree:
        return _tree("braces", brace, None, *items)

    def choice(self, condition: Tree, mark: lark.Token, yes: Tree, no: Tree) -> Tree:
        return _tree("choice", mark, None, condition, yes, no)

    def binary(self, left: Tree, operator: lark.Token, right: Tree) -> Tree:
        return _tree("binary", operator, str(operator), left, right)

    def unary(self, operator: lark.Token, operand: Tree) -> Tree:
        return _tree("unary", operator, str(operator), operand)

    def new(self, word: lark.Token, scalar: lark.Token, length: Tree) -> Tree:
        return _tree("new", word, str(scalar), length)

    def bracketed(self, inner: Tree) -> Tree:
        return inner._replace(depth=_tree("bracketed", inner, None, inner).depth)

    def literal(self, token: lark.Token) -> Tree:
        value: float = token == "true"
        if token.type != "TRUE" and token.type != "FALSE":
            base = 16 if "x" in token.lower() else 10
            digits = token[:_MOST_DIGITS]
            value = float(token) if token.type == "REAL" else int(digits, base)
            if value >= (2**64 if token.type == "WHOLE" else 1e308) or digits != token:
                raise SourceError(token, "this number does not fit 64 bits. Use a smaller one.")
        return _tree("literal", token, value)
