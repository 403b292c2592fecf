"""What the dashboard says about itself: the help page and the empty folder's welcome."""

from itertools import groupby, zip_longest

from oversight.api.model import Connection, DeskView
from oversight.i18n.formats import show_span
from oversight.i18n.message import msg, plural, term
from oversight.ui.actions import offered, shown_key
from oversight.ui.draw.status import key_hint
from oversight.ui.text.lines import (
    BLANK,
    NARROW_BELOW,
    Line,
    cells,
    fit,
    gap,
    hanging_indent,
    join,
    line,
    styled,
    wrap,
)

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
    rows, longest = [line(title, "bold")], max(cells(line(key)) for key, _, _ in entries)
    column = longest + 2 if width < NARROW_BELOW else _KEY_COLUMN
    for key, style, text in entries:
        rows += hanging_indent(fit(line(key, style), column), line(text), width)
    return [*rows, BLANK]


def welcome(view: DeskView, width: int, height: int) -> list[Line]:
    if view.loading:
        return centred([line(msg("Reading the journals…"), "muted")], width, height)
    steps = {}
    if view.is_connected:
        lead = msg("Start an agent, and its session shows here.")
        steps["doctor"] = msg("check each connection")
    else:
        lead = msg("No runtime is connected, so no agent shows here.")
    if missing := [c.runtime for c in view.connections if not (c.for_user or c.projects)]:
        steps[f"connect {missing[0]} --user"] = msg("guard its sessions; each shows here by itself")
    if not (view.initialised or view.is_connected):
        steps["init"] = msg("set up this folder and your key")
    steps["demo"] = msg("try the desk on a scripted team")
    if view.read_only:
        steps["start ministries --id RUN"] = msg("begin a run with stages and budgets")
    width -= 2
    rows = [line(msg("No runs here yet"), "bold"), *wrap(line(lead, "muted"), width), BLANK]
    rows += [row for each in view.connections for row in _connection(each, view, width)]
    if not view.read_only:
        team = key_hint("start_team", msg("start a team, and take it through a procedure"))
        rows += [BLANK, *hanging_indent(team[:2], team[2:], width)]
    for command, purpose in steps.items():
        step = [line("$ ", "muted") + line(f"oversight {command}", "bold accent")]
        step += hanging_indent(gap(2), line(purpose, "muted"), width)
        if len(rows) + len(step) < height:
            rows += [BLANK, *step]
    return centred(rows, width + 2, height)


def _connection(connection: Connection, view: DeskView, width: int) -> list[Line]:
    name = fit(line(connection.runtime), _KEY_COLUMN - 1)
    if not (connection.for_user or connection.projects):
        return [line("○ ", "muted") + styled(name, "muted") + line(msg("not connected"), "muted")]
    projects = plural("for {0} project", "for {0} projects", connection.projects)
    projects = projects if view.parts else msg("for this project")
    scopes = [
        line(msg("for this user, in every project"), "good") if connection.for_user else BLANK,
        line(projects, "good") if connection.projects else BLANK,
    ]
    at = connection.heard_at
    heard = msg("heard {0} ago", show_span(view.now - at)) if at else msg("not heard from yet")
    return hanging_indent(line("● ", "good") + name, join([*scopes, line(heard, "muted")]), width)


def centred(rows: list[Line], width: int, height: int) -> list[Line]:
    indent = gap((width - max(map(cells, rows))) // 2)
    return [BLANK] * ((height - len(rows)) // 2) + [indent + row for row in rows]
