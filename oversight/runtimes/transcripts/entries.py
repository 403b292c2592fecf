"""Turns a reader's items into the entries of a conversation, each call beside its result."""

import json
import re
from collections.abc import Iterable

from oversight.engine.hook.calls import call_summary
from oversight.i18n.message import msg
from oversight.runtimes.transcripts import model
from oversight.runtimes.transcripts.counting import digest
from oversight.views.conversation import Entry

LONGEST_TEXT = 40_000  # characters; a longer one loses its middle

_AROUND_MATCH = 200
_DEEPEST = 8
# Where the runtimes keep the words of a result, among its other fields.
_HOLDERS = ("text", "content", "functionResponse", "response", "output", "error")


def entry_of(item: model.Shown, position: int, at: float) -> Entry | None:
    """A result comes as a call with no tool. What is written twice has one id."""
    match item:
        case model.Prompt() if item.text.strip():
            name = f"{item.id or position}/{digest(item.text)}"
            return Entry(name, position, at, "prompt", text=item.text)
        case model.Reply() if item.text.strip():
            name = f"{item.id or position}/{digest(item.text)}"
            return Entry(name, position, at, "reply", text=item.text)
        case model.Note():
            name = f"{position}/{digest(item.title + item.text)}"
            return Entry(name, position, at, "note", item.title, text=item.text.strip())
        case model.TurnEnd(how="interrupted"):
            return Entry(f"{position}/end", position, at, "note", msg("Interrupted"))
        case model.TurnEnd(how="error"):
            title = msg("The turn failed")
            return Entry(f"{position}/end", position, at, "fault", title, text=item.cause)
        case model.ToolCall(call=call):
            given = call.command if call.kind == "shell" else _arguments(call.input)
            about = call_summary(call).removeprefix("" if call.kind == "shell" else call.tool)
            first = next((each for each in call.input.values() if isinstance(each, str)), "")
            about = " ".join((about or first[:200]).split())
            name, tool = item.call_id or item.id or str(position), call.tool[:200] or "?"
            return Entry(
                name, position, item.at or at, "call", tool, about, given, wraps=item.wraps
            )
        case model.ToolResult():
            name, result = item.call_id or str(position), _words(item.content).rstrip()
            return Entry(name, position, at, "call", result=result, failed=item.failed)
    return None


def _arguments(given: dict[str, object]) -> str:
    return "\n".join(f"{name}: {_plain(value)}" for name, value in given.items())


def _plain(value: object) -> str:
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)


def _words(content: object, depth: int = 0) -> str:
    if content is None:
        return ""
    if isinstance(content, list) and depth < _DEEPEST:
        return "\n".join(_words(part, depth + 1) for part in content)
    if isinstance(content, dict) and depth < _DEEPEST:
        if model.is_attachment(content):
            return model.ATTACHMENT
        if held := [content[key] for key in _HOLDERS if content.get(key) is not None]:
            return _words(held, depth + 1)
    return _plain(content)


def shortened(entry: Entry, query: str) -> Entry:
    return entry._replace(
        text=_cut(entry.text, query), result=entry.result and _cut(entry.result, query)
    )


def _cut(text: str, query: str) -> str:
    if len(text) <= LONGEST_TEXT:
        return text
    half, parts = LONGEST_TEXT // 2, []
    found = query and pattern_of(query).search(text, half - len(query), len(text) - half + 200)
    if found:
        parts.append(text[found.start() - _AROUND_MATCH : found.end() + _AROUND_MATCH])
    return "\n\n[…]\n\n".join((text[:half], *parts, text[-half:]))


def pattern_of(query: str) -> re.Pattern[str]:
    return re.compile(re.escape(query), re.IGNORECASE)


def merged(entries: Iterable[Entry]) -> list[Entry]:
    """Each id once, where it first came. A stretch of damage is one fault.

    A script that went well is left out if the calls that it made are all shown.
    """
    found: dict[str, Entry] = {}
    reused: dict[str, str] = {}
    unshown: dict[str, int] = {}  # by script
    last, script = None, ""
    for entry in entries:
        if entry.kind == "fault" and last and last[3:] == entry[3:]:
            continue
        done = found.get(reused.get(entry.id, entry.id))
        if done and done.title and entry.title and done.result is not None and done.at != entry.at:
            reused[entry.id] = f"{entry.id}@{entry.position}"  # some models number calls anew
        last = entry = entry._replace(id=reused.get(entry.id, entry.id))
        if entry.kind == "call" and entry.title and entry.id not in found:
            if entry.wraps:
                script, unshown[entry.id] = entry.id, entry.wraps
            elif script and found[script].result is None:
                unshown[script] -= 1
        known = found.setdefault(entry.id, entry)
        if entry.result is not None:
            result, failed = entry.result or known.result or "", entry.failed or known.failed
            found[entry.id] = known._replace(result=result, failed=failed)
        elif not known.title and entry.title:
            found[entry.id] = known._replace(title=entry.title, about=entry.about, text=entry.text)
    told = {name for name, count in unshown.items() if count <= 0}
    return [e for e in found.values() if e.id not in told or e.failed or e.result is None]


def with_cut_off_calls(entries: list[Entry], *, is_at_work: bool) -> list[Entry]:
    """No call outlasts its agent's work, or a later prompt that the model has answered."""
    kinds = [entry.kind for entry in entries]
    answered = max((n for n, kind in enumerate(kinds) if kind == "reply"), default=0)
    prompted = max((n for n in range(answered) if kinds[n] == "prompt"), default=0)
    over = prompted if is_at_work else len(entries)
    return [
        e._replace(is_cut_off=True) if n < over and e.kind == "call" and e.result is None else e
        for n, e in enumerate(entries)
    ]
