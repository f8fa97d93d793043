"""Runs a script on the real compiler, and on its simulator in place of encryption."""

from __future__ import annotations

import json
import math
import os
import re
from collections import defaultdict
from functools import cache
from typing import Any

import numpy as np
from concrete import fhe
from concrete.fhe.compilation.module import FheModule
from concrete.fhe.compilation.utils import validate_input_args

from fhecast.frontends.scripts.concrete.keys import ProgramKeys, keyset_of, value_bytes
from fhecast.frontends.scripts.concrete.prices import transformed_bytes
from fhecast.frontends.scripts.concrete.runtime.calls import Follower
from fhecast.frontends.scripts.concrete.runtime.memory import Held
from fhecast.frontends.scripts.concrete.runtime.tokens import Token, replace_keys_and_ciphertexts
from fhecast.frontends.scripts.diversion.calls import Call
from fhecast.frontends.scripts.diversion.routes import Router
from fhecast.frontends.scripts.runtime.halves import Halves
from fhecast.frontends.scripts.runtime.stacks import Place
from fhecast.ir.usage import DECRYPT, ENCRYPT, KEYGEN

_RISKY = 0.01  # the chance that any bootstrap of the script fails
_UNKNOWN = (
    "It runs a program or a ciphertext from a file, whose values are unknown. Their results are "
    "given as zeros, and are not checked."
)
# In the compiler's listing of a program: what it marks, and that operation's place.
_MARKED = re.compile(r"\^{3,} (.+)(?:\n +(?:.+\n +)*?(\S+\.py:\d+))?")


