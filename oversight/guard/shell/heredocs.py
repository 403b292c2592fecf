"""Rewrites heredocs that the grammar cannot parse, such as `python - <<EOF 2>&1 | tail`.

It expects little after the delimiter. `< <(cat <<EOF ... EOF)` feeds the same text, and may
stand anywhere on a line.
"""

import re

from tree_sitter import Node

from oversight.guard.shell.grammar import parse

_OPERATOR = re.compile(rb"""(?<!<)<<(-?)[ \t]*(['"]?)(\w+)\2(?![^\s;&|<>)])""")


def parse_rewritten(source: bytes) -> Node | None:
    """None unless it now parses, and each `<<` really was a redirection and not quoted text."""
    rewritten, starts = bytearray(), []
    lines = iter(source.split(b"\n"))
    for line in lines:
        done = 0
        for operator in _OPERATOR.finditer(line):
            strips_tabs, _, delimiter = operator.groups()
            rewritten += line[done : operator.start()]
            starts.append(len(rewritten) + 2)
            rewritten += b"< <(cat " + operator[0] + b"\n"
            for text in lines:
                rewritten += text + b"\n"
                if (text.lstrip(b"\t") if strips_tabs else text) == delimiter:
                    break
            rewritten += b")"
            done = operator.end()
        rewritten += line[done:] + b"\n"
    root = parse(bytes(rewritten))
    found = (root.descendant_for_byte_range(start, start + 2) for start in starts)
    is_sound = not root.has_error and all(node and node.type == "<(" for node in found)
    return root if is_sound else None
