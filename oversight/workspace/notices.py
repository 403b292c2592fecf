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

    def new_in(self, view: DeskView) -> Notice | None:
        """One notice for all that is new, so that a burst is no flood."""
        present = notices_in(view)
        known, self._known = self._known, set(present)
        fresh = [n for key, n in present.items() if known is not None and key not in known]
        if len(fresh) > 1:
            return fresh[0]._replace(title=f"{fresh[0].title}, and {len(fresh) - 1} more")
        return fresh[0] if fresh else None


def notices_in(view: DeskView, *, details: bool = True) -> dict[str, Notice]:
    """By a key that lasts as long as the request or alarm. The details are agents' words."""
    notices = {
        r.id: request_notice(view.name, r.run, r.reason, r.summary * details) for r in view.requests
    }
    for owner, alarms in (("", view.alarms), *((f"{r.id}: ", r.alarms) for r in view.runs)):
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
