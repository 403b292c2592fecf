"""What a past transcript holds beyond its mark, as events that each leave a true mark behind."""

from collections.abc import Iterator
from hashlib import sha256
from typing import NamedTuple

from oversight.core.events import Action
from oversight.engine.hook.recorder import usage_entries
from oversight.engine.sessions.membership import actor_name, session_title
from oversight.engine.sessions.turns import ending
from oversight.runtimes.transcripts.history import Entry, Kept, RecordedCall, Thread
from oversight.runtimes.transcripts.model import Prompt, TurnEnd
from oversight.runtimes.transcripts.tally import Mark, Response, advance, merged, usage_of

# A transcript does not say whether a silence was a long command, a sleeping laptop or a question
# that waited for its user.
_LONGEST_SILENCE = 3600


class News(NamedTuple):
    thread: Thread
    at: float  # never before the thread's previous news, so that sorting keeps its marks in order
    act: Prompt | RecordedCall | TurnEnd | None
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
    start, missed = mark.get("to", -1), thread.passed_over(mark)
    old: list[Entry] = []
    fresh: list[Entry] = []
    for entry in thread.entries:
        (old if entry.to <= start and entry.item.id not in missed else fresh).append(entry)
    before, told = merged(_responses(old)), {_name(e.item) for e in old if _is_act(e)}
    news, at = [], 0.0
    for entry in fresh:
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


def _name(item: Kept) -> tuple[type, str]:
    return type(item), item.id


def _is_act(entry: Entry) -> bool:
    return not isinstance(entry.item, Response)


def _acts(thread: Thread, entries: list[Entry], told: set[tuple[type, str]]) -> list[News]:
    """The prompts and calls, each once however often it was written."""
    news = []
    for item, _, _ in entries:
        if not isinstance(item, Response) and not (item.id and _name(item) in told):
            told.add(_name(item))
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


def story_of(key: str, news: list[News]) -> list[tuple[float, Action]]:
    """In order of time, which an agent's falling idle is known to have only afterwards."""
    return sorted(_story(key, news), key=lambda step: step[0])


def _story(key: str, news: list[News]) -> Iterator[tuple[float, Action]]:
    """An agent works from a prompt to its turn's end, or to the last that is heard of the turn."""
    working: dict[str | None, float] = {}  # when each was last heard of
    last = {new.thread.agent: new for new in news if not new.thread.is_aside}

    def status(thread: Thread, word: str, act: Kept | None = None) -> Action:
        return "agent", {
            "session": key,
            "actor": actor_name(key, thread.agent),
            "status": word,
            "label": thread.label[:200] if thread.agent else "",
            "parent": actor_name(key, thread.parent or None) if thread.agent else None,
            **(ending(act.how, act.cause) if isinstance(act, TurnEnd) else {}),
        }

    for new in news:
        thread, act = new.thread, new.act
        actor = actor_name(key, thread.agent)
        if thread.is_aside:
            yield new.at, usage_action(key, new)
            continue
        heard = working.get(thread.agent)
        if heard is not None and (isinstance(act, Prompt) or new.at - heard > _LONGEST_SILENCE):
            yield working.pop(thread.agent), status(thread, "idle")
        if thread.agent not in working and not isinstance(act, TurnEnd):
            yield new.at, status(thread, "working")
        working[thread.agent] = new.at
        if isinstance(act, Prompt) and act.text and thread.agent is None:
            yield new.at, ("prompt", {"actor": actor, "title": session_title(act.text, None)})
        elif isinstance(act, RecordedCall):
            about = {"actor": actor, "id": act.id[-100:].strip() or "call", "lone": False}
            yield (
                new.at,
                ("call", {**about, "grant": None, "writes": [], "opaque": True, **act.fields}),
            )
        if new.mark is not None:
            yield new.at, usage_action(key, new)
        if new is last[thread.agent] and thread.agent:
            yield new.at, status(thread, "ended", act)
        elif new is last[thread.agent] or isinstance(act, TurnEnd):
            del working[thread.agent]
            yield new.at, status(thread, "idle", act)
