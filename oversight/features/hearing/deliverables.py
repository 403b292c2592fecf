"""The three deliverables. They arrange what the roles said, and add no view of their own."""

import os
from collections.abc import Iterator

from oversight.core.errors import OversightError
from oversight.engine.evidence import inside
from oversight.features.hearing.record import (
    Speech,
    heading,
    issues_in,
    translated_text,
)
from oversight.features.hearing.rules import agenda
from oversight.features.hearing.rules.isolation import ATTEMPTS
from oversight.features.hearing.rules.panels import call_index
from oversight.features.hearing.rules.state import PARTIES, SPOKEN_STAGES, HearingState, counted
from oversight.i18n.language import tr
from oversight.i18n.text import visible
from oversight.store.generated_files import write_rendered
from oversight.store.masking import mask
from oversight.views.records.markdown import escaped, sheet_lines
from oversight.views.translating import translated_sheet


def _quoted(text: str) -> list[str]:
    lines = (escaped(line.strip()) for line in visible(mask(text), multiline=True).split("\n"))
    # A backslash before these keeps a line from becoming a list, a rule or a heading's underline.
    lines = (f"\\{line}" if line.startswith(("-", "+", "=")) else line for line in lines)
    return ["", *"\n>\n".join(f"> {line}" for line in lines if line).split("\n")]


def _speech(speech: Speech) -> list[str]:
    return ["", f"### {escaped(tr(heading(speech), 'list'))}", *_quoted(translated_text(speech))]


def _section(title: str, items: list[str]) -> list[str]:
    return ["", f"## {tr(title)}", "", *([f"- {escaped(item)}" for item in items] or [tr("None.")])]


def transcript(hearing: HearingState, speeches: list[Speech]) -> Iterator[str]:
    for stage in hearing.state["pipeline"]["stages"]:
        if heard := [speech for speech in speeches if speech["stage"] == stage["id"]]:
            yield from ("", f"## {escaped(tr(stage['label'], 'stage'))}")
            yield from (line for speech in heard for line in _speech(speech))
    yield from sheet_lines([translated_sheet(call_index(hearing))], None)


def review_of_issues(hearing: HearingState, speeches: list[Speech]) -> Iterator[str]:
    issues = issues_in(speeches)
    findings = next((speech["findings"] for speech in reversed(speeches) if speech["findings"]), {})
    if not issues:
        yield from ("", tr("The judge framed no issue."))
    for issue, question in issues.items():
        debate = [s for s in speeches if s["stage"] == "debate" and s["issue"] in (None, issue)]
        yield from ("", f"## {issue}", *_quoted(question), "")
        yield tr(f"- **Exchanges:** {hearing.exchanges(issue)} of {hearing.terms['exchanges']}")
        for party in PARTIES:
            cited = dict.fromkeys(c for s in debate if s["role"] == party for c in s["cites"])
            yield tr(f"- **The {party} cited:** {escaped(', '.join(cited)) or 'nothing'}")
        yield from (
            "",
            tr("### The judge's finding"),
            *_quoted(findings.get(issue, tr("None was made."))),
        )
        for speech in debate:
            yield from _speech(speech)
            for earlier, words in speech["uptake"].items():
                yield from ("", tr(f"Takes up from {earlier}: {escaped(words) or '**nothing**'}"))


def what_to_strengthen(hearing: HearingState, speeches: list[Speech], note: str) -> Iterator[str]:
    gaps = [
        f"{tr(s['role'], 'role')}, {s['turn']}: {' '.join(gap.split())}"
        for s in speeches
        for gap in s["strengthen"]
    ]
    yield from _section("Gaps in the facts and the evidence", gaps)
    cited, case = {c for speech in speeches for c in speech["cites"]}, hearing.own["case"]
    uncited = [each for each in (case["documents"] if case else ()) if each not in cited]
    yield from _section("Public documents that nobody cited", uncited)
    undone = [
        f"{stage}: no speech by {slot}"
        for stage in SPOKEN_STAGES
        for slot in agenda.lacking(hearing, stage)
    ]
    yield from _section("Steps not covered", list(map(tr, undone)))
    own = hearing.own
    faults = [
        *(
            f"{t['id']} was cancelled: {t['excerpt']}"
            for t in hearing.turns
            if t["status"] == "cancelled"
        ),
        *[f"Resumed {counted(own['resumes'], 'time')}"] * bool(own["resumes"]),
        *(f"Stopped {ATTEMPTS[rule]} ({counted(n, 'time')})" for rule, n in own["stopped"].items()),
        *[f"The clerk's note: {' '.join(note.split())}"] * bool(note),
    ]
    yield from _section("Faults in running the hearing", list(map(tr, faults)))


def write(root: str, hearing: HearingState, name: str, title: str, body: Iterator[str]) -> str:
    """Returns the path in the workspace. A file that somebody has edited is left as it is."""
    case = hearing.state["title"]
    lines = [
        f"# {escaped(hearing.run)}: {tr(title, 'label')}",
        *(["", escaped(case)] if case else []),
        *body,
        "",
    ]
    folder = inside(root, os.path.join(root, hearing.folder))
    names = [f"{name}.md", *(f"{name}-{number}.md" for number in range(2, 10))]
    path = write_rendered(folder, names, hearing.run, "\n".join(lines))
    if path is None:
        raise OversightError(f"{folder}/{names[0]} and its other names are somebody else's files")
    return os.path.relpath(path, root)
