"""Tells the boss of requests, alarms and long turns, on the desktop or through the terminal."""

import os
import shutil
import subprocess
import sys
from contextlib import suppress
from functools import lru_cache
from typing import NamedTuple

from oversight.core.previews import gist_of
from oversight.i18n.formats import show_span
from oversight.i18n.message import msg, term
from oversight.i18n.text import visible
from oversight.i18n.translation import tr, translated
from oversight.store.masking import mask
from oversight.views.budget import is_shared
from oversight.views.model import DeskView, RequestView
from oversight.views.turns import closing_words

# The text is passed as arguments, so that it can never be read as a script.
_APPLESCRIPT = (
    "on run argv\ndisplay notification (item 2 of argv) with title (item 1 of argv)\nend run"
)
_LONGEST_READ = 4096
# xterm's stack of titles, so that the window gets its own back.
SAVE_TITLE, RESTORE_TITLE = "\x1b[22;2t", "\x1b[23;2t"


class Notice(NamedTuple):
    title: str
    body: str
    is_request: bool = False


def notice_of(workspace: str, title: str, body: str, *, is_request: bool = False) -> Notice:
    shown = _excerpt(translated(body[:_LONGEST_READ], mask))
    return Notice(visible(f"oversight {workspace}: {tr(title)}"), shown, is_request)


@lru_cache(maxsize=1024)  # the sender asks for every notice twice a second
def _excerpt(body: str) -> str:
    body = mask(body)
    return visible(body[:200]) + ("…" if len(body) > 200 else "")


def request_notice(workspace: str, run_id: str, reason: str, text: str, gist: str = "") -> Notice:
    """`gist` is that of its preview."""
    title = msg("{0} needs you ({1})", run_id, term(reason))
    notice = notice_of(workspace, title, text, is_request=True)
    return notice._replace(body=f"{notice.body} · {_excerpt(tr(gist))}") if gist else notice


def turn_notice(workspace: str, run_id: str, took: float, message: str) -> Notice:
    title = msg("{0} has finished a turn of {1}", run_id, show_span(took))
    return notice_of(workspace, title, closing_words(message))


class Notices:
    """Finds what is new in each view. What was there in the first is not."""

    def __init__(self) -> None:
        self._known: set[str] | None = None
        self._began = 0.0
        self._loaded: set[str] | None = None  # while runs are still coming into view

    def new_in(self, view: DeskView) -> Notice | None:
        """One notice for all that is new, so that a burst is no flood."""
        present = notices_in(view, details=False)
        known, self._known = self._known, set(present)
        if known is None:
            known, self._began = self._known, view.now
        elif self._loaded is not None:
            late = tuple(run for run in view.runs if run.key not in self._loaded)
            known |= {alarm.key for run in late for alarm in run.alarms}
            known |= {_key(r) for run in late for r in run.requests if r.asked_at < self._began}
            turns = ((run, turn) for run in late for turn in run.turns if turn.at < self._began)
            known |= {run.workspace + turn.mark for run, turn in turns}
        self._loaded = {run.key for run in view.runs} if view.loading else None
        if not (fresh := [key for key in present if key not in known]):
            return None
        first = notices_in(view)[fresh[0]]
        return first._replace(title=title_for(first, len(fresh)))


def title_for(first: Notice, count: int) -> str:
    """Of one message that stands for `count` notices."""
    return tr(msg("{0}, and {1} more", first.title, count - 1)) if count > 1 else first.title


def notices_in(view: DeskView, *, details: bool = True) -> dict[str, Notice]:
    """By a key that lasts as long as what it tells of. The details are agents' words."""
    notices = {
        _key(r): request_notice(
            r.workspace or view.name,
            r.run,
            r.reason,
            *((r.summary, gist_of(r.preview)) if details else ("",)),
        )
        for r in view.requests
    }
    owners = ((r.workspace or view.name, f"{r.id}: ", r.alarms) for r in view.runs if r.alarms)
    for workspace, owner, alarms in ((view.name, "", view.alarms), *owners):
        for alarm in alarms:
            if not alarm.snoozed:
                title, body = owner + term(alarm.kind), alarm.message if details else ""
                notices[alarm.key] = notice_of(workspace, title, body)
    for run in view.unread:
        for turn in run.turns:
            if turn.is_unread and turn.is_long:
                notices[run.workspace + turn.mark] = turn_notice(
                    run.workspace or view.name, run.id, turn.took, turn.message if details else ""
                )
    return notices


def _key(request: RequestView) -> str:
    return request.id if is_shared(request.id) else request.workspace + request.id


def window_title(view: DeskView) -> str:
    """What needs the boss comes first, since a tab shows little."""
    every = (*view.alarms, *(alarm for run in view.runs for alarm in run.alarms))
    alarms = sum(not alarm.snoozed for alarm in every)
    asks = len(view.requests)
    counts = (f"({asks}) " if asks else "") + (f"!{alarms} " if alarms else "")
    counts += f"*{len(view.unread)} " if view.unread else ""
    return visible(f"{counts}oversight: {tr(view.name)}")


def title_sequence(title: str) -> str:
    return f"\x1b]2;{title}\x1b\\"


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
        from html import escape  # its table of entities would delay the first paint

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
