"""G5, whoever's procedure it follows: a whole hearing, which passes only once the boss signs."""

import os

from oversight.core.excerpts import excerpt
from oversight.features.hearing.rules.delivery import QUESTIONS
from oversight.features.ladder.evidence import note
from oversight.features.ladder.rules.results import Binding, Note
from oversight.features.ladder.trial import Trial
from oversight.store.snapshots.fingerprints import content_digest

_MARKS = {"ok": "✓", "finding": "!"}


def binding(label: str, path: str) -> Binding:
    return Binding(label=label, path=os.path.abspath(path), digest=content_digest(path))


def closing_notes() -> list[Note]:
    """Recovery is tested apart, since a normal run that happened to recover proves little."""
    return [
        note("recovery", "info", "Not tested: a normal hearing shows nothing about it."),
        note("for you", "open", " ".join(QUESTIONS)),
    ]


class FullHearing(Trial):
    gate, attempts, is_public = "g5", 2, False
    proves = "A whole hearing was held by real sub-tasks."

    def review(self, notes: list[Note]) -> str:
        """The question and the findings come first, since the card's end may need scrolling."""
        judged = sorted((n for n in notes if n["outcome"] in _MARKS), key=lambda n: n["outcome"])
        return "\n".join(
            [
                f"Review the hearing that {self.site.runtime} held for G5. Only you can judge:",
                *(f"? {question}" for question in QUESTIONS),
                *(f"Read {n['file']}" for n in notes if n["kind"] == "deliverable" and n["file"]),
                *(f"{_MARKS[n['outcome']]} {n['kind']}: {excerpt(n['text'], 400)}" for n in judged),
            ]
        )
