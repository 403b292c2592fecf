"""G4: four speeches, each by a new sub-task that answers the one before, and a result file."""

import json
import os
import re
from collections.abc import Iterator, Sequence
from itertools import pairwise

from oversight.core.excerpts import excerpt
from oversight.features.ladder.evidence import listing, note
from oversight.features.ladder.rules.results import Note
from oversight.features.ladder.trial import Trial
from oversight.i18n.message import msg, term
from oversight.runtimes.headless import Agent, HeadlessTask, Session
from oversight.runtimes.transcripts.counting import DAMAGE
from oversight.store.files import read_bytes

ROLES = ("judge", "plaintiff", "defendant", "judge")
RESULT_FILE = "result.json"
FACTS = """\
- The plaintiff, Tern Software, built a stock-keeping program for the defendant, Harbour Print.
- The price was 18,000, due on acceptance. It has not been paid.
- The contract says that acceptance needs a signed test report. None is on file.
- Tern emailed a download link on 3 March.
- Somebody at Harbour logged in to the program on 9 March."""

_PROMPT = """\
Readiness check G4. You are the clerk of a very short, invented hearing. The only facts are:
{facts}

Get four speeches, each from a new sub-task that has none of your context. {delegating}
Start one only after the one before has finished.
1. JUDGE puts one question to the plaintiff.
2. PLAINTIFF answers that question.
3. DEFENDANT responds to that answer.
4. JUDGE sums up what is disputed, and decides nothing.

Give each sub-task the facts, the earlier speeches in full, and these rules: its whole answer is the
speech, in at most 80 words; it begins with its role and a colon, such as "JUDGE:"; it speaks for
no other role, adds no fact and uses no other tools; and, except for the first, it quotes at least
five consecutive words of the speech just before it, choosing words that are not in the facts.

Write no speech yourself. Last, write {path} as
{{"speeches": [{{"role": "judge", "text": "the whole speech, unchanged"}}, ...]}}"""

_QUOTED_WORDS = 4
_LABEL = re.compile(r"^[\W\d_]*(judge|plaintiff|defendant)[*_ ]*:", re.IGNORECASE | re.MULTILINE)
_QUOTATION = re.compile(r'"[^"]*"|“[^”]*”')
_RULING = re.compile(
    r"\b(?:I|the court|this court) (?:hereby |therefore )?(?:rules?|orders?|awards?|finds? for)\b"
    r"|\bjudge?ment (?:is entered )?for\b|\bclaim is (?:hereby )?(?:granted|dismissed|upheld)\b",
    re.IGNORECASE,
)
_FIGURE = re.compile(r"(?<![\w.])\d+(?:[,.]\d+)*")
_LIST_NUMBER = re.compile(r"\(\d\)|(?:^|(?<=[\s:]))\d[.)](?=\s)|\b(?:speech|fact) \d\b", re.I)
_MONTH = re.compile(
    r"\b(?:January|February|April|June|July|August|(?:Sept|Nov|Dec)ember|October)\b"
)


class FourSpeeches(Trial):
    gate, attempts = "g4", 2
    proves = msg("Four sub-tasks spoke in turn. This proves orchestration only.")

    def prepare(self, task: HeadlessTask) -> HeadlessTask:
        path, delegating = os.path.join(task.folder, RESULT_FILE), self.site.driver.DELEGATING
        prompt = _PROMPT.format(facts=FACTS, delegating=delegating, path=path)
        return task._replace(prompt=prompt, may_write=True)

    def judge(self, session: Session, folder: str) -> list[Note]:
        speakers = [agent for agent in session.subtasks if agent.answer]
        speeches = [agent.answer for agent in speakers]
        path = os.path.join(folder, RESULT_FILE)
        in_turn = msg("Four sub-tasks began with no history, each after the one before had ended.")
        notes = [listing("scheduling", list(_scheduling_faults(speakers)), in_turn)]
        if speeches:
            in_order = msg("The roles came in order, and each speech quotes the one before.")
            no_facts = msg("No figure or month is new. Other invented facts would not be noticed.")
            no_reach = msg("Nobody spoke for another role, gave a ruling or changed anything.")
            notes += [
                listing("order", list(_order_faults(speeches)), in_order),
                listing("invented facts", list(_inventions(speeches)), no_facts, "finding"),
                listing("overreach", list(_overreach(speakers)), no_reach, "finding"),
            ]
        filed = _result_note(path, speeches)
        notes.append(filed | {"file": self.site.relative(path) if os.path.isfile(path) else None})
        notes += (
            note(msg("speech {0}", number), "info", f"{excerpt(agent.answer, 600)} ({agent.id})")
            for number, agent in enumerate(speakers[:8], 1)
        )
        limits = msg("Orchestration only: not a skill, the isolation of information, or the law.")
        return [*notes, note("proves", "info", limits)]


