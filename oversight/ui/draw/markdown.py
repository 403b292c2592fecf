"""Markdown as lines.

Text passes through `line` after the parser has decoded its entities, so `&#x202e;` is spelled out
like the character itself. A link is only text with its address beside it, and HTML is only text.
"""

from collections.abc import Sequence
from itertools import groupby

from markdown_it import MarkdownIt
from markdown_it.tree import SyntaxTreeNode as Node

from oversight.i18n.text import visible
from oversight.ui.text.lines import (
    BLANK,
    Line,
    cells,
    fit,
    gap,
    join,
    line,
    paragraphs,
    styled,
    wrap,
)

_INLINE_STYLES = {"strong": "bold", "em": "italic", "s": "strike", "link": "underline"}
# The parser drops whatever is nested deeper than its limit, so such a file is shown as it is.
_DEEPEST = 18


def render(text: str, width: int, *, keeps_breaks: bool = False) -> list[Line]:
    """With `keeps_breaks` each line of a paragraph stays one, as in a chat."""
    parser = MarkdownIt("commonmark", {"html": False, "inline_definitions": True})
    tokens = parser.enable(["table", "strikethrough"]).parse(visible(text, multiline=True))
    for part in (part for token in tokens if keeps_breaks for part in token.children or ()):
        part.type = "hardbreak" if part.type == "softbreak" else part.type
    if all(token.level < _DEEPEST for token in tokens):
        try:
            return _blocks(Node(tokens).children, width)
        except RecursionError:
            pass
    return paragraphs(text, width)


def _blocks(nodes: Sequence[Node], width: int, *, tight: bool = False) -> list[Line]:
    rows: list[Line] = []
    for node in nodes:
        if rows and not tight:
            rows.append(BLANK)
        rows += _block(node, max(width, 4))
    return rows


def _block(node: Node, width: int) -> list[Line]:
    match node.type:
        case "heading":
            style = "bold accent" if node.tag in ("h1", "h2") else "bold"
            return wrap(_inline(node, style + (" underline" if node.tag == "h1" else "")), width)
        case "bullet_list" | "ordered_list":
            return _list(node, width)
        case "blockquote":
            return [line("▎ ", "muted") + row for row in _blocks(node.children, width - 2)]
        case "fence" | "code_block":
            code = paragraphs(node.content.removesuffix("\n"), width - 2)
            return [styled(fit(gap() + row, width), "raised") for row in code]
        case "paragraph":
            parts = groupby(node.children[0].children, lambda part: part.type == "hardbreak")
            lines = (join(map(_inline, each), BLANK) for is_break, each in parts if not is_break)
            return [row for each in lines for row in wrap(each, width)]
        case "hr":
            return [line("─" * width, "border")]
        case "table":
            return _table(node, width)
        case "definition":
            return wrap(line("[{label}]: {url} {title}".format_map(node.meta), "muted"), width)
    return wrap(_inline(node), width)


def _list(node: Node, width: int) -> list[Line]:
    rows: list[Line] = []
    for item in node.children:
        mark = line(f"{item.info}. " if node.type == "ordered_list" else "• ", "accent")
        first, *rest = _blocks(item.children, width - cells(mark), tight=True) or [BLANK]
        rows += [mark + first, *(gap(cells(mark)) + row for row in rest)]
    return rows


def _table(node: Node, width: int) -> list[Line]:
    table = [
        [_inline(cell, "bold" if cell.type == "th" else "") for cell in row.children]
        for part in node.children
        for row in part.children
    ]
    widths = [max(2, min(width, max(map(cells, column)))) for column in zip(*table, strict=True)]
    room = width - 3 * (len(widths) - 1)
    bar = line(" │ ", "border")
    if room < 4 * len(widths):
        return [part for row in table for part in wrap(join(row, bar), width)]
    while sum(widths) > room:
        widths[widths.index(max(widths))] -= 1
    rows: list[Line] = []
    for row in table:
        wrapped = [(wrap(cell, w), w) for cell, w in zip(row, widths, strict=True)]
        for y in range(max(len(cell) for cell, _ in wrapped)):
            rows.append(join((fit(c[y] if y < len(c) else BLANK, w) for c, w in wrapped), bar))
        if row is table[0]:
            rows.append(line("─┼─".join("─" * w for w in widths), "border"))
    return rows


def _inline(node: Node, style: str = "") -> Line:
    match node.type:
        case "text":
            return line(node.content, style)
        case "code_inline":
            return line(node.content, f"{style} raised")
        case "softbreak" | "hardbreak":
            return gap()
    style = f"{style} {_INLINE_STYLES.get(node.type, '')}"
    text = tuple(span for child in node.children for span in _inline(child, style))
    if node.type in ("link", "image"):
        address = node.attrs.get("href") or node.attrs.get("src") or ""
        text += line(f" <{address}>", "muted")
    return text
