"""Pure rules that a pipeline switches on with a table of the same name."""

from collections.abc import Iterator, Mapping
from functools import cache
from importlib import import_module

from oversight.core.mechanism import Mechanism

# In the order in which they are parsed, asked and shown: each may rely on those before it.
_NAMES = (
    "dual_signature",
    "boundary",
    "packets",
    "rollback",
    "failure_loop",
    "contract",
    "hearing",
    "ladder",
    "spend",
    "report",
    "records",
    "milestones",
    "acceptance",
    "risks",
)


@cache
def _load(name: str) -> type[Mechanism]:
    module = import_module(f"oversight.mechanisms.{name}")
    mechanism: type[Mechanism] = getattr(module, name.title().replace("_", ""))
    return mechanism


class _Registry(Mapping[str, type[Mechanism]]):
    """Loads each one when it is first needed, so that a hook pays only for its own run's."""

    def __getitem__(self, name: str) -> type[Mechanism]:
        if name not in _NAMES:
            raise KeyError(name)
        return _load(name)

    def __iter__(self) -> Iterator[str]:
        return iter(_NAMES)

    def __len__(self) -> int:
        return len(_NAMES)


MECHANISMS = _Registry()
