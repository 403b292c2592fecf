"""The chain has no key, so only a remembered hash shows that it was cut back or rewritten."""

from typing import Any

from oversight.i18n.message import msg
from oversight.sources.moot_court.record import Record, removal
from oversight.sources.wording import findings
from oversight.views.observed.observation import Finding, Observation

_MOST_LOST = 10


def detect_tampering(
    record: Record, earlier: Observation | None, replaced: Observation | None
) -> tuple[dict[str, Any], list[Finding]]:
    """The new memory, and what is amiss. `replaced` is another run that its folder last held.

    A lost event stays remembered, so its alarm lasts until the event is put back.
    """
    memory = earlier["memory"] if earlier else {}
    hashes, found = record.hashes, {}
    absent = [mark for mark in memory.get("marks", []) if hashes[mark[0] - 1 : mark[0]] != mark[1:]]
    # Past a break in the chain nothing is known, and that has its own alarm.
    for seq, _ in absent:
        if seq <= len(hashes):
            found["chain_rewritten"] = msg(
                "Event {0} is not the one that was seen there before.", seq
            )
        elif record.is_whole:
            found.setdefault("events_removed", removal(max(m[0] for m in absent), len(hashes)))
    displaced = memory.get("displaced")
    if replaced and replaced["state"] != "done":
        displaced = replaced["id"]
    if displaced:
        found["record_replaced"] = msg(
            "This record took the place of the unfinished {0}.", displaced
        )
    marks = [*absent[:_MOST_LOST], [len(hashes), hashes[-1]]]
    return {"folder": record.folder, "marks": marks, "displaced": displaced}, findings(found)
