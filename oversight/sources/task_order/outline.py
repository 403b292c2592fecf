"""Splits hand-written Markdown into lines that know which headings and items they sit under."""

import re
import unicodedata
from textwrap import dedent
from typing import NamedTuple

from oversight.core.errors import OversightError
from oversight.i18n.message import msg
from oversight.views.observed.observation import Finding

MOST_LINES = 5000
LONGEST_LINE = 4000
DEEPEST = 32

# A line holds the lines after it that have a greater rank. Ranks 1 to 6 are `#` headings.
PLAIN_HEADING, LEAD_IN, PARAGRAPH, ITEM, ROW = 7, 8, 9, 10, 10**6

# Only the characters of words that the parser looks for.
_SIMPLIFIED = str.maketrans(
    "損時鐘個兩萬億試預務單編號標題誌識報終結總過額閾斷條約計長間輸產證據驗發檔歸執審簽復覆核戶禮書門關聯級離參"
    "後進無設許別調為準則數內費紅線歷舊隔響應員負責範圍詞語備註說稱狀態類項圖錄層觸達會議鍾壹貳異敗嘗輪從於滿絕與並",
    "损时钟个两万亿试预务单编号标题志识报终结总过额阈断条约计长间输产证据验发档归执审签复复核户礼书门关联级离参"
    "后进无设许别调为准则数内费红线历旧隔响应员负责范围词语备注说称状态类项图录层触达会议钟一二异败尝轮从于满绝与并",
)
_WITHDRAWN = re.compile(r"<!--.*?(?:-->|\Z)|~~[^~\n]{1,400}~~", re.S)
_HEADING = re.compile(r"(#{1,6})(?!#)\s*")
_BULLET = re.compile(r"(?:[-*+]\s+|[-•·●▪](?=[^\d-]))\s*(?:\[[ xX]\]\s*)?")
_ORDINAL = re.compile(r"(?:\d{1,3}(?:[)、]|\.(?!\d))|\(\d{1,3}\))\s*")
_SECTION = re.compile(r"(?:[一二三四五六七八九十]{1,3}[、.]|\d{1,2}(?:\.\d{1,2})+\.?\s)\s*")
_ONLY_BOLD = re.compile(r"(?:\*\*[^*]+\*\*|__[^_]+__|【[^】]+】)(?:\s*\([^()]*\))?:?")
_EMPHASIS = re.compile(r"\*\*+|`|(?<![\w/.-])(?:\*|_+)(?=\w)|(?<=\w)(?:\*|_+)(?![\w.*<{-])")
_CIRCLED = re.compile(r"^(\s*)[①-⑳]")
_RULE = re.compile(r"[-=|:+*_\s]+")


class Line(NamedTuple):
    number: int
    raw: str  # as written, for quoting
    text: str  # without its list marker and emphasis, in ordinary-width characters
    rank: int
    parents: tuple["Line", ...]  # innermost first; never the document's title
    cells: tuple[tuple[str, str], ...] = ()  # of a table row: (column heading, cell)

    @property
    def words(self) -> str:
        return folded(self.text)

    @property
    def label(self) -> str:
        """What the line says it is about: its words before a colon, or its first cell."""
        if self.cells:
            return folded(self.cells[0][1])
        return self.words if self.rank < PARAGRAPH else self.words.partition(":")[0]

    def warning(self, kind: str, why: str) -> Finding:
        return Finding(kind=kind, message=msg("{0}: {1}", why, self.quoted))

    @property
    def quoted(self) -> str:
        text = self.raw.strip()
        return msg("line {0} “{1}”", self.number, text if len(text) <= 200 else text[:200] + "…")


def folded(text: str) -> str:
    """The form in which keywords are matched: lower case, simplified characters."""
    return text.lower().translate(_SIMPLIFIED)


