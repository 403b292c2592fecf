"""How full a session's context is, and its to-do list."""

from oversight.api.model import Overview, Todo
from oversight.i18n.formats import show_amount
from oversight.i18n.message import msg
from oversight.ui.draw.gauges import LABEL_WIDTH, bar
from oversight.ui.draw.status import unknown
from oversight.ui.text.lines import Line, clip, fit, flow, gap, join, line

_NEARLY_FULL = 0.8
_MOST_ROWS = 3
_MARKS = {
    "completed": ("✓ ", "good"),
    "in_progress": ("▶ ", "accent"),
    "cancelled": ("✗ ", "muted"),
}


def rows(overview: Overview | None, width: int, *, is_whole: bool) -> list[Line]:
    if overview is None:
        return []
    room = width - LABEL_WIDTH
    labelled = [(msg("Context"), clip(_context(overview, room), room))]
    for number, row in enumerate(_todos(overview.todos, room, is_whole)):
        labelled.append(("" if number else msg("To do"), row))
    return [fit(line(label, "muted"), LABEL_WIDTH) + row for label, row in labelled]


def _context(overview: Overview, width: int) -> Line:
    used, window = overview.context, overview.window
    compacted = line(msg("compacted") if overview.is_compacted else "", "muted")
    if not (used and window):
        return join([line(show_amount(used), "bold") if used else unknown(), compacted])
    is_full, about = used >= window * _NEARLY_FULL, "~" if overview.is_window_inferred else ""
    figures = line(show_amount(used), "bold") + line(f" / {about}{show_amount(window)}", "muted")
    share = f"{used * 100 // window or '<1'}%{'!' if is_full else ''}"
    meter = bar(used / window, max(4, min(width - 22, 24)), "warn" if is_full else "good")
    return join([figures, meter, line(share, "bold warn" if is_full else "muted")], gap())


def _todos(todos: tuple[Todo, ...], width: int, is_whole: bool) -> list[Line]:
    """Where the list is too long, only what is left of it, with the step in hand first."""
    if not todos:
        return []
    left = [todo for todo in todos if todo.status not in ("completed", "cancelled")]
    count = line(f"{len(todos) - len(left)}/{len(todos)}", "bold")
    whole = flow([count, *map(_todo, todos)], width)
    if is_whole or len(whole) <= (_MOST_ROWS if width >= 60 else 1):
        return whole
    left.sort(key=lambda todo: todo.status != "in_progress")
    return [clip(join([count, *map(_todo, left or todos[-1:])], gap(2)), width)]


def _todo(todo: Todo) -> Line:
    mark = line(*_MARKS.get(todo.status, ("○ ", "muted")))
    return mark + line(todo.text, "" if todo.status in ("in_progress", "pending") else "muted")