class Rehearser(Follower):
    def __init__(self, order: dict[str, Any]) -> None:
        super().__init__()
        replace_keys_and_ciphertexts()
        self._halves = Halves(order, self.notes.setdefault)
        self._hazards: dict[str, None] = {}
        self._graphs: dict[str, Any] = {}  # by the program's text
        self._twins: dict[str, tuple[Any, Any]] = {}
        self._sources: dict[bytes, Any] = {}  # servers that have a text, by their machine code
        self._risks: dict[Place, float] = defaultdict(float)
        self._sent: dict[str, set[Token]] = {"query": set(), "answer": set()}
        self._results: list[Token] = []
        make = FheModule.__init__

        def made(module: Any, *args: Any, **options: Any) -> None:
            make(module, *args, **options)
            self._graphs[module.mlir] = module.graphs
            if module.execution_runtime.initialized:
                self._sources[_code_of(module.server)] = module.server

        FheModule.__init__ = made

    def perform(self, place: Place, method: Call, *args: Any, **options: Any) -> Any:
        if place.phase == KEYGEN:
            self.amounts[place]["keygen", 0, 1] += 1
            return method(*args, **options)
        subject, *given = args
        specs = subject.specs if place.phase in (ENCRYPT, DECRYPT) else subject.client_specs
        circuits = _circuits(specs.program_info.serialize())
        name = options.get("function_name") or (next(iter(circuits)) if len(circuits) == 1 else "")
        if name not in circuits:
            return method(*args, **options)  # which raises its own error
        if place.phase in (ENCRYPT, DECRYPT):
            self.amounts[place]["client", 0, 1] += 1
        if place.phase == ENCRYPT:
            return _one_or_all(self._encrypt(place, subject, circuits[name], given))
        given = [x for each in given for x in (each if isinstance(each, tuple) else [each])]
        if place.phase == DECRYPT:
            return _one_or_all(self._decrypt(place, subject, circuits[name], given))
        keys, gates = options.get("evaluation_keys"), circuits[name]["inputs"]
        pairs = zip(given, gates, strict=False)
        if keys is None or any(x is None or (_kind(g) and not _token(x)) for x, g in pairs):
            return method(*args, **options)
        if len(given) != len(gates):
            raise RuntimeError(f"{name} takes {len(gates)} arguments, and is given {len(given)}.")
        return _one_or_all(self._run(place, subject, circuits[name], given, keys.server_keyset))

    def route_files(self, router: Router) -> dict[Any, Call]:
        self._halves.stand_in(router)
        return super().route_files(router)

    def explain(self, error: BaseException) -> str | None:
        """The compiler lists the whole program, and marks what it refuses."""
        text = str(error)
        if marks := _MARKED.findall(text):
            said = (f"{why} ({os.path.basename(at)})" if at else why for why, at in marks)
            return f"{text.splitlines()[0]}: {'; '.join(dict.fromkeys(said))}."
        if "NoParametersFound" in text:
            return (
                "The compiler finds no parameters (NoParametersFound). Use narrower values "
                "before lookups, or allow a higher p_error."
            )
        return None

    def report(self) -> dict[str, Any]:
        if (risk := -math.expm1(-sum(self._risks.values()))) > _RISKY:
            self._warn(
                max(self._risks, key=self._risks.__getitem__),
                f"The chance that some lookup of the script is wrong is up to {risk:.0%}. Lower "
                "p_error or global_p_error.",
            )
        self._sent["answer"].update(each for each in self._results if each.is_serialized)
        self._halves.keep(dict)
        report = super().report() | self._halves.report()
        for call, amounts in zip(report["calls"], self.amounts.values(), strict=True):
            call["work"] = [[*key, n] for key, n in amounts.items() if isinstance(key, tuple)]
        sent = {name: sum(each.size for each in tokens) for name, tokens in self._sent.items()}
        own = {"hazards": list(self._hazards), "held_bytes": Held.most}
        return report | own | sent | {"keysets": list(self.keysets)}

    def _encrypt(self, place: Place, client: Any, circuit: Any, given: list[Any]) -> list[Any]:
        checked = validate_input_args(client.specs, *given, function_name=circuit["name"])
        key, values = client.keys._keyset.key, []
        for clear, gate in zip(checked, circuit["inputs"], strict=True):
            token = Token(value_bytes(gate), np.array(clear), _kind(gate), key)
            values.append(None if clear is None else fhe.Value(token))
            if clear is not None:
                self._sent["query"].add(token)
                self.amounts[place]["encrypt", 0, 1] += _words(gate)
        return values

    def _decrypt(self, place: Place, client: Any, circuit: Any, given: list[Any]) -> list[Any]:
        assert client.keys.are_generated, "The client has no keys."
        results = []
        for value, gate in zip(given, circuit["outputs"], strict=False):
            token = value._inner
            self._check_operand(place, token, gate, client.keys._keyset)
            self._sent["answer"].add(token)
            self.amounts[place]["decrypt", 0, 1] += _words(gate)
            if (clear := token.clear) is None:
                self.notes[_UNKNOWN] = None
                clear = np.zeros(_shape(gate), np.int64)
            results.append(_plain(clear))
        return results

    def _run(self, place: Place, server: Any, circuit: Any, given: list[Any], keys: Any) -> Any:
        inputs = []
        for value, gate in zip(given, circuit["inputs"], strict=True):
            if token := _token(value):
                self._check_operand(place, token, gate, keys)
                self._sent["query"].update([] if token.is_computed else [token])
            inputs.append(token.clear if token else np.array(value))
        program = ProgramKeys.read(keyset_of(server.program_info))
        keys.expand(program)
        self._count(place, server, circuit["name"], program)
        source = server if server._mlir else self._sources.get(_code_of(server))
        clears = [None] * len(circuit["outputs"])
        if source is None or any(each is None for each in inputs):
            self.notes[_UNKNOWN] = None
        else:
            clears = self._simulate(place, source, circuit["name"], list(map(_plain, inputs)))
        tokens = [
            Token(value_bytes(gate), clear, _kind(gate), keys.key, is_computed=True)
            for clear, gate in zip(clears, circuit["outputs"], strict=True)
        ]
        self._results += tokens
        return list(map(fhe.Value, tokens))

    def _count(self, place: Place, server: Any, name: str, program: ProgramKeys) -> None:
        """Each kind of work with its key, and how many there are in one operation on a tensor."""
        feedback = server._library.get_program_compilation_feedback()
        own, amounts, bootstraps = feedback.get_circuit_feedback(name), self.amounts[place], 0
        amounts["call", 0, 1] += 1
        for each in own.statistics:
            kind, count = each.operation.name, each.count or 0
            amounts[kind, each.keys[0][1], count] += count
            bootstraps += count * kind.endswith("PBS")
        wide = [s for c in feedback.circuit_feedbacks for s in c.statistics if _is_wide(s)]
        if count := sum(each.count for each in own.statistics if _is_wide(each)):
            share = count / sum(each.count for each in wide)
            amounts["complexity", 0, 1] += share * feedback.complexity
        self._risks[place] += bootstraps * feedback.p_error
        held = sum(filter(None, own.memory_usage_per_location.values()))
        Held.briefly(held + transformed_bytes(program))

    def _simulate(self, place: Place, server: Any, name: str, inputs: list[Any]) -> list[Any]:
        if server._mlir not in self._twins:
            twin = fhe.Server.create(
                server._mlir,
                server._configuration,
                is_simulated=True,
                composition_rules=server._composition_rules,
            )
            self._twins[server._mlir] = twin, fhe.Client(twin.client_specs, is_simulated=True)
        twin, client = self._twins[server._mlir]
        outputs = fhe.Server.run.__wrapped__(twin, *inputs, function_name=name)
        results = client.simulate_decrypt(outputs, function_name=name)
        results = list(results) if isinstance(results, tuple) else [results]
        if graphs := self._graphs.get(server._mlir):
            self._check_ranges(place, graphs[name], inputs, results)
        return results

    def _check_ranges(self, place: Place, graph: Any, inputs: list[Any], results: Any) -> None:
        """A value may leave the inputset's range and still fit, so the answer decides."""
        try:
            values = graph.evaluate(*inputs)
        except (RuntimeError, ValueError):
            self._warn(
                place,
                "The function fails in the clear on these inputs, as an index beyond a table "
                "does. Under encryption it gives a wrong answer. Widen the inputset or the table.",
            )
            return
        right = [values[node] for node in graph.ordered_outputs()]
        if all(map(np.array_equal, right, results)):
            return
        for node, value in values.items():
            low, high = node.bounds or (-math.inf, math.inf)
            if node.output.is_encrypted and (np.min(value) < low or np.max(value) > high):
                self._warn(
                    place,
                    f"The answer is wrong: a value at {os.path.basename(node.location)} lies "
                    "outside the range that the inputset gave it. Add such inputs to the inputset.",
                )
                return

    def _check_operand(self, place: Place, token: Token, gate: Any, keys: Token) -> None:
        if token.key and keys.key and token.key is not keys.key:
            self._warn(place, "A ciphertext is used with other keys than it was encrypted under.")
        if token.kind and token.kind != _kind(gate):
            raise RuntimeError(
                "A ciphertext has another shape or width than this function takes. To pass "
                "results on, compile with composable=True, or as a module."
            )

    def _warn(self, place: Place, text: str) -> None:
        name = self.names.get((place.file, place.line, place.stack), os.path.basename(place.file))
        self._hazards[f"{name}: {text}"] = None


