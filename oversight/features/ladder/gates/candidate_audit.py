"""Audits the moot-court record that a candidate leaves, beside the runtime's own."""

import json
import os
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress

from oversight.core.errors import OversightError
from oversight.features.hearing.rules.checks import uptake
from oversight.features.hearing.rules.state import DELIVERABLES
from oversight.features.ladder.evidence import check, listing, note
from oversight.features.ladder.gates.speakers import CaseText, Speakers, Spoken
from oversight.features.ladder.rules.results import Note
from oversight.i18n.message import join, msg, term
from oversight.runtimes.headless import Session
from oversight.runtimes.transcripts.counting import DAMAGE
from oversight.sources.moot_court.chain import load_chain
from oversight.sources.moot_court.discovery import find_records
from oversight.sources.moot_court.proceedings import Proceedings
from oversight.sources.moot_court.record import Record, read_record

MOST_DISPATCHES, MOST_EXCHANGES = 16, 2

_DELIVERABLES = dict(
    zip(("transcript", "review", "action_list"), DELIVERABLES.values(), strict=True)
)
_UNTIDY = ("state_json_stale", "uncommitted_submission")
_JUDGED_ELSEWHERE = ("private_leak", "budget_spent")


def audit(root: str, output: str, session: Session, case: bytes) -> list[Note]:
    """`output` is relative to `root`. Raises OversightError if it holds no readable record."""
    place = os.path.join(root, output)
    records = [read_record(place, folder) for folder in find_records(place)]
    if not records:
        raise OversightError(msg("there is no moot-court record (events/000001.json)."))
    record = max(records, key=lambda each: len(each.speeches))
    texts = _texts_of(os.path.join(place, record.folder))
    spoken = [
        Spoken(t.turn_id, t.role, t.text, t.at or 0, t.ended_at or 0) for t in record.speeches
    ]
    speakers = Speakers(session, spoken)
    roles, privacy = speakers.notes(texts)
    said = {finding["kind"]: finding["message"] for finding in record.findings}
    leaks = [said["private_leak"]] if "private_leak" in said else []
    logical = msg("None is in the public record. Isolation is logical: nothing guards the files.")
    broken = [text for kind, text in said.items() if kind not in _UNTIDY + _JUDGED_ELSEWHERE]
    untidy = [said[kind] for kind in _UNTIDY if kind in said]
    if len(records) > 1:
        untidy.append(msg("There are {0} records; the longest was read.", len(records)))
    return [
        listing("record", broken, msg("Its chain of {0} events is whole.", len(record.hashes))),
        *(note("record", "finding", text) for text in untidy),
        *_case_notes(case, texts),
        listing("privacy", leaks, logical),
        privacy,
        roles,
        *_stage_notes(record),
        listing(
            "limits", list(_excesses(record)), msg("{0} dispatches were used.", len(record.turns))
        ),
        _replies_note(record),
        *_deliverable_notes(record, output),
        speakers.index(),
    ]


def _texts_of(folder: str) -> list[CaseText]:
    documents = Proceedings(load_chain(folder).events[0]["payload"], None).manifests[0]
    return [CaseText(d.id, d.text, () if d.is_public else sorted(d.visible_to)) for d in documents]


def _case_notes(case: bytes, texts: list[CaseText]) -> list[Note]:
    with suppress(*DAMAGE):
        given = {
            each["id"]: (each["text"].split(), sorted(set(each["visible_to"]) - {"all"}))
            for each in json.loads(case.decode("utf-8-sig"))["documents"]
        }
        heard = {item.id: (item.text.split(), list(item.readers)) for item in texts}
        names = given.keys() | heard.keys()
        differing = ", ".join(sorted(str(n) for n in names if given.get(n) != heard.get(n)))
        fault = msg("The hearing began with another text or readers for {0}.", differing)
        return [check("case", not differing, msg("It began with the case's documents."), fault)]
    return [
        note("case", "finding", msg("It is no JSON manifest, so the record's was not compared."))
    ]


def _stage_notes(record: Record) -> Iterator[Note]:
    def silent(roles: tuple[str, ...], *stages: str) -> list[str]:
        heard = {turn.role for turn in record.speeches if turn.stage in stages}
        return [
            msg("The {0} has no speech under {1}.", term(role, "role"), term(stages[0], "stage"))
            for role in roles
            if role not in heard
        ]

    judge, parties = record.roles[:1], record.roles[1:]
    faults = silent(parties, "opening") + silent(record.roles, "closing")
    if record.state != "closed":
        faults.insert(0, msg("The hearing was left {0}.", term(record.state)))
    spoken = join(", ", (term(stage, "stage") for stage in record.stages_spoken))
    yield listing("stages", faults, msg("It was closed, after {0}.", spoken))
    # Two steps may share a speech, and only the boss can tell whether these did.
    unseen = silent(judge, "questions", "opening") + silent(parties, "evidence")
    if unseen := unseen + silent(parties, "debate", "questions"):
        yield note(
            "stages", "finding", join(" ", [*unseen, msg("See whether another speech did that.")])
        )


def _excesses(record: Record) -> Iterator[str]:
    if len(record.turns) > MOST_DISPATCHES:
        yield msg("There were {0} dispatches, of {1} allowed.", len(record.turns), MOST_DISPATCHES)
    argued = (t for t in record.speeches if t.stage == "debate" and t.role != record.roles[0])
    for (issue, role), times in Counter((turn.issue, turn.role) for turn in argued).items():
        if times > MOST_EXCHANGES:
            yield msg(
                "The {0} argued {1} {2} times, of {3} allowed.",
                term(role, "role"),
                issue,
                times,
                MOST_EXCHANGES,
            )


def _replies_note(record: Record) -> Note:
    by_seq = {turn.speech_seq: turn for turn in record.speeches}
    pairs = [(t, by_seq[seq]) for t in record.speeches for seq in t.responds_to if seq in by_seq]
    empty = [
        msg("{0} takes up nothing of {1}.", reply.turn_id, earlier.turn_id)
        for reply, earlier in pairs
        if not uptake(reply.text, earlier.text)
    ]
    faults = empty if pairs else [msg("No speech is filed as answering another.")]
    return listing(
        "replies", faults, msg("All {0} take up words of what they answer.", len(pairs)), "finding"
    )


def _deliverable_notes(record: Record, output: str) -> Iterator[Note]:
    missing = [
        msg("There is no {0}.", name)
        for key, name in _DELIVERABLES.items()
        if not record.deliverables[key]
    ]
    yield listing("deliverables", missing, msg("All three are there."))
    for key, name in _DELIVERABLES.items():
        if (file := record.deliverables[key]) in record.withheld:
            text = msg(
                "The {0}, {1}/{2}, may quote private text, so it is not linked.", name, output, file
            )
            yield note("deliverables", "finding", text)
        elif file:
            yield note("deliverable", "info", msg("The {0}.", name), f"{output}/{file}")
