"""One simple command and its shell, as the module for its program sees them."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import TYPE_CHECKING, Self

from oversight.guard.call import Purpose, Reason
from oversight.guard.files import Files
from oversight.guard.findings import BREAK, UNKNOWN, Unreadable, in_folder, scoped, shown
from oversight.i18n.message import msg

if TYPE_CHECKING:
    from tree_sitter import Node

MOST_STEPS = 10_000
_LONGEST_OUTPUT = 1024 * 1024


class Stream:
    """What flows through a pipe, and the files that it came from."""

    def __init__(self, text: str, files: tuple[str, ...] = ()) -> None:
        self.text = text
        self.files = files


NOTHING = Stream("")


def joined(streams: Sequence[Stream]) -> Stream:
    if sum(len(stream.text) for stream in streams) > _LONGEST_OUTPUT:
        raise Unreadable(msg("prints more text than can be followed"))
    files = dict.fromkeys(file for stream in streams for file in stream.files)
    return Stream("".join(stream.text for stream in streams), tuple(files))


class Options:
    """Arguments as getopt reads them. `valued` lists the options that take a value."""

    def __init__(self, args: Sequence[str], valued: str = "", *, stop: bool = False) -> None:
        """With `stop`, options end at the first operand, as they do before a wrapped command."""
        self.given: list[tuple[str, str]] = []
        self.operands: list[str] = []
        takes_value, rest = valued.split(), iter(args)
        for arg in rest:
            if arg == "--":
                self.operands += rest
            elif arg == "-" or not arg.startswith("-"):
                self.operands += [arg, *rest] if stop else [arg]
            elif arg.startswith("--") or arg.partition("=")[0] in takes_value:
                name, equals, value = arg.partition("=")
                is_apart = not equals and name in takes_value
                self.given.append((name, next(rest, "") if is_apart else value))
            else:
                for end, letter in enumerate(arg[1:], 2):
                    if f"-{letter}" in takes_value:
                        self.given.append((f"-{letter}", arg[end:] or next(rest, "")))
                        break
                    self.given.append((f"-{letter}", ""))

    def values(self, names: str) -> list[str]:
        wanted = names.split()
        return [value for name, value in self.given if name in wanted]

    def has(self, names: str) -> bool:
        return bool(self.values(names))

    def value(self, names: str, default: str = "") -> str:
        return [default, *self.values(names)][-1]


class Shell(ABC):
    """What a command can see and change of the shell that runs it."""

    def __init__(self, files: Files, variables: dict[str, str], depth: int = 0) -> None:
        self.files = files
        self.findings = files.findings
        self.variables = variables  # without the runtimes' own, which `lookup` adds
        self._runtimes = files.paths.runtimes
        self.functions: dict[str, Node] = {}
        self.depth = depth
        self.earlier_folders: list[str] = []

    def fork(self, files: Files | None = None) -> Self:
        child = type(self)(self.files, dict(self.variables), self.depth)
        child.functions, child._runtimes = dict(self.functions), self._runtimes
        child.move(files or self.files)
        return child

    def move(self, files: Files) -> None:
        if files.paths is not self.files.paths or "HOME" not in self.variables:
            self.variables["HOME"] = files.paths.home
        self.files = files
        self.variables["PWD"] = files.cwd

    def lookup(self, name: str) -> str | None:
        value = self.variables.get(name)
        return self._runtimes.variables.get(name) if value is None else value

    def take_arguments(self, arguments: Sequence[str]) -> None:
        numbered = zip("123456789", [*arguments, *[""] * 9], strict=False)
        self.variables.update({**dict(numbered), **dict.fromkeys("@*", BREAK.join(arguments))})

    def spend(self, steps: int) -> None:
        self.findings.steps += steps
        if self.findings.steps > MOST_STEPS:
            why = msg("takes more than the {0} steps that can be followed", f"{MOST_STEPS:,}")
            raise Unreadable(why)

    @abstractmethod
    def script(self, text: str, stdin: Stream = NOTHING) -> Stream: ...

    @abstractmethod
    def run(self, argv: list[str], stdin: Stream, environment: dict[str, str]) -> Stream:
        """One command, with its words already expanded."""

    @abstractmethod
    def walk(self, node: "Node", stdin: Stream) -> Stream: ...


class Command:
    def __init__(
        self, shell: Shell, argv: list[str], stdin: Stream, environment: dict[str, str]
    ) -> None:
        self.shell = shell
        self.files = shell.files
        self.findings = shell.findings
        self.setting = shell.files.paths.setting
        self.program, *self.args = argv
        self.name = self.program.rpartition("/")[2].lower().removesuffix(".exe")
        self.stdin = stdin
        self.environment = environment  # set for this command alone

    def ask(self, reason: Reason, what: str, grant: str | None = None) -> None:
        """Unless it is given a class, a grant covers these very words in this folder."""
        self.findings.grant_names = "words" if grant is None else "class"
        if grant is None:
            from shlex import join

            grant = join([self.name, *self.args])
            if self.stdin.text:
                self.findings.may_grant = False
        self.findings.ask(reason, what, scoped(grant, self.scope()))

    def intend(self, purpose: Purpose | None, could_grant: bool) -> None:
        """Input rules out a grant on its words, but not one on a purpose that has read it."""
        findings = self.findings
        findings.intend(purpose)
        if purpose and could_grant and not (findings.may_grant or findings.is_muted):
            findings.may_grant, findings.asks[-1].grant = True, None

    def scope(self) -> tuple[str, str]:
        """What stands before and after a grant's class: the variables, and the folder."""
        settings = "".join(f"{name}={value} " for name, value in sorted(self.environment.items()))
        where = in_folder(self.files.cwd) if self.files.cwd != self.setting.root else ""
        folder = self.findings.folder
        is_redirected = self.files.is_here and folder != self.files.cwd
        if is_redirected and (UNKNOWN in folder or not self.files.paths.is_inside(folder)):
            where += msg(", for {0}", folder, context="grant")
        return settings, where

    def act_in(self, folder: str) -> None:
        """Where it takes effect, which an option may set apart from where it starts."""
        if self.files.is_here:
            self.findings.folder = self.files.at(folder).cwd

    def variable(self, name: str) -> str:
        """Empty unless this call sets it."""
        return self.environment.get(name, self.shell.variables.get(name, ""))

    def send_input(self) -> None:
        for path in self.stdin.files:
            self.files.send(path)

    def quoted(self, longest: int = 60) -> str:
        return f"`{shown(' '.join([self.name, *self.args]), longest)}`"

    def run(self, argv: list[str], files: Files | None = None) -> Stream:
        """A command that this one starts."""
        if not argv:
            return NOTHING
        shell = self.shell.fork(files or self.files)
        shell.functions.clear()
        return shell.run(argv, self.stdin, self.environment)

    def run_script(
        self, text: str, arguments: Sequence[str] = (), files: Files | None = None
    ) -> Stream:
        shell = self.shell.fork(files or self.files)
        shell.variables.update(self.environment)
        shell.take_arguments(arguments)
        return self.run_in(shell, text)

    def run_in(self, shell: Shell, text: str) -> Stream:
        if text.lstrip().startswith(UNKNOWN) and not text.strip("\0\1\2\3\n "):
            what = msg("has {0} run text that cannot be seen yet", self.name)
            self.findings.ask("uncertain", what)
            return NOTHING
        return shell.script(text, NOTHING if text == self.stdin.text else self.stdin)
