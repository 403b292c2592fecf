"""A turn's packet: the role's instructions, the documents that it may see, and the record."""

import os
import re
from collections.abc import Iterator
from typing import TypedDict

from oversight.features.hearing.record import Speech, heading, rulings
from oversight.features.hearing.rules import agenda
from oversight.features.hearing.rules.case import Case, private_documents, public_documents
from oversight.features.hearing.rules.state import HearingState, Turn
from oversight.i18n.language import translated_file
from oversight.i18n.message import join, msg, term
from oversight.i18n.text import visible
from oversight.i18n.translation import tr
from oversight.store.config.toml_file import read_text

# In bytes. A runtime cuts a long output short, and the role would never know.
_PART = 9000
_LONGEST_LINE = 2000

_ROLES = os.path.join(os.path.dirname(__file__), "hearing.roles.md")


class Shown(TypedDict):
    id: str
    title: str
    locator: str
    text: str
    private: bool


class Packet(TypedDict):
    run: str
    turn: str
    role: str
    stage: str
    issue: str | None
    answers: list[str]
    instructions: list[str]
    prompt: str
    documents: list[Shown]
    record: list[Speech]
    speak: str
    draft: str


def _sections(path: str) -> dict[str, str]:
    _, *pieces = re.split(r"(?m)^## (.+)$", read_text(path, 64 * 1024))
    return {n: " ".join(text.split()) for n, text in zip(pieces[::2], pieces[1::2], strict=True)}


def _instructions(turn: Turn) -> list[str]:
    """The sections of the roles' file that are for every role, this role, and this turn."""
    sections = _sections(_ROLES)
    role, stage = turn["role"], turn["stage"]
    side = "judge" if role == "judge" else "party"
    return [sections[name] for name in (role, "everyone", f"{side}: {stage}")]


def packet_for(hearing: HearingState, turn: Turn, case: Case, record: list[Speech]) -> Packet:
    documents = [
        Shown(
            id=each["id"],
            title=each["title"],
            locator=each["locator"],
            text=each["text"],
            private=bool(each["visible_to"]),
        )
        for each in (*public_documents(case), *private_documents(case, turn["role"]))
    ]
    return Packet(
        run=hearing.run,
        turn=turn["id"],
        role=turn["role"],
        stage=turn["stage"],
        issue=turn["issue"],
        answers=turn["answers"],
        instructions=_instructions(turn) + agenda.on_every_issue(hearing, turn),
        prompt=hearing.own["prompt"],
        documents=documents,
        record=record,
        speak=agenda.speak_command(hearing, turn),
        draft=hearing.draft(turn),
    )


def _quoted(*texts: str) -> Iterator[str]:
    """Set off, so that no document or speech can pass for an instruction."""
    for text in texts:
        lines = visible(text, multiline=True).split("\n")
        for line in [text] if lines == [text] else lines:  # a Message stays one
            for start in range(0, len(line) or 1, _LONGEST_LINE):
                yield "> " + line[start : start + _LONGEST_LINE]


def _lines(packet: Packet) -> Iterator[str]:
    yield from (*packet["instructions"], "")
    for document in packet["documents"]:
        mark = (
            msg("PRIVATE, never to be cited or repeated") if document["private"] else term("public")
        )
        about = (document["id"], document["title"], document["locator"], mark)
        yield msg("Document {0}", join(" · ", filter(None, about)))
        yield from (*_quoted(document["text"]), "")
    for speech in packet["record"]:
        yield msg("Speech {0}", heading(speech))
        yield from (*_quoted(speech["text"], *rulings(speech)), "")
    if packet["prompt"]:
        yield from (msg("The clerk adds:"), *_quoted(packet["prompt"]), "")
    if packet["issue"]:
        yield msg("Speak on the issue {0} alone.", packet["issue"])
    if packet["answers"]:
        yield agenda.how_to_answer(packet["role"], packet["answers"])
    yield msg("Now speak, once: {0}", packet["speak"])
    yield msg("Add --cite ID once for each public document that you rely on.")
    if packet["stage"] == "closing":
        yield msg("Add --strengthen TEXT once for each piece of evidence that is still lacking.")
    yield msg("Instead of --text, you may write {0} and give it with --file.", packet["draft"])


def translated_lines(part: list[str]) -> list[str]:
    """The parts are cut in English, so that the journal counts them alike in every language."""
    theirs = _sections(translated_file(_ROLES))
    told = {text: theirs[name] for name, text in _sections(_ROLES).items()}
    return [told.get(line) or tr(line) for line in part]


def parts_of(packet: Packet) -> list[list[str]]:
    parts: list[list[str]] = [[]]
    size = 0
    for line in _lines(packet):
        length = len(line.encode(errors="backslashreplace")) + 1
        if size + length > _PART and parts[-1]:
            parts, size = [*parts, []], 0
        parts[-1].append(line)
        size += length
    return parts
