"""Reads an order's milestones and the files that mark each one as reached."""

import posixpath
import re
from typing import NamedTuple

from oversight.i18n.message import msg
from oversight.sources.task_order.outline import ITEM, PARAGRAPH, ROW, Line, folded
from oversight.views.observed.observation import Finding

MOST_DELIVERABLES = 200

_NUMERALS = "一二三四五六七八九十"
_OPENING = re.compile(
    rf"\W*(?:(?:milestone|里程碑)\s*#?m?|ms?-?)(\d{{1,2}}|[{_NUMERALS}])(?![\d.]\d|[a-z_])"
    r"(?!\s*[/、,~–-]\s*m\d)"
)
_NEXT_ON_LINE = re.compile(r"[;。,]\s*(?=[Mm]\d{1,2}\s*[:(])")
_SECTION = re.compile(r"milestone|checkpoint|里程碑|检查点")
_MARK = re.compile(
    r"done when|complete(?:d)? when|completion|definition of done|exit criteri|evidence|proof"
    r"|marker|完成标[志记准识]|完成条件|验收标志"
    r"|(?:deliverables?|outputs?|产出物?|交付物|输出|证据) ?:"
)
_INPUT = re.compile(
    r"\W*(?:inputs?|see|based on|depends on|reads?"
    r"|输入|参考|依赖|依据|见)(?![a-z])"
)
_FINAL_REPORT = re.compile(r"\breport\b|报告")
_REPORT_FILE = re.compile(r"report|summary|final|报告|总结")
_EXTENSIONS = (
    "md|markdown|txt|log|jsonl?|ya?ml|toml|[ct]sv|pdf|docx?|xlsx?|pptx?|html?|xml|png|jpe?g|svg"
    "|zip|gz|py|sh|sql|diff|patch|rst|ipynb|[jt]s"
)
_QUOTED_PATH = re.compile(r"`([^`\n]{1,200}\.[A-Za-z]\w{0,9})`")
_PATH = re.compile(
    rf"(?<![a-z\d_-])[\w./\\*<>{{}}~-]{{1,200}}?\.(?:{_EXTENSIONS})(?![a-z\d_]|\.[a-z])", re.I
)
_LINK = re.compile(r"\[[^\]]{0,200}\]\(([^()\s]{1,200})\)")
_URL = re.compile(r"https?://\S+")
_ALTERNATIVE = re.compile(r"\s*\(?(?:or|或者?)\s*")


class Deliverable(NamedTuple):
    """One thing that a milestone calls for."""

    paths: tuple[str, ...] = ()  # any one will do; may hold `*`; none if the order names no file
    final_report: bool = False  # the report whose name the order leaves open
    words: str = ""  # how the order describes something that is not a file


class Milestone(NamedTuple):
    id: str  # "M1"
    title: str
    deliverables: tuple[Deliverable, ...]


def is_milestone(line: Line) -> bool:
    return _OPENING.match(line.words) is not None


def read_milestones(lines: list[Line]) -> tuple[list[Milestone], list[Finding]]:
    numbers = {line.number for line in lines if _is_listed(line)}
    # `Milestone 1` needs no heading above it.
    numbers |= {line.number for line in lines if is_milestone(line) and _SECTION.match(line.words)}
    listed = [line for line in lines if line.number in numbers]
    bodies = _labelled(listed) or _unlabelled(listed) or _labelled(lines)
    if not bodies:
        section = next((line for line in lines if _SECTION.search(line.label)), None)
        why = msg("No milestones were found")
        why = msg("{0}: {1}", why, section.quoted) if section else msg("{0}.", why)
        return [], [Finding(kind="missing_milestones", message=why)]
    milestones, warnings = [], []
    room = MOST_DELIVERABLES
    for name, body in bodies.items():
        marked = [line for line in body if _is_marked(line)]
        deliverables = _deliverables(marked, strict=True)
        if not any(item.paths or item.final_report for item in deliverables):
            deliverables = _deliverables(body, strict=False)
        why = "" if deliverables else msg("names no file")
        if any(_escapes(path) for item in deliverables for path in item.paths):
            why = msg("names a file outside the workspace")
        elif len(deliverables) > room:
            why = msg("takes the order past {0} files", MOST_DELIVERABLES)
        if why:
            line = (marked or body)[0]
            warnings.append(line.warning("unreadable_milestone", msg("{0} {1}", name, why)))
            deliverables = []
        room -= len(deliverables)
        milestones.append(Milestone(name, _title(body[0]), tuple(deliverables)))
    return milestones, warnings


def _is_listed(line: Line) -> bool:
    """Whether the line is under a heading, or in a table, about milestones."""
    above = [folded(column) for column, _ in line.cells[:1]] + [p.label for p in line.parents]
    return any(map(_SECTION.search, above))


