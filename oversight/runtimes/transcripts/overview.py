"""An agent's to-do list and how full its context is, from its transcript."""

import os
from collections.abc import Hashable
from contextlib import suppress
from functools import lru_cache, reduce
from itertools import islice

from oversight.runtimes.transcripts.conversation import Transcript, opened, stamps_of
from oversight.runtimes.transcripts.counting import DAMAGE
from oversight.runtimes.transcripts.locating import Claim, locate
from oversight.runtimes.transcripts.model import (
    MOST_TODOS,
    Context,
    Plan,
    Shown,
    ToolCall,
    ToolResult,
)
from oversight.store.config.prices import window_of
from oversight.views.conversation import Overview, Todo

_LOOKS_BACK = 500  # records, for the latest count of tokens
_MOST_KEPT = 32
_MOST_UNANSWERED = 8
# By transcript: how far it has been read, and the list by then, and the changes whose calls may yet
# be refused. A list may be built up from changes, so all of them count, and each is read once.
_lists: dict[Hashable, tuple[int, dict[str, Todo], dict[str, Plan]]] = {}


def read_overview(claim: Claim, until: float | None) -> Overview:
    path = locate(claim)
    return _overview(claim, path, stamps_of(path), until)


@lru_cache(maxsize=_MOST_KEPT)
def _overview(claim: Claim, path: str, stamps: object, until: float | None) -> Overview:
    with opened(claim, path, until) as transcript:
        key = path, os.stat(path).st_ino, claim.whose, until is None
        return _context(transcript)._replace(todos=_todos(transcript, key))


def _context(transcript: Transcript) -> Overview:
    for span in islice(transcript.spans(transcript.end, -1), _LOOKS_BACK):
        with suppress(*DAMAGE):
            for item in transcript.items_at(span)[1]:
                if isinstance(item, Context):
                    window = item.window or (window_of(item.model) if item.model else None)
                    if window and not item.window and (item.tokens or 0) > window:
                        window = None  # this session has a larger one
                    return Overview((), item.tokens, window, not item.window, item.is_compacted)
    return Overview()


def _todos(transcript: Transcript, key: Hashable) -> tuple[Todo, ...]:
    read_to, todos, open_plans = _lists.pop(key, (0, {}, {}))
    if not transcript.first <= read_to <= transcript.end:
        read_to, todos, open_plans = transcript.first, {}, {}
    markers = transcript.reader.plan_markers
    for span in transcript.spans(read_to, 1) if markers else ():
        read_to = span[0]  # the last may be unfinished, and reading one twice changes nothing
        with suppress(*DAMAGE):
            if transcript.records.holds(span, (*markers, *map(str.encode, open_plans))):
                todos = _after(transcript.items_at(span)[1], todos, open_plans)
    _lists[key] = read_to, todos, open_plans
    for old in [*_lists][:-_MOST_KEPT]:
        _lists.pop(old, None)
    return tuple(reduce(_changed, open_plans.values(), todos).values())


def _after(items: list[Shown], todos: dict[str, Todo], plans: dict[str, Plan]) -> dict[str, Todo]:
    """A change waits in `plans` for its call's result, and is dropped if that is a failure."""
    call = ""
    for item in items:
        settled = 0
        if isinstance(item, ToolCall):
            call = item.call_id
        elif isinstance(item, Plan):
            plans[call] = item
            settled = max(0, len(plans) - _MOST_UNANSWERED) if call else len(plans)
        elif isinstance(item, ToolResult) and item.call_id in plans:
            if item.failed:
                del plans[item.call_id]
            else:
                settled = [*plans].index(item.call_id) + 1
        todos = reduce(_changed, map(plans.pop, [*plans][:settled]), todos)
    return todos


def _changed(todos: dict[str, Todo], plan: Plan) -> dict[str, Todo]:
    todos = {} if plan.is_whole else dict(todos)
    for name, text, status in plan.steps:
        before = todos.get(name, Todo("", "pending"))
        todos[name] = Todo(text[:200] or before.text, status[:20] or before.status)
    kept = [(name, todo) for name, todo in todos.items() if todo.text and todo.status != "deleted"]
    return dict(kept[-MOST_TODOS:])
