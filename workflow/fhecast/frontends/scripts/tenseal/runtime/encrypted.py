"""What TenSEAL's vectors and tensors share, in a rehearsal."""

from __future__ import annotations

import re
from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from typing import Any, ClassVar, TypeVar

import numpy as np

from fhecast.frontends.scripts.runtime.handing import hand_over, handed
from fhecast.frontends.scripts.tenseal.runtime import wire
from fhecast.frontends.scripts.tenseal.runtime.context import (
    SecretKey,
    TenSEALContext,
    Unfollowed,
    require,
)
from fhecast.frontends.scripts.tenseal.runtime.evaluator import (
    TRANSPARENT,
    Ciphertext,
    Evaluator,
    Plaintext,
    new_mask,
)
from fhecast.frontends.scripts.tenseal.runtime.ledger import LEDGER
from fhecast.frontends.scripts.tenseal.runtime.reals import Array
from fhecast.frontends.scripts.tenseal.runtime.ring import Form, Ring
from fhecast.frontends.scripts.tenseal.runtime.sizes import saved_bytes

Self = TypeVar("Self", bound="Encrypted")

_METHOD = re.compile(r"(?P<name>[a-z]\w*?)(?P<is_in_place>_)?|__(?P<i>i)?(?P<operator>\w+)__")
_SYNONYMS = {"matmul": "mm"} | {f"{name}_plain": name for name in ("add", "sub", "mul")}
# The ciphertexts that this process serialized. Others' have no values.
_SERIALIZED: dict[int, list[Ciphertext]] = {}
_UNCHECKED = (
    "Ciphertexts came from files, so their values are unknown, and their noise is taken as fresh."
)


@dataclass
class ShownCiphertext(Unfollowed):
    cell: Ciphertext

    @property
    def scale(self) -> float:
        return self.cell.form.scale

    def size(self) -> int:
        return self.cell.form.parts

    def coeff_modulus_size(self) -> int:
        return self.cell.form.level + 1

    def poly_modulus_degree(self) -> int:
        return self.cell.form.ring.size

    def parms_id(self) -> Any:
        data = wire.keyless(self.cell.form.ring).seal_context().first_context_data()
        while data.chain_index() > self.cell.form.level:
            data = data.next_context_data()
        return data.parms_id()


