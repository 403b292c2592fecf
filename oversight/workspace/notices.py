"""Tells the boss of a new request or alarm, on the desktop or through the terminal."""

import os
import shutil
import subprocess
import sys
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
    is_request: bool = False


def _notice(workspace: str, title: str, body: str, *, is_request: bool = False) -> Notice:
    shown = visible(body[:200]) + "…" * (len(body) > 200)
    return Notice(visible(f"oversight {workspace}: {title}"), shown, is_request)


def request_notice(workspace: str, run_id: str, reason: str, text: str) -> Notice:
    return _notice(workspace, f"{run_id} needs you ({reason})", text, is_request=True)


class Notices:
    """Finds what is new in each view. What was there in the first is not."""

    def __init__(self) -> None:
        self._known: set[str] | None = None
        self._began = 0.0
        self._loaded: set[str] | None = None  # while runs are still coming into view

    def new_in(self, view: DeskView) -> Notice | None:
        """One notice for all that is new, so that a burst is no flood."""
        present = notices_in(view)
        known, self._known = self._known, set(present)
        if known is None:
            known, self._began = self._known, view.now
        elif self._loaded is not None:
            late = tuple(run for run in view.runs if run.key not in self._loaded)
            known |= {alarm.key for run in late for alarm in run.alarms}
            known |= {r.id for run in late for r in run.requests if r.asked_at < self._began}
        self._loaded = {run.key for run in view.runs} if view.loading else None
        fresh = [notice for key, notice in present.items() if key not in known]
        if len(fresh) > 1:
            return fresh[0]._replace(title=f"{fresh[0].title}, and {len(fresh) - 1} more")
        return fresh[0] if fresh else None


def notices_in(view: DeskView, *, details: bool = True) -> dict[str, Notice]:
    """By a key that lasts as long as the request or alarm. The details are agents' words."""
    notices = {
        r.id: request_notice(view.name, r.run, r.reason, r.summary * details) for r in view.requests
    }
    for owner, alarms in (
        ("", view.alarms),
        *((f"{r.id}: ", r.alarms) for r in view.runs if r.alarms),
    ):
        for alarm in alarms:
            if not alarm.snoozed:
                notices[alarm.key] = _notice(view.name, owner + alarm.kind, alarm.message * details)
    return notices


def show_on_desktop(notice: Notice) -> bool:
    """Whether there was a desktop to show it on. Never waits."""
    has_screen = any(
        map(os.environ.get, ("DISPLAY", "WAYLAND_DISPLAY", "DBUS_SESSION_BUS_ADDRESS"))
    )
    if os.environ.get("SSH_CONNECTION"):
        return False
    if sys.platform == "darwin":
        command = ["osascript", "-e", _APPLESCRIPT, notice.title, notice.body]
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
