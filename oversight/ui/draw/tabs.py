"""The bodies of the timeline, agents, evidence and decisions tabs."""

from collections.abc import Sequence
from functools import lru_cache

from oversight.api.model import (
    LOST,
    DecisionView,
    EvidenceView,
    RunView,
    TimelineRow,
    translated_row,
)
from oversight.i18n.language import tr
from oversight.ui.actions import ACTIONS
from oversight.ui.draw import agents
from oversight.ui.draw.names import Labels, labels_of, relabelled
from oversight.ui.draw.status import day_of, moment
from oversight.ui.text.lines import (
    BLANK,
    Line,
    cells,
    clip,
    first_fitting,
    fit,
    gap,
    hanging_indent,
    join,
    line,
    spread,
    styled,
)
from oversight.ui.text.translation import tr_line, tr_text

TABS = ("timeline", "agents", "evidence", "decisions", "procedure")

_TONES = {"plain": "", "good": "good", "ask": "warn", "bad": "bad", "boss": "accent"}
_VERB_COLOURS = {
    **dict.fromkeys(("approve", "grant", "reopen"), "good"),
    **dict.fromkeys(("deny", "revoke", "halt"), "bad"),
}


def title(current: str, run: RunView | None, width: int) -> Line:
    counts = (0, len(run.agents), len(run.evidence), len(run.decisions), 0) if run else (0,) * 5
    shown = TABS if current == TABS[-1] or (run and run.sheets) else TABS[:-1]

    def labels(*, counted: bool) -> list[Line]:
        return [
            styled(
                line(f"{ACTIONS[name].key} ", "accent")
                + line(
                    tr_text(name.capitalize()) + (f" ({count})" if count and counted else ""),
                    "bold underline" if name == current else "muted",
                ),
                target=(name,),
            )
            for name, count in zip(shown, counts, strict=False)
        ]

    rule = line(" ─ ", "border")
    choices = [join(labels(counted=True), rule), join(labels(counted=False), rule)]
    return first_fitting([*choices, join(labels(counted=False), gap())], width)


def nothing(text: str) -> list[Line]:
    return [tr_line(text, "italic muted")]


def timeline(
    rows: Sequence[TimelineRow], run: RunView, now: float, width: int, wrapped: bool
) -> list[list[Line]]:
    """The lines of each row: one, unless `wrapped`."""
    today, called = day_of(now), dict(labels_of(run))
    shown = (translated_row(row, run.pipeline) for row in rows)
    return [_timeline_row(r, called.get(r.who, r.who), today, width, wrapped) for r in shown]


@lru_cache(maxsize=256)  # a few screens
def _timeline_row(row: TimelineRow, name: str, today: str, width: int, wrapped: bool) -> list[Line]:
    when = fit(line(moment(row.at, today), "muted"), 10)
    who = fit(line(name, "accent" if row.tone == "boss" else ""), 13 if width < 80 else 16) + gap()
    lead = when + who + fit(line(row.what, f"bold {_TONES[row.tone]}"), 11) + gap()
    style = "muted" if row.tone == "plain" else ""
    if wrapped:
        return hanging_indent(lead, line(row.text, style), width)
    return [clip(lead + line(row.text[: width * 2], style), width)]


def decisions(run: RunView, now: float, width: int) -> list[Line]:
    rows: list[Line] = []
    labels = labels_of(run)
    for decision in reversed(run.decisions):
        number = "" if decision.number is None else f"#{decision.number}"
        lead = fit(line(moment(decision.at, day_of(now)), "muted"), 10)
        lead += fit(line(number, "muted"), 5) + _verb(decision)
        signer = line(decision.signer, "muted") if decision.signer else tr_line("unsigned", "warn")
        fate = join([_fate(decision, labels), signer])
        row = spread(lead + line(tr(decision.subject, "subject")), fate, width)
        rows.append(styled(row, target=("seen", number[1:])) if number else row)
        if decision.note:
            rows += hanging_indent(
                gap(cells(lead)), line(f"“{decision.note}”", "italic muted"), width
            )
    return rows or nothing("You have decided nothing on this run.")


def _verb(decision: DecisionView) -> Line:
    return fit(tr_line(decision.verb, f"bold {_VERB_COLOURS.get(decision.verb, '')}"), 9)


def _fate(decision: DecisionView, labels: Labels) -> Line:
    if decision.status == "written":
        return tr_line("written", "warn")
    by = f" by {relabelled(decision.obeyed_by, labels)}" if decision.obeyed_by else ""
    is_obeyed = decision.status == "obeyed"
    fate = tr_line(f"obeyed{by}", "good") if is_obeyed else tr_line(decision.status, "bad")
    return tr_line("written → ", "muted") + fate


def files(items: Sequence[EvidenceView], chosen: int, most: int, width: int) -> list[Line]:
    """A window of at most `most` files around the chosen one."""
    start = max(0, min(chosen - most // 2, len(items) - most))
    rows = []
    for index, item in enumerate(items[start : start + most], start):
        name = line("▶ " if index == chosen else "  ", "accent") + line(item.path, "bold")
        digest = line(f"sha256 {item.digest[:8]}" if item.digest else tr_text("observed"), "muted")
        lost = tr_line(item.status or "", "bold bad") if item.status in LOST else BLANK
        past = tr_line("voided round", "italic muted") if item.status == "past" else BLANK
        about = join([lost, past, line(item.label), line(item.who, "muted"), digest])
        row = spread(name, clip(about, max(width // 3, width - cells(name) - 2)), width)
        rows.append(styled(row, "raised" if index == chosen else "", ("file", str(index))))
    return rows


def aside(run: RunView | None, now: float, width: int) -> list[Line]:
    """The other tabs in brief, for a screen with room to spare."""
    if run is None:
        return []
    members = agents.in_order(run.agents)
    team = [
        spread(
            fit(name, 18) + gap() + agents.doing(agent),
            styled(agents.seen(agent, now), "muted"),
            width,
        )
        for agent, name in zip(members, agents.tree(members, run), strict=True)
    ]
    papers = [
        spread(line(item.path), clip(line(item.label, "muted"), width // 3), width)
        for item in run.evidence
    ]
    made = [
        spread(
            _verb(d) + line(tr(d.subject, "subject"), "muted"), _fate(d, labels_of(run))[-1:], width
        )
        for d in reversed(run.decisions)
    ]
    rows: list[Line] = []
    for name, section in zip(TABS[1:4], (team, papers, made), strict=True):
        section = [tr_line(name.capitalize(), "bold accent"), *(section or nothing("None yet."))]
        rows += [*(styled(row, target=(name,)) for row in section), BLANK]
    return rows[:-1]
