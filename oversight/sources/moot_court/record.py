"""Reads and audits one moot-court record. Nothing in the result holds private text or a prompt."""

import os
from typing import NamedTuple

from oversight.core.errors import OversightError
from oversight.core.events import is_name
from oversight.i18n.message import msg, term
from oversight.sources.files import inside
from oversight.sources.moot_court import record_files
from oversight.sources.moot_court.chain import Chain, event_file, load_chain
from oversight.sources.moot_court.privacy import redactor_for
from oversight.sources.moot_court.proceedings import (
    STAGES,
    Closing,
    Malformed,
    Proceedings,
    Turn,
    time_of,
)
from oversight.sources.wording import findings, some
from oversight.views.observed.observation import Finding


class BrokenAtStart(OversightError):
    """The first event is missing or cannot be trusted, so nothing is known of the hearing."""

    def __init__(self, message: str, claimed_id: str | None) -> None:
        super().__init__(message)
        self.claimed_id = claimed_id


class Record(NamedTuple):
    folder: str  # relative to the root, as are the deliverables
    run_id: str
    case_type: str
    roles: tuple[str, ...]
    sessions: dict[str, str]  # role: the id of its sub-task, as the coordinator claims
    max_turns: int
    started_at: float | None
    revised_at: list[float | None]  # when the materials were replaced
    private_documents: dict[str, list[str]]  # id: the roles that may see it
    turns: list[Turn]
    closing: Closing | None
    hashes: list[str]  # of the events that count, in order
    is_whole: bool  # every event counts
    last_event_at: float | None
    summary_seq: int | None
    deliverables: dict[str, str | None]
    withheld: list[str]  # deliverables that may hold private text
    findings: list[Finding]

    @property
    def active(self) -> Turn | None:
        is_open = self.turns and self.turns[-1].state == "waiting" and not self.closing
        return self.turns[-1] if is_open else None

    @property
    def state(self) -> str:
        return self.closing.status if self.closing else "waiting" if self.active else "idle"

    @property
    def speeches(self) -> list[Turn]:
        return [turn for turn in self.turns if turn.state == "spoken"]

    @property
    def stages_spoken(self) -> list[str]:
        return [stage for stage in STAGES if any(turn.stage == stage for turn in self.speeches)]


def read_record(root: str, folder: str = os.curdir) -> Record:
    """The record in `folder`, reading nothing outside `root`. Events past a fault do not count.

    Raises OversightError past a size limit, and BrokenAtStart if no event counts.
    """
    if (path := inside(root, folder)) is None:
        raise OversightError(msg("it leads out of the workspace, so it is not read"))
    chain = load_chain(path)
    hearing = _begin(chain)
    found, events = {}, chain.events
    if chain.fault:
        found["chain_broken"] = msg(
            "{0}. The hearing is shown up to event {1}.", chain.fault, len(events)
        )
    for before, event in enumerate(chain.events[1:], 1):
        try:
            hearing.take(event)
        except Malformed as why:
            events = events[:before]
            found["unreadable_event"] = msg(
                "{0}: {1}. The hearing is shown up to event {2}.",
                event_file(before + 1),
                why,
                before,
            )
            break
    is_whole, summary_seq = not found, None
    if is_whole:
        summary_seq = _check_other_files(path, hearing, len(events), found)
    if len(hearing.turns) >= hearing.max_turns:
        found["budget_spent"] = msg("All {0} dispatches are used.", hearing.max_turns)
    if hearing.breaches:
        found["rule_broken"] = msg(
            "The clerk would have refused this: {0}.", some(hearing.breaches, "; ")
        )
    deliverables = record_files.deliverables(root, folder)
    screen = _Screen(hearing)
    turns = [screen.turn(turn) for turn in hearing.turns]
    closing = hearing.closing and screen.closing(hearing.closing, len(events))
    withheld = [f for f in deliverables.values() if f and not (screen.passes(root, f) and is_whole)]
    if screen.leaks:
        found["private_leak"] = msg("In the public record, {0}.", some(screen.leaks, "; "))
    return Record(
        folder=folder,
        run_id=hearing.run_id,
        case_type=hearing.case_type,
        roles=hearing.roles,
        sessions=record_files.role_sessions(root, folder, hearing.run_id, hearing.roles),
        max_turns=hearing.max_turns,
        started_at=hearing.started_at,
        revised_at=hearing.revised_at,
        private_documents={d.id: [*d.visible_to] for d in hearing.manifests[-1] if not d.is_public},
        turns=turns,
        closing=closing,
        hashes=[event["hash"] for event in events],
        is_whole=is_whole,
        last_event_at=time_of(events[-1]),
        summary_seq=summary_seq,
        deliverables=deliverables,
        withheld=withheld,
        findings=findings(found),
    )