@cache
def _circuits(program: bytes) -> dict[str, Any]:
    return {each["name"]: each for each in json.loads(program)["circuits"]}


def _code_of(server: Any) -> bytes:
    with open(server._library.get_shared_lib_path(), "rb") as file:
        return file.read()


def _is_wide(statistic: Any) -> bool:
    """A lookup on a value that is split into residues."""
    return bool(statistic.operation.name == "WOP_PBS")


def _token(value: Any) -> Any:
    return value._inner if isinstance(value, fhe.Value) else None


def _kind(gate: Any) -> Any:
    """None for a value in the clear."""
    if described := gate["typeInfo"].get("lweCiphertext"):
        width = described["encoding"]["integer"]["width"]
        return _shape(gate), described["encryption"]["lweDimension"], width
    return None


def _shape(gate: Any) -> list[int]:
    (described,) = gate["typeInfo"].values()
    return list((described.get("abstractShape") or described["shape"])["dimensions"])


def _words(gate: Any) -> int:
    kind = _kind(gate)
    return int(math.prod(kind[0]) * kind[1]) if kind else 0


def _plain(clear: Any) -> Any:
    return np.array(clear, np.int64) if np.ndim(clear) else int(clear)


def _one_or_all(values: list[Any]) -> Any:
    return values[0] if len(values) == 1 else tuple(values)
