"""Walks a shell script in the order in which it would run, keeping its folder and variables."""

import os
from collections.abc import Sequence

from tree_sitter import Node

from oversight.guard.call import Setting
from oversight.guard.command import NOTHING, Command, Shell, Stream, joined
from oversight.guard.files import Files
from oversight.guard.findings import BREAK, ENVIRONMENT, SECRET, UNKNOWN, Unreadable
from oversight.guard.shell import words
from oversight.guard.shell.dispatch import judge_command
from oversight.guard.shell.grammar import parse
from oversight.guard.shell.redirects import Redirects
from oversight.guard.shell.words import LONGEST_SCRIPT, MARKS, text_of
from oversight.i18n.message import msg

DEEPEST = 60

_ALTERNATIVES = ("elif_clause", "else_clause", "case_item")
_BRANCHES = ("if_statement", "case_statement", *_ALTERNATIVES)
_LOOPS = ("while_statement", "c_style_for_statement")
_SUBSHELLS = ("subshell", "command_substitution", "process_substitution")


class Walker(Shell):
    def script(self, text: str, stdin: Stream = NOTHING) -> Stream:
        if len(text) > LONGEST_SCRIPT:
            why = msg("is longer than the {0} characters that can be read", f"{LONGEST_SCRIPT:,}")
            raise Unreadable(why)
        self.spend(len(text) // 200)
        root = parse(words.to_source(text))
        if root.has_error and "<<" in text:
            from oversight.guard.shell.heredocs import parse_rewritten

            root = parse_rewritten(words.to_source(text)) or root
        if root.has_error:
            self.findings.ask("uncertain", msg("runs shell text that cannot be parsed"))
        return self.walk(root, stdin)

    def run(self, argv: list[str], stdin: Stream, environment: dict[str, str]) -> Stream:
        self._descend(1 + len(argv) // 4)
        try:
            if body := self.functions.get(argv[0]):
                self.findings.uncalled.pop(argv[0], None)
                inner = self.fork()
                del inner.functions[argv[0]]  # a call of itself is then an ordinary command
                inner.take_arguments(argv[1:])
                output = inner.walk(body, stdin)
                self._merge(inner, keep="123456789@*")
                return output
            return judge_command(Command(self, argv, stdin, environment))
        finally:
            self.depth -= 1

    def walk(self, node: Node, stdin: Stream, redirects: Sequence[Node] = ()) -> Stream:
        self._descend(1)
        is_loop = node.type in ("for_statement", *_LOOPS)
        self.findings.loops += is_loop
        try:
            is_in_background = (after := node.next_sibling) is not None and after.type == "&"
            return (self.fork() if is_in_background else self)._walk(node, stdin, redirects)
        finally:
            self.findings.loops -= is_loop
            self.depth -= 1

    def _walk(self, node: Node, stdin: Stream, redirects: Sequence[Node]) -> Stream:
        kind, children = node.type, node.named_children
        if kind == "redirected_statement":
            body = node.child_by_field_name("body")
            redirects = [*(child for child in children if child != body), *redirects]
            if body:
                return self.walk(body, stdin, redirects)
            return self._command([], stdin, redirects)
        if kind in ("command", "file_redirect"):
            return self._command(node.children if kind == "command" else [node], stdin, redirects)
        # The grammar hangs a last command's redirections on the whole list or pipeline.
        if kind == "list":
            return self._list(node, stdin, redirects)
        if kind in ("pipeline", "negated_command"):
            first_ask, first = len(self.findings.asks), len(self.findings.commands)
            for count, child in enumerate(children, 1):
                shell = self.fork() if kind == "pipeline" else self
                if child.type != "comment":
                    stdin = shell.walk(child, stdin, redirects if child == children[-1] else ())
                if self.findings.shows and len(self.findings.commands) - first == count:
                    self._withdraw_masked_reads(children[: count - 1], first_ask, first)
            return stdin
        if redirects:
            around = Redirects(self, redirects, stdin)
            return around.finish(self.walk(node, around.stdin))
        return self._statement(node, stdin)

    def _withdraw_masked_reads(self, feeding: list[Node], first_ask: int, first: int) -> None:
        from oversight.guard.shell.masking import withdraw_masked_reads

        texts = (text_of(node).replace("2>/dev/null", "").replace("2>&1", "") for node in feeding)
        if not any(">" in text for text in texts):
            withdraw_masked_reads(self.findings, first_ask, self.findings.commands[first:])

    def _statement(self, node: Node, stdin: Stream) -> Stream:
        kind, children = node.type, node.named_children
        if kind in _SUBSHELLS:
            inner = self.fork()
            return joined([inner.walk(child, stdin) for child in children])
        if kind in _BRANCHES or kind in _LOOPS:
            inner = self.fork()
            outputs = []
            for child in children:
                # One branch does not start in the folder where another ended.
                branch = inner.fork(self.files) if child.type in _ALTERNATIVES else inner
                outputs.append(branch.walk(child, stdin))
                inner._merge(branch)
            if kind in _LOOPS and self._differs_from(inner):
                self._merge(inner)
                again = self.fork()  # a later round sees what the first one changed
                outputs += [again.walk(child, stdin) for child in children]
            self._merge(inner)
            return joined(outputs)
        if kind == "for_statement":
            return self._for(node, stdin)
        if kind == "variable_assignment":
            name, value = self._assignment(node)
            self.variables[name] = value
        elif kind == "function_definition":
            self._define(text_of(children[0]), node.child_by_field_name("body") or children[0])
        elif kind == "unset_command":
            self.variables.update(dict.fromkeys(map(text_of, children), ""))
        elif kind == "declaration_command" and text_of(node).split()[1:] in ([], ["-p"], ["-x"]):
            return Stream(ENVIRONMENT)
        elif kind in ("string", "concatenation", "expansion"):
            words.value(self, node)
        else:
            return joined([self.walk(child, stdin) for child in children])
        return NOTHING

    def _define(self, name: str, body: Node) -> None:
        self.functions[name] = body
        self.findings.uncalled[name] = text_of(body)
        if f"{name}|{name}&" in "".join(text_of(body).split()):
            self.findings.ask("irreversible", msg("starts processes until the machine stops"))

    def _list(self, node: Node, stdin: Stream, redirects: Sequence[Node]) -> Stream:
        links = []
        while node.type == "list":
            links.append((node.children[1].type, node.named_children[-1]))
            node = node.children[0]
        outputs = [self.walk(node, stdin)]
        for operator, link in reversed(links):
            shell = self.fork() if operator == "||" else self
            outputs.append(shell.walk(link, stdin, redirects if link == links[0][1] else ()))
            self._merge(shell)
        return joined(outputs)

    def _for(self, node: Node, stdin: Stream) -> Stream:
        listed = node.children_by_field_name("value")
        values = [word for item in listed for word in words.fields(self, [item])]
        name, outputs = text_of(node.named_children[0]), []
        for value in dict.fromkeys(values or self.variables.get("@", UNKNOWN).split(BREAK)):
            self.variables[name] = value
            outputs.append(self.walk(node.named_children[-1], stdin))
        return joined(outputs)

    def _assignment(self, node: Node) -> tuple[str, str]:
        name, _, index = text_of(node.children[0]).partition("[")
        words.look_inside(self, node.children[0])
        given = node.child_by_field_name("value")
        value = words.value(self, given) if given else ""
        if node.children[1].type == "+=":
            between = BREAK if given and given.type == "array" else ""
            earlier = self.lookup(name)
            value = words.bounded((UNKNOWN if earlier is None else earlier) + between + value)
        if name.startswith("GIT_") or name.lower().endswith(("path", "proxy", "preload")):
            self.findings.may_grant = False  # the same words may now do something else
        return name, UNKNOWN if index else value

    def _command(self, parts: Sequence[Node], stdin: Stream, redirects: Sequence[Node]) -> Stream:
        own = [part for part in parts if part.type.endswith("_redirect")]
        first_ask, first = len(self.findings.asks), len(self.findings.commands)
        around = Redirects(self, [*own, *redirects], stdin)
        assignments = [part for part in parts if part.type == "variable_assignment"]
        environment = dict(map(self._assignment, assignments))
        rest = [p for p in parts if p not in own and p not in assignments and p.type != "comment"]
        outputs = [self.walk(part, around.stdin) for part in rest if part.type == "subshell"]
        rest = [part for part in rest if part.type != "subshell"]  # as in `time (...)`
        for line in words.lines([*rest, *around.arguments]):
            argv = [field for word in line for field in words.fields(self, word)]
            outputs.append(self.run(argv, around.stdin, environment) if argv else around.stdin)
        if self.findings.shows and len(self.findings.commands) == first + 1:  # fed by `<`
            self._withdraw_masked_reads([], first_ask, first)
        return around.finish(joined(outputs))

    def _differs_from(self, branch: Shell) -> bool:
        is_moved = branch.files.cwd != self.files.cwd
        return is_moved or any(self.lookup(name) != new for name, new in branch.variables.items())

    def _merge(self, branch: Shell, keep: str = "") -> None:
        """After code that may or may not have run, what it changed is no longer known."""
        if branch.files.cwd != self.files.cwd:
            self.move(self.files.at(UNKNOWN))
        for name, value in branch.variables.items():
            if self.lookup(name) != value and not (len(name) == 1 and name in keep):
                self.variables[name] = UNKNOWN
        self.functions.update(branch.functions)

    def _descend(self, steps: int) -> None:
        self.spend(steps)
        self.depth += 1
        if self.depth > DEEPEST:
            why = msg("is nested more than the {0} levels that can be followed", DEEPEST)
            raise Unreadable(why)


def judge_script(script: str, files: Files) -> None:
    if any(mark in script for mark in MARKS):
        files.findings.ask("uncertain", msg("has control characters in it"))
        script = script.translate(dict.fromkeys(map(ord, MARKS)))
    shell = Walker(files, _known_variables(files.paths.setting)).fork()
    printed = shell.script(script).text
    for body in list(files.findings.uncalled.values()):  # a later call may use it
        shell.fork().script(body)
    if ENVIRONMENT in printed:
        what = msg("prints environment variables, which may hold secrets")
        files.findings.ask("privacy", what, msg("printing environment variables"))
    elif SECRET in printed:
        files.findings.ask("privacy", msg("prints a variable that holds a secret"))


def _known_variables(setting: Setting) -> dict[str, str]:
    """The agent's environment is not ours, so only these are taken as known."""
    return {
        "TMPDIR": "/tmp",
        "XDG_CONFIG_HOME": os.path.dirname(setting.config_folder),
        "XDG_STATE_HOME": os.path.dirname(setting.state_folder),
        "XDG_CACHE_HOME": os.path.join(setting.home, ".cache"),
        "SHELL": "/bin/sh",
        **{name: name.lower() for name in ("PYTHON", "PIP", "CC", "CXX", "MAKE", "NODE", "CARGO")},
        "USER": os.path.basename(setting.home),
        **dict.fromkeys(("$", "!", "?", "RANDOM", "UID"), "[0-9]*"),
    }