def _begin(chain: Chain) -> Proceedings:
    first = chain.events[0] if chain.events else chain.faulty
    payload = first.get("payload") if isinstance(first, dict) else None
    claimed = payload.get("run_id") if isinstance(payload, dict) else None
    fault = chain.fault or msg("{0} is missing", event_file(1))
    try:
        if chain.events and chain.events[0]["kind"] != "init":
            raise Malformed(msg("it does not open a hearing"))
        if chain.events:
            return Proceedings(payload, time_of(chain.events[0]))
    except Malformed as why:
        fault = msg("{0}: {1}", event_file(1), why)
    raise BrokenAtStart(fault, claimed if is_name(claimed) else None)


def _check_other_files(
    path: str, hearing: Proceedings, last: int, found: dict[str, str]
) -> int | None:
    """Adds where the other files disagree, and returns the summary's last event."""
    seq = None
    try:
        seq = record_files.summary_seq(path)
    except OversightError as error:
        found["state_json_stale"] = msg("{0}. The events are shown instead.", error)
    if seq is not None and seq < last:
        found["state_json_stale"] = msg(
            "{0} and the transcript stop at event {1}.", record_files.STATE, seq
        )
    elif seq is not None and seq > last and not os.path.exists(f"{path}/{event_file(seq)}"):
        found["state_json_stale"] = msg(
            "{0} speaks of events that are not there.", record_files.STATE
        )
        found["events_removed"] = removal(seq, last)
    spoken = {turn.turn_id for turn in hearing.turns if turn.speech_seq}
    if drafts := record_files.uncommitted_drafts(path, spoken):
        found["uncommitted_submission"] = msg("Drafted but not in the record: {0}.", some(drafts))
    return seq


def removal(reached: int, last: int) -> str:
    return msg("The record once reached event {0}, and now ends at event {1}.", reached, last)


class _Screen:
    """Withholds private passages from a hearing's free text, and notes where they were."""

    def __init__(self, hearing: Proceedings) -> None:
        self._secrets = redactor_for(tuple(d for listed in hearing.manifests for d in listed))
        self.leaks: list[str] = []

    def turn(self, turn: Turn) -> Turn:
        issue = self._text(turn.issue, turn.seq, msg("the issue of {0}", turn.turn_id))
        where = msg("{0} ({1})", turn.turn_id, term(turn.role, "role"))
        return turn._replace(issue=issue, text=self._text(turn.text, turn.seq, where))

    def closing(self, closing: Closing, seq: int) -> Closing:
        return closing._replace(
            reason=self._text(closing.reason, seq, msg("the reason for closing"))
        )

    def passes(self, root: str, file: str) -> bool:
        text = record_files.text_if_readable(root, file)
        return text is not None and self._secrets.screen(text).text == text

    def _text(self, text: str, seq: int, where: str) -> str:
        screened = self._secrets.screen(text, seq)
        if screened.leaks:
            self.leaks.append(msg("{0} quotes the private {1}", where, some(screened.leaks)))
        return screened.text
