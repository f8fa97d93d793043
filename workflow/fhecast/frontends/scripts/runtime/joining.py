"""Joins the report of a script's fork to the script's own."""

from __future__ import annotations

from typing import Any

Report = dict[str, Any]

_PLACE = ("context", "phase", "op", "level", "file", "line", "stack")
_ADDED = ("count", "seconds", "cpu_seconds", "work", "labels")
_FOR_EACH_CONTEXT = ("contexts", "twins", "keysets", "keys", "unweighed_keys")
_MOST = (
    *("error", "magnitude", "longest", "threads", "query", "answer", "resident_bytes"),
    *("peak_bytes", "held_bytes", "key_bytes", "input_bytes", "output_bytes"),
)
_LEAST = ("levels_unused", "noise_margin_bits", "precision_bits")
_ADD_UP = (
    "The times of its worker processes are added up. Memory and transfers are those of the "
    "largest process."
)


def joined(own: Report, fork: Report) -> Report:
    """A fork has only its own calls, and all else that was known when it began."""
    own["fault"] = own["fault"] or fork["fault"]
    places = {hazard.partition(": ")[0] for hazard in own.get("hazards", ())}
    # On TenSEAL, what is only serialized is judged only if nothing is decrypted.
    is_judged_here = own.get("has_decrypted") and not fork["has_decrypted"]
    for hazard in () if is_judged_here else fork.get("hazards", ()):
        own["hazards"] += [hazard] * (hazard.partition(": ")[0] not in places)
    has_calls = bool(fork["calls"] or fork.get("file_calls"))
    for name, more in ("notes", [_ADD_UP] * has_calls), ("unpriced", []):
        own[name] = list(dict.fromkeys([*own[name], *fork[name], *more]))
    for names, pick in (_MOST, max), (_LEAST, min):
        for name in names:
            if known := [each[name] for each in (own, fork) if each.get(name) is not None]:
                own[name] = pick(known)
    if not has_calls:
        return own
    if sent := fork.get("transfer_bytes"):
        ours = own["transfer_bytes"] or sent
        own["transfer_bytes"] = {name: max(size, ours[name]) for name, size in sent.items()}
    numbers = _join_contexts(own, fork)
    for name in fork.keys() & {"calls", "file_calls"}:
        calls = {tuple(map(call.get, _PLACE)): call for call in own[name]}
        for call in fork[name]:
            call["context"] = numbers.get(call["context"], 0)
            # Workers wait for each other's cores, which is no part of a call's time.
            call["seconds"] = min(call["seconds"], call["cpu_seconds"] or call["seconds"])
            if (same := calls.setdefault(tuple(map(call.get, _PLACE)), call)) is not call:
                same |= {each: same[each] + call[each] for each in _ADDED if each in call}
        own[name] = list(calls.values())
    for name in fork.keys() & {"labels", "processes"}:
        own[name] += fork[name]
    return own | {"has_workers": True}


def _join_contexts(own: Report, fork: Report) -> dict[int, int]:
    """Returns the new number of each of the fork's."""

    def kinds(report: Report) -> list[Any]:
        return list(report.get("keysets") or report["contexts"])

    numbers, added = {}, []
    for number, kind in enumerate(kinds(fork)):
        if kind not in (known := kinds(own)):
            numbers[number] = len(known)
            added.append(number)
            for name in fork.keys() & _FOR_EACH_CONTEXT:
                own[name].append(fork[name][number])
            continue
        same = numbers[number] = number if known[number:][:1] == [kind] else known.index(kind)
        if "keys" in fork:
            own["keys"][same] = max(own["keys"][same], fork["keys"][number])
    for twin in (fork["twins"][number] for number in added if "twins" in fork):
        twin["gates"] = numbers.get(twin.get("gates"))
    return numbers