def outline(document: str) -> list[Line]:
    """The lines that say something. Raises OversightError past the limits on size."""
    rows = re.split(r"\r\n|\r|\n", document.removeprefix("\ufeff"))
    if len(rows) > MOST_LINES:
        raise OversightError(msg("it has more than {0} lines", f"{MOST_LINES:,}"))
    if long := [number for number, row in enumerate(rows, 1) if len(row) > LONGEST_LINE]:
        why = msg("line {0} is longer than {1} characters", long[0], f"{LONGEST_LINE:,}")
        raise OversightError(why)
    kept = _WITHDRAWN.sub(lambda gone: "\n" * gone[0].count("\n"), "\n".join(rows))
    plain = dedent("\n".join(map(_plain, kept.split("\n")))).split("\n")
    lines: list[Line] = []
    holders: list[Line] = []
    columns: list[str] = []
    fenced = False
    for index, row in enumerate(plain):
        text = row.strip()
        below = plain[index + 1].strip() if index + 1 < len(plain) else ""
        columns = columns if "|" in text else []
        fence = text.startswith(("```", "~~~"))
        fenced ^= fence
        if fence or not text or _RULE.fullmatch(text):
            continue
        if "|" in text and "|" in below and _RULE.fullmatch(below) and not columns:
            columns = _cells(text)
            if not any(map(str.isdigit, text)):  # else a table of facts that has no headings
                continue
        rank, text = (ROW, text) if columns or text[0] == "|" else _ranked(row, below, fenced)
        # A gap ends what a sentence with a colon introduced, unless nothing has followed it yet.
        gap = lines and lines[-1].number < index and lines[-1].rank != LEAD_IN
        closes = LEAD_IN if rank == PARAGRAPH and gap else rank
        holders = [holder for holder in holders if holder.rank < closes]
        if len(holders) > DEEPEST:
            raise OversightError(msg("line {0} is nested more than {1} deep", index + 1, DEEPEST))
        cells = _cells(text) if rank == ROW else []
        headed = tuple(zip([*columns, *[""] * len(cells)], cells, strict=False))
        line = Line(index + 1, rows[index], _bare(text), rank, tuple(reversed(holders)), headed)
        if rank > 1 or any(earlier.rank == 1 for earlier in lines):
            holders.append(line)
        lines.append(line)
    return lines


def _plain(row: str) -> str:
    row = unicodedata.normalize("NFKC", _CIRCLED.sub(r"\1- ", row)).expandtabs(4)
    row = re.sub(r"[\u200b-\u200f\u2060\ufeff\xad]", "", row)
    row = re.sub(r"^\s*(?:> ?)+(?![=\d])", "", row).replace("&nbsp;", " ").replace("\\_", "_")
    return re.sub(r"</?(?:b|strong|em|code)>", "", re.sub(r"<br ?/?>", "; ", row))


def _ranked(row: str, below: str, fenced: bool) -> tuple[int, str]:
    text = row.strip()
    depth = 2 * (len(row) - len(row.lstrip()))
    if not fenced and (marker := _HEADING.match(text)):
        title = text[marker.end() :].rstrip("# ")
        number = _SECTION.match(title) or _ORDINAL.match(title)
        return len(marker[1]), title[number.end() if number else 0 :]
    # Bullets straight after a numbered item belong to it, indented or not.
    for pattern, rank in ((_ORDINAL, ITEM), (_BULLET, ITEM + 1)):
        if marker := pattern.match(text):
            return rank + depth, text[marker.end() :]
    if depth > 2:
        return ITEM + 1 + depth, text
    if not fenced and re.fullmatch(r"={3,}|-{3,}", below) and ": " not in text:
        return (1 if below[0] == "=" else 2), text
    if marker := _SECTION.match(text):
        return PLAIN_HEADING, text[marker.end() :]
    if _ONLY_BOLD.fullmatch(text):
        return PLAIN_HEADING, text
    return (LEAD_IN if _bare(text).endswith(":") else PARAGRAPH), text


def _cells(text: str) -> list[str]:
    return [_bare(cell) for cell in text.strip("|").split("|")]


def _bare(text: str) -> str:
    return " ".join(_EMPHASIS.sub("", text).split())
