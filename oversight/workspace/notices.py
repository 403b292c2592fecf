"""Tells the boss of a new request or alarm, on the desktop or through the terminal."""

import os
import shutil
import subprocess
import sys
from collections.abc import Iterator
from contextlib import suppress
from html import escape
from typing import NamedTuple

from oversight.core.text import visible
from oversight.workspace.views import DeskView

# The text is passed as arguments, so that it can never be read as a script.
_APPLESCRIPT = (
    "on run argv\ndisplay notification (item 2 of argv) with title (item 1 of argv)\nend run"
)


class Notice(NamedTuple):
    title: str
    body: str


def _notice(title: str, body: str) -> Notice:
    shown = visible(body[:200])
    return Notice(visible(f"oversight: {title}"), shown + "…" * (len(body) > 200))


def request_notice(run_id: str, reason: str, text: str) -> Notice:
    return _notice(f"{run_id} needs you ({reason})", text)


class Notices:
    """Finds what is new in each view. What was there in the first is not."""

    def __init__(self) -> None:
        self._known: set[str] | None = None

    def new_in(self, view: DeskView) -> Notice | None:
        """One notice for all that is new, so that a burst is no flood."""
        present = dict(_notices(view))
        known, self._known = self._known, set(present)
        fresh = [n for key, n in present.items() if known is not None and key not in known]
        if len(fresh) > 1:
            return fresh[0]._replace(title=f"{fresh[0].title}, and {len(fresh) - 1} more")
        return fresh[0] if fresh else None


def _notices(view: DeskView) -> Iterator[tuple[str, Notice]]:
    for request in view.requests:
        yield request.id, request_notice(request.run, request.reason, request.summary)
    for owner, alarms in ((view.name, view.alarms), *((r.id, r.alarms) for r in view.runs)):
        for alarm in alarms:
            if not alarm.snoozed:
                yield alarm.key, _notice(f"{owner}: {alarm.kind}", alarm.message)


def show_on_desktop(notice: Notice) -> bool:
    """Whether there was a desktop to show it on. Never waits."""
    has_screen = any(
        map(os.environ.get, ("DISPLAY", "WAYLAND_DISPLAY", "DBUS_SESSION_BUS_ADDRESS"))
    )
    if os.environ.get("SSH_CONNECTION"):
        return False
    if sys.platform == "darwin":
        command = ["osascript", "-e", _APPLESCRIPT, *notice]
    elif has_screen and shutil.which("notify-send"):
        # notify-send reads backslash escapes in the body, and the desktop then reads markup.
        body = escape(notice.body, quote=False).replace("\\", "\\\\")
        command = ["notify-send", "--app-name=oversight", "--", notice.title, body]
    else:
        return False
    quiet = subprocess.DEVNULL
    with suppress(OSError):
        # Through a shell that exits at once, so that nobody has to wait for the child.
        launch = ["/bin/sh", "-c", '"$@" &', "sh", *command]
        subprocess.run(launch, stdin=quiet, stdout=quiet, stderr=quiet, check=False)
        return True
    return False


def terminal_sequence(notice: Notice) -> str:
    """OSC 9, which iTerm2, kitty, WezTerm, Ghostty and foot show as a notification."""
    return f"\x1b]9;{notice.title}: {notice.body}\x1b\\"
