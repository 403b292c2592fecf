"""The linked machines of a merged desk, kept in step with the user's list of them."""

import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from typing import TYPE_CHECKING

from oversight.core.errors import OversightError
from oversight.i18n.message import join, msg
from oversight.store.config.machines import list_machines
from oversight.store.signing import keys
from oversight.views.alarms import alarm
from oversight.views.model import Alarm, MachineView

if TYPE_CHECKING:
    from oversight.api.link.machine import LinkedMachine
    from oversight.views.records.spend import SpendReport

_TIME_SUFFICES = 20 * 3600  # for longer ago, the day is named too


class Machines:
    """No link starts before `connect`, `following` or a decision. One thread at a time rescans."""

    def __init__(self, read_only: bool) -> None:
        self.links: dict[str, LinkedMachine] = {}  # replaced whole, since other threads read it
        self.problem = ""  # why the list cannot be read
        self._read_only = read_only
        self._on_news: Callable[[], object] | None = None
        self._held: dict[str, ExitStack] = {}

    def rescan(self, key: keys.Key | None) -> None:
        try:
            listed, self.problem = list_machines(), ""
        except OversightError as error:
            self.problem = str(error)
            return
        kept = {name: link for name, link in self.links.items() if link.machine in listed}
        for name in self.links.keys() - kept.keys():
            self._held.pop(name, ExitStack()).close()
            self.links[name].close()
        for machine in listed:
            if machine.name not in kept:
                from oversight.api.link.machine import LinkedMachine

                kept[machine.name] = link = LinkedMachine(machine, read_only=self._read_only)
                link.key = key
        self.links = kept
        self._hold()

    def _hold(self) -> None:
        for name, link in self.links.items():
            if self._on_news and name not in self._held:
                link.on_news, self._held[name] = self._on_news, ExitStack()
                self._held[name].enter_context(link.following())

    @contextmanager
    def following(self, on_news: Callable[[], object]) -> Iterator[None]:
        """Meanwhile guarded calls wait for the boss on each, also on one that is added later."""
        self._on_news = on_news
        self._hold()
        try:
            yield
        finally:
            self._on_news = None
            while self._held:
                self._held.popitem()[1].close()

    def connect(self) -> None:
        """Until each is up to date or has failed once."""
        for link in self.links.values():
            link.start()
        for link in self.links.values():
            link.catch_up()

    def close(self) -> None:
        for timeout in (0, 3):
            for link in self.links.values():
                link.close(timeout)

    def views(self) -> tuple[MachineView, ...]:
        return tuple(map(view_of, self.links.values()))

    def alarms(self) -> tuple[Alarm, ...]:
        found = [alarm("machines", "unreadable", self.problem)] if self.problem else []
        for link in self.links.values():
            for each in link.alarms():
                if each.kind == "unreachable":
                    view = view_of(link)
                    each = each._replace(message=join(" ", (view.warning, view.why)))
                found.append(each)
        return tuple(found)

    def spend_with(self, home: "SpendReport", since: float) -> "SpendReport":
        from concurrent.futures import ThreadPoolExecutor

        from oversight.views.records.spend_of_machines import with_machines

        def ask(link: "LinkedMachine") -> "SpendReport | None":
            try:
                return link.spend(since)
            except OversightError:
                return None

        links = self.links
        with ThreadPoolExecutor(len(links) or 1) as pool:
            return with_machines(home, dict(zip(links, pool.map(ask, links.values()), strict=True)))


def view_of(link: "LinkedMachine") -> MachineView:
    state, when = link.state, ""
    if state.since:
        is_recent = abs(time.time() - state.since) < _TIME_SUFFICES
        when = time.strftime(
            "%H:%M" if is_recent else "%Y-%m-%d %H:%M", time.localtime(state.since)
        )
    why = state.why or ("" if state.is_live else msg("It has not answered yet."))
    return MachineView(state.name, state.status, state.since, when, why, state.undelivered)
