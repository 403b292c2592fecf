"""Finds the parts of a feature by name, and imports each only when a run needs it.

The folder `features/NAME/` holds:

- `rules`: a `Mechanism` for each of its tables, named after it (`my_table` is `MyTable`). With
  several tables, each has a module in the package `rules`.
- `effects`, if it has any: a subclass of `engine.effects.Effects`, named `NameEffects`.
- `commands`, if it has any: their declarations, as `COMMANDS`.
- `NAME.toml` and `NAME.md`, if it has a pipeline, and instructions for it.
"""

from collections.abc import Iterator, Mapping
from functools import cache
from importlib import import_module
from types import ModuleType

from oversight.core.fold import RULES
from oversight.core.mechanism import Mechanism, mechanisms_of
from oversight.core.state import State

_REGISTRY = import_module("oversight.features")

FEATURES: Mapping[str, tuple[str, ...]] = _REGISTRY.FEATURES
FEATURES_FOLDER: str = _REGISTRY.__path__[0]
FEATURE_OF_TABLE = {table: name for name, tables in FEATURES.items() for table in tables}


def feature_module(feature: str, part: str) -> ModuleType | None:
    name = f"{_REGISTRY.__name__}.{feature}.{part}"
    try:
        return import_module(name)
    except ModuleNotFoundError as error:
        if error.name != name:
            raise
        return None


@cache
def _mechanism(table: str) -> type[Mechanism]:
    feature = FEATURE_OF_TABLE[table]
    part = "rules" if len(FEATURES[feature]) == 1 else f"rules.{table}"
    name = table.title().replace("_", "")
    mechanism: type[Mechanism] = getattr(feature_module(feature, part), name)
    return mechanism


class _Mechanisms(Mapping[str, type[Mechanism]]):
    def __getitem__(self, table: str) -> type[Mechanism]:
        return _mechanism(table)

    def __iter__(self) -> Iterator[str]:
        return iter(sorted(FEATURE_OF_TABLE, key=lambda table: table in _REGISTRY.LAST))

    def __len__(self) -> int:
        return len(FEATURE_OF_TABLE)


MECHANISMS = _Mechanisms()


def mechanisms_in(state: State) -> list[Mechanism]:
    return mechanisms_of(state, MECHANISMS)


@cache
def owner_of(kind: str) -> type[Mechanism]:
    """The mechanism that defines a kind of event. For any other kind, one that does nothing."""
    candidates = () if kind in RULES else map(_mechanism, FEATURE_OF_TABLE)
    return next((mechanism for mechanism in candidates if kind in mechanism.shapes), Mechanism)
