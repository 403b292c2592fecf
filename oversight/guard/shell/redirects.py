"""A command's redirections: what feeds it, and where its output goes."""

from collections.abc import Sequence

from tree_sitter import Node

from oversight.guard.command import NOTHING, Shell, Stream, joined
from oversight.guard.findings import ENVIRONMENT, OUTPUT, UNKNOWN, shown
from oversight.guard.shell import words
from oversight.guard.shell.words import text_of
from oversight.i18n.message import msg


class Redirects:
    def __init__(self, shell: Shell, nodes: Sequence[Node], stdin: Stream) -> None:
        self._shell = shell
        self._files = shell.files
        self.stdin = stdin
        self.arguments: list[Node] = []  # the grammar files later arguments under a redirection
        self._targets: list[tuple[str, bool, bool]] = []  # path, replaces, takes standard output
        self._sequels: list[Node] = []  # and the rest of a heredoc's first line under the heredoc
        for node in nodes:
            self._take(node)

    def finish(self, output: Stream) -> Stream:
        for word, replaces, takes_output in self._targets:
            content = output.text if takes_output else OUTPUT
            if ENVIRONMENT in content and word != "/dev/null":
                what = msg("saves every environment variable in {0}", shown(word))
                self._files.findings.ask("privacy", what)
            self._files.write(word, content, replaces=replaces)
        if any(takes_output for _, _, takes_output in self._targets):
            output = NOTHING
        for node in self._sequels:
            if node.type == "pipeline" and not node.children[0].is_named:
                output = self._shell.walk(node, output)
            else:
                output = joined([output, self._shell.walk(node, NOTHING)])
        return output

    def _take(self, node: Node) -> None:
        if node.type == "file_redirect":
            self._take_file(node)
        elif node.type == "herestring_redirect":
            self.stdin = Stream(words.value(self._shell, node.named_children[-1]) + "\n")
        elif node.type == "heredoc_redirect":
            self._take_heredoc(node)
        else:
            self._sequels.append(node)

    def _take_heredoc(self, node: Node) -> None:
        is_quoted = False
        for index, child in enumerate(node.children):
            if child.type == "heredoc_start":
                is_quoted = any(quote in text_of(child) for quote in "'\"\\")
            elif child.type == "heredoc_body":
                self.stdin = Stream(words.heredoc(self._shell, child, is_quoted=is_quoted))
            elif node.field_name_for_child(index) == "argument":
                self.arguments.append(child)
            elif child.is_named and child.type not in ("heredoc_end", "file_descriptor"):
                self._take(child)

    def _take_file(self, node: Node) -> None:
        operator = next((child.type for child in node.children if not child.is_named), "")
        destinations = node.children_by_field_name("destination")
        if operator.endswith("-"):
            self.arguments += destinations
            return
        self.arguments += destinations[1:]
        for word in words.fields(self._shell, destinations[:1]) if destinations else ():
            if operator.endswith("&") and (word.isdigit() or word == "-"):
                continue
            if word.startswith(("/dev/tcp/", "/dev/udp/")):
                self._connect(word.split("/")[3])
            elif operator == "<":
                self._files.read(word)
                path = self._files.path(word)
                is_pipe = path.startswith("/dev/fd/")
                self.stdin = Stream(self._files.content(path), () if is_pipe else (path,))
            else:
                descriptor = node.child_by_field_name("descriptor")
                takes_output = descriptor is None or text_of(descriptor) == "1"
                self._targets.append((word, ">>" not in operator, takes_output))

    def _connect(self, host: str) -> None:
        from oversight.guard.hosts import is_trusted

        self._files.findings.is_opaque = True
        if UNKNOWN in host or not is_trusted(host, self._files.paths.setting):
            self._files.findings.ask("external", msg("opens a raw connection to {0}", shown(host)))
