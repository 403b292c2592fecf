"""What a past transcript holds beyond its mark, in steps that each leave a true mark behind."""

from typing import NamedTuple

from oversight.runtimes.transcript import Mark, Response, advance, merged
from oversight.runtimes.transcript_history import Entry, Prompt, Thread, ToolCall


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
