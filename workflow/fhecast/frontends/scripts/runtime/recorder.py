"""Notes each call that a script makes to openfhe-python, or to its stand-in."""

from __future__ import annotations

import json
import linecache
import re
import sys
import threading
from collections import defaultdict
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field, replace
from functools import wraps
from time import perf_counter, process_time
from typing import Any, NamedTuple

from fhecast.frontends.scripts.runtime.watcher import Watcher
from fhecast.ir.usage import DECRYPT, ENCRYPT, EVALUATION, KEYGEN
from fhecast.libraries.openfhe.exact_script_parameters import (
    AnyScriptParameters,
    as_built,
    from_any_settings,
    from_context,
)
from fhecast.libraries.openfhe.parameters import GATE_SETS
from fhecast.libraries.openfhe.script_gates import GateScriptParameters
from fhecast.libraries.openfhe.script_parameters import ExactScriptParameters, ScriptParameters

_RECORDED = re.compile(
    r"Eval|Make\w+Plaintext|(En|De)crypt|ReEncrypt|\w*KeyGen$|KeySwitch(?!Count)|Compress|Composed"
    r"|Relinearize|Rescale|ModReduce|LevelReduce|Multi|Int(MP)?Boot|Bootstrap|GenerateBinFHE"
)
_SETS_UP = re.compile(r"Gen$|Setup$|BootstrapPrecompute|Context$|^Multi(?!party)")
_FORMS = re.compile(r"^Eval|InPlace|Mutable|NoCheck")
_NAMES = {
    "__add__": "add",
    "Clone": "copy",
    "AtIndex": "rotate",
    "FastRotation": "fast_rotate",
    "FastRotationPrecompute": "fast_rotate_precompute",
    "BinGate": "gate_bootstrap",
    **{
        f"Make{kind}Plaintext": "encode"
        for kind in ("CKKSPacked", "Packed", "CoefPacked", "String")
    },
    "ModReduce": "rescale",
    "LevelReduce": "drop",
    "LinearWSum": "weighted_sum",
    "BootstrapStCFirst": "bootstrap",
    **dict.fromkeys(["MultAndRelinearize", "ComposedEvalMult"], "mult"),
    **dict.fromkeys(["PolyLinear", "PolyPS"], "poly"),
    **dict.fromkeys(["ChebyshevSeriesLinear", "ChebyshevSeriesPS"], "chebyshev_series"),
    **dict.fromkeys(["Logistic", "Sin", "Cos", "Divide"], "chebyshev_function"),
}
_SETTERS = {
    "depth": "SetMultiplicativeDepth",
    "slots": "SetBatchSize",
    "scale_bits": "SetScalingModSize",
    "first_bits": "SetFirstModSize",
    "digits": "SetNumLargeDigits",
    "plain_modulus": "SetPlaintextModulus",
}


class Part(NamedTuple):
    """A piece of a call that the model can price. Its level counts limbs, less one."""

    op: str
    level: int
    degree: int = 0
    slots: int = 0  # where they are not the context's
    budget: tuple[int, int] | None = None


class Place(NamedTuple):
    context: int
    phase: str  # keygen, encrypt, evaluation or decrypt
    op: str
    level: int
    file: str
    line: int


@dataclass
class Cost:
    count: int = 0
    seconds: float = 0
    cpu_seconds: float = 0
    parts: dict[Part, float] = field(default_factory=lambda: defaultdict(float))

    def add(self, other: Cost, sign: int = 1) -> None:
        self.count += sign * other.count
        self.seconds += sign * other.seconds
        self.cpu_seconds += sign * other.cpu_seconds
        for part, weight in other.parts.items():
            self.parts[part] += sign * weight


