"""What a past transcript holds beyond its mark, as events that each leave a true mark behind."""

from collections.abc import Iterator
from hashlib import sha256
from typing import NamedTuple

from oversight.core.events import Action
from oversight.runtimes.transcript import Mark, Response, advance, merged, usage_of
from oversight.runtimes.transcript_history import Entry, Prompt, Thread, ToolCall
from oversight.workspace.sessions import actor_name, session_title
from oversight.workspace.visit import usage_entries


class News(NamedTuple):
    thread: Thread
    at: float  # never before the thread's previous news, so that sorting keeps its marks in order
    act: Prompt | ToolCall | None
    responses: list[Response]
    mark: Mark | None  # to be recorded with the responses


def news_of(thread: Thread, mark: Mark, told_until: float) -> list[News]:
    """`told_until` is the run's latest time, which is all there is to go by after a rewriting."""
    whole = merged(_responses(thread.entries))
    if not thread.continues(mark):
        news = _acts(
            thread, [entry for entry in thread.entries if entry.item.at > told_until], set()
        )
        added, mark = advance(mark, whole, None)
        at = max([0, *(response.at for response in added), *(new.at for new in news)])
        return [*news, News(thread, at, None, added, mark | thread.end)] if added or news else []
    start = mark.get("to", -1)
    old = [entry for entry in thread.entries if entry.to <= start]
    before, told = merged(_responses(old)), {entry.item.id for entry in old if _is_act(entry)}
    news, at = [], 0.0
    for entry in thread.entries[len(old) :]:
        item = entry.item
        at = max(at, item.at)
        if not isinstance(item, Response):
            news += (new._replace(at=at) for new in _acts(thread, [entry], told))
        elif response := whole.pop(item.id, None):
            added, mark = advance(mark, {item.id: response}, lambda: before)
            mark |= {"to": entry.to, "check": entry.check}
            news += [News(thread, at, None, added, mark)] if added else []
    if news:
        # The last step to carry a mark carries the last mark, which saves an empty event.
        final = next((n for n in reversed(range(len(news))) if news[n].mark is not None), -1)
        news[final] = news[final]._replace(mark=mark | thread.end)
    return news


def _responses(entries: list[Entry]) -> list[Response]:
    return [entry.item for entry in entries if isinstance(entry.item, Response)]


def _is_act(entry: Entry) -> bool:
    return not isinstance(entry.item, Response)


def _acts(thread: Thread, entries: list[Entry], told: set[str]) -> list[News]:
    """The prompts and calls, each once however often it was written."""
    news = []
    for item, _, _ in entries:
        if not isinstance(item, Response) and not (item.id and item.id in told):
            told.add(item.id)
            news.append(News(thread, item.at, item, [], None))
    return news


def short_id(name: str) -> str:
    return sha256(name.encode(errors="backslashreplace")).hexdigest()[:16]


def usage_action(key: str, new: News) -> Action:
    usage = [usage_of(new.thread.agent, response) for response in new.responses]
    return "usage", {
        "session": key,
        "entries": usage_entries(key, usage),
        "cursor": {new.thread.key: new.mark},
        # Only a later import reads these, to know a copy whose original has been deleted.
        "responses": [short_id(response.id) for response in new.responses],
    }


def story_of(key: str, news: list[News]) -> Iterator[tuple[float, Action]]:
    """An agent works from its first event to its last, but for the waits before a prompt."""
    working: dict[str | None, float] = {}
    last = {new.thread.agent: new for new in news}

    def status(thread: Thread, word: str) -> Action:
        return "agent", {
            "session": key,
            "actor": actor_name(key, thread.agent),
            "status": word,
            "label": thread.label[:200] if thread.agent else "",
            "parent": actor_name(key, thread.parent or None) if thread.agent else None,
        }

    for new in news:
        thread, act = new.thread, new.act
        actor = actor_name(key, thread.agent)
        if isinstance(act, Prompt) and thread.agent in working:
            yield working.pop(thread.agent), status(thread, "idle")
        if thread.agent not in working:
            yield new.at, status(thread, "working")
        working[thread.agent] = new.at
        if isinstance(act, Prompt) and act.text and thread.agent is None:
            yield new.at, ("prompt", {"actor": actor, "title": session_title(act.text, None)})
        elif isinstance(act, ToolCall):
            about = {"actor": actor, "id": act.id[-100:].strip() or "call", "lone": False}
            yield (
                new.at,
                ("call", {**about, "grant": None, "writes": [], "opaque": True, **act.fields}),
            )
        if new.mark is not None:
            yield new.at, usage_action(key, new)
        if new is last[thread.agent] and thread.agent:
            yield new.at, status(thread, "ended")