class Encrypted(ABC):
    """A method `do_NAME` is TenSEAL's NAME in place. `stand_in` makes the other forms of it."""

    real: ClassVar[Any]  # TenSEAL's class
    plain: ClassVar[Any]  # its plain tensors'
    is_exact: ClassVar[bool]

    linked: TenSEALContext | None = None
    base_scale = 1.0
    layout: Any  # the rest of what is serialized
    _cells: list[Ciphertext] = []
    _held: Counter[tuple[Ring, int]] = Counter()
    _unread: bytes | None = None

    def __init__(self, *given: Any) -> None:
        if isinstance(given[0], bytes):
            self._unread = given[0]
        elif isinstance(given[1], bytes):
            self._link(given[0])
            self._load(given[1])
        else:
            self._link(given[0])
            self._encrypt_given(*given[1:])
            LEDGER.bytes["input"] += self._bytes()

    def __del__(self) -> None:
        for (ring, limbs), blocks in self._held.items():
            LEDGER.hold(ring, limbs, -blocks)

    @property
    def cells(self) -> list[Ciphertext]:
        return self._cells

    @cells.setter
    def cells(self, cells: list[Ciphertext]) -> None:
        held = Counter((x.form.ring, x.room) for x in cells)
        (change := held.copy()).subtract(self._held)
        for (ring, limbs), blocks in change.items():
            LEDGER.hold(ring, limbs, blocks)
        self._cells, self._held = cells, held

    @property
    def seal(self) -> Evaluator:
        return self.context().seal

    def context(self) -> TenSEALContext:
        if self.linked is None:
            raise ValueError("missing context")
        return self.linked

    def link_context(self, context: TenSEALContext) -> None:
        self.linked = context
        if data := self._unread:
            self._load(data)
            self._unread = None

    def ciphertext(self) -> list[ShownCiphertext]:
        return [ShownCiphertext(x) for x in self.cells]

    def clone(self: Self) -> Self:
        twin = object.__new__(type(self))
        vars(twin).update(vars(self), _held=Counter())
        twin._link(self.context())
        twin.cells = [self.seal.copy(x) for x in self.cells]
        return twin

    def copy(self: Self, *_: Any) -> Self:
        """Python's copy is deep: the context is copied too, keys and all."""
        if self._unread:
            return type(self)(self._unread)
        twin = self.clone()
        twin.linked = self.context().copy()
        for kind in ("compress", "expand"):
            self._count_coding(kind)
        LEDGER.notes[
            f"{LEDGER.place}: TenSEAL copies the context, keys and all, to copy a ciphertext. It "
            "does that for `copy()` and for `plain - encrypted`."
        ] = None
        return twin

    __copy__ = __deepcopy__ = copy

    def serialize(self) -> bytes:
        if self._unread:
            return self._unread
        self._count_coding("compress")
        self._judge(LEDGER.hazards_sent, 0)
        _SERIALIZED[number := new_mask()] = self.cells
        hand_over(number, lambda: [_with_ring(x, None) for x in self.cells])
        forms = [(*x.form[1:], x.key) for x in self.cells]
        head = {"number": number, "forms": forms, "scale": self.base_scale, "layout": self.layout}
        return wire.write(
            head | {"kind": self.real.__name__}, self.context().ring, self._saved_bytes()
        )

    def decrypt(self, secret: SecretKey | None = None) -> Any:
        require(
            bool(secret) or self.context().is_private(),
            "the current context of the tensor doesn't hold a secret_key, please provide one as "
            "argument",
        )
        key, numbers, told = (secret or self.context().secret_key()).number, self.seal.numbers, []
        for x, used in zip(self.cells, self._slots_used(), strict=True):
            self.seal.count("decrypt", x.form)
            read = numbers.garbage if _is_other(x, key) else numbers.decrypt
            told.append(np.resize(read(x.slots, x.form), used))
            if x.is_known and (error := numbers.error(x.slots, used)) is not None:
                LEDGER.errors.append(error)
        self._judge(LEDGER.hazards, key)
        LEDGER.has_decrypted = True
        LEDGER.bytes["output"] += self._bytes()
        return self._shaped(told)

    def do_neg(self) -> None:
        self.cells = [self.seal.negate(x) for x in self.cells]

    def do_square(self) -> None:
        self.cells = [self._settled(self.seal.multiply(x)) for x in self.cells]

    def do_pow(self, power: int) -> None:
        if not isinstance(power, int | np.integer) or power < 0:
            raise TypeError("pow(): incompatible function arguments")
        highest = 1 << int(power).bit_length() >> 1
        if not power:
            self._become_constant(1)
        elif power > highest:
            factor = self.clone()
            factor.do_pow(highest)
            self.do_pow(power - highest)
            self.do_mul(factor)
        elif power > 1:
            self.do_pow(power // 2)
            self.do_square()

    def do_polyval(self, given: Iterable[float]) -> None:
        coefficients = [self._number(each) for each in given]
        require(bool(coefficients), "the coefficients vector need to have at least one element")
        degrees = [degree for degree, each in enumerate(coefficients) if each]
        if not degrees:
            return self._become_zero()
        # The library cannot size its table of squares for a constant.
        require(degrees[-1] > 0, "vector::reserve")
        squares = [self.clone()]
        for _ in range(degrees[-1].bit_length() - 1):
            squares.append(squares[-1].clone())
            squares[-1].do_square()
        total = self.clone()
        total._become_constant(coefficients[0])
        for degree in filter(None, degrees):
            total.do_add(_term(degree, coefficients[degree], squares))
        self.cells = [self.seal.copy(x) for x in total.cells]
        return None

    def do_add(self, other: Any) -> None:
        self._combine(other, self._sum)

    def do_sub(self, other: Any) -> None:
        self._combine(other, self._difference)

    def do_mul(self, other: Any) -> None:
        self._combine(other, self._product)

    @abstractmethod
    def _encrypt_given(self, *given: Any) -> None: ...

    @abstractmethod
    def _combine(self, other: Any, how: Callable[[Ciphertext, Any], Ciphertext]) -> None: ...

    @abstractmethod
    def _become_constant(self, number: Any) -> None: ...

    @abstractmethod
    def _become_zero(self) -> None: ...

    @abstractmethod
    def _slots_used(self) -> list[int]: ...

    @abstractmethod
    def _shaped(self, told: list[Array]) -> Any: ...

    @abstractmethod
    def _take_layout(self, real: Any, fields: dict[int, Any]) -> None:
        """From TenSEAL's own object, and the fields of its protocol buffer."""

    @abstractmethod
    def _in_slots(self, values: Array) -> list[Array]:
        """What each ciphertext is made of, for the layout that it has."""

    def _link(self, context: TenSEALContext) -> None:
        self.linked = context
        if self.is_exact:
            context.auto_rescale = context.auto_mod_switch = False

    def _encrypt(self, values: Array) -> None:
        context = self.context()
        context.ring.encoder(self.is_exact)
        self.cells = [context.encrypt(self._encoded(part)) for part in self._in_slots(values)]

    def _set_scale(self, scale: float | None) -> None:
        if not self.is_exact:
            self.base_scale = self.context().global_scale if scale is None else float(scale)

    def _encoded(self, values: Any) -> Plaintext:
        return self.seal.encode(np.asarray(values, self.seal.numbers.dtype), self.base_scale)

    def _number(self, number: Any) -> Any:
        if self.is_exact and not isinstance(number, int | np.integer):
            raise TypeError("incompatible function arguments: BFV takes integers")
        return number if self.is_exact else float(number)

    def _values(self, other: Any) -> Array:
        """Of a plain operand. A number has no axis."""
        dtype = self.seal.numbers.dtype
        if isinstance(other, self.plain):
            values = np.array(other.data(), dtype).reshape(other.shape())
        elif isinstance(other, list):
            self._number(other[0] if other else 0)
            values = np.array(other, dtype)
        else:
            return np.array(self._number(other), dtype)
        self.seal.count("convert", times=values.size / self.context().ring.size)
        return values

    def _aligned(self, x: Ciphertext, y: Any) -> tuple[Ciphertext, Any]:
        if not self.context().auto_mod_switch:
            return x, y
        if x.form.ring is not y.form.ring or x.form.ring is not self.context().ring:
            raise RuntimeError("SEAL: couldn't find context_data from params_id")
        if x.form.level > y.form.level:
            return self.seal.lower(x, y.form.level), y
        return x, self.seal.lower(y, x.form.level) if y.form.level > x.form.level else y

    def _sum(self, x: Ciphertext, y: Any) -> Ciphertext:
        return self.seal.add(x, y)

    def _difference(self, x: Ciphertext, y: Any) -> Ciphertext:
        return self.seal.add(x, y, -1)

    def _product(self, x: Ciphertext, y: Any) -> Ciphertext:
        if isinstance(y, Ciphertext):
            return self._settled(self.seal.multiply(x, y))
        try:
            return self._after_plain(self.seal.multiply_plain(x, y), is_zero=False)
        except RuntimeError as error:
            if str(error) != TRANSPARENT:
                raise
        return self._after_plain(self._zero(x), is_zero=True)

    @abstractmethod
    def _after_plain(self, product: Ciphertext, is_zero: bool) -> Ciphertext: ...

    def _zero(self, like: Ciphertext) -> Ciphertext:
        return self.context().encrypt_zero(like, self.context().ring.top, self.base_scale)

    def _settled(self, product: Ciphertext) -> Ciphertext:
        if self.context().auto_relin:
            self.context().relin_keys()
            product = self.seal.relinearize(product)
        return self._rescaled(product)

    def _rescaled(self, x: Ciphertext) -> Ciphertext:
        is_wanted = self.context().auto_rescale and not self.is_exact
        return self.seal.rescale(x, self.base_scale) if is_wanted else x

    def _summed(self, x: Ciphertext, size: int) -> Ciphertext:
        if size > 1:
            self.context().galois_keys()
        return self.seal.sum_slots(x, size)

    def _bytes(self) -> int:
        return sum(8 * x.form.ring.size * x.form.limbs for x in self.cells)

    def _saved_bytes(self) -> int:
        return sum(
            saved_bytes(x.form.ring.facts, x.form.level + 1, x.form.parts) for x in self.cells
        )

    def _count_coding(self, kind: str) -> None:
        primes = max((x.form.level + 1 for x in self.cells), default=0)
        wire.count_coding(self.context().ring, kind, sum(x.form.limbs for x in self.cells), primes)

    def _judge(self, hazards: dict[tuple[str, str], str], key: int) -> None:
        place, cells = LEDGER.place, self.cells
        for fault in {x.fault for x in cells if x.fault}:
            hazards["fault", fault] = fault
        if any(_is_other(x, key) for x in cells):
            why = "The result would be garbage: it was encrypted with another context's key."
            hazards["key", place] = f"{place}: {why}"
        used = [(x.slots, x.form, n) for x, n in zip(cells, self._slots_used(), strict=True)]
        for kind, why in self.seal.numbers.hazards(used, all(x.is_known for x in cells)):
            hazards.setdefault((kind, place), f"{place}: {why}")

    def _load(self, data: bytes) -> None:
        context = self.context()
        if own := wire.read(data):
            ring, head = own
            require(head["kind"] == self.real.__name__, "failed to parse stream")
            if ring is not context.ring:
                raise RuntimeError("ciphertext data is invalid")
            self.base_scale, self.layout = head["scale"], head["layout"]
            cells = _SERIALIZED.get(head["number"]) or [
                _with_ring(x, ring) for x in handed(int(head["number"])) or ()
            ]
            cells = cells or self._unknown(head["forms"], None)
        else:
            real = self.real(wire.keyless(context.ring), data)
            self._take_layout(real, wire.fields(data))
            forms = [(x.coeff_modulus_size() - 1, x.size(), x.scale, 0) for x in real.ciphertext()]
            secret = context.state.real_secret
            cells = self._unknown(forms, real.decrypt(secret) if secret else None)
        self.cells = [replace(x, room=x.form.limbs) for x in cells]
        self._count_coding("expand")

    def _unknown(self, forms: list[Any], decrypted: Any) -> list[Ciphertext]:
        """With their true values if the script has read the secret key, or else with zeros."""
        LEDGER.notes[_UNCHECKED] = None
        numbers, ring, cells = self.seal.numbers, self.context().ring, []
        parts: Any = self._in_slots(self._values(decrypted)) if decrypted else [0] * len(forms)
        for (level, size, scale, key), part in zip(forms, parts, strict=True):
            form, values = Form(ring, level, size, scale), np.resize(part, ring.slots)
            slots = numbers.encrypt(numbers.hold(values.astype(numbers.dtype)), form, False)
            cells.append(Ciphertext(form, slots, new_mask(), 0, key, is_known=False))
        return cells


def stand_in(real: Any, base: type[Encrypted], plain: Any) -> type[Encrypted]:
    """A class with those of the operations that TenSEAL's has."""
    members = {"real": real, "plain": plain, "is_exact": real.__name__.startswith("BFV")}
    for method in vars(real):
        if found := _METHOD.fullmatch(method):
            name = found["name"] or found["operator"]
            if operation := getattr(base, f"do_{_SYNONYMS.get(name, name)}", None):
                members[method] = _method(operation, bool(found["is_in_place"] or found["i"]))
    return type(real.__name__, (base,), members)


def _method(operation: Callable[..., None], is_in_place: bool) -> Callable[..., Any]:
    def method(self: Encrypted, *operands: Any) -> Encrypted:
        target = self if is_in_place else self.clone()
        operation(target, *operands)
        return target

    return method


def _term(degree: int, coefficient: Any, squares: list[Self]) -> Self:
    highest = degree.bit_length() - 1
    term, rest = squares[highest].clone(), degree - (1 << highest)
    if rest or coefficient != 1:
        term.do_mul(_term(rest, coefficient, squares) if rest else coefficient)
    return term


def _is_other(x: Ciphertext, key: int) -> bool:
    return bool(key and x.key and key != x.key)


def _with_ring(x: Ciphertext, ring: Any) -> Ciphertext:
    """A ring cannot be pickled."""
    return replace(x, form=x.form._replace(ring=ring))
