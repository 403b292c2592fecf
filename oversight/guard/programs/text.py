"""Programs that print, search and filter text."""

import os
import re

from oversight.guard.command import NOTHING, Command, Options, Stream, joined
from oversight.guard.findings import ENVIRONMENT, OUTPUT, SECRET, UNKNOWN, is_secret_name
from oversight.guard.rules import names

_SEARCH_VALUED = """-e --regexp -f --file -A -B -C -m --max-count -g --glob --include --exclude
    --exclude-dir -t --type --type-not --context --max-depth --pre --ignore-dir"""
_READER_VALUED = {
    "sort": "-o --output -k -t -S -T",
    "cut": "-d -f -c",
    "head": "-n -c",
    "tail": "-n -c",
    "uniq": "-f -s -w",
    "xxd": "-c -g -l -s -o -n -len -cols",
    "iconv": "-f -t -o --output",
    "base64": "-w -o --output",
    "tree": "-o -L -I -P",
}
_KEEPING_LINES = ("head", "tail", "sort", "uniq", "tac")
_SECRET_HINTS = ("key", "token", "secret", "pass", "cred", "auth", "aws", "api")
# How the names of variables that set up a shell, a language or a tool begin, and how the names of
# plain settings end. A search for any other, such as a vendor's name, may find a credential.
_PLAIN_BEGINNINGS = names("""
    path home user logname shell shlvl term color colorterm columns language lang lc tz pwd tmp
    tmpdir temp editor visual pager display wayland xdg dbus ssh tmux zellij wsl host proxy http
    https py pyenv virtual venv conda pip uv node nvm pnpm bun deno go cgo cargo rustup java jdk jvm
    gradle maven android ruby gem cc cxx rust ld dyld pkg cmake cuda nvidia omp git ci debug log
    port mise asdf direnv homebrew ssl locale zsh bash iterm vscode oversight
""")
_PLAIN_ENDINGS = names("""
    path dir home root env model mode level port host region profile version proxy debug flags opts
    options file enabled timeout id name color registry
""")


def ls(command: Command) -> Stream:
    folders = Options(command.args).operands or ["."]
    listed = [
        os.path.join(word, "*") if os.path.isdir(command.files.path(word)) else word
        for word in folders
    ]
    return Stream("\n".join(listed) + "\n")


def echo(command: Command) -> Stream:
    args = command.args
    if command.name == "echo":
        has_flags = bool(args) and args[0] in ("-n", "-e", "-ne", "-en", "-E")
        text = " ".join(args[has_flags:]) + "\n"
    elif args[:1] == ["-v"]:
        command.shell.variables.update(dict.fromkeys(args[1:2], UNKNOWN))
        return NOTHING
    else:
        text = _formatted(args[0], args[1:]) if args else ""
    text = text.replace("\\n", "\n").replace("\\t", "\t")
    is_encoded = "\\x" in text or "\\0" in text or "\\1" in text
    return Stream(text + OUTPUT if is_encoded else text)


def yes(command: Command) -> Stream:
    return Stream(f"{' '.join(command.args) or 'y'}\n")


def _formatted(form: str, values: list[str]) -> str:
    pieces, text = re.split(r"%[-0-9.]*[sbdq]", form), ""
    if len(pieces) == 1:
        return form
    for start in range(0, len(values) or 1, len(pieces) - 1):
        filling = [*values[start : start + len(pieces) - 1], *[""] * len(pieces)]
        text += "".join(piece + value for piece, value in zip(pieces, filling, strict=False))
    return text


def cat(command: Command) -> Stream:
    streams = []
    for word in Options(command.args).operands or ["-"]:
        if word == "-":
            streams.append(command.stdin)
        else:
            command.files.read(word)
            path = command.files.path(word)
            streams.append(Stream(command.files.content(path), (path,)))
    return joined(streams)


def reader(command: Command) -> Stream:
    options = Options(command.args, _READER_VALUED.get(command.name, ""))
    if command.name in ("sort", "iconv", "base64", "tree"):
        for target in options.values("-o --output"):
            command.files.write(target)
    if command.name in ("uniq", "xxd") and len(options.operands) > 1:
        command.files.write(options.operands.pop())
    if command.name == "tree":
        return Stream(OUTPUT)
    operands = [] if command.name == "tr" else options.operands
    is_deep = command.name == "diff" and options.has("-r")
    output = _filtered(command, operands, deep=is_deep)
    return command.stdin if command.name in _KEEPING_LINES and not operands else output


def _filtered(command: Command, words: list[str], *, deep: bool = False) -> Stream:
    """Unknown text, which still holds any secret that went in."""
    for word in words:
        command.files.read(word, deep=deep)
    kept = "".join(mark for mark in (SECRET, ENVIRONMENT) if mark in command.stdin.text)
    return Stream(OUTPUT + kept, (*command.stdin.files, *map(command.files.path, words)))


