"""What is recorded of one gate of the ladder."""

import json
from typing import Literal, TypedDict, cast, get_args

from oversight.core.errors import Refusal
from oversight.core.events import Data, check_shape
from oversight.i18n.message import msg, term
from oversight.i18n.stored import restore_messages

Result = Literal["PASS", "PASS_WITH_FINDINGS", "BLOCKED_OR_STALLED", "NOT_RUN", "NOT_VERIFIED"]
PASSING = ("PASS", "PASS_WITH_FINDINGS")
# `open` is for the boss to judge, and `unknown` is what the records cannot show.
Outcome = Literal["ok", "info", "finding", "fault", "open", "unknown"]


class Note(TypedDict):
    """One piece of evidence."""

    kind: str
    outcome: Outcome
    text: str
    file: str | None  # relative to the workspace


class Binding(TypedDict):
    """Something that a result holds for only while it stays as it was."""

    label: str
    path: str
    digest: str


class Client(TypedDict):
    version: str | None  # as it reports itself
    package_version: str | None
    program: Binding | None


class Gate(TypedDict):
    gate: str
    runtime: str
    result: Result
    trouble: Literal["entry", "protocol"] | None
    cause: str | None  # the kind of the note that stopped it
    summary: str
    notes: list[Note]
    client: Client
    inputs: list[Binding]
    mixed: list[str]  # the other runtimes that took part
    review: str | None  # the card that the boss must sign before it passes


class Document(Gate):
    """What the boss's key signs. It fits one place in one journal, so it counts once."""

    run: str
    after: str  # the hash of the line before it
    evidence: list[Data]
    is_last: bool


_SHAPE = {
    **dict.fromkeys(("gate", "runtime", "result", "run", "after"), "name"),
    **dict.fromkeys(("trouble", "cause"), "name?"),
    **dict.fromkeys(("notes", "inputs"), "tables"),
    "summary": "text",
    "client": "table",
    "mixed": "names",
    "review": "text?",
    "evidence": "evidence",
    "is_last": "flag",
}
_NOTE = {"kind": "name", "outcome": "name", "text": "text", "file": "text?"}
_BINDING = {"label": "text", "path": "text", "digest": "name"}


def kind_term(kind: str | None) -> str:
    """The kind of a note or of a trouble, as it is shown."""
    return term(kind, "word", "ladder")


def read_document(text: str) -> Document:
    try:
        document = json.loads(text)
    except (ValueError, RecursionError):
        document = None
    if not isinstance(document, dict) or document.get("result") not in get_args(Result):
        raise Refusal("malformed", msg("This is not a gate's result."), msg("Use oversight probe."))
    check_shape("result", document, _SHAPE)
    client = document["client"]
    check_shape("client", client, {"version": "name?", "package_version": "name?"})
    if client.setdefault("program", None) is not None:
        check_shape("client", client, {"program": "table"})
        check_shape("binding", client["program"], _BINDING)
    for binding in document["inputs"]:
        check_shape("binding", binding, _BINDING)
    for note in document["notes"]:
        check_shape("note", note, _NOTE)
    return cast(Document, restore_messages(document))
