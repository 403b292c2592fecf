"""Pure rules that a pipeline switches on with a table of the same name."""

from collections.abc import Iterator, Mapping
from functools import cache
from importlib import import_module

from oversight.core.mechanism import Mechanism

# In the order in which they are parsed, asked and shown: each may rely on those before it.
_MODULES = {
    "dual_signature": "ministries.rules.dual_signature",
    "boundary": "ministries.rules.boundary",
    "packets": "ministries.rules.packets",
    "rollback": "ministries.rules.rollback",
    "failure_loop": "ministries.rules.failure_loop",
    "contract": "harness.rules",
    "hearing": "hearing.rules",
    "ladder": "ladder.rules",
    "spend": "ministries.rules.spend",
    "report": "ministries.rules.report",
    "records": "ministries.rules.records",
    "milestones": "ministries.rules.milestones",
    "acceptance": "ministries.rules.acceptance",
    "risks": "ministries.rules.risks",
}


@cache
def _load(name: str) -> type[Mechanism]:
    module = import_module(f"oversight.features.{_MODULES[name]}")
    mechanism: type[Mechanism] = getattr(module, name.title().replace("_", ""))
    return mechanism


class _Registry(Mapping[str, type[Mechanism]]):
    """Loads each one when it is first needed, so that a hook pays only for its own run's."""

    def __getitem__(self, name: str) -> type[Mechanism]:
        if name not in _MODULES:
            raise KeyError(name)
        return _load(name)

    def __iter__(self) -> Iterator[str]:
        return iter(_MODULES)

    def __len__(self) -> int:
        return len(_MODULES)


MECHANISMS = _Registry()
