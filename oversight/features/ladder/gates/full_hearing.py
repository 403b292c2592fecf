"""G5, whoever's procedure it follows: a whole hearing, which passes only once the boss signs."""

import os

from oversight.core.excerpts import excerpt
from oversight.features.hearing.rules.delivery import QUESTIONS
from oversight.features.ladder.evidence import note
from oversight.features.ladder.rules.results import Binding, Note, kind_term
from oversight.features.ladder.trial import Trial
from oversight.i18n.message import join, msg
from oversight.store.snapshots.fingerprints import content_digest

_MARKS = {"ok": "✓", "finding": "!"}


def binding(label: str, path: str) -> Binding:
    return Binding(label=label, path=os.path.abspath(path), digest=content_digest(path))


def closing_notes() -> list[Note]:
    """Recovery is tested apart, since a normal run that happened to recover proves little."""
    return [
        note("recovery", "info", msg("Not tested: a normal hearing shows nothing about it.")),
        note("for you", "open", join(" ", QUESTIONS)),
    ]


class FullHearing(Trial):
    gate, attempts, is_public = "g5", 2, False
    proves = msg("A whole hearing was held by real sub-tasks.")

    def review(self, notes: list[Note]) -> str:
        """The question and the findings come first, since the card's end may need scrolling."""
        judged = sorted((n for n in notes if n["outcome"] in _MARKS), key=lambda n: n["outcome"])
        files = (n["file"] for n in notes if n["kind"] == "deliverable" and n["file"])
        runtime = self.site.runtime
        lines = [msg("Review the hearing that {0} held for G5. Only you can judge:", runtime)]
        lines += ("? " + question for question in QUESTIONS)
        lines += (msg("Read {0}", file) for file in files)
        for each in judged:
            said = msg("{0}: {1}", kind_term(each["kind"]), excerpt(each["text"], 400))
            lines.append(f"{_MARKS[each['outcome']]} " + said)
        return join("\n", lines)
