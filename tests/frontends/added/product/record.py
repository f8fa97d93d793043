from dataclasses import dataclass
from functools import partial, reduce
from typing import Annotated

from fhecast.compiler.words.program import Compiled, prepare_words
from fhecast.frontends.front_end import FrontEnd
from fhecast.frontends.source import Source
from fhecast.ir.backend.defaults import USUAL
from fhecast.ir.schemes import BFV
from fhecast.ir.words import INTEGER, Domain, Reveal, WordCircuit
from fhecast.options import Option, whole


@dataclass(frozen=True, kw_only=True)
class Product(Source):
    numbers: tuple[int, ...]
    power: Annotated[int, Option(whole(1, 8), "The power to raise the product to.")] = 1

    noun = "a product"
    summary = "The product of some encrypted numbers."
    backends = (USUAL[BFV],)

    def _prepare(self, target):
        circuit = WordCircuit(Domain(INTEGER))
        factors = [circuit.leaf("input", (number,)) for number in self.numbers * self.power]
        circuit.lines.append(Reveal(reduce(partial(circuit.apply, "mult"), factors), 1, True))
        return prepare_words(Compiled(self.name, self.summary, None, circuit), self.request, target)


def read(path):
    return Product(name=path.name, numbers=tuple(map(int, path.read_text().split())))


FRONT_END = FrontEnd("products", (".product",), read, options=Product)
