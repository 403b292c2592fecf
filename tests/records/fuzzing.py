"""Seeded damage to bytes and to JSON. FUZZ_EFFORT=50 tries fifty times as much."""

import copy
import json
import os
import random

EFFORT = float(os.environ.get("FUZZ_EFFORT", 1))

ODD_VALUES = [
    *(None, True, False, 0, -1, 1, 2, 0.5, 10**15, 10**30, 10**400, -(10**30), 1e308),
    *(float("nan"), float("inf"), "", " ", "x", "*", "..", "/", "../x", "a\0b", "\ud800", "²"),
    *("\x1b[2J", "a\nb", "x" * 300, "9" * 5000, "{}", [], [[]], [None], [1], ["x"], [{}], {}),
    *({"x": None}, {"": {}}),
]
_ODD_BYTES = [
    *(b"\0", b"\xff", b"\n", b"\r\n", b"\xef\xbb\xbf", b'"', b"\\", b"\\ud800", b" ", b"=", b"-"),
    *(b"[" * 3000, b'{"a":' * 3000, b"9" * 5000, b"1e999", b"NaN", b"null", "²".encode()),
]


def rounds(count, seed):
    """A generator of its own for each round, so that one can be repeated alone."""
    return (random.Random(f"{seed} {number}") for number in range(round(count * EFFORT)))


def damaged_bytes(content, chance):
    at = chance.randrange(len(content) + 1)
    until = min(len(content), at + chance.choice([1, 1, 4, 40]))
    odd = chance.choice(_ODD_BYTES)
    return chance.choice(
        [
            content[:at],
            content[at:],
            content[:at] + content[until:],
            content[:until] + content[at:],
            content[:at] + odd + content[at:],
            content[:at] + odd + content[until:],
            content[:at] + chance.randbytes(until - at) + content[until:],
            odd,
        ]
    )


def _places(value):
    keys = (
        range(len(value)) if isinstance(value, list) else value if isinstance(value, dict) else ()
    )
    for key in keys:
        yield value, key
        yield from _places(value[key])


def damaged_value(value, chance):
    """One part is dropped, or replaced by an odd value or by another of its own."""
    holder = [copy.deepcopy(value)]
    places = list(_places(holder))
    parent, key = chance.choice(places[1:] or places)
    luck = chance.random()
    if luck < 0.15 and parent is not holder:
        del parent[key]
    elif luck < 0.3:
        other, name = chance.choice(places)
        parent[key] = copy.deepcopy(other[name])
    elif luck < 0.45 and isinstance(parent[key], str):
        parent[key] = chance.choice([odd for odd in ODD_VALUES if isinstance(odd, str)])
    else:
        parent[key] = copy.deepcopy(chance.choice(ODD_VALUES))
    return holder[0]


def each_damaged_value(value, chance, share):
    """Each part is dropped, and replaced by each odd value: this share of all those cases."""
    for number in range(len([*_places(value)])):
        for odd in (..., *ODD_VALUES):
            if chance.random() < share * EFFORT:
                damaged = copy.deepcopy(value)
                parent, key = [*_places(damaged)][number]
                parent[key] = copy.deepcopy(odd)
                if odd is ...:
                    del parent[key]
                yield damaged


def damaged_json(value, chance):
    if chance.random() < 0.25:
        return damaged_bytes(json.dumps(value).encode(), chance)
    return json.dumps(damaged_value(value, chance)).encode()


def as_toml(value):
    """Of any value at all, so not always valid."""
    if isinstance(value, dict):
        return "{" + ", ".join(f"{json.dumps(k)} = {as_toml(v)}" for k, v in value.items()) + "}"
    if isinstance(value, list):
        return "[" + ", ".join(map(as_toml, value)) + "]"
    if value is None:
        return "2026-01-01"  # the kind of value that JSON lacks
    return repr(value) if isinstance(value, float) else json.dumps(value)


def damaged_toml(content, table, chance):
    if chance.random() < 0.25:
        return damaged_bytes(content, chance)
    damaged = damaged_value(table, chance)
    return "".join(f"{json.dumps(k)} = {as_toml(v)}\n" for k, v in damaged.items()).encode()