class Recorder(Watcher):
    """`overrides` are fields of a `Request`, which replace what the script sets."""

    def __init__(self, library: Any, overrides: dict[str, Any], *more_contexts: type) -> None:
        super().__init__()
        self.library, self._overrides = library, overrides
        self.current = Cost()
        self.contexts: list[AnyScriptParameters] = []
        self._costs: dict[Place, Cost] = defaultdict(Cost)
        self._numbers: dict[Any, int] = {}
        self._encodings: dict[int, tuple[Place, Cost]] = {}
        self._lock = threading.RLock()
        gates = library.BinFHEContext
        self._generate_gates = gates.GenerateBinFHEContext
        gates.GenerateBinFHEContext = lambda *args, **named: self._make_gate_context(*args, **named)
        for kind in (library.CryptoContext, gates, *more_contexts):
            for name in filter(_RECORDED.match, dir(kind)):
                self._wrap(kind, name)
        for name in ("__add__", "Clone"):
            self._wrap(library.Ciphertext, name)
        self._generate, library.GenCryptoContext = library.GenCryptoContext, self._make_context
        self._wrap(library, "GenCryptoContext")

    def before(self, phase: str) -> None:
        """Runs before each call, outside its time."""

    def after(self, phase: str, cost: Cost, result: Any) -> None:
        """Runs after each call, outside its time."""

    def report(self) -> dict[str, Any]:
        calls = [
            place._asdict()
            | vars(cost)
            | {"code": linecache.getline(place.file, place.line).strip()}
            | {"parts": [(*part, weight) for part, weight in cost.parts.items() if weight]}
            for place, cost in self._costs.items()
            if cost.count
        ]
        contexts = [parameters.summary() for parameters in self.contexts]
        return {"contexts": contexts, "calls": calls, "notes": list(self.notes)}

    def _make_context(self, params: Any) -> Any:
        self._override(params)
        context = self._generate(params)
        if context not in self._numbers:
            self._number(context, params)
        return context

    def _make_gate_context(self, context: Any, set: Any, *options: Any, **named: Any) -> None:
        if "security" in self._overrides:
            standard = self._overrides["security"]
            set = getattr(
                self.library, GATE_SETS[None if standard == "none" else int(standard)].name
            )
        self._generate_gates(context, set, *options, **named)
        self._numbers[context] = len(self.contexts)
        self.contexts.append(GateScriptParameters.named(set.name, is_custom(options, named)))

    def _override(self, settings: Any) -> None:
        given, library = self._overrides, self.library
        for name in given.keys() & _SETTERS:
            getattr(settings, _SETTERS[name])(given[name])
        if "scaling" in given:
            settings.SetScalingTechnique(getattr(library, given["scaling"]))
        if "log_n" in given or "security" in given:
            standard = given.get("security", "none")
            log_n = given.get("log_n") or (standard == "none" and from_any_settings(settings).log_n)
            settings.SetRingDim(log_n and 1 << log_n)
            name = "NotSet" if standard == "none" else f"{standard}_classic"
            settings.SetSecurityLevel(getattr(library, f"HEStd_{name}"))

    def _number(self, context: Any, settings: Any = None) -> int:
        if context not in self._numbers:
            number = self._original_of(context) if settings is None else None
            if number is None:
                number, built = len(self.contexts), self._built(context, settings)
                if not isinstance(built, ExactScriptParameters):
                    built = replace(built, slots=context.GetBatchSize())
                self.contexts.append(built)
            self._numbers[context] = number
        return self._numbers[context]

    def _built(self, context: Any, settings: Any) -> ScriptParameters:
        """The library's own primes decide the label, since each version chooses its own."""
        ring = self._serialized(context)["value0"]["value0"]["value0"]["elp"]
        primes = [_pointee(each)["value0"]["cm"]["v"] for each in _pointee(ring)["p"]]
        if settings is None:
            self.notes["A context came from a file, so its digits are taken as default."] = None
            return from_context(context, primes)
        return as_built(settings, context.GetRingDimension().bit_length() - 1, primes)

    def _original_of(self, context: Any) -> int | None:
        """The number of a context that the script made, saved and released, and now reads back."""
        read = self._serialized(context)
        rings = (each for each in self._numbers if isinstance(each, self.library.CryptoContext))
        return next((self._numbers[each] for each in rings if self._serialized(each) == read), None)

    def _serialized(self, context: Any) -> dict[str, Any]:
        """Its parameters. No getter that every version has gives the primes."""
        document = json.loads(self.library.Serialize(context, self.library.JSON))
        return _pointee(_pointee(document["value0"])["cc"])

    def _wrap(self, owner: Any, name: str) -> None:
        method: Callable[..., Any] = getattr(owner, name)
        phase, op = _phase(name), _operation(name)
        is_on_gates = owner is self.library.BinFHEContext and not name.startswith("Generate")

        @wraps(method)
        def recorded(*args: Any, **options: Any) -> Any:
            if is_on_gates and args[0] not in self._numbers:
                self.notes["Gates of a context that the script did not make are not counted."] = (
                    None
                )
                return method(*args, **options)
            caller, operands = sys._getframe(1), [*args, *options.values()]
            with self._lock:
                states = list(self._states(operands))
                cost = self.current = Cost(1)
                self.before(phase)
                cpu_started, started = process_time(), perf_counter()
                result = method(*args, **options)
                cost.seconds = perf_counter() - started
                cost.cpu_seconds = process_time() - cpu_started
                context = result if name == "GenCryptoContext" else args[0]
                if owner is self.library.Ciphertext:
                    context = context.GetCryptoContext()
                number = self._number(context)
                parameters = self.contexts[number]
                levels = (parameters.levels_left(*s) for s in states or self._states([result]))
                place = Place(
                    number,
                    phase,
                    op + self._operand_suffix(op, operands),
                    min(levels, default=parameters.depth),
                    caller.f_code.co_filename,
                    caller.f_lineno,
                )
                self._keep(place, cost, operands, result)
                self.after(phase, cost, result)
            return result

        setattr(owner, name, recorded)

    def _keep(self, place: Place, cost: Cost, operands: list[Any], result: Any) -> None:
        """An encoding counts as evaluation until its plaintext is encrypted."""
        self._costs[place].add(cost)
        self._encodings.pop(id(result), None)
        if place.op == "encode":
            self._encodings[id(result)] = place, cost
        for operand in operands if place.op == "encrypt" else ():
            if isinstance(operand, self.library.Plaintext) and id(operand) in self._encodings:
                where, encoding = self._encodings.pop(id(operand))
                self._costs[where].add(encoding, -1)
                self._costs[where._replace(phase=ENCRYPT)].add(encoding)

    def _states(self, operands: list[Any]) -> Iterator[tuple[int, int]]:
        for operand in operands:
            for value in operand[:1] if isinstance(operand, list | tuple) else [operand]:
                if isinstance(value, self.library.Ciphertext | self.library.Plaintext):
                    yield value.GetLevel(), value.GetNoiseScaleDeg()

    def _operand_suffix(self, op: str, operands: list[Any]) -> str:
        if op not in ("add", "sub", "mult"):
            return ""
        if any(isinstance(operand, self.library.Plaintext) for operand in operands):
            return "_plain"
        ciphertexts = sum(isinstance(operand, self.library.Ciphertext) for operand in operands)
        return "_scalar" * (ciphertexts < 2)


def is_custom(options: tuple[Any, ...], named: dict[str, Any]) -> bool:
    """Whether GenerateBinFHEContext is given more than a set and a method."""
    given = [*options, *named.values()]
    return len(given) > 1 or any(isinstance(option, bool) for option in given)


def _pointee(pointer: dict[str, Any]) -> dict[str, Any]:
    return dict(pointer["ptr_wrapper"]["data"])


def _phase(name: str) -> str:
    if _SETS_UP.search(name):
        return KEYGEN
    return DECRYPT if "Decrypt" in name else ENCRYPT if name == "Encrypt" else EVALUATION


def _operation(name: str) -> str:
    bare = _FORMS.sub("", "BinGate" if name == "Bootstrap" else name)
    return _NAMES.get(bare) or re.sub(r"(?<=[a-z])(?=[A-Z])", "_", bare).lower()
