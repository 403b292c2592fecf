"""Expands the shell's words as far as that can be done without running anything."""

import re

from tree_sitter import Node

from oversight.guard.command import NOTHING, Shell, Stream
from oversight.guard.findings import BREAK, OUTPUT, SECRET, UNKNOWN, Unreadable, is_secret_name
from oversight.i18n.message import msg

LONGEST_SCRIPT = 256 * 1024
MOST_WORDS = 2000

# Inside a word being expanded: the braces and commas that were not quoted.
_OPEN, _COMMA, _CLOSE = "\5", "\6", "\16"
MARKS = "\0\1\2\3\4\5\6\16"
_HIDING = str.maketrans("\0\1\2\3" + BREAK, "\ue000\ue001\ue002\ue003 ")
_SHOWING = str.maketrans("\ue000\ue001\ue002\ue003", "\0\1\2\3")
_BARE = str.maketrans("{,}", _OPEN + _COMMA + _CLOSE)
_PLAIN = str.maketrans(_OPEN + _COMMA + _CLOSE, "{,}")
_SPLIT = str.maketrans(" \t\n", BREAK * 3)
# The grammar leaves these as text in a heredoc, and in the operand of ${...}.
_LOOSE = r"\\([$`\\\n])|`((?:[^`\\]|\\.)*)`|\$\(((?:[^()]|\([^()]*\))*)\)|\$\{?(\w+)\}?"


def to_source(text: str) -> bytes:
    """A script that holds unknown text is parsed with private-use letters in place of the marks."""
    return text.translate(_HIDING).encode(errors="replace")


def _from_source(source: bytes) -> str:
    text = source.decode(errors="replace")
    return text if text.isascii() else text.translate(_SHOWING)


def text_of(node: Node) -> str:
    return _from_source(node.text or b"")


def fields(shell: Shell, nodes: list[Node]) -> list[str]:
    """The arguments that one word becomes."""
    joined = "".join(_part(shell, node, is_quoted=False) for node in nodes)
    if text_of(nodes[0]).lstrip().startswith("~"):
        joined = _with_home(shell, joined)
    words = [word for each in _braces(joined) for word in each.split(BREAK) if word]
    if len(words) > MOST_WORDS:
        raise Unreadable(msg("has a word that expands to more than {0}", f"{MOST_WORDS:,}"))
    return words or ([""] if text_of(nodes[0]) in ('""', "''") else [])


def value(shell: Shell, node: Node) -> str:
    """A word that is not split, such as the right side of an assignment."""
    if node.type == "array":
        return BREAK.join(word for item in node.named_children for word in fields(shell, [item]))
    text = _part(shell, node, is_quoted=True).translate(_PLAIN)
    return _with_home(shell, text) if text_of(node).startswith("~") else text


def heredoc(shell: Shell, body: Node, *, is_quoted: bool) -> str:
    return text_of(body) if is_quoted else _interpolated(shell, body, 0).replace(BREAK, " ")


def _substitute(shell: Shell, node: Node) -> str:
    text = text_of(node).strip()
    if text.startswith("`") and "\\`" in text:
        return shell.fork().script(text[1:-1].replace("\\`", "`")).text.rstrip("\n")
    return shell.walk(node, NOTHING).text.rstrip("\n")


def _as_file(shell: Shell, node: Node) -> str:
    """A name for `<(...)`, under which what it prints can be found."""
    is_input = text_of(node).startswith("<")
    output = shell.walk(node, NOTHING if is_input else Stream(OUTPUT))
    name = f"/dev/fd/{len(shell.findings.contents) + 63}"
    shell.findings.contents[name] = output.text
    return name


def look_inside(shell: Shell, node: Node) -> None:
    for child in node.named_children:
        shell.walk(child, NOTHING)


def _with_home(shell: Shell, word: str) -> str:
    user, slash, rest = word[1:].partition("/")
    home = shell.files.paths.home
    if user and home.rpartition("/")[2] != user:
        home = shell.files.cwd if user == "+" else f"/home/{user}"
    return home + slash + rest


def _part(shell: Shell, node: Node, *, is_quoted: bool) -> str:
    kind, text = node.type, text_of(node)
    if kind == "word":
        return _bare(shell, text.lstrip())
    if kind == "raw_string":
        return text[1:-1]
    if kind == "string":
        return _interpolated(shell, node, 1)
    if kind == "ansi_c_string":
        escaped = text[2:-1].encode("latin-1", "backslashreplace")
        plain = re.sub(rb"\\([^abfnrtvxuU0-7\\'\"])", rb"\\\\\1", escaped)
        return plain.decode("unicode_escape", "replace").translate(dict.fromkeys(range(7), 0))
    if kind in ("concatenation", "command_name", "translated_string"):
        parts = node.named_children if kind == "translated_string" else node.children
        return bounded("".join(_part(shell, part, is_quoted=is_quoted) for part in parts))
    if kind in ("simple_expansion", "expansion", "command_substitution"):
        result = _substitute(shell, node) if kind[0] == "c" else _variable(shell, node)
        return result if is_quoted else result.translate(_SPLIT)
    if kind == "process_substitution":
        return _as_file(shell, node)
    if kind in ("arithmetic_expansion", "brace_expression"):
        look_inside(shell, node)
        return "[0-9]*"
    if node.named_child_count:
        look_inside(shell, node)
        return UNKNOWN
    return text


