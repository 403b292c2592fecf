"""What the dashboard says about itself: the help page and the empty folder's welcome."""

from itertools import groupby, zip_longest

from oversight.api.model import DeskView
from oversight.i18n.message import msg, term
from oversight.ui.actions import offered, shown_key
from oversight.ui.text.lines import BLANK, Line, cells, fit, gap, hanging_indent, line

_MARKS = (
    ("◆", "warn", msg("Waiting for your answer")),
    ("◉", "accent", msg("Your turn: its last message is unread")),
    ("!", "warn", msg("Stalled, or has an alarm")),
    ("◇ ◌", "warn", msg("Asks in its own window; idle")),
    ("↻ †", "warn", msg("Looping on one failure; dead")),
    ("■ ✗", "bad", msg("Halted by you; locked or failed")),
    ("* ~", "muted", msg("A self-reported figure; an inferred one")),
    ("enforced", "muted", msg("Hooks hold and stop its agents")),
    ("cooperative", "muted", msg("Its agents ask and obey by themselves")),
    ("imported", "muted", msg("Read from a past transcript")),
    ("watched only", "warn", msg("Your decisions cannot reach it")),
)
_REPLAY_MARKS = (
    ("◆ !", "warn", msg("A request; an alarm")),
    ("✗", "bad", msg("A failure")),
    ("●", "accent", msg("A decision of yours")),
    ("▂▄▆", "good", msg("How much of that time an agent worked")),
    ("▪", "muted", msg("An act of unknown duration")),
)
_KEY_COLUMN = 14
_COLUMN = 56


def help_page(width: int, *, replaying: bool = False) -> list[Line]:
    column = _COLUMN if width >= 2 * _COLUMN else width
    sections = []
    for group, actions in groupby(offered(replaying=replaying), lambda action: action.group):
        keys = [(" ".join(map(shown_key, a.keys)), "bold accent", a.help) for a in actions]
        sections.append(_section(group, keys, column))
    listed = _REPLAY_MARKS if replaying else _MARKS
    marks = [(term(mark), style, text) for mark, style, text in listed]
    sections.append(_section(msg("Marks"), marks, column))
    if column == width:
        return [row for section in sections for row in section][:-1]
    split = 1 if replaying else 3
    halves = sections[:split], sections[split:]
    left, right = ([row for part in half for row in part] for half in halves)
    return [fit(a, column) + b for a, b in zip_longest(left, right, fillvalue=BLANK)][:-1]


def _section(title: str, entries: list[tuple[str, str, str]], width: int) -> list[Line]:
    rows = [line(title, "bold")]
    for key, style, text in entries:
        rows += hanging_indent(fit(line(key, style), _KEY_COLUMN), line(text), width)
    return [*rows, BLANK]


def welcome(view: DeskView, width: int, height: int) -> list[Line]:
    if view.loading:
        return centred([line(msg("Reading the journals…"), "muted")], width, height)
    steps = {"demo": msg("try the desk on a scripted team")}
    if view.is_connected:
        steps["doctor"] = msg("see which runtimes are connected and heard from")
    else:
        steps["connect claude-code --user"] = msg("guard its sessions; each shows here by itself")
    if not (view.initialised or view.is_connected):
        steps["init"] = msg("set up this folder and your key")
    steps["start ministries --id RUN"] = msg("begin a run with stages and budgets")
    rows = [
        line(msg("No runs here yet"), "bold"),
        line(msg("When agents work in this folder, this is your desk."), "muted"),
    ]
    for command, purpose in steps.items():
        rows += [BLANK, line("$ ", "muted") + line(f"oversight {command}", "bold accent")]
        rows.append(gap(2) + line(purpose, "muted"))
    return centred(rows, width, height)


def centred(rows: list[Line], width: int, height: int) -> list[Line]:
    indent = gap((width - max(map(cells, rows))) // 2)
    return [BLANK] * ((height - len(rows)) // 2) + [indent + row for row in rows]