def search(command: Command) -> Stream:
    options = Options(command.args, _SEARCH_VALUED)
    patterns, targets = options.values("-e --regexp"), options.operands
    if not options.has("-e --regexp -f --file --files"):
        patterns, targets = targets[:1], targets[1:]
    for program in options.values("--pre"):
        command.run([program, UNKNOWN])
    if options.has("-l -L -q -c --files-with-matches --quiet --count"):  # these show no contents
        command.findings.reads += [command.files.path(p) for p in targets if UNKNOWN not in p]
    if options.has("-l -L --files --files-with-matches"):
        return Stream("".join(f"{each}/**/*\n" for each in targets or ["."]))
    is_deep = options.has("-r -R --recursive") or command.name in ("rg", "ag", "ack")
    if options.has("-q --quiet -c --count"):
        return Stream(OUTPUT)
    wanted = " ".join(patterns).lower()
    is_hunting = is_secret_name(wanted.rstrip("=")) or any(hint in wanted for hint in _SECRET_HINTS)
    if ENVIRONMENT in command.stdin.text:
        is_hunting = is_hunting or not _finds_plain_variables(patterns)
    if not (is_hunting or options.has("-v") or len(wanted) < 2):
        command.stdin = Stream(OUTPUT, command.stdin.files)
    if is_deep and not targets and not command.stdin.text:
        targets = ["."]
    narrowed = [name for name in options.values("--include -g --glob") if name[:1] != "!"]
    for name in [*narrowed, *options.values("-f --file")]:
        command.files.read(name if name.strip("*") else ".")
    return _filtered(command, targets, deep=is_deep)


def _finds_plain_variables(patterns: list[str]) -> bool:
    def is_plain(name: str) -> bool:
        first, last = name.partition("_")[0], name.rpartition("_")[2]
        is_joined = name.startswith("python") or name.endswith(("path", "root", "flags", "proxy"))
        return is_joined or last in _PLAIN_ENDINGS or first in _PLAIN_BEGINNINGS

    # A whole name is as good as `printenv NAME`.
    text = re.sub(r"\w+=|\\\w|\[[^]]*\]", " ", " ".join(patterns).lower())
    sought = [name.strip("_") for name in re.findall(r"\w+", text)]
    return all(map(is_plain, sought)) and bool(sought or re.search(r"\w=", " ".join(patterns)))


def query(command: Command) -> Stream:
    options = Options(command.args, "--arg --argjson --indent -o")
    operands = options.operands[len(options.values("--arg --argjson")) :]
    if operands[:1] in (["e"], ["eval"]):
        operands = operands[1:]
    if options.has("-i --inplace --in-place"):
        for word in operands[1:]:
            command.files.write(word)
        return NOTHING
    if operands[:1] in (["env"], ["$ENV"]):
        return Stream(ENVIRONMENT)
    return _filtered(command, operands[1:])


def sed_parts(args: list[str]) -> tuple[Options, list[str], list[str]]:
    """Its options, scripts and files. A backup's ending is the value of `--in-place`."""
    plain: list[str] = []
    for arg in filter(None, args):  # BSD's `-i ''` has no ending
        flags, edits, ending = arg.partition("i")
        if edits and flags.rstrip("nErsuz") == "-":
            plain.append(f"--in-place={ending}")
        elif plain[-1:] == ["--in-place="] and arg[0] == "." and arg[1:].isalpha():
            plain[-1] += arg  # BSD's `-i .bak`
        else:
            plain.append(arg)
    options = Options(plain, "-e --expression -f --file -l")
    if options.has("-e --expression -f --file"):
        return options, options.values("-e --expression"), options.operands
    return options, options.operands[:1], options.operands[1:]


def sed(command: Command) -> Stream:
    options, scripts, targets = sed_parts(command.args)
    for script in scripts:
        if "w " in script and (saved := re.search(r"(?:^|[;/\d$]g?)w (\S+)$", script)):
            command.files.write(saved[1])
        if script.lstrip("0123456789$").startswith("e "):
            command.run_script(script.partition("e ")[2])
    if not options.has("--in-place"):
        return _filtered(command, targets)
    for word in targets:
        command.files.write(word)
        if ending := options.value("--in-place"):
            command.files.write(word + ending)
    return NOTHING


def awk(command: Command) -> Stream:
    options = Options(command.args, "-F -v -f -i")
    has_file = options.has("-f")
    program = "" if has_file else "".join(options.operands[:1])
    targets = options.operands[not has_file :]
    if "system" in program or "|" in program:
        started = r'system\s*\(\s*(?:"([^"]*)"\s*(\))?)?|print[^;}"]*\|\s*"([^"]*)"'
        for text, end, piped in re.findall(started, program):
            command.run_script(piped or (text if end else text + UNKNOWN))
    if ">" in program:
        for target in re.findall(r'print[^;}]*>\s*"([^"]+)"', program):
            command.files.write(target)
    for word in targets if options.value("-i") == "inplace" else ():
        command.files.write(word)
    return _filtered(command, targets)
