"""The boss's undoing of turns: which are undone, and which undo was cut short.

A decision begins one, once what it overwrites is saved. An `undone` event ends it.
"""

from typing import TypedDict

from oversight.core.errors import Refusal
from oversight.core.events import Data, Event, check_shape
from oversight.core.mechanism import Dependencies, Rule
from oversight.core.messages import queue_message
from oversight.core.state import Decision, State, Undo, Undoing, remember
from oversight.i18n.message import join, msg

MOST_NAMED = 20


class Terms(TypedDict):
    """What the boss signs, beside the digest of the changes to files."""

    number: int  # of this decision among the run's undos, so that none counts twice
    redo: bool  # it takes the latest undo back
    turns: list[int]
    spans: list[str]  # the ids of those turns' snapshots
    folder: str  # from the workspace's root, or absolute
    files: list[str]  # the first few
    count: int


_SHAPE = {
    "number": "amount",
    "redo": "flag",
    "folder": "text",
    "files": "names",
    "count": "amount",
    "spans": "names",
}


def undoing_of(state: State) -> Undoing:
    return state.get("undoing") or Undoing(count=0, turns=[], spans=[], undos=[], begun=None)


def turns_named(turns: list[int]) -> str:
    if len(turns) == 1:
        return msg("turn {0}", turns[0])
    if len(turns) > 2 and turns == [*range(turns[0], turns[0] + len(turns))]:
        return msg("turns {0} to {1}", turns[0], turns[-1])
    return msg("turns {0}", join(", ", map(str, turns)))


def subject_of(terms: Terms) -> str:
    turns = turns_named(terms["turns"])
    what = msg("the undo of {0}", turns) if terms["redo"] else turns
    return msg("{0}: {1}", what, _files_named(terms["files"], terms["count"]))


def _files_named(files: list[str], count: int) -> str:
    more = [msg("{0} more", count - len(files))] if count > len(files) else []
    return join(", ", [*files, *more]) or msg("no files")


def cut_short(run_id: str) -> str:
    return msg(
        "An undo was cut short, and nothing is lost. `oversight undo {0}` finishes it, and with "
        "--redo takes it back.",
        run_id,
    )


def admit_undo(state: State, event: Event, terms: Terms | None) -> None:
    given: Data = dict(terms) if isinstance(terms, dict) else {}
    check_shape("undo", given, _SHAPE)
    check_shape("undo", event["data"], {"replaced": "name", "written": "name"})
    if not (isinstance(turns := given.get("turns"), list) and {*map(type, turns)} == {int}):
        raise Refusal("malformed", msg("This undo names no turns."), msg("Correct it."))
    undoing = undoing_of(state)
    is_of_latest = any(undo["spans"] == given["spans"] for undo in undoing["undos"][-1:])
    must_be = given["redo"] or undoing["begun"]
    if given["number"] != undoing["count"] + 1 or (must_be and not is_of_latest):
        why = msg("Another undo has come since this one was decided.")
        raise Refusal("outdated", why, msg("Look again, then decide."))


def begin_undo(state: State, event: Event, terms: Terms, digest: str, decision: Decision) -> None:
    """One that finishes or reverts an undo keeps that undo's record, which covers every file."""
    undoing = state["undoing"] = undoing_of(state)
    if not (terms["redo"] or undoing["begun"]):
        undo = Undo(
            turns=terms["turns"],
            spans=terms["spans"],
            folder=terms["folder"],
            files=_files_named(terms["files"], terms["count"]),
            replaced=event["data"]["replaced"],
            written=event["data"]["written"],
            digest=digest,
        )
        remember(undoing["undos"], undo)
    undoing["count"] += 1
    undoing["begun"] = "redo" if terms["redo"] else "undo"
    decision["subject"] = subject_of(terms)
    undo = undoing["undos"][-1]
    # Said now, since the files may differ from here on, even if the writing never ends.
    said = (
        msg(
            "The boss took back the undo of your {0}. These files have your changes again: {1}.",
            turns_named(undo["turns"]),
            undo["files"],
        )
        if terms["redo"]
        else msg(
            "The boss undid your {0}. These files were put back: {1}. Do not make those changes "
            "again unless you are asked to.",
            turns_named(undo["turns"]),
            undo["files"],
        )
    )
    advice = msg("Read them again before you rely on them.")
    queue_message(state, event, join(" ", (said, advice)), decision)


def _admit_end(state: State, event: Event, _: Dependencies) -> None:
    undoing = undoing_of(state)
    if not undoing["begun"] or event["data"]["number"] != undoing["count"]:
        raise Refusal("malformed", msg("No such undo is under way."), msg("Correct it."))


def _apply_end(state: State, event: Event, _: Dependencies) -> None:
    undoing = undoing_of(state)
    is_redo = undoing["begun"] == "redo"
    undo = undoing["undos"].pop() if is_redo else undoing["undos"][-1]
    combine = set.difference if is_redo else set.union
    undoing["turns"] = sorted(combine({*undoing["turns"]}, undo["turns"]))
    undoing["spans"] = sorted(combine({*undoing["spans"]}, undo["spans"]))
    undoing["begun"] = None


RULES = {"undone": Rule({"number": "amount", "count": "amount"}, _apply_end, _admit_end)}
