"""Checks JSON from outside against the type that describes it. Not for the hook's path."""

import re
import typing
from functools import cache
from types import UnionType
from typing import Annotated, Any, get_args, get_origin, get_type_hints, is_typeddict

from oversight.core.units import LARGEST


def type_error(value: object, shape: Any) -> str | None:
    """What is wrong with the value, and where. Extra keys may stay."""
    import msgspec

    try:
        msgspec.convert(value, shape)
    except (msgspec.ValidationError, UnicodeEncodeError) as error:  # or a lone surrogate
        return str(error)
    return None


def invalid_key(value: Any, shape: Any, name: str) -> str | None:
    """The path, from `name`, of the first part that is missing, mistyped or too large a number."""
    if not (error := type_error(value, _bounded(shape))):
        return None
    path, is_in_dict, _ = error.partition(" - at `$")[2].rstrip("`").partition("[...]")
    if not is_in_dict:
        missing = re.match(r"Object missing required field `(\w+)`", error)
        return f"{name}{path}.{missing[1]}" if missing else name + path
    for step in re.findall(r"\w+", path):  # msgspec does not say which entry of a dict it means
        if step.isdecimal():
            value, shape = value[int(step)], get_args(shape)[0]
        else:
            value, shape = value[step], get_type_hints(shape)[step]
    found = (invalid_key(v, get_args(shape)[1], f"{name}{path}.{k}") for k, v in value.items())
    return next(filter(None, found))


@cache
def _bounded(shape: Any) -> Any:
    from msgspec import Meta

    if shape in (int, float):
        return Annotated[shape, Meta(ge=-LARGEST, le=LARGEST)]
    if is_typeddict(shape):
        fields = {k: _bounded(v) for k, v in get_type_hints(shape, include_extras=True).items()}
        return typing.cast(Any, typing.TypedDict)(shape.__name__, fields, total=shape.__total__)
    if not (parts := tuple(map(_bounded, get_args(shape)))):
        return shape
    origin: Any = typing.Union if get_origin(shape) is UnionType else get_origin(shape)
    return origin[parts if len(parts) > 1 else parts[0]]
