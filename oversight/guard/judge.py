"""The verdict on one tool call. A first cut: it knows only git push and our own commands."""

import shlex

from oversight.guard.call import Call, Setting, Verdict
from oversight.guard.grammar import parse

_AGENTS = {
    "start",
    "step",
    "reject",
    "fail",
    "ask",
    "wait",
    "spend",
    "note",
    "brief",
    "status",
    "log",
}


def judge(call: Call, setting: Setting) -> Verdict:
    if call.kind == "message" and call.recipient:
        return Verdict("ask", "external", f"Sends a message to {call.recipient}.")
    nodes, commands = [parse(call.command.encode(errors="replace"))], []
    while nodes:
        node = nodes.pop()
        nodes += reversed(node.children)
        if node.type == "command":
            commands.append(shlex.split((node.text or b"").decode()))
    ours = []
    for words in commands:
        if words[1:3] == ["-m", "oversight"]:
            words = words[2:]
        if words[0].endswith("oversight"):
            if not _AGENTS.intersection(words[1:4]):
                return Verdict("deny", None, "Uses a command that is the boss's.")
            ours.append(tuple(words[1:]))
    pushes = [words for words in commands if words[:2] == ["git", "push"]]
    if pushes:
        grantable = "git push to origin" if len(pushes) == 1 else None
        return Verdict("ask", "external", "Pushes commits to origin.", (), grantable, tuple(ours))
    is_lone = len(ours) == len(commands) == 1
    return Verdict("allow", None, "Nothing in it needs the boss.", (), None, tuple(ours), is_lone)
