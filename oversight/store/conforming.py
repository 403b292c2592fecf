"""Checks JSON from outside against the TypedDict that describes it."""

from functools import cache
from types import UnionType
from typing import Any, Literal, Union, get_args, get_origin, get_type_hints, is_typeddict

from oversight.core.units import LARGEST

_hints = cache(get_type_hints)


def misfit(value: Any, shape: Any, where: str) -> str | None:
    """Names the first part of `value` that is missing or of another type. Extra keys may stay."""
    origin, parts = get_origin(shape) or shape, get_args(shape)
    if is_typeddict(shape) and isinstance(value, dict):
        fields = (
            (k, s) for k, s in _hints(shape).items() if k in {*value, *shape.__required_keys__}
        )
        inner = (misfit(value.get(key, ...), part, f"{where}.{key}") for key, part in fields)
    elif origin is dict and isinstance(value, dict):
        inner = (misfit(item, parts[1], f"{where}.{key}") for key, item in value.items())
    elif origin is list and isinstance(value, list):
        inner = (misfit(item, parts[0], f"{where}[{n}]") for n, item in enumerate(value))
    elif origin is tuple and isinstance(value, list) and len(value) == len(parts):
        inner = (misfit(item, part, where) for item, part in zip(value, parts, strict=True))
    else:
        return None if _fits(value, origin, parts) else where
    return next(filter(None, inner), None)


def _fits(value: Any, origin: Any, parts: tuple[Any, ...]) -> bool:
    if origin in (Union, UnionType):
        return any(misfit(value, part, "it") is None for part in parts)
    if origin is Literal:
        return any(type(value) is type(part) and value == part for part in parts)
    if origin in (int, float):
        return type(value) in (int, origin) and abs(value) <= LARGEST
    return value is not ... if origin in (object, Any) else type(value) is origin
