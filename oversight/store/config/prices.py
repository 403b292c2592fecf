"""What a response cost, by the table that ships inside `genai-prices`.

That library takes many times longer to import than a whole hook takes to run, so each model's
rates are copied once into the user's state folder, and the sums are done here.
"""

import json
import os
import sys
import time
from collections.abc import Callable, Mapping
from contextlib import suppress
from functools import lru_cache
from typing import Any

from oversight.core.hashing import sha256
from oversight.store.files import read_bytes, write_whole
from oversight.store.folders import state_folder

# A rate is a list of [start, dollars]. It applies to the whole of a response whose input is
# longer than `start`, and the last such pair wins.
Rates = dict[str, list[list[float]]]
# The rates in force from each day and each second of the day on, in order; empty if unknown.
Schedule = list[tuple[float, float, Rates]]
# What chooses among a model's prices, as the library names it.
Terms = tuple[tuple[str, str], ...]

_LAYOUT = 1
_DAY = 86_400
_ON_THE_USERS_MACHINE = ("llama-cpp", "lmstudio", "ollama", "sglang", "vllm")

# The latest first, each with its `_tiers`.
_schedules: dict[tuple[str, str, Terms], list[tuple[float, float, list[list[float]]]]] = {}


def cost_of(usage: Mapping[str, Any]) -> float | None:
    """Dollars for one response, or None if its model has no known price.

    Beside the keys of a `Usage`, these are used if given: `at` (else now), `provider`, `speed`,
    `service_tier`, `cache_write_1h` (the part of `cache_write` that is kept for an hour) and, for
    a correction or a sum, `context` (the input of one whole request, which chooses the tier).
    """
    terms: Terms = ()
    if "speed" in usage or "service_tier" in usage:
        terms = tuple((name, usage[name]) for name in ("speed", "service_tier") if usage.get(name))
    model = usage["model"], usage.get("provider") or "", terms
    if model not in _schedules:
        _schedules[model] = [(d, h, _tiers(rates)) for d, h, rates in _schedule_of(*model)[::-1]]
    at = usage.get("at") or time.time()
    fresh, writes, reads = usage["input"], usage["cache_write"], usage["cache_read"]
    context = usage.get("context", fresh + writes + reads)
    for_an_hour = min(usage.get("cache_write_1h", 0), writes)
    for day, hour, tiers in _schedules[model]:
        for start, plain, read, written, kept, output, request in tiers:
            if day <= at and hour <= at % _DAY and context > start:
                millionths: float = (
                    fresh * plain
                    + reads * read
                    + (writes - for_an_hour) * written
                    + for_an_hour * kept
                    + usage["output"] * output
                )
                return millionths / 1e6 + (0 if "context" in usage else request / 1e3)
    return None


def _tiers(rates: Rates) -> list[list[float]]:
    """Each start, the highest first, with the rates beyond it in the order of `cost_of`."""
    tiers = []
    for start in sorted({-1, *(s for pairs in rates.values() for s, _ in pairs)}, reverse=True):
        rate = {name: usd for name, pairs in rates.items() for s, usd in pairs if s <= start}
        # A kind of token with no price of its own costs what the wider kind does.
        plain = rate.get("input_mtok", 0)
        read, written = rate.get("cache_read_mtok", plain), rate.get("cache_write_mtok", plain)
        kept, output = rate.get("cache_write_1h_mtok", written), rate.get("output_mtok", 0)
        tiers.append([start, plain, read, written, kept, output, rate.get("requests_kcount", 0)])
    return tiers


@lru_cache(maxsize=64)
def window_of(model: str) -> int | None:
    """How many tokens its context holds."""
    found = _copied([model], lambda: [getattr(_find(model, ""), "context_window", None)])
    return int(found[0]) if found[0] else None


def _schedule_of(model: str, provider: str, terms: Terms) -> Schedule:
    return _copied([model, provider, terms], lambda: _look_up(model, provider, terms))


def _copied(key: list[object], look_up: Callable[[], list[Any]]) -> list[Any]:
    name = sha256(json.dumps([_LAYOUT, sys.prefix, *key]).encode()).hexdigest()
    path = os.path.join(state_folder(), "prices", name[:24])
    with suppress(OSError, ValueError, KeyError, TypeError):
        digest, _, body = read_bytes(path, 1024 * 1024).partition(b"\n")
        cached = json.loads(body) if digest.decode() == sha256(body).hexdigest() else {}
        if cached["mark"] == _mark(cached["table"]):
            return list(cached["schedule"])
    from genai_prices import data

    schedule = look_up()
    with suppress(OSError):  # without the copy, the next hook is only slower
        cached = {"table": data.__file__, "mark": _mark(data.__file__), "schedule": schedule}
        body = json.dumps(cached).encode()
        write_whole(path, sha256(body).hexdigest().encode() + b"\n" + body, durable=False)
    return schedule


def _mark(table: str) -> list[int]:
    """Changes when the library is upgraded."""
    status = os.stat(table)
    return [status.st_size, status.st_mtime_ns]


def _look_up(model: str, provider: str, terms: Terms) -> Schedule:
    from calendar import timegm
    from datetime import UTC, datetime

    from genai_prices.types import StartDateConstraint, TieredPrices, TimeOfDateConstraint

    if (found := _find(model, provider)) is None:
        return []
    days, hours = {0}, {0}
    conditional = found.prices if isinstance(found.prices, list) else []
    for price in (*conditional, *(found.price_variants or ())):
        when = price.constraint
        if isinstance(when, StartDateConstraint):
            days.add(timegm(when.start_date.timetuple()))
        elif isinstance(when, TimeOfDateConstraint):
            for edge in (when.start_time, when.end_time):
                moment = datetime.combine(datetime(2000, 1, 1), edge, edge.tzinfo or UTC)
                hours.add(int(moment.timestamp()) % _DAY)

    def tiers_of(price: Any) -> list[list[float]]:
        if isinstance(price, TieredPrices):
            return [[-1, float(price.base)], *([t.start, float(t.price)] for t in price.tiers)]
        return [[-1, float(price)]]

    # The table dates a tier from the day that it listed it. A response that used one earlier
    # gets its first known price, which is nearer the truth than the standard one.
    starts = (
        timegm(v.constraint.start_date.timetuple())
        if isinstance(v.constraint, StartDateConstraint)
        else 0
        for v in found.price_variants or ()
        if v.when == dict(terms)
    )
    listed = min(starts, default=0)

    def rates_at(moment: int) -> Rates:
        when = datetime.fromtimestamp(max(moment, listed + moment % _DAY), UTC)
        prices = vars(found.get_prices(when, dict(terms)))
        return {name: tiers_of(price) for name, price in prices.items() if price is not None}

    return [(day, hour, rates_at(day + hour)) for day in sorted(days) for hour in sorted(hours)]


def _find(model: str, provider: str) -> Any:
    from genai_prices.data_snapshot import find_provider_by_id, get_snapshot

    table = get_snapshot()
    if provider in _ON_THE_USERS_MACHINE:
        return None
    if not provider and "anthropic.claude" in model:
        provider = "aws"  # Bedrock's way of naming them
    elif not provider and "/" in model:
        provider, _, model = model.partition("/")
    # A provider that the table lacks is taken for a proxy that charges the maker's price.
    seller = find_provider_by_id(table.providers, provider) if provider else None
    try:
        return table.find_provider_model(model, seller, None, None)[1]
    except LookupError:
        return None
