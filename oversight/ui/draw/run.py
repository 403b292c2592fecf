"""The selected run: why it is stopped, its stages, gauges, checklists and facts."""

from oversight.api.model import RunView
from oversight.i18n.message import msg, term
from oversight.i18n.translation import tr
from oversight.ui.draw import activity, gauges, grants, panels, stages
from oversight.ui.draw.frame import Frame
from oversight.ui.draw.names import name_of
from oversight.ui.draw.status import status_of
from oversight.ui.text.lines import BLANK, Line, cells, flow, join, line


def frame(run: RunView | None, width: int) -> Frame:
    if run is None:
        return Frame(line(msg("No run selected"), "muted"))
    status = status_of(run)
    word = msg("failed, locked") if run.state == "failed_locked" else term(status.word)
    reach = line(term(run.reach), "warn" if run.reach == "watched only" else "muted")
    inferred = line(msg("inferred"), "italic muted") if run.inferred else BLANK
    legend = gauges.legend(run.gauges, width)
    source = "" if run.source in ("native", run.pipeline) else run.source
    hint = join([line(source, "muted"), line(run.pipeline, "muted"), reach, inferred])
    badge = line(f" {status.glyph} {tr(word).upper()} ", f"chip {status.colour}")
    name = f"{run.workspace}/{run.id}" if run.workspace else run.id
    title = join([line(name, "bold"), line(run.title)])
    if cells(title + badge) + 4 > width:
        title = join([line(name_of(run.id, run.workspace), "bold"), line(run.title)])
    return Frame(
        title=title,
        badge=badge,
        hint=hint if cells(hint + legend) + 4 <= width else join([reach, inferred]),
        corner=legend,
    )


def sections(run: RunView | None, now: float, width: int) -> list[list[Line]]:
    """Groups of rows, most urgent first. A pane with room sets them apart."""
    if run is None:
        return []
    colour = status_of(run).colour
    groups = [
        activity.rows(run, width),
        [stages.strip(run.stages, colour, width)] if run.stages else [],
        gauges.rows(run, width) + gauges.models(run.usage, width),
        grants.rows(run, now, width),
        [row for checklist in run.checklists for row in panels.checklist(checklist, width)],
        _facts(run, width),
    ]
    return [group for group in groups if group]


def _facts(run: RunView, width: int) -> list[Line]:
    own = ((msg("Its own state"), run.source_state), (msg("Part of"), run.parent))
    facts = [(label, value) for label, value in (*own, *run.facts) if value]
    return flow((line(label + " ", "muted") + line(value) for label, value in facts), width, 3)
