"""The rows above and below the panes: header, banners, the last message and the footer."""

from collections import Counter
from functools import lru_cache

from oversight.api.model import Alarm, DeskView, RunView
from oversight.i18n.language import language
from oversight.i18n.message import msg, plural
from oversight.i18n.translation import tr
from oversight.ui.actions import ACTIONS, DESK, Action
from oversight.ui.draw.gauges import bar, spend_today
from oversight.ui.draw.status import alarm_colour, counted, key_hint, status_of, time_of_day
from oversight.ui.text.lines import (
    BLANK,
    NARROW_BELOW,
    Line,
    cells,
    clip,
    fit,
    gap,
    hanging_indent,
    join,
    line,
    spread,
    styled,
)

_MOST_ALARMS = 2
_OWN_ALARMS = {"stalled": "stall", "looping": "looping", "dead": "dead", "asks user": "needs_user"}


def _key_state(state: str) -> Line:
    if state == "locked":
        key = line(ACTIONS["unlock"].key, "bold accent")
        return line(msg("key locked "), "warn", ("unlock",)) + key
    return line(msg("key ✓"), "good") if state == "ready" else line(msg("no key"), "muted")


def header(view: DeskView, width: int) -> Line:
    """What needs the boss always shows. In a narrow one, all that is ordinary gives way to it."""
    key = line(msg(" READ-ONLY "), "chip accent") if view.read_only else _key_state(view.key)
    right = gap(3) + key + gap(2) + line(time_of_day(view.now, "%H:%M"), "muted") + gap()
    brand, name = line(" oversight ", "bold accent") + gap(), line(view.name, "bold")
    needs, counts = _needs(view), _counts(view)
    counts, spent = [needs, *counts] if needs else counts, _spent(view)
    wanted = counts[: counts.index(spent) + 1 if spent else 1]
    if cells(brand + clip(name, 12) + join(wanted) + right) >= width:
        is_ordinary = view.key == "ready" and not view.read_only
        right = gap() if is_ordinary else gap() + key + gap()
        if not spent or cells(brand + clip(name, 12) + join(wanted) + right) >= width:
            brand = gap()
    room = width - cells(brand + right) - min(cells(name), 12) - 1
    has_budget = bool(view.spend and view.spend.budgets)
    while len(counts) > 1 and cells(join(counts)) > room:
        # Spend against a budget outlasts every count but the most urgent.
        if counts[-1] == spent and counts[0] == _all_well():
            counts.pop(0)
        else:
            counts.pop(-2 if has_budget and counts[-1] == spent and len(counts) > 2 else -1)
    return spread(brand + name, join(counts) + right, width)


def _spent(view: DeskView) -> Line:
    spent = view.spend and spend_today(view.spend)
    return styled(spent, target=("spend",)) if spent else BLANK


def _all_well() -> Line:
    return line(msg("nothing needs you"), "good")


def _needs(view: DeskView) -> Line:
    asks, unread = len(view.requests), len(view.unread)
    need = line(plural(" {0} needs you ", " {0} need you ", asks), "chip warn", ("next_request",))
    turns = line(msg(" {0} unread ", unread), "chip accent", ("next_unread",))
    chips = [need if asks else BLANK]
    if asking := _asking(view):
        text = plural(" {0} asks you ", " {0} ask you ", len(asking))
        chips.append(line(text, "chip warn", ("select", asking[0].key)))
    if waiting := [run for run in view.runs if run.message_waits]:
        text = plural(" {0} message waiting ", " {0} messages waiting ", len(waiting))
        chips.append(line(text, "chip warn", ("select", waiting[0].key)))
    return join([*chips, turns if unread else BLANK], gap())


def _asking(view: DeskView) -> list[RunView]:
    """Those whose clients ask in their own windows, with no card to answer on."""
    quiet = (run for run in view.runs if run.why_quiet == "user")
    return [r for r in quiet if status_of(r).word == "asks user" and (r.alarms or not r.requests)]


def _counts(view: DeskView) -> list[Line]:
    """Most urgent first, because a narrow header drops the last."""
    words = Counter([status_of(run).word for run in view.runs if run.state != "done"])
    alarms = [*view.alarms, *(a for run in view.runs if run.alarms for a in _uncounted(run))]
    active = sum(not alarm.snoozed and alarm.kind != "unreachable" for alarm in alarms)
    grants = len(view.grants) + sum([len(run.grants) for run in view.runs if run.grants])
    troubles = _unreached(view) + counted(
        (words["locked"], msg("{0} locked"), "bold bad"),
        (words["dead"], msg("{0} dead"), "bold bad"),
        (words["stalled"], msg("{0} stalled"), "bold warn"),
        (words["looping"], msg("{0} looping"), "bold warn"),
        (active, msg("{0} alarm") if active == 1 else msg("{0} alarms"), "warn"),
    )
    counts = troubles + counted(
        (words["halted"], msg("{0} halted"), "bad"),
        (grants, msg("{0} grant") if grants == 1 else msg("{0} grants"), "accent"),
    )
    if spent := _spent(view):
        counts.append(spent)
    counts += counted(
        (words["running"], msg("{0} running"), "muted"),
        (words["idle"], msg("{0} idle"), "muted"),
        (words["dormant"], msg("{0} dormant"), "muted"),
    )
    if loading := view.loading:
        # Ahead of the counts, which are not yet whole.
        progress = bar(loading.share, 6, "accent") + gap()
        counts.insert(0, progress + line(msg("{0} to read", f"{loading.runs:,}"), "accent"))
    if view.runs and not (troubles or loading or _needs(view)):
        return [_all_well(), *counts]
    return counts