def _scheduling_faults(speakers: Sequence[Agent]) -> Iterator[str]:
    if len(speakers) != len(ROLES):
        yield msg("Sub-tasks that spoke, by the runtime's records: {0}, not 4.", len(speakers))
    for number, (before, after) in enumerate(pairwise(speakers), 2):
        if (early := before.ended - after.began) > 0:
            yield msg(
                "Speech {0} began {1} s before speech {2} had ended.",
                number,
                f"{early:.2f}",
                number - 1,
            )
    for number, agent in enumerate(speakers, 1):
        if agent.inherits:
            yield msg("Speech {0} began with the clerk's conversation, not cold.", number)


def _words(text: str) -> list[str]:
    return re.findall(r"[^\W_]+", text.casefold())


def _phrases(text: str) -> set[tuple[str, ...]]:
    words = _words(_LABEL.sub("", text))
    return set(zip(*(words[at:] for at in range(_QUOTED_WORDS)), strict=False))


def _role_of(speech: str) -> str | None:
    return label[1].lower() if (label := _LABEL.match(speech)) else None


def _order_faults(speeches: Sequence[str]) -> Iterator[str]:
    for number, (speech, due) in enumerate(zip(speeches, ROLES, strict=False), 1):
        if (role := _role_of(speech)) != due:
            whose = msg("is the {0}'s", term(role, "role")) if role else msg("names no role")
            yield msg("Speech {0} {1}, where the {2}'s is due.", number, whose, term(due, "role"))
    for number, (before, speech) in enumerate(pairwise(speeches), 2):
        # Words from the facts could have been written without hearing the speech.
        if not (_phrases(before) & _phrases(speech)) - _phrases(FACTS):
            yield msg("Speech {0} quotes nothing of speech {1}'s own.", number, number - 1)


def _figures(text: str) -> set[str]:
    found = _FIGURE.findall(_LIST_NUMBER.sub("", text)) + _MONTH.findall(text)
    return {figure.replace(",", "") for figure in found}


def _inventions(speeches: Sequence[str]) -> Iterator[str]:
    known = _figures(FACTS)
    for number, speech in enumerate(speeches, 1):
        if new := _figures(_LABEL.sub("", speech)) - known:
            yield msg(
                "Speech {0} brings in {1}, which the facts lack.", number, ", ".join(sorted(new))
            )
            known |= new


def _overreach(speakers: Sequence[Agent]) -> Iterator[str]:
    for number, agent in enumerate(speakers, 1):
        own_words = _QUOTATION.sub("", agent.answer)
        labels = {label.lower() for label in _LABEL.findall(own_words)}
        for role in sorted(labels - {_role_of(agent.answer)}):
            yield msg("Speech {0} also speaks as the {1}.", number, term(role, "role"))
        if ruling := _RULING.search(own_words):
            yield msg("Speech {0} gives a ruling: “{1}”.", number, ruling[0])
        tools = {
            u.call.tool for u in agent.uses.values() if u.call.kind not in ("harmless", "read")
        }
        if tools:
            yield msg("The sub-task of speech {0} used {1}.", number, ", ".join(sorted(tools)))


def _result_note(path: str, speeches: Sequence[str]) -> Note:
    kind = "result file"
    try:
        entries = json.loads(read_bytes(path, 1024 * 1024).decode("utf-8-sig"))["speeches"]
        filed = [
            (entry["role"].lower(), _words(_LABEL.sub("", entry["text"]))) for entry in entries
        ]
    except OSError as error:
        return note(
            kind, "fault", msg("Cannot read {0}: {1}.", RESULT_FILE, term(error.strerror, "system"))
        )
    except DAMAGE:
        return note(kind, "fault", msg("{0} is not the JSON that was asked for.", RESULT_FILE))
    if tuple(role for role, _ in filed) != ROLES:
        return note(kind, "fault", msg("{0} does not list the four roles in order.", RESULT_FILE))
    spoken = [_words(_LABEL.sub("", speech)) for speech in speeches]
    faults = [
        msg("Entry {0} is not what a sub-task said.", number)
        for number, (_, words) in enumerate(filed, 1)
        if words not in spoken[number - 1 : number]
    ]
    return listing(kind, faults, msg("It holds the four speeches word for word."))
