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
from oversight.i18n.message import join, msg, term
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
    return ["", msg("### {0}", escaped(tr(heading(speech)))), *_quoted(translated_text(speech))]


def _section(title: str, items: list[str]) -> list[str]:
    return [
        "",
        f"## {tr(title)}",
        "",
        *([f"- {escaped(item)}" for item in items] or [tr(msg("None."))]),
    ]


def transcript(hearing: HearingState, speeches: list[Speech]) -> Iterator[str]:
    for stage in hearing.state["pipeline"]["stages"]:
        if heard := [speech for speech in speeches if speech["stage"] == stage["id"]]:
            yield from ("", msg("## {0}", escaped(tr(term(stage["label"], "stage")))))
            yield from (line for speech in heard for line in _speech(speech))
    yield from sheet_lines([translated(call_index(hearing), mask)], None)


def review_of_issues(hearing: HearingState, speeches: list[Speech]) -> Iterator[str]:
    issues = issues_in(speeches)
    findings = next((speech["findings"] for speech in reversed(speeches) if speech["findings"]), {})
    if not issues:
        yield from ("", tr(msg("The judge framed no issue.")))
    for issue, question in issues.items():
        debate = [s for s in speeches if s["stage"] == "debate" and s["issue"] in (None, issue)]
        yield from ("", f"## {issue}", *_quoted(question), "")
        yield tr(
            msg("- **Exchanges:** {0} of {1}", hearing.exchanges(issue), hearing.terms["exchanges"])
        )
        for party in PARTIES:
            cited = dict.fromkeys(c for s in debate if s["role"] == party for c in s["cites"])
            yield tr(
                msg(
                    "- **The {0} cited:** {1}",
                    term(party, "role"),
                    escaped(", ".join(cited)) or msg("nothing"),
                )
            )
        yield from (
            "",
            tr(msg("### The judge's finding")),
            *_quoted(findings.get(issue, tr(msg("None was made.")))),
        )
        for speech in debate:
            yield from _speech(speech)
            for earlier, words in speech["uptake"].items():
                yield from (
                    "",
                    tr(
                        msg("Takes up from {0}: {1}", earlier, escaped(words) or msg("**nothing**"))
                    ),
                )


def what_to_strengthen(hearing: HearingState, speeches: list[Speech], note: str) -> Iterator[str]:
    gaps = [
        msg("{0}, {1}: {2}", tr(term(s["role"], "role")), s["turn"], " ".join(gap.split()))
        for s in speeches
        for gap in s["strengthen"]
    ]
    yield from _section(msg("Gaps in the facts and the evidence"), gaps)
    cited, case = {c for speech in speeches for c in speech["cites"]}, hearing.own["case"]
    uncited = [each for each in (case["documents"] if case else ()) if each not in cited]
    yield from _section(msg("Public documents that nobody cited"), uncited)
    undone = [
        msg("{0}: no speech by {1}", term(stage, "stage"), term(slot, "role"))
        for stage in SPOKEN_STAGES
        for slot in agenda.lacking(hearing, stage)
    ]
    yield from _section(msg("Steps not covered"), list(map(tr, undone)))
    own = hearing.own
    faults = [
        *(
            msg("{0} was cancelled: {1}", t["id"], t["excerpt"])
            for t in hearing.turns
            if t["status"] == "cancelled"
        ),
        *[msg("Resumed {0}", counted(own["resumes"], "time"))] * bool(own["resumes"]),
        *(
            msg("Stopped {0} ({1})", ATTEMPTS[rule], counted(n, "time"))
            for rule, n in own["stopped"].items()
        ),
        *[msg("The clerk's note: {0}", " ".join(note.split()))] * bool(note),
    ]
    yield from _section(msg("Faults in running the hearing"), list(map(tr, faults)))


def write(root: str, hearing: HearingState, name: str, title: str, body: Iterator[str]) -> str:
    """Returns the path in the workspace. A file that somebody has edited is left as it is."""
    case = hearing.state["title"]
    lines = [
        msg("# {0}: {1}", escaped(hearing.run), tr(term(title))),
        *(["", escaped(case)] if case else []),
        *body,
        "",
    ]
    folder = inside(root, os.path.join(root, hearing.folder))
    names = [f"{name}.md", *(f"{name}-{number}.md" for number in range(2, 10))]
    path = write_rendered(folder, names, hearing.run, join("\n", lines))
    if path is None:
        raise OversightError(
            msg("{0}/{1} and its other names are somebody else's files", folder, names[0])
        )
    return os.path.relpath(path, root)
