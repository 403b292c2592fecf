"""One halt or reopening in many places, and the account of where it took effect."""

from collections.abc import Callable, Iterable

from oversight.api.boss import Receipt
from oversight.core.errors import OversightError
from oversight.i18n.message import fill, join, msg

_WORDS = {
    "halt": (msg("Halted all runs in {0} of {1} workspaces"), msg("Not halted: {0}. {1}")),
    "reopen": (msg("Reopened all runs in {0} of {1} workspaces"), msg("Not reopened: {0}. {1}")),
}


class Outcomes:
    def __init__(self, verb: str) -> None:
        self._verb = verb
        self._did, self._did_not = _WORDS[verb]
        self.workspaces: dict[str, Receipt | None] = {}  # None where it failed
        self.machines: dict[str, Receipt | None] = {}
        self.warnings: list[str] = []

    def in_each(
        self, names: Iterable[str], decide: Callable[[str], Receipt], *, are_machines: bool = False
    ) -> None:
        """All at once, so that a stuck one delays no other."""
        from concurrent.futures import ThreadPoolExecutor

        names, receipts = [*names], self.machines if are_machines else self.workspaces
        with ThreadPoolExecutor(max(1, len(names))) as pool:
            for name, result in [(name, pool.submit(decide, name)) for name in names]:
                try:
                    receipts[name] = receipt = result.result()
                    self.warnings += [msg("{0}: {1}", name, each) for each in receipt.warnings]
                except (OversightError, OSError) as error:
                    self.fail(name, error, is_machine=are_machines)

    def fail(self, name: str, why: object, *, is_machine: bool) -> None:
        (self.machines if is_machine else self.workspaces)[name] = None
        self.warnings.append(fill(self._did_not, name, why))

    @property
    def done(self) -> list[Receipt]:
        return [*filter(None, (*self.workspaces.values(), *self.machines.values()))]

    @property
    def failed(self) -> list[str]:
        """Workspaces, also those of a machine that was reached."""
        here = (name for name, receipt in self.workspaces.items() if not receipt)
        return [*here, *(name for receipt in self.done for name in receipt.missed)]

    @property
    def unreached(self) -> list[str]:
        return [name for name, receipt in self.machines.items() if not receipt]

    @property
    def message(self) -> str:
        here = [*self.workspaces.values()]
        text = fill(self._did, sum(map(bool, here)), len(here))
        if not self.machines or self._verb == "reopen":  # reopening goes by workspace
            return text
        reached = sum(not each.missed for each in self.machines.values() if each)
        return msg("{0}, and on {1} of {2} linked machines", text, reached, len(self.machines))

    def receipt(self) -> Receipt:
        """Raises if it took effect nowhere."""
        if not self.done:
            raise OversightError(join(" ", self.warnings))
        is_signed = all(receipt.signed for receipt in self.done)
        missed = (*self.failed, *self.unreached)
        return Receipt(self.message, None, is_signed, tuple(self.warnings), missed)