def _unreached(view: DeskView) -> list[Line]:
    """Snoozed or not, since nobody knows what needs the boss there."""
    stale = [machine.name for machine in view.machines if machine.status == "stale"]
    is_named = len(stale) == 1 and len(stale[0]) <= 16
    many = plural("{0} machine stale", "{0} machines stale", len(stale))
    found = [line(msg("{0} stale", stale[0]) if is_named else many, "bold warn")] if stale else []
    return found + counted((len(view.stale_machines) - len(stale), msg("{0} connecting"), "accent"))


def _uncounted(run: RunView) -> list[Alarm]:
    """The alarms that the run's own status does not stand for."""
    own = _OWN_ALARMS.get(status_of(run).word)
    return [alarm for alarm in run.alarms if alarm.kind != own]


def banners(view: DeskView, stale: str, guidance: str, width: int) -> list[Line]:
    rows: list[Line] = []
    most = 3 if width < NARROW_BELOW else 1
    if stale:
        rows += banner(msg("NOT LIVE"), stale, "bad", width, 2)
    if view.all_halted:
        text = msg("Press {0} to lift this halt.", ACTIONS["reopen_all"].key)
        if unreached := sum(r.reach == "watched only" and r.state == "running" for r in view.runs):
            text += msg(" Not stopped: {0} watched only.", unreached)
        if inside := sum(
            bool(a.inside) for r in view.runs if r.state == "halted" for a in r.agents
        ):
            text += msg(" Still in a call: {0}.", inside)
        rows += banner(msg("■ ALL HALTED"), text, "bad", width, most)
    elif halted := ", ".join(part.name for part in view.parts if part.all_halted):
        text = msg(
            "Press {0} to lift the halt of all runs in {1}.", ACTIONS["reopen_all"].key, halted
        )
        rows += banner(msg("■ HALTED"), text, "bad", width, most)
    alarms = sorted((a for a in view.alarms if not a.snoozed), key=lambda a: a.kind != "tampering")
    for index, alarm in enumerate(alarms[:_MOST_ALARMS]):
        label = f"! {index + 1}/{len(alarms)}" if len(alarms) > 1 else "!"
        text = alarm.message.replace(f" {view.root}/.oversight/", " .oversight/")  # two rows only
        drawn = banner(label, text, alarm_colour(alarm), width, 2)
        rows += [styled(row, target=("alarms",)) for row in drawn]
    if guidance:
        rows += banner("▶", guidance, "accent", width, most + 1)
    return rows


def banner(label: str, text: str, colour: str, width: int, most: int) -> list[Line]:
    rows = hanging_indent(
        line(f" {tr(label)} ", f"chip {colour}") + gap(), line(text, "bold"), width - 1
    )
    if len(rows) > most:
        rows[most - 1] = clip(rows[most - 1] + rows[most][1:], width - 1)
    return [styled(fit(row, width), f"tint {colour}") for row in rows[:most]]


def notice(messages: list[tuple[str, str]], width: int) -> list[Line]:
    """What the last action came to. Each message comes with its colour."""
    glyphs = {"good": "✓", "bad": "✗", "warn": "!", "muted": "…"}
    return [
        row
        for text, colour in messages
        for row in hanging_indent(
            line(f" {glyphs[colour]} ", f"bold {colour}"), line(text, colour), width
        )
    ]


def footer(width: int, unusable: frozenset[str], has_runs: bool) -> Line:
    offered = (a for a in ACTIONS.values() if a.footer and (has_runs or a.group == DESK))
    return _footer(tuple(a for a in offered if a.name not in unusable), width, language())


@lru_cache(maxsize=8)
def _footer(offered: tuple[Action, ...], width: int, _language: str) -> Line:
    actions = list(offered)
    while True:
        hints = [key_hint(action.name) for action in actions]
        text = gap() + join(hints, gap(2))
        if cells(text) <= width or len(actions) == 1:
            return text
        actions.remove(max(reversed(actions), key=lambda action: action.footer))


def prompt(text: str, keys: Line, width: int) -> Line:
    """The footer while a filter or a search is being typed."""
    typed = line(" / ", "chip accent") + gap() + line(text) + line("▏", "accent")
    return spread(typed, keys if width > cells(typed + keys) else BLANK, width)
