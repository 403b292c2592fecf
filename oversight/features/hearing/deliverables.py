"""The three deliverables. They arrange what the roles said, and add no view of their own."""

import os
import re
from collections.abc import Iterator

from oversight.core.errors import OversightError
from oversight.core.excerpts import one_line
from oversight.engine.evidence import inside
from oversight.features.hearing.record import Speech, full_text, heading, issues_in
from oversight.features.hearing.rules import agenda
from oversight.features.hearing.rules.panels import call_index
from oversight.features.hearing.rules.review import stopped
from oversight.features.hearing.rules.state import (
    DELIVERABLES,
    PARTIES,
    SPOKEN_STAGES,
    HearingState,
)
from oversight.i18n.message import capitalized, msg, plural, term
from oversight.i18n.text import visible
from oversight.i18n.translation import tr, translated
from oversight.store.generated_files import write_rendered
from oversight.store.masking import mask
from oversight.views.records.markdown import escaped, sheet_lines


def _quoted(text: str) -> list[str]:
    lines = (escaped(line.strip()) for line in visible(mask(text), multiline=True).split("\n"))
    # A backslash before these keeps a line from becoming a list, a rule or a heading's underline.
    lines = (f"\\{line}" if line.startswith(("-", "+", "=")) else line for line in lines)
    return ["", *"\n>\n".join(f"> {line}" for line in lines if line).split("\n")]


def _speech(speech: Speech) -> list[str]:
    return ["", f"### {escaped(tr(heading(speech)))}", *_quoted(tr(full_text(speech)))]


def _section(title: str, items: list[str]) -> list[str]:
    lines = [f"- {escaped(tr(item))}" for item in items]
    return ["", f"## {tr(title)}", "", *(lines or [msg("None.")])]


def transcript(hearing: HearingState, speeches: list[Speech]) -> Iterator[str]:
    for stage in hearing.state["pipeline"]["stages"]:
        if heard := [speech for speech in speeches if speech["stage"] == stage["id"]]:
            yield from ("", f"## {escaped(tr(term(stage['label'], 'stage')))}")
            yield from (line for speech in heard for line in _speech(speech))
    yield from sheet_lines([translated(call_index(hearing), mask)], None)


def review_of_issues(hearing: HearingState, speeches: list[Speech]) -> Iterator[str]:
    issues, most = issues_in(speeches), hearing.terms["exchanges"]
    findings = next((speech["findings"] for speech in reversed(speeches) if speech["findings"]), {})
    if not issues:
        yield from ("", msg("The judge framed no issue."))
    for issue, question in issues.items():
        debate = [s for s in speeches if s["stage"] == "debate" and s["issue"] in (None, issue)]
        yield from ("", f"## {issue}", *_quoted(question), "")
        yield msg("- **Exchanges:** {0} of {1}", hearing.exchanges(issue), most)
        for party in PARTIES:
            cited = dict.fromkeys(c for s in debate if s["role"] == party for c in s["cites"])
            listed = escaped(", ".join(cited)) or msg("nothing")
            yield msg("- **The {0} cited:** {1}", term(party, "role"), listed)
        yield from ("", msg("### The judge's finding"))
        yield from _quoted(findings.get(issue, tr(msg("None was made."))))
        for speech in debate:
            yield from _speech(speech)
            for earlier, words in speech["uptake"].items():
                yield ""
                taken = escaped(_as_words(words)) or msg("**nothing**")
                yield msg("Takes up from {0}: {1}", earlier, taken)


def _as_words(terms: str) -> str:
    """Chinese is compared in overlapping pairs: 聊天, 天记, 记录 was one word."""
    joined = re.sub("([\u4e00-\u9fff]), (?=\\1)", "", terms)
    return re.sub("(?<=[\u4e00-\u9fff]), ", "、", joined)


def what_to_strengthen(hearing: HearingState, speeches: list[Speech], note: str) -> Iterator[str]:
    gaps = [
        msg("{0}: {1}", msg("{0}, {1}", term(s["role"], "role"), s["turn"]), one_line(gap))
        for s in speeches
        for gap in s["strengthen"]
    ]
    yield from _section(msg("Gaps in the facts and the evidence"), gaps)
    cited, case = {c for speech in speeches for c in speech["cites"]}, hearing.own["case"]
    uncited = [each for each in (case["documents"] if case else ()) if each not in cited]
    yield from _section(msg("Public documents that nobody cited"), uncited)
    undone = [
        msg("{0}: no speech by {1}", term(stage, "stage"), slot)
        for stage in SPOKEN_STAGES
        for slot in agenda.lacking(hearing, stage)
    ]
    yield from _section(msg("Steps not covered"), undone)
    cancelled = (turn for turn in hearing.turns if turn["status"] == "cancelled")
    faults = [msg("{0} was cancelled: {1}", turn["id"], turn["excerpt"]) for turn in cancelled]
    if resumes := hearing.own["resumes"]:
        faults.append(plural("Resumed {0} time", "Resumed {0} times", resumes))
    faults += map(capitalized, stopped(hearing, *hearing.own["stopped"]))
    faults += [msg("The clerk's note: {0}", one_line(note))] * bool(note)
    yield from _section(msg("Faults in running the hearing"), faults)


def write(root: str, hearing: HearingState, name: str, body: Iterator[str]) -> str:
    """Returns the path in the workspace. A file that somebody has edited is left as it is."""
    title = msg("{0}: {1}", escaped(hearing.run), capitalized(DELIVERABLES[name]))
    case = hearing.state["title"]
    lines = ["# " + title, *(["", escaped(case)] if case else []), *body, ""]
    folder = inside(root, os.path.join(root, hearing.folder))
    names = [f"{name}.md", *(f"{name}-{number}.md" for number in range(2, 10))]
    path = write_rendered(folder, names, hearing.run, "\n".join(map(tr, lines)))
    if path is None:
        raise OversightError(
            msg("{0}/{1} and its other names are somebody else's files", folder, names[0])
        )
    return os.path.relpath(path, root)
