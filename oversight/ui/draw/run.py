"""The selected run: why it is stopped, its stages, gauges, checklists and facts."""

from oversight.core.panels import Check, Checklist
from oversight.ui.draw import gauges, stages
from oversight.ui.draw.frame import Frame
from oversight.ui.draw.status import alarm_colour, key_hint, status_of
from oversight.ui.ink import BLANK, Line, cells, clip, flow, gap, hang, join, line
from oversight.workspace.views import Alarm, RunView

_CHECK_GLYPHS = {True: line("✓ ", "good"), False: line("○ ", "muted"), None: line("? ", "muted")}


def frame(run: RunView | None, width: int) -> Frame:
    if run is None:
        return Frame(line("No run selected", "muted"))
    status = status_of(run)
    word = "failed, locked" if run.state == "failed_locked" else status.word
    reach = line(run.reach, "warn" if run.reach == "watched only" else "muted")
    inferred = line("inferred", "italic muted") if run.inferred else BLANK
    legend = gauges.legend(run.gauges, width)
    source = "" if run.source in ("native", run.pipeline) else run.source
    hint = join([line(source, "muted"), line(run.pipeline, "muted"), reach, inferred])
    return Frame(
        title=join([line(run.id, "bold"), line(run.title)]),
        badge=line(f" {status.glyph} {word.upper()} ", f"chip {status.colour}"),
        hint=hint if cells(hint + legend) + 4 <= width else join([reach, inferred]),
        corner=legend,
    )


def sections(run: RunView | None, width: int) -> list[list[Line]]:
    """Groups of rows, most urgent first. A pane with room sets them apart."""
    if run is None:
        return []
    colour = status_of(run).colour
    groups = [
        _hold(run, width) + [row for alarm in run.alarms for row in alarm_rows(alarm, width)],
        [stages.strip(run.stages, colour, width)] if run.stages else [],
        gauges.rows(run.gauges, width),
        [row for checklist in run.checklists for row in _checklist(checklist, width)],
        _facts(run, width),
    ]
    return [group for group in groups if group]


def alarm_rows(alarm: Alarm, width: int) -> list[Line]:
    colour = alarm_colour(alarm)
    after = line("snoozed", "italic muted") if alarm.snoozed else key_hint("snooze")
    rows = hang(line("! ", f"bold {colour}"), line(alarm.message, colour), width)
    if cells(rows[-1] + after) + 2 <= width:
        rows[-1] += gap(2) + after
    elif alarm.snoozed:
        rows.append(gap(2) + after)
    return rows


def _hold(run: RunView, width: int) -> list[Line]:
    if not run.hold_note:
        return []
    status = status_of(run)
    word = line(f"{status.word.capitalize()}: ", f"bold {status.colour}")
    glyph = line(f"{status.glyph} ", status.colour)
    return hang(glyph, word + line(run.hold_note, status.colour), width)


def _checklist(checklist: Checklist, width: int) -> list[Line]:
    title = clip(line(checklist["title"], "muted"), width // 3) + gap(2)
    first, *rest = flow(map(_check, checklist["items"]), width - cells(title)) or [BLANK]
    return [title + first, *(gap(cells(title)) + row for row in rest)]


def _check(check: Check) -> Line:
    words = join([line(check["label"]), line(check["detail"], "muted")], gap())
    return _CHECK_GLYPHS[check["done"]] + words


def _facts(run: RunView, width: int) -> list[Line]:
    own = (("Its own state", run.source_state), ("Part of", run.parent))
    facts = [(label, value) for label, value in (*own, *run.facts) if value]
    return flow((line(f"{label} ", "muted") + line(value) for label, value in facts), width, 3)
