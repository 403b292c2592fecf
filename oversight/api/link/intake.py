"""Takes what a linked machine tells into its mirrors, within limits."""

import os
from base64 import b64decode
from contextlib import suppress
from typing import TYPE_CHECKING, Any

from oversight.api.link import protocol
from oversight.api.link.channel import Dropped
from oversight.api.link.desk import LinkedDesk
from oversight.api.link.mirror import Mirror, mirrors_of
from oversight.api.link.protocol import Garbled, Have, News, shaped
from oversight.i18n.message import msg
from oversight.store.files import naming

if TYPE_CHECKING:
    from oversight.api.link.machine import LinkedMachine

_LARGEST_MIRROR = 2 * 1024**3
_BLOCK = 4096  # what a file costs at least


class Intake:
    """Only the link's thread calls it. Any may read `desks`, which is replaced and not changed."""

    def __init__(self, link: "LinkedMachine") -> None:
        self._link = link
        self._size = 0
        self.left_out = 0  # workspaces
        self.desks = {each.root: LinkedDesk(link, each) for each in mirrors_of(link.machine)}

    def have(self) -> dict[str, Have]:
        """Where a new connection is to go on from."""
        with naming(self._link.machine.folder, "read"):
            self._size = _size_of(self._link.machine.folder)
            return {root: desk.mirror.have() for root, desk in self.desks.items()}

    def take(self, method: str, params: dict[str, Any]) -> None:
        """A later version may tell of more."""
        with naming(self._link.machine.folder, msg("write to")):
            if method == "workspaces":
                self._take_roots(shaped(params, protocol.Roots))
            elif method == "news":
                self._take_news(shaped(params, News))

    def _take_roots(self, told: protocol.Roots) -> None:
        for root in told["roots"]:
            self._desk_at(root)
        for root, desk in self.desks.items():
            desk.set_listed(root in told["roots"])
        self.left_out = told["more"]
        self._link.on_news()

    def _desk_at(self, root: str) -> LinkedDesk:
        if root not in self.desks:
            self._use_room(4 * _BLOCK, is_over=len(self.desks) >= 5 * protocol.MOST_WORKSPACES)
            mirror = Mirror(self._link.machine, root)
            mirror.create()
            self.desks = self.desks | {root: LinkedDesk(self._link, mirror)}
        return self.desks[root]

    def _take_news(self, news: News) -> None:
        desk = self._desk_at(news["root"])
        named = {*(lines["run"] for lines in news["lines"]), *news.get("runs", ())}
        known = desk.monitor.known
        is_over = len(known) + len(fresh := named - known) > 5 * protocol.MOST_RUNS
        self._use_room(3 * _BLOCK * len(fresh), is_over=is_over)
        for lines in news["lines"]:
            try:
                data = b64decode(lines["base64"], validate=True)
            except ValueError as error:
                raise Garbled(str(error)) from None
            self._use_room(len(data))
            desk.mirror.add(lines["run"], lines["offset"], data, is_rewritten=lines["is_rewritten"])
        desk.monitor.take(news)

    def _use_room(self, size: int, *, is_over: bool = False) -> None:
        self._size += size
        if is_over or self._size > _LARGEST_MIRROR:
            raise Dropped(
                msg(
                    "Its mirror here is full. Run `oversight prune` there, then remove this "
                    "machine and add it again."
                )
            )


def _size_of(folder: str) -> int:
    size = 0
    for parent, _, names in os.walk(folder):
        for name in names:
            with suppress(OSError):
                size += max(_BLOCK, os.lstat(os.path.join(parent, name)).st_size)
    return size
