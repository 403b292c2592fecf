"""Gets each request and alarm to the boss's services: at least once, and without floods.

It works from the desk's views, in threads of its own, so no agent ever waits for a service. What
each service has taken is on disk, so whatever a closed desk or a dead service missed goes later.
"""

import os
import threading
import time
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from hashlib import sha256
from typing import TypedDict

from oversight.core.errors import OversightError, Refusal
from oversight.store.checkpoints import load_checkpoint, save_checkpoint
from oversight.store.files import locked
from oversight.store.folders import place_folder
from oversight.store.language import tr
from oversight.store.settings import Settings
from oversight.workspace.notices import Notice, notices_in
from oversight.workspace.services import Service, scheme_of
from oversight.workspace.views import Alarm, DeskView

_LOOK_EVERY = 0.5
_LONGEST_RETRY = 300.0
_LONGEST_REMINDER = 4 * 3600.0
_BASIS = "outbox-1"


class Sent(TypedDict):
    at: float  # the last message
    notices: dict[str, list[float]]  # when each was last sent, and how many times


class Outbox:
    """What one service has been told of one workspace."""

    def __init__(
        self, path: str, send: Callable[[Sequence[Notice]], None], gap: float, remind: float
    ) -> None:
        self.trouble = ""
        self._path = path
        self._send = send
        self._gap = gap
        self._remind = remind
        self._sent = Sent(at=0, notices={})
        self._retry_at = self._retry_in = 0.0

    def deliver(self, present: Mapping[str, Notice], now: float) -> None:
        # An alarm that clears and comes back is news again.
        self._sent["notices"] = {k: v for k, v in self._sent["notices"].items() if k in present}
        if not self._due(present, now):
            self.trouble, self._retry_in = "", 0
            return
        if self._retry_at - self._retry_in <= now < self._retry_at:
            return
        try:
            with suppress(Refusal), locked(f"{self._path}.lock", 0):  # another desk is sending
                self._deliver(present, now)
        except OversightError as error:
            self.trouble = str(error)
            self._retry_in = min(max(1, self._retry_in * 2), _LONGEST_RETRY)
            self._retry_at = now + self._retry_in

    def _deliver(self, present: Mapping[str, Notice], now: float) -> None:
        saved = load_checkpoint(self._path, _BASIS)
        if saved and saved["at"] > self._sent["at"]:
            self._sent = saved
        due, told = self._due(present, now), self._sent["notices"]
        if not due or 0 <= now - self._sent["at"] < self._gap:
            return
        self._send([_reminder(present[key]) if key in told else present[key] for key in due])
        self.trouble, self._retry_in = "", 0
        kept = {key: told[key] for key in present if key in told}
        fresh = {key: [now, told.get(key, [0, 0])[1] + 1] for key in due}
        self._sent = Sent(at=now, notices=kept | fresh)
        save_checkpoint(self._path, _BASIS, self._sent)

    def _due(self, present: Mapping[str, Notice], now: float) -> list[str]:
        """New ones first. Each reminder waits twice as long as the one before."""
        told, reminders = self._sent["notices"], []
        for key in (key for key in present if key in told and present[key].is_request):
            at, times = told[key]
            longest = max(self._remind, _LONGEST_REMINDER)
            if self._remind and now - at >= min(self._remind * 2 ** min(times - 1, 30), longest):
                reminders.append(key)
        return [key for key in present if key not in told] + reminders


def _reminder(notice: Notice) -> Notice:
    return notice._replace(title=tr(f"{notice.title}, still", "notice"))


class Courier:
    """Use it as a context, and pass each view through `carrying`."""

    def __init__(self, settings: Settings, place: str) -> None:
        self._settings = settings
        self._folder = os.path.join(place_folder(place), "outbox")
        self._view: DeskView | None = None
        self._troubles: dict[str, str] = dict.fromkeys(settings.notify_urls, "")
        self._stop = threading.Event()

    def __enter__(self) -> "Courier":
        for url in self._troubles:
            threading.Thread(target=self._serve, args=(url,), daemon=True).start()
        return self

    def __exit__(self, *_: object) -> None:
        self._stop.set()

    def carrying(self, view: DeskView) -> DeskView:
        """The view, with an alarm for each service that is not being reached."""
        self._view = view
        alarms = tuple(
            Alarm("undelivered", trouble, f"undelivered:{view.root}:{number}")
            for number, trouble in enumerate(self._troubles.values())
            if trouble
        )
        return view._replace(alarms=view.alarms + alarms) if alarms else view

    def _serve(self, url: str) -> None:
        settings = self._settings
        self._stop.wait(_LOOK_EVERY)  # loading Apprise would slow the first paints
        try:
            send = Service(url).send
        except OversightError as error:
            self._troubles[url] = str(error)
            return
        path = os.path.join(self._folder, sha256(url.encode()).hexdigest()[:16])
        outbox = Outbox(path, send, settings.notify_gap, settings.remind)
        while not self._stop.wait(_LOOK_EVERY):
            if view := self._view:
                present = notices_in(view, details=settings.notify_details)
                outbox.deliver(present, time.time())
                retrying = f"Notifications are not reaching {scheme_of(url)}, and are retried."
                self._troubles[url] = retrying if outbox.trouble else ""
