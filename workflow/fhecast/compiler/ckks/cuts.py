"""The fewest values from which given ones can be recomputed: a minimum vertex cut."""

from collections import defaultdict, deque
from collections.abc import Callable, Iterable

# A value is split into an entrance and an exit, joined by an edge that carries one path.
_Door = tuple[int, bool]
_START: _Door = (-1, True)
_END: _Door = (-1, False)


def smallest_cut(wanted: Iterable[int], operands: Callable[[int], list[int] | None]) -> set[int]:
    """`operands` gives what a value can be recomputed from, or None if it cannot be.

    Of equally small cuts, this is the one nearest to `wanted`.
    """
    pending = list(wanted)
    unlimited = len(pending) + 1
    room: dict[_Door, dict[_Door, int]] = defaultdict(dict)
    room[_START] = {(value, False): unlimited for value in pending}
    values = set()
    while pending:
        if (value := pending.pop()) not in values:
            values.add(value)
            room[value, False][value, True] = 1
            earlier = operands(value)
            doors = [_END] if earlier is None else [(other, False) for other in earlier]
            room[value, True] |= dict.fromkeys(doors, unlimited)
            pending += earlier or ()
    while _END in (came_from := _search(room)):
        door = _END
        while door != _START:
            previous = came_from[door]
            room[previous][door] -= 1
            room[door][previous] = room[door].get(previous, 0) + 1
            door = previous
    return {v for v in values if (v, False) in came_from and (v, True) not in came_from}


def _search(room: dict[_Door, dict[_Door, int]]) -> dict[_Door, _Door]:
    came_from, queue = {_START: _START}, deque([_START])
    while queue and _END not in came_from:
        door = queue.popleft()
        for following, left in room[door].items():
            if left and following not in came_from:
                came_from[following] = door
                queue.append(following)
    return came_from
