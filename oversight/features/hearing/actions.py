"""The actions of a hearing that read or write files. Each is one critical section."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from hashlib import sha256

from oversight.core.errors import Refusal
from oversight.core.events import Data
from oversight.engine.evidence import pin
from oversight.engine.run import Run
from oversight.features.hearing import deliverables
from oversight.features.hearing.case_copy import digest_of, keep_case
from oversight.features.hearing.packet import Packet, packet_for, parts_of
from oversight.features.hearing.record import case_of, full_text, language_of, speeches_of
from oversight.features.hearing.rules import agenda
from oversight.features.hearing.rules.case import Case, private_documents, public_documents
from oversight.features.hearing.rules.checks import uptake
from oversight.features.hearing.rules.review import review_of
from oversight.features.hearing.rules.state import DELIVERABLES, JUDGE, HearingState
from oversight.i18n.language import showing_in
from oversight.i18n.message import msg
from oversight.i18n.text import name_key


@contextmanager
def _acting(run: Run, kind: str, who: Data) -> Iterator[HearingState]:
    """What is read here cannot change before the event is written. A refusal is recorded."""
    with run.changing() as state:
        try:
            yield HearingState(state)
        except Refusal as refusal:
            run.record_refusal((kind, who), refusal)
            raise


def spelled(typed: str, known: list[str], letter: str = "") -> str:
    """The id that was meant: `i1` or `1` for I1. An unknown one is left for the rules."""
    keys = name_key(typed), name_key(letter + typed)
    return next((each for each in known if name_key(each) in keys), typed)


def case_to_drill(earlier: Run) -> Case:
    if review_of(earlier.read())["status"] != "accepted":
        why = msg(
            "The boss has not accepted {0}, and a drill comes after a normal hearing.", earlier.id
        )
        raise Refusal("drill", why, msg("Finish that one first."))
    return case_of(earlier)


def convene(run: Run, who: Data, case: Case, drills: str | None) -> None:
    data = {
        **who,
        "sha256": digest_of(case),
        "title": case["title"],
        "documents": [document["id"] for document in public_documents(case)],
        "private": len(private_documents(case)),
        "drills": drills,
    }
    with _acting(run, "convene", who):
        run.check(("convene", data))
        keep_case(run.folder, case)
        run.record(("convene", data))


def dispatch(run: Run, who: Data, to: str | None, issue: str | None, about: Data) -> None:
    """What the clerk leaves open is taken from the first speech that is due."""
    with _acting(run, "dispatch", who) as hearing:
        issues = list(hearing.own["issues"])
        issue = issue and spelled(issue, issues, "I")
        for slot in agenda.lacking(hearing, hearing.stage):
            if to in (None, slot.role) and issue in (None, slot.issue):
                to, issue = slot
                break
        if hearing.stage == "debate" and to not in (None, JUDGE) and len(issues) == 1:
            issue = issue or issues[0]
        turns = [turn["id"] for turn in hearing.turns]
        answers = [spelled(typed, turns, "T") for typed in about["answers"]]
        run.record(("dispatch", {**who, **about, "to": to, "issue": issue, "answers": answers}))


def hand_over(run: Run, who: Data, part: int | None) -> tuple[Packet, list[list[str]]]:
    with _acting(run, "handover", who) as hearing:
        # Nothing is read for a role whose turn it is not.
        run.check(("handover", {**who, "part": None, "parts": 1, "sha256": "unknown"}))
        packet = packet_for(hearing, hearing.turns[-1], case_of(run), speeches_of(run))
        parts, digest = parts_of(packet), sha256(json.dumps(packet).encode()).hexdigest()
        run.record(("handover", {**who, "part": part, "parts": len(parts), "sha256": digest}))
    return packet, parts


def speak(run: Run, who: Data, speech: Data) -> None:
    with _acting(run, "speech", who) as hearing:
        public = [document["id"] for document in public_documents(case_of(run))]
        issues, turn = list(hearing.own["issues"]), hearing.open_turn()
        findings: dict[str, str] = {}
        for typed, text in speech["findings"]:
            issue = spelled(typed, issues, "I")
            findings[issue] = f"{findings.get(issue, '')} {text}".strip()
        said = "\n".join([speech["text"], *speech["issues"], *findings.values()])
        parts = {
            "cites": list(dict.fromkeys(spelled(typed, public) for typed in speech["cites"])),
            "findings": findings,
            "uptake": {
                earlier["turn"]: uptake(said, full_text(earlier))
                for earlier in speeches_of(run)
                if turn and earlier["turn"] in turn["answers"]
            },
        }
        run.record(("speech", who | speech | parts))


def transcribe(run: Run) -> None:
    """Keeps the transcript current, so that the boss can read along."""
    with run.changing() as state, showing_in(language_of(run)):
        hearing = HearingState(state)
        body = deliverables.transcript(hearing, speeches_of(run))
        path = deliverables.write(run.root, hearing, "transcript", body)
        if path != hearing.own["transcript"]:
            run.record(("transcribed", {"path": path}))


def deliver(run: Run, who: Data, *, incomplete: bool, note: str) -> None:
    data = {**who, "incomplete": incomplete, "note": note}
    with _acting(run, "deliver", who) as hearing:
        # A refused delivery must write nothing, so the rules are asked with stand-ins first.
        unwritten = [{"path": n, "sha256": n, "stamp": n, "size": 0} for n in DELIVERABLES]
        run.check(("deliver", {**data, "evidence": unwritten}))
        speeches = speeches_of(run)
        bodies = (
            deliverables.transcript(hearing, speeches),
            deliverables.review_of_issues(hearing, speeches),
            deliverables.what_to_strengthen(hearing, speeches, note),
        )
        with showing_in(language_of(run)):
            paths = [
                deliverables.write(run.root, hearing, name, body)
                for name, body in zip(DELIVERABLES, bodies, strict=True)
            ]
        evidence = [pin(run.root, f"{run.root}/{path}") for path in paths]
        run.record(("deliver", {**data, "evidence": evidence}))
