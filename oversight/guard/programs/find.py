"""Programs that find files and run a command on each. What they find is kept as a pattern."""

import os
import re
from fnmatch import fnmatchcase
from itertools import pairwise

from oversight.guard.command import NOTHING, Command, Options, Stream, joined
from oversight.guard.files.paths import is_within
from oversight.guard.findings import UNKNOWN
from oversight.guard.rules.paths import WORKSPACE_FOLDER
from oversight.i18n.message import msg

_RUNNING = ("-exec", "-execdir", "-ok", "-okdir")
_NAMING = ("-name", "-iname", "-path", "-ipath", "-wholename")
_EDITORS = ("sed", "gsed", "perl", "ruby", "awk", "gawk")
_XARGS_VALUED = "-I -J -n -P -L -d -s -E -a -j --jobs --max-args --max-procs --delimiter --arg-file"


def find(command: Command) -> Stream:
    args = [arg for arg in command.args if arg not in ("-H", "-L", "-P")]
    count = next((n for n, arg in enumerate(args) if arg[:1] in "-(!"), len(args))
    starts, tests, actions = args[:count] or ["."], [], []
    rest = iter(args[count:])
    for arg in rest:
        if arg in _RUNNING:
            action = []
            while (word := next(rest, ";")) not in (";", "+"):
                action.append(word)
            actions.append(action)
        elif arg in ("-fprint", "-fprint0", "-fprintf", "-fls"):
            command.files.write(next(rest, ""), replaces=True)
        else:
            tests.append(arg)
    found = [os.path.join(start, name) for start in starts for name in _sought(tests)]
    for path in found if "-delete" in tests else ():
        if "-empty" in tests:
            command.files.write(path)
        else:
            command.files.delete(path, deep=True)
    outputs = [_act(command, action, path, tests) for action in actions for path in found]
    return joined(outputs) if actions else Stream("".join(f"{path}\n" for path in found))


def _act(command: Command, action: list[str], found: str, tests: list[str]) -> Stream:
    writes, path = command.findings.writes, command.files.path(found)
    before = len(writes)
    if {"-execdir", "-okdir"}.intersection(command.args):
        beside = command.files.at(os.path.dirname(path))
        output = command.run([word.replace("{}", path) for word in action], beside)
    else:
        output = command.run([word.replace("{}", found) for word in action])
    is_edited = path in writes[before:] and os.path.basename(action[0]) in _EDITORS
    if is_edited and _may_be_a_journal(command, path, tests):
        command.findings.may_grant = False
        command.ask("irreversible", msg("edits files in bulk and with them oversight's own record"))
    return output


def _may_be_a_journal(command: Command, pattern: str, tests: list[str]) -> bool:
    """Unlike a shell's wildcard, `find` goes into hidden folders unless it is told not to."""
    start, _, name = pattern.partition("/**/")
    is_around = is_within(command.setting.root, start or "/")
    is_narrowed = any(
        (test in _NAMING and (WORKSPACE_FOLDER in value or value.endswith((".*", ".*/*"))))
        or (test == "-maxdepth" and value in ("0", "1"))
        or test in ("-regex", "-iregex")
        for test, value in pairwise(tests)
    )
    return is_around and not is_narrowed and fnmatchcase("journal.jsonl", name)


def _sought(tests: list[str]) -> list[str]:
    """The names in each alternative; one that names nothing may find anything."""
    alternatives: list[list[str]] = [[]]
    for n, test in enumerate(tests):
        if test in ("-o", "-or"):
            if tests[n - 1] == "-prune":
                alternatives.clear()
            alternatives.append([])
        elif test in _NAMING and tests[n - 1 : n] not in (["!"], ["-not"]):
            alternatives[-1] += (name.removeprefix("./") for name in tests[n + 1 : n + 2])
    return [f"**/{names[-1].lstrip('/')}" if names else "**/*" for names in alternatives]


def fd(command: Command) -> Stream:
    args, running = command.args, ("-x", "-X", "--exec", "--exec-batch")
    count = next((n for n, arg in enumerate(args) if arg in running), len(args))
    options = Options(args[:count], "-e --extension -t --type -E --exclude -d --max-depth")
    name = "".join(options.operands[:1]).strip("^$").replace("\\", "")
    if extension := options.value("-e --extension"):
        name = f"*.{extension}"
    found = [
        f"{start}/**/{(name.strip('.') and name) or '*'}" for start in options.operands[1:] or "."
    ]
    if action := args[count + 1 :]:
        return _run_on(command, action, found, "{}" if "{}" in " ".join(action) else "")
    return Stream("".join(f"{path}\n" for path in found))


def xargs(command: Command) -> Stream:
    options = Options(command.args, _XARGS_VALUED, stop=True)
    action, text = options.operands, command.stdin.text
    mark = options.value("-I -J --replace") or ("{}" if "{}" in " ".join(action) else "")
    is_parallel = command.name == "parallel"
    if not text or options.has("-a --arg-file"):
        items = [UNKNOWN]
    elif mark or is_parallel or options.has("-0 --null -d --delimiter"):
        parted = text.replace("\\0", "\n").replace(options.value("-d --delimiter") or "\n", "\n")
        items = [line.strip() for line in parted.split("\n") if line.strip()]
    else:
        items = ["".join(parts) for parts in re.findall(r"""'([^']*)'|"([^"]*)"|(\S+)""", text)]
    if ":::" in action:
        action, items = action[: action.index(":::")], action[action.index(":::") + 1 :]
    if is_parallel and len(action) < 2:
        script = "".join(action) + " {}" * (not mark)
        return joined([command.run_script(script.replace(mark or "{}", item)) for item in items])
    if not mark and (is_parallel or options.value("-n --max-args -L") == "1"):
        action, mark = [*(action or ["echo"]), "{}"], "{}"
    return _run_on(command, action or ["echo"], items, mark)


def _run_on(command: Command, action: list[str], items: list[str], mark: str) -> Stream:
    command.stdin = NOTHING
    if not mark:
        return command.run([*action, *items])
    command.findings.loops += 1
    outputs = [command.run([word.replace(mark, item) for word in action]) for item in items]
    command.findings.loops -= 1
    return joined(outputs)
