"""The request card and the row of buttons on it."""

from textual.content import Content
from textual.geometry import Region
from textual.widgets import Button

from oversight.api.model import RequestView
from oversight.i18n.message import capitalized, join, msg, term
from oversight.i18n.text import visible
from oversight.i18n.translation import tr
from oversight.ui.actions import ACTIONS
from oversight.ui.draw import card as draw
from oversight.ui.draw import grants, preview
from oversight.ui.draw.client_prompt import unanswerable
from oversight.ui.draw.frame import MARGINS, Frame
from oversight.ui.draw.names import labels_of, name_of
from oversight.ui.draw.status import key_hint
from oversight.ui.state.cursor import Cursor
from oversight.ui.text.lines import (
    BLANK,
    Line,
    cells,
    first_fitting,
    fit,
    flow,
    gap,
    line,
    paragraphs,
)
from oversight.ui.text.lines import join as joined
from oversight.ui.theme.colours import Colours
from oversight.ui.widgets.canvas import CachedLines, Pane, place

_GROUPS = (("approve", "deny", "grant", "edit"), ("halt", "reopen"))
_GRANT_BUTTON_FROM = 74  # columns; with fewer it would crowd out the runs' names
_LEAST_PREVIEW = 4  # rows
_NARROW_BELOW = 60  # columns; the asker then has a row, and fewer buttons show
_SPACED_FROM = 30  # rows of terminal from which a blank row sets the buttons apart


class DecisionButton(CachedLines, Button, can_focus=False, inherit_css=False):
    """Has its own key and never takes the focus, so a stray Enter or space presses nothing."""

    def __init__(self, name: str) -> None:
        super().__init__(id=name, disabled=True)
        self.active_effect_duration = 0
        self.cells = 0
        self._words: tuple[str, str] | None = None
        self._area: Region | None = Region()
        self._why_not: str | None = None
        self.set_label("")

    def set_label(self, words: str) -> None:
        """Label it with these words, or else with its action's."""
        action = ACTIONS[str(self.id)]
        shown = tr(words or capitalized(action.label)), action.key
        if shown != self._words:
            self._words, self._why_not = shown, None
            label = Content.assemble(shown[0], " ", (action.key, "underline"))
            self.label, self.cells = label, label.cell_length + 2

    def update(self, area: Region | None, why_not: str) -> None:
        if area != self._area:
            self._area = area
            place(self, area)
        if why_not != self._why_not:
            self._why_not = why_not
            self.disabled = bool(why_not)
            self.tooltip = Content(visible(tr(why_not or ACTIONS[str(self.id)].help)))


