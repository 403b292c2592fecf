"""What a journal line holds, and the shape that each kind of event must have."""

from collections.abc import Mapping
from typing import Any, TypedDict

from oversight.core.clock import Stamp
from oversight.core.errors import Refusal
from oversight.core.units import LARGEST
from oversight.i18n.message import msg

FORMAT = 1
LONGEST_TEXT = 20_000
LONGEST_WORDS = 4000
LONGEST_NAME = 200

Data = dict[str, Any]
Action = tuple[str, Data]  # an event's kind and data, before it has a place in a journal


class Event(TypedDict):
    v: int
    seq: int
    at: float
    awake: float
    kind: str
    data: Data
    prev: str
    hash: str


def stamp_of(event: Event) -> Stamp:
    return Stamp(event["at"], event["awake"])


def is_name(value: object) -> bool:
    return isinstance(value, str) and 0 < len(value.strip()) <= len(value) <= LONGEST_NAME


def is_amount(value: object) -> bool:
    return isinstance(value, (int, float)) and not isinstance(value, bool) and 0 <= value <= LARGEST


def _is_evidence(value: object) -> bool:
    return (
        isinstance(value, list)
        and len(value) <= 100
        and all(
            isinstance(item, dict)
            and isinstance(item.get("path"), str)
            and is_name(item.get("sha256"))
            and is_name(item.get("stamp"))
            and type(item.get("size")) is int
            for item in value
        )
    )


# Each field type: its test, and the words for a value that fails it.
_TYPES: dict[str, tuple[Any, str]] = {
    "name": (is_name, msg("1 to {0} characters", LONGEST_NAME)),
    "name?": (lambda v: v is None or is_name(v), msg("at most {0} characters", LONGEST_NAME)),
    "text": (
        lambda v: isinstance(v, str) and len(v) <= LONGEST_TEXT,
        msg("at most {0} characters", f"{LONGEST_TEXT:,}"),
    ),
    "words": (
        lambda v: isinstance(v, str) and 0 < len(v.strip()) <= len(v) <= LONGEST_WORDS,
        msg("1 to {0} characters", f"{LONGEST_WORDS:,}"),
    ),
    "paths": (
        lambda v: isinstance(v, list) and all(p is None or isinstance(p, str) for p in v),
        msg("a list of paths"),
    ),
    "document": (lambda v: isinstance(v, str), msg("text")),
    "amount": (is_amount, msg("a number from 0 up")),
    "amount?": (lambda v: v is None or is_amount(v), msg("a number from 0 up")),
    "text?": (
        lambda v: v is None or _TYPES["text"][0](v),
        msg("at most {0} characters", f"{LONGEST_TEXT:,}"),
    ),
    "flag": (lambda v: isinstance(v, bool), msg("true or false")),
    "table": (lambda v: isinstance(v, dict), msg("a table")),
    "names": (lambda v: isinstance(v, list) and all(map(is_name, v)), msg("a list of names")),
    "texts": (
        lambda v: isinstance(v, list) and all(map(_TYPES["text"][0], v)),
        msg("a list of texts"),
    ),
    "tables": (
        lambda v: isinstance(v, list) and all(isinstance(item, dict) for item in v),
        msg("a list of tables"),
    ),
    "evidence": (_is_evidence, msg("at most 100 files")),
}
_TAKE_A_NAME = frozenset({"name", "name?", "text", "text?", "words"})
_TAKE_AN_AMOUNT = frozenset({"amount", "amount?"})
_TAKE_ANY = frozenset({("flag", bool), ("table", dict), ("name?", type(None))})


def check_present(kind: str, data: Data, shape: Mapping[str, str]) -> None:
    """For the fields that earlier releases did not write."""
    check_shape(kind, data, {field: shape[field] for field in shape if field in data})


def check_shape(kind: str, data: Data, shape: Mapping[str, str]) -> None:
    """Refuse data that lacks a field of `shape`, so that no rule needs to doubt a type."""
    for field, field_type in shape.items():
        # Most fields of most events pass here, without the cost of a call.
        value = data.get(field, ...)
        if type(value) is str:
            if field_type in _TAKE_A_NAME and len(value) <= LONGEST_NAME and value.strip():
                continue
        elif type(value) is int or type(value) is float:
            if field_type in _TAKE_AN_AMOUNT and 0 <= value <= LARGEST:
                continue
        elif (field_type, type(value)) in _TAKE_ANY or (value == [] and field_type == "paths"):
            continue
        fits, expected = _TYPES[field_type]
        if field not in data or not fits(data[field]):
            raise Refusal(
                "malformed",
                msg("The {0} of this {1} must be {2}.", field, kind, expected),
                msg("Correct it."),
            )
