"""Reads the file from which several packets are sent together."""

import os
from collections.abc import Iterator

from oversight.core.errors import OversightError, Refusal
from oversight.core.events import LONGEST_WORDS, Data
from oversight.core.pipeline import Pipeline, find_role
from oversight.core.tables import Table
from oversight.features.ministries.rules.packets import PARTS
from oversight.i18n.message import msg
from oversight.i18n.text import name_key
from oversight.store.config.toml_file import blaming, read_json, read_toml

_KEYS = {name_key(key): key for key in (*PARTS, "budget", "owner", "to")} | {"role": "to"}


def read_packets(path: str, pipeline: Pipeline) -> list[Data]:
    """A table for each role, or a list of tables that each name theirs under `to`."""
    read = {".toml": read_toml, ".json": read_json}.get(os.path.splitext(path)[1].lower())
    if read is None:
        raise OversightError(msg("{0}: its name must end in .toml or .json", path))
    values, packets = read(path), dict[str, Data]()
    with blaming(path):
        for table, role in _tables(values):
            packet = _packet(table, role, pipeline)
            if packet["to"] in packets:
                twice = msg("is a second packet to {0}", packet["to"])
                raise OversightError(msg("{0}: {1}", table.path, twice))
            packets[packet["to"]] = packet
        if not packets:
            raise OversightError(msg("it holds no packet"))
    return [*packets.values()]


def _tables(values: object) -> Iterator[tuple[Table, str | None]]:
    prefix = ""
    if isinstance(values, dict) and [*map(name_key, values)] in (["packets"], ["packet"]):
        ((prefix, values),) = values.items()
    if isinstance(values, list):
        name = prefix or "packets"
        yield from ((table, None) for table in Table({name: values}).tables(name))
    elif isinstance(values, dict):
        yield from ((Table(values, prefix).table(role), role) for role in values)
    else:
        raise OversightError(msg("it holds no packet"))


def _packet(typed: Table, role: str | None, pipeline: Pipeline) -> Data:
    table = Table({}, typed.path)
    for key, value in typed.values.items():
        if (known := _KEYS.get(name_key(key), key)) in table.values:
            raise table.error(key, msg("is given twice"))
        table.values[known] = value
    table.only(*PARTS, "budget", "owner", *(() if role else ("to",)))
    try:
        to = find_role(pipeline, role or table.name("to"))
    except Refusal as refusal:
        raise OversightError(msg("{0}: {1}", table.path, refusal)) from None
    parts = {part: _text(table, part) for part in PARTS}
    if not (budget := table.amount("budget")):
        raise table.error("budget", msg('must be a number of tokens above zero, such as "5k"'))
    return {"to": to, "owner": table.name("owner", to), "budget": budget, **parts}


def _text(table: Table, key: str) -> str:
    value = table.values.get(key)
    if isinstance(value, list) and all(isinstance(item, str) for item in value):
        value = "; ".join(value)
    if value is None:
        raise table.error(key, msg("is missing"))
    if not isinstance(value, str) or not 0 < len(value.strip()) <= LONGEST_WORDS:
        raise table.error(key, msg("must be a text of 1 to {0} characters", f"{LONGEST_WORDS:,}"))
    return value.strip().replace("\r\n", "\n")