def _labelled(lines: list[Line]) -> dict[str, list[Line]]:
    """The lines of each milestone that is called M1, Milestone 1 or 里程碑一."""
    bodies: dict[str, list[Line]] = {}
    head, name = None, ""
    for line in (part for whole in lines for part in _parts(whole)):
        if opening := _OPENING.match(line.words):
            head, name = line, f"M{_NUMERALS.find(opening[1]) + 1 or int(opening[1])}"
        elif head and line.rank <= head.rank:
            continues = head.rank == PARAGRAPH or (ITEM <= head.rank < ROW and _is_marked(line))
            head = head if continues and line.rank == head.rank else None
        if head:
            bodies.setdefault(name, []).append(line)
    return bodies


def _unlabelled(lines: list[Line]) -> dict[str, list[Line]]:
    """Items or rows under a Milestones heading, numbered by their place."""
    lines = [line for line in lines if line.rank >= ITEM or line.rank <= 6]
    top = min((line.rank for line in lines), default=0)
    bodies: dict[str, list[Line]] = {}
    for line in lines:
        if line.rank == top or bodies:
            bodies.setdefault(f"M{len(bodies) + (line.rank == top)}", []).append(line)
    return bodies


def _parts(line: Line) -> list[Line]:
    """`M1: a.md; M2: b.md` is two milestones."""
    label, _, rest = line.text.partition(":")
    text = rest.strip() if _SECTION.search(folded(label)) and _OPENING.match(folded(rest)) else ""
    if line.cells or not (text or is_milestone(line)):
        return [line]
    return [line._replace(text=part) for part in _NEXT_ON_LINE.split(text or line.text)]


def _is_marked(line: Line) -> bool:
    above = [p.words for p in line.parents[:1] if p.text.endswith((":", "+", ",", "、"))]
    columns = [f"{folded(column)}:" for column, _ in line.cells]
    return any(_MARK.search(words) for words in (line.words, *above, *columns))


def _deliverables(lines: list[Line], strict: bool) -> list[Deliverable]:
    """With `strict`, the lines are a list of what is owed, so an entry that is no file counts."""
    found: list[Deliverable] = []
    for line in lines:
        text = _owed(line)
        follows_file = False
        for piece in text.split("+"):
            named = _files(piece, line)
            rest = folded(_PATH.sub("\0", piece))
            has_report = any(_REPORT_FILE.search(folded(p)) for item in named for p in item.paths)
            final = re.search(r"final report|(?:最终|总结|结项)报告", rest)
            found += named
            # In "the final report (OUTCOME.md)" the order does name it.
            final = None if final and re.match(r"\W{0,4}\0", rest[final.end() :]) else final
            if not has_report and (final or (strict and not named and _FINAL_REPORT.search(rest))):
                found.append(Deliverable(final_report=True))
            elif not named and strict and follows_file and piece.strip():
                found.append(Deliverable(words=piece.strip(" .。;:")))
            follows_file = rest.rstrip().endswith("\0")
    if any(_REPORT_FILE.search(folded(path)) for item in found for path in item.paths):
        found = [item for item in found if not item.final_report]
    return list(dict.fromkeys(found))


def _owed(line: Line) -> str:
    """The part of the line that can name what is to be produced."""
    if line.cells:
        cells = [(folded(c), cell) for c, cell in line.cells if not _INPUT.match(folded(c))]
        marked = [cell for column, cell in cells if _MARK.search(f"{column}:")]
        return " ; ".join(marked or [cell for _, cell in cells])
    mark = _MARK.search(line.words)
    owed = line.text[mark.end() :] if mark and _PATH.search(line.text, mark.end()) else line.text
    clauses = re.split(r"(?<=[;。])|(?=\()", _LINK.sub(r" \1 ", owed))
    return "".join(clause for clause in clauses if not _INPUT.match(folded(clause)))


def _files(text: str, line: Line) -> list[Deliverable]:
    text = _URL.sub(" ", text)
    spans = {}
    # Only backticks can show where a name with spaces or Chinese in it begins.
    for quoted in _QUOTED_PATH.findall(line.raw):
        if (start := text.find(quoted)) >= 0 and not text[start - 1 : start].endswith(("/", "_")):
            spans[start] = quoted
            text = text.replace(quoted, "\0" * len(quoted), 1)
    for match in _PATH.finditer(text):
        prose = re.match(r"[^\x00-\x7f]+(?=[A-Za-z])", match[0])
        skip = prose.end() if prose else 0
        spans[match.start() + skip] = match[0][skip:]
    found: list[Deliverable] = []
    end = 0
    for start, written in sorted(spans.items()):
        path = re.sub(r"<[^<>]*>|\{[^{}]*\}|YYYY-?MM-?DD", "*", written.replace("\\", "/"))
        earlier = found.pop().paths if found and _ALTERNATIVE.fullmatch(text[end:start]) else ()
        found.append(Deliverable((*earlier, posixpath.normpath(path))))
        end = start + len(written)
    return found


def _escapes(path: str) -> bool:
    return path.startswith(("/", "../", "~"))


def _title(head: Line) -> str:
    opening = _OPENING.match(head.words)
    rest = head.text[opening.end() if opening else 0 :]
    words = re.split(r"[):|;。]| [-–—→] ", rest.lstrip(" (:|-–—、."))[0].strip()
    return "" if _PATH.search(words) else words[:60]
