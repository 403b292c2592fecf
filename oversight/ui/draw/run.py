"""The selected run: why it is stopped, what it said, its stages, gauges, checklists and facts."""

from collections.abc import Sequence
from typing import NamedTuple

from oversight.api.model import RunView, short_id
from oversight.i18n.message import msg, term
from oversight.i18n.translation import tr
from oversight.ui.draw import activity, gauges, grants, panels, stages, turn
from oversight.ui.draw.client_prompt import unanswerable
from oversight.ui.draw.frame import Frame
from oversight.ui.draw.names import name_of
from oversight.ui.draw.status import status_of
from oversight.ui.text.lines import BLANK, Line, cells, first_fitting, flow, gap, join, line, styled

_LEAST_MESSAGE = 4  # rows
_TALL = 20  # rows


def frame(run: RunView | None, width: int) -> Frame:
    if run is None:
        return Frame(line(msg("No run selected"), "muted"))
    status = status_of(run)
    word = msg("failed, locked") if run.state == "failed_locked" else term(status.word)
    reach = line(term(run.reach), "warn" if run.reach == "watched only" else "muted")
    inferred = line(msg("inferred"), "italic muted") if run.inferred else BLANK
    legend = gauges.legend(run.gauges, width)
    source = "" if run.source in ("native", run.pipeline) else run.source
    kind = msg("session", context="kind of run") if run.pipeline == "session" else run.pipeline
    branch = line(run.branch, "accent")
    hint = join([branch, line(source, "muted"), line(kind, "muted"), reach, inferred])
    badge = line(f" {status.glyph} {tr(word).upper()} ", f"chip {status.colour}")
    task, short = line(run.task or run.title), name_of(run.id, run.workspace)
    name = f"{run.workspace}/{run.id}" if run.workspace else run.id
    if run.pipeline == "budget":  # no agent works in it
        return Frame(join([line(short, "bold"), task]), badge=badge)
    if task and short_id(run.id) != run.id:
        titles = [join([styled(task, "bold"), line(each, "muted")]) for each in (name, short)]
        titles.append(styled(task, "bold"))
        hint = (
            hint if cells(titles[1] + badge) + 4 <= width else line(short, "muted") + gap(2) + hint
        )
    else:
        titles = [join([line(each, "bold"), task]) for each in (name, short)]
    hints = [hint, join([branch, reach, inferred]), join([reach, inferred])]
    return Frame(
        title=first_fitting(titles, width - cells(badge) - 4),
        badge=badge,
        hint=first_fitting(hints, width - cells(legend) - 4),
        corner=legend,
    )


class Sections(NamedTuple):
    """Groups of rows, most urgent first. A pane with room sets them apart."""

    urgent: list[Line]
    prompt: list[Line]
    message: list[Line]
    others: list[list[Line]]

    @property
    def groups(self) -> list[list[Line]]:
        return [each for each in (self.prompt + self.urgent, self.message, *self.others) if each]

    def height(self, *, is_spaced: bool) -> int:
        return sum(len(group) + is_spaced for group in self.groups) - is_spaced

    def has_room(self, page: int) -> bool:
        return len(self.prompt + self.urgent + self.message[:_LEAST_MESSAGE]) <= page

    def rows(self, page: int, *, is_whole: bool) -> tuple[list[Line], bool]:
        """The rows, and whether the message is cut. In a low pane it pushes out the rest first."""
        if self.height(is_spaced=True) <= page:
            return [row for group in self.groups for row in (*group, BLANK)][:-1], False
        kept = sum(map(len, self.others)) if page >= _TALL else 0
        most = max(_LEAST_MESSAGE, page - len(self.prompt + self.urgent) - kept)
        message = self.message if is_whole else turn.ending(self.message, most)
        groups = self._replace(message=message).groups
        return [row for group in groups for row in group], len(message) < len(self.message)


def sections(
    run: RunView | None,
    now: float,
    width: int,
    progress: Sequence[Line] = (),
    *,
    has_card: bool = True,
) -> Sections:
    if run is None:
        return Sections([], [], [], [])
    colour = status_of(run).colour
    groups = [
        [stages.strip(run.stages, colour, width)] if run.stages else [],
        [*progress],
        gauges.rows(run, width) + gauges.models(run.usage, width),
        grants.rows(run, now, width),
        [row for checklist in run.checklists for row in panels.checklist(checklist, width)],
        _facts(run, width),
    ]
    said = turn.messages(run, now, width)
    urgent = activity.rows(run, width, is_asked_below=not has_card and bool(unanswerable(run)))
    return Sections(urgent, turn.prompt(run, width), said, groups)


def _facts(run: RunView, width: int) -> list[Line]:
    own = ((msg("Its own state"), run.source_state), (msg("Part of"), run.parent))
    facts = [(label, value) for label, value in (*own, *run.facts) if value]
    return flow((line(label + " ", "muted") + line(value) for label, value in facts), width, 3)
