"""Adds to a conversation what only the journal knows: the boss's messages and edited commands."""

from collections.abc import Hashable, Iterator
from typing import NamedTuple

from oversight.core.decisions import read_document
from oversight.core.requests import request_id
from oversight.core.state import State
from oversight.store.journals.ledger import Ledger
from oversight.views.conversation import Entry

_NEAR = 60  # seconds between an event and a transcript's record of it
_MOST_KEPT = 16


class Steer(NamedTuple):
    """A message that an agent heard, or a command that ran in the place of its own."""

    seq: int
    actor: str
    at: float
    text: str
    call: str = ""  # the id of the one that it replaced
    instead_of: str = ""
    asked_at: float = 0


_known: dict[str, tuple[Hashable, tuple[Steer, ...]]] = {}


def steers_in(ledger: Ledger[State]) -> tuple[Steer, ...]:
    """A journal is read again only when a decision, or what became of one, has changed."""
    state = ledger.state
    if not state["decision_count"]:
        return ()
    fates = [(decision["at"], decision["status"]) for decision in state["decisions"]]
    edits = [actor["edits"] for actor in state["actors"].values() if actor.get("edits")]
    version = ascii((state["decision_count"], fates, edits, len(state.get("unsaid", ()))))
    known = _known.pop(ledger.path, None)
    if not known or known[0] != version:
        known = version, (*_messages(ledger), *_edits(ledger))
    _known[ledger.path] = known
    for old in [*_known][:-_MOST_KEPT]:
        _known.pop(old, None)
    return known[1]


def _messages(ledger: Ledger[State]) -> Iterator[Steer]:
    unheard: dict[int, tuple[str, str | None]] = {}  # each one's text, and whom it is for
    for event in ledger.events_from(0, ("decision", "delivered")):
        data = event["data"]
        if event["kind"] == "delivered":
            for seq in [each for each in unheard if each <= data["through"]]:
                if unheard[seq][1] in (None, data.get("role")):
                    yield Steer(seq, data["actor"], event["at"], unheard.pop(seq)[0])
        elif event["kind"] == "decision":
            document = read_document(data["document"])
            if document["verb"] == "say":
                unheard[event["seq"]] = document["note"], document.get("to")


def _edits(ledger: Ledger[State]) -> Iterator[Steer]:
    found = ledger.events_forward(b'"instead_of"')
    calls = [e for e, counts in found if counts and e["kind"] == "call"]
    events = [*ledger.events_from(0, ("ask", "pickup"))] if calls else []
    asks = {request_id(ledger.state["id"], e): e for e in events if e["kind"] == "ask"}
    for call in calls:
        data, seq = call["data"], call["seq"]
        spent = (e for e in reversed(events) if e["kind"] == "pickup" and e["seq"] < seq)
        ask = next((asks.get(pickup["data"]["request"]) for pickup in spent), None)
        if ask and isinstance(replaced := data.get("instead_of"), str):
            ran, asked = str(data.get("command") or data["summary"]), ask["data"]["text"]
            yield Steer(seq, data["actor"], call["at"], ran, replaced, asked, ask["at"])


def steered(
    entries: list[Entry], steers: tuple[Steer, ...], times: tuple[float, float], stop: int
) -> list[Entry]:
    """A page's entries, which cover those times and reach the position `stop`."""
    for steer in steers:
        is_here = times[0] <= steer.at < times[1]
        if steer.call:
            _edit(entries, steer, is_here=is_here)
        elif not _mark_waking(entries, steer) and is_here:
            index = next((n for n, e in enumerate(entries) if e.at > steer.at), len(entries))
            position = entries[index].position if entries[index:] else stop
            said = Entry(f"said/{steer.seq}", position, steer.at, "prompt", text=steer.text)
            entries.insert(index, said._replace(is_steered=True))
    return entries


def _mark_waking(entries: list[Entry], steer: Steer) -> bool:
    """A message that woke its agent is in the transcript already, as a prompt."""
    for index, entry in enumerate(entries):
        is_prompt = entry.kind == "prompt" and not entry.id.startswith("said/")
        is_near = is_prompt and -1 < entry.at - steer.at < _NEAR
        if is_near and f"\n{steer.text.strip()}\n" in f"\n{entry.text}\n":
            entries[index] = entry._replace(is_steered=True)
            return True
    return False


def _edit(entries: list[Entry], steer: Steer, *, is_here: bool) -> None:
    """Some runtimes' hooks give no id, or not the transcript's. Then the wording must tell."""
    wordings = (steer.text.strip(), steer.instead_of.strip())
    calls = [(n, e) for n, e in enumerate(entries) if e.kind == "call" and not e.is_steered]
    calls = [(n, e) for n, e in calls if not e.at or e.at > steer.asked_at - _NEAR]
    named = [(n, e) for n, e in calls if e.id.partition("@")[0][:100] == steer.call]
    alike = [
        (n, e)
        for n, e in calls
        if is_here and e.text.strip() in wordings and not (e.failed and e.at < steer.at)
    ]
    if found := [(n, e) for n, e in named if not e.title or e.text.strip() in wordings] or alike:
        index, entry = min(found, key=lambda each: abs(each[1].at - steer.at))
        about = " ".join(steer.text[:200].split())
        entries[index] = entry._replace(
            about=about, text=steer.text, instead_of=steer.instead_of, is_steered=True
        )