class Card(Pane):
    def __init__(self) -> None:
        super().__init__("card")
        self.buttons = {name: DecisionButton(name) for group in _GROUPS for name in group}
        self.read_to_end = False
        self.is_idle = False  # it has nothing to say of a session that goes on
        self._scrolled_to_end = False
        self._request: RequestView | None = None
        self._asked: RequestView | None = None  # by a client that the desk cannot answer
        self._body: list[Line] = []
        self._preview: list[Line] = []  # after the body, and never in the way of an approval
        self.is_abridged = False
        self._footer: list[Line] = []  # between the request and the buttons

    def measure(self, cursor: Cursor, width: int, terminal_height: int) -> int:
        """Take the request to show, and return the rows that all of it would need."""
        request, run, is_past = cursor.request, cursor.run, cursor.view.is_past
        substance = request.substance if request else None
        if substance != self._request:
            self._request, self.top, self.read_to_end = substance, 0, False
        self._body = draw.body(substance, width - MARGINS) if substance else []
        self._asked = None if request else unanswerable(run)
        if self._asked:
            self._body = draw.quoted(self._asked, width - MARGINS)
        elif run and not request and run.state == "failed_locked":
            mark = line("○ ", "warn")
            steps = (mark + line(step) for step in run.before_reopening)
            self._body = flow(steps, width - MARGINS)
        spacer = [BLANK] if request and terminal_height >= _SPACED_FROM else []
        self._footer = draw.listening(request, width - MARGINS, is_past) + spacer if request else []
        if request:
            self._footer[:0] = grants.suggestion(request, width - MARGINS)
        if self._asked:
            self._footer = paragraphs(self._asked.effect, width - MARGINS, "warn")
        if request and width < _NARROW_BELOW:
            self._footer.insert(0, BLANK)  # for the badge
        self._preview = preview.rows(substance, width - MARGINS)[0] if substance else []
        is_session = run is not None and run.reach != "cooperative" and "reopen" in run.unavailable
        self.is_idle = is_session and not (request or self._body or is_past)
        return len(self._body) + len(self._preview) + len(self._footer) + 3

    def place(self, area: Region | None) -> None:
        super().place(area)
        if area:
            del self._footer[max(0, area.height - 3 - min(2, len(self._body))) :]
        self.page = max(0, area.height - 3 - len(self._footer)) if area else 0
        self.is_abridged, room = False, self.page - len(self._body)
        # With hardly any room, it is all there to scroll to.
        if area and self._request and _LEAST_PREVIEW <= room < len(self._preview):
            self._preview, self.is_abridged = preview.rows(
                self._request, area.width - MARGINS, room
            )
        at_end = self.page > 0 and self.top + self.page >= len(self._body)
        # Only scrolling is remembered: a request that fitted a moment ago may no longer fit.
        self.read_to_end = at_end or (self.read_to_end and self._scrolled_to_end)
        self._scrolled_to_end = self.read_to_end and (self.top > 0 or not at_end)
        if self._request and self._request.reason == "question":  # each is read in its dialog
            self.read_to_end = True

    def update(self, cursor: Cursor, why_not: dict[str, str], colours: Colours) -> None:
        if self.area is None:
            for name, button in self.buttons.items():
                button.update(None, why_not[name])
            return
        request, width = self._request, self.area.width - MARGINS
        is_past, now = cursor.view.is_past, cursor.view.now
        frame = Frame(
            title=line(msg("No requests"), "muted"),
            hint=line(why_not["halt"], "muted") if is_past else _explanation(why_not, request),
            below=(*self._footer, self._button_row(self.area, cursor, why_not)),
        )
        if request:
            is_narrow = self.area.width < _NARROW_BELOW
            title = draw.title(request, cursor.inbox, is_past, is_narrow, width * 2 // 3 - 2)
            room = width if is_narrow else max(width // 3, width - cells(title) - 4)
            badge = draw.badge(request, labels_of(cursor.owner_of(request)), now, room)
            if is_narrow and self._footer:
                frame, badge = frame._replace(below=(badge, *frame.below[1:])), BLANK
            unseen = len(self._body) + len(self._preview) - self.top - self.page
            corner = draw.corner(len(cursor.inbox), unseen, is_past)
            more = BLANK if is_past else draw.full_diff_hint(request, self.is_abridged)
            if unseen <= 0 or cells(frame.hint + more + corner) + 6 < width:
                corner = first_fitting([joined([more, corner], gap(2)), more], width - 4)
            frame = frame._replace(title=title, badge=badge, corner=corner, colour="warn")
        elif self._asked:
            title = line(msg("Asked in its own window"), "warn")
            corner = draw.corner(0, len(self._body) - self.top - self.page, is_past)
            frame = frame._replace(title=title, corner=corner, hint=key_hint("go_there"))
        elif self._body:
            override = key_hint("override", msg("reopens it regardless, with your reason"))
            title = line(msg("Missing before a reopening"), "warn")
            frame = frame._replace(
                title=title, hint=frame.hint if cursor.view.read_only else override
            )
        self.show(frame, self._body + self._preview, colours)

    def _button_row(self, area: Region, cursor: Cursor, why_not: dict[str, str]) -> Line:
        """Place the buttons, and name after each group the run that it will act on."""
        request, run = self._request, cursor.run
        room = (area.width - MARGINS) // 5  # for a name, in which a workspace's part gives way
        asker = line(name_of(request.run, request.workspace, room), "warn") if request else BLANK
        chosen = line(name_of(run.id, run.workspace, room - 2), "bold") if run else BLANK
        if request and run and (request.run, request.workspace) == (run.id, run.workspace):
            asker = BLANK  # one name serves for both groups
        subjects = asker, (line("▶ ", "accent") if run else BLANK) + chosen
        has_grant = area.width >= _GRANT_BUTTON_FROM
        half = min((area.width - MARGINS) // 2 + (5 if has_grant else -3), 54)
        answers = draw.answers(self._request, has_grant)
        has_grant = has_grant and not answers
        hidden = set() if has_grant else {"grant"}
        if answers or not request or request.not_editable or not has_grant or (asker and half < 54):
            hidden.add("edit")
        if request and why_not["reopen"] and half < 54:
            hidden.add("reopen")
        if area.width < _NARROW_BELOW:  # their keys work all the same
            hidden |= {"reopen"} if request else {"approve", "deny"}
            subjects, half = (BLANK, subjects[1]), 0
        row = BLANK
        for group, subject in zip(_GROUPS, subjects, strict=True):
            start = cells(row)
            for name in group:
                button = self.buttons[name]
                button.set_label(answers.get(name, ""))
                if name in hidden:
                    button.update(None, why_not[name])
                    continue
                spot = Region(area.x + 2 + cells(row), area.bottom - 2, button.cells, 1)
                if spot.right > area.right - 2:
                    button.update(None, why_not[name])
                    continue
                button.update(spot, why_not[name])
                row += gap(button.cells + 1)
            if start or not half or cells(row + subject) < half or cells(row) < half - 8:
                row += subject
            if not start and half:
                row = fit(row, half - 1) + gap()
        return row


def _explanation(why_not: dict[str, str], request: RequestView | None) -> Line:
    """Why the button that the boss most likely wants is disabled."""
    if request and why_not["approve"]:
        return line(why_not["approve"], "warn")
    if request and request.is_call and not request.grantable:
        return line(why_not["grant"], "muted")
    if why_not["halt"] and why_not["reopen"]:
        reasons = dict.fromkeys((why_not["halt"], why_not["reopen"]))
        return line(join(" ", reasons), "muted")
    if why_not["halt"] and not request:
        return line(msg("{0}: {1}", capitalized(term("halt")), why_not["halt"]), "muted")
    return BLANK
