"""Whether the branch that a push starts from can be told from the call."""

import re

from oversight.guard.call import Act
from oversight.guard.findings import Findings
from oversight.guard.rules import names
from oversight.guard.rules.verbs import LOCAL_TOOLS, PACKAGE_MANAGERS, TASK_RUNNERS
from oversight.guard.shell.grammar import parse
from oversight.guard.shell.transparency import TRANSPARENT, TRANSPARENT_WITHOUT
from oversight.guard.shell.words import text_of, to_source

_STAYING = TRANSPARENT | LOCAL_TOOLS | set(TRANSPARENT_WITHOUT)  # on the branch that they find
_CHECKS = names("test lint check build fmt format vet typecheck clippy pytest")
_MOVING = ("checkout", "switch")
_OUT_OF_ORDER = r"\b(while|until|for|trap|xargs|watch|coproc)\b|\(\s*\)|(?<![&>])&(?![&>])"


def _stays(argv: list[str]) -> bool:
    name = argv[0].rpartition("/")[2]
    is_runner = name in TASK_RUNNERS or name in PACKAGE_MANAGERS or name in ("go", "cargo")
    tasks = [word for word in argv[1:] if word != "run" and not word.startswith("-")]
    return name in _STAYING or (is_runner and bool(_CHECKS.intersection(tasks[:1])))


def is_head_known(script: str, push: Act, findings: Findings) -> bool:
    last = max(n for n, argv in enumerate(findings.commands) if "push" in argv)
    return all(map(_stays, findings.commands[:last])) and _follows(script, push, findings.acts)


def _follows(script: str, push: Act, acts: list[Act]) -> bool:
    """Whether the push runs only if each checkout before it has worked, and before any other."""
    place = next(n for n, act in enumerate(acts) if act is push)
    moves = [n for n, act in enumerate(acts) if act.kind == "git" and act.words[0] in _MOVING]
    if moves and moves[-1] > place and re.search(_OUT_OF_ORDER, script):
        return False
    if not (earlier := [acts[n] for n in moves if n < place]):
        return True
    statements = [n for n in parse(to_source(script)).named_children if n.type != "comment"]
    node, links = statements[0], []
    while node.type in ("list", "redirected_statement", "pipeline"):
        if node.type == "list" and node.children[1].type != "&&":
            return False
        if node.type == "list":
            links.append(node.named_children[-1])
        elif node.type == "pipeline" and (links or node.children[0].type == "command"):
            break  # the grammar hangs a last command's pipe on the whole list
        node = node.children[0]
    plain = [text_of(link) for link in (*links, node) if link.type == "command"]
    seen = sum(bool(re.match(r"git (-C \S+ )?(checkout|switch) ", text)) for text in plain)
    is_here = all(act.path == push.path for act in earlier)
    return len(statements) == 1 and is_here and seen == len(moves)