def _bare(shell: Shell, text: str) -> str:
    if "\\" in text:
        pieces = re.split(r"(?s)\\(.)", text)
        return "".join(
            piece.strip("\n") if n % 2 else piece.translate(_BARE) for n, piece in enumerate(pieces)
        )
    return _loose(shell, text).translate(_BARE)


def _interpolated(shell: Shell, node: Node, quote: int) -> str:
    source, at, pieces = node.text or b"", quote, []

    def add_text(end: int) -> None:
        text = _from_source(source[at:end])
        pieces.append(_loose(shell, text.replace('\\"', '"') if quote else text))

    for child in node.named_children:
        if child.type not in ("string_content", "heredoc_content"):
            # The grammar counts the space before an expansion as part of it.
            written = child.text or b""
            add_text(child.end_byte - len(written.lstrip()) - node.start_byte)
            pieces.append(_part(shell, child, is_quoted=True))
            at = child.end_byte - node.start_byte
    add_text(len(source) - quote)
    return bounded("".join(pieces))


def _loose(shell: Shell, text: str) -> str:
    if "\\" not in text and "`" not in text and "$" not in text:
        return text

    def expand(match: re.Match[str]) -> str:
        escaped, ticked, enclosed, name = match.groups()
        if escaped:
            return escaped.strip("\n")
        if name:
            return _lookup(shell, name)
        return shell.fork().script(ticked or enclosed or "").text.rstrip("\n")

    return re.sub(_LOOSE, expand, text, flags=re.DOTALL)


def _lookup(shell: Shell, name: str) -> str:
    if (known := shell.lookup(name)) is None:
        return SECRET if is_secret_name(name) else UNKNOWN
    shell.spend(len(known) // 1000)
    return known


def _variable(shell: Shell, node: Node) -> str:
    parts = node.children[1:-1] if node.type == "expansion" else node.children[1:]
    if not parts or not parts[0].is_named:
        look_inside(shell, node)
        return "[0-9]*" if parts and parts[0].type == "#" else UNKNOWN
    name, _, index = text_of(parts[0]).partition("[")
    look_inside(shell, parts[0])
    known = _lookup(shell, name) if index in ("", "@]", "*]") else UNKNOWN
    if len(parts) == 1:
        return known
    operator = parts[1].type
    operand = "".join(_part(shell, part, is_quoted=True) for part in parts[2:]).translate(_PLAIN)
    if operator in (":-", "-", ":=", "="):
        is_program = node.parent is not None and node.parent.type == "command_name"
        return operand if is_program and shell.lookup(name) is None else known or operand
    if operator in (":?", "?"):
        return known
    if operator in ("%", "%%") and operand and UNKNOWN not in known:
        if known.endswith(operand):
            return known.removesuffix(operand)
        if operand == ".*" and "." in known:
            return known.rpartition(".")[0]
    return UNKNOWN


def _braces(word: str) -> list[str]:
    done: list[str] = []
    pending = [word]
    for _ in range(MOST_WORDS):
        if not pending:
            return done
        word = pending.pop()
        start = word.rfind(_OPEN)
        end = word.find(_CLOSE, start)
        if start < 0:
            done.append(word.translate(_PLAIN))
        elif end < 0 or _COMMA not in word[start:end]:
            rest = word[start + 1 :] if end < 0 else word[start + 1 :].replace(_CLOSE, "}", 1)
            pending.append(word[:start] + "{" + rest)
        else:
            choices = word[start + 1 : end].split(_COMMA)
            pending += (word[:start] + choice + word[end + 1 :] for choice in reversed(choices))
    raise Unreadable(msg("has a word that expands to more than {0}", f"{MOST_WORDS:,}"))


def bounded(text: str) -> str:
    if len(text) > LONGEST_SCRIPT:
        raise Unreadable(msg("builds a word of more than {0} characters", f"{LONGEST_SCRIPT:,}"))
    return text


def lines(nodes: list[Node]) -> list[list[list[Node]]]:
    """Commands, their words and each word's nodes, put right where the grammar differs from Bash.

    It splits a word at a backslash and newline, and joins on a line that starts with a backslash.
    """
    found: list[list[list[Node]]] = [[]]
    for previous, node in zip([None, *nodes], nodes, strict=False):
        gap = node.start_byte - previous.end_byte if previous else -1
        if text_of(node).startswith("\n"):
            found.append([[node]])
        elif previous and (gap == 0 or (gap == 2 and _is_continued(previous, node))):
            found[-1][-1].append(node)
        else:
            found[-1].append([node])
    return found


def _is_continued(previous: Node, node: Node) -> bool:
    return node.start_point.column == 0 and node.start_point.row == previous.end_point.row + 1
