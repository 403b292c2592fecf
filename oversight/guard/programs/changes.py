"""Programs that create, change, move and delete files."""

import os
import re

from oversight.guard.call import Call
from oversight.guard.command import NOTHING, Command, Options, Stream
from oversight.guard.files.paths import has_wildcard, is_within
from oversight.guard.findings import OUTPUT, UNKNOWN
from oversight.guard.patches import as_write
from oversight.i18n.message import msg

_COMPRESSED = {"gzip": ".gz", "gunzip": ".gz", "bzip2": ".bz2", "xz": ".xz", "zstd": ".zst"}
_PATCHED = r"(?m)^(?:\+\+\+|---) (?:[ab]/)?([^\t\n]+)"


def remove(command: Command) -> Stream:
    name = command.name
    options = Options(command.args, "-n -s" if name == "shred" else "")
    is_deep = options.has("-r -R") or name in ("rimraf", "del-cli")
    is_deep = is_deep or any("--recursive".startswith(option) for option, _ in options.given)
    for word in options.operands:
        if name in ("rmdir", "trash", "trash-put"):  # nothing is lost
            command.files.write(word, whole=True)
        else:
            command.files.delete(word, deep=is_deep, for_good=name in ("shred", "srm"))
    return NOTHING


def copy(command: Command) -> Stream:
    valued = "-t --target-directory -S" + " -m -o -g" * (command.name == "install")
    options, files = Options(command.args, valued), command.files
    sources, target = options.operands[:-1], "".join(options.operands[-1:])
    if folder := options.value("-t --target-directory"):
        sources, target = options.operands, folder + "/"
    elif command.name == "ln" and not sources:
        sources, target = [target], "."
    if command.name == "install" and options.has("-d"):
        return create(command)
    for source in sources:
        if command.name == "mv":
            _move_away(command, source, target)
        else:
            files.read(source, deep=True)
        if command.name == "ln" and files.paths.guarded(files.path(source), whole=True):
            files.write(source, whole=True)  # a second name is a way to change it
        if command.name == "ln" and options.has("-n -h -T") and os.path.islink(files.path(target)):
            files.write(target, whole=True)  # the link is replaced, and not entered
        else:
            keeps = options.has("-n --no-clobber")
            path = put_copy(command, source, target, is_many=len(sources) > 1, keeps=keeps)
            if command.name == "mv":
                is_careful = keeps or options.has("-i --interactive -b --backup")
                _note_move(command, source, path, may_replace=not is_careful)
            elif command.name == "cp" and not os.path.lexists(path):
                command.findings.filled.add(path)  # reading its source has been judged
    return NOTHING


def put_copy(
    command: Command, source: str, target: str, *, is_many: bool = False, keeps: bool = False
) -> str:
    """Put a copy of `source` at `target`, or in it if that is a folder, and say where it is."""
    files = command.files
    is_folder = is_many or target.endswith("/") or _is_folder(command, files.path(target))
    if is_folder or os.path.basename(target) in files.paths.runtimes.by_folder:
        target = os.path.join(target, os.path.basename(source))
    files.write(target, files.content(files.path(source)), replaces=not keeps, whole=True)
    return files.path(target)


def _is_folder(command: Command, path: str) -> bool:
    """Now, or once the earlier steps of the call have run."""
    findings = command.findings
    return (
        os.path.isdir(path)
        or any(is_within(folder, path) for folder in findings.new_folders)
        or any(target == path and os.path.isdir(source) for source, target in findings.moves)
    )


def _note_move(command: Command, word: str, target: str, *, may_replace: bool) -> None:
    """Where a folder was meant and there is none, each file replaces the one before it."""
    files, moves = command.files, command.findings.moves
    source = files.path(word)
    last = next((move for move in reversed(moves) if target in move), (target, ""))
    is_second = last[0] not in (source, target) and not files.paths.is_disposable(last[0])
    is_one_of_many = has_wildcard(word) or UNKNOWN in word
    may_be_many = has_wildcard(word) or (UNKNOWN in word and not os.path.splitext(target)[1])
    is_looped = "**" in word or (may_be_many and command.findings.loops > 0)
    is_fixed = not (has_wildcard(target) or UNKNOWN in target or target == "/dev/null")
    if may_replace and is_fixed and (is_looped or (is_second and not is_one_of_many)):
        what = msg("moves several files onto {0}, which is no folder", files.paths.show(target))
        if all(ask.what != what for ask in command.findings.asks):
            command.ask("irreversible", what)
    if files.is_here:
        moves.append((source, target))


def _move_away(command: Command, source: str, target: str) -> None:
    files, paths = command.files, command.files.paths
    path = files.path(source)
    if target == "/dev/null":
        files.delete(source, deep=True, for_good=True)
        return
    files.move_away(source, target)
    if not paths.is_disposable(path) and (has_wildcard(path) or not os.path.splitext(path)[1]):
        command.findings.moved_in.append(files.path(target))
    if is_within(paths.root, path) or path.endswith("/.git"):
        command.ask("irreversible", msg("moves {0} away", paths.show(path)))


def create(command: Command) -> Stream:
    valued = "-d -t -r --date --reference" if command.name == "touch" else "-m --mode -o -g"
    for word in Options(command.args, valued).operands:
        command.files.write(word)
        path = command.files.path(word)
        if command.name == "mkdir" and not os.path.lexists(path):
            command.findings.new_folders.add(path)
    return NOTHING


def tee(command: Command) -> Stream:
    options = Options(command.args)
    for word in options.operands:
        content = command.stdin.text or OUTPUT
        command.files.write(word, content, replaces=not options.has("-a --append"))
    return command.stdin


def truncate(command: Command) -> Stream:
    options = Options(command.args, "-s --size -r")
    for word in options.operands:
        if options.value("-s --size") == "0" or os.path.exists(command.files.path(word)):
            command.files.delete(word, for_good=True)
        else:
            command.files.write(word)
    return NOTHING


def dd(command: Command) -> None:
    for arg in command.args:
        key, _, word = arg.partition("=")
        word = command.setting.home + word[1:] if word.startswith("~/") else word
        if key == "if":
            command.files.read(word)
        elif key == "of":
            is_data = command.files.paths.is_precious(command.files.path(word))
            command.files.write(word, "" if is_data else OUTPUT, replaces=True)


def permissions(command: Command) -> Stream:
    options, paths = Options(command.args), command.files.paths
    has_dashed_mode = any(re.fullmatch(r"-[rwxi]+", arg) for arg in command.args)
    mode = "" if has_dashed_mode else "".join(options.operands[:1])
    for word in options.operands[bool(mode) :]:
        path = command.files.path(word)
        is_ours = is_within(path, paths.root) or paths.is_scratch(path)
        if paths.is_private(path) and mode.endswith("00") and not paths.guarded(path):
            command.findings.writes.append(path)  # locking a key away is good practice
            continue
        asked = len(command.findings.asks)
        command.files.write(word, whole=True)
        is_sweeping = options.has("-R --recursive") and (not is_ours or mode in ("000", "777"))
        if is_sweeping and len(command.findings.asks) == asked and not paths.is_disposable(path):
            what = msg("changes who may use everything in {0}", paths.show(path))
            command.ask("irreversible", what)
    return NOTHING


def edit(command: Command) -> None:
    for word in Options(command.args, "-c -u --eval").operands:
        command.files.read(word)
        command.files.write(word)


def patch(command: Command) -> None:
    options = Options(command.args, "-p -i --input -d -o")
    if options.has("--dry-run --check"):
        return
    text = "\n".join([command.stdin.text, *command.args])
    call = as_write(Call("unknown", command.name, {}, command.files.cwd), text)
    if call.kind == "write":
        command.files.change(call)
        if command.name == "apply_patch":
            return
    targets = re.findall(_PATCHED, text) + options.values("-o")
    if command.name == "patch":
        targets += options.operands[:1]
    for word in targets or [UNKNOWN]:
        command.files.at(options.value("-d", ".")).write(word)


def archive(command: Command) -> Stream:
    name, args, files = command.name, command.args, command.files
    if name.endswith("tar"):
        return _tar(command)
    options = Options(args, "-d -x -P" if name in ("zip", "unzip") else "")
    operands = options.operands[name == "7z" :]
    if name == "unzip" or (name == "7z" and args[:1] != ["a"]):
        for word in operands[:1]:
            files.read(word)
        if not options.has("-l -t -p") and args[:1] != ["l"]:
            files.write(options.value("-d", "."), whole=True)
        return Stream(OUTPUT)
    packed = operands[1:] if name in ("zip", "7z") else operands
    for word in packed:
        files.read(word, deep=True)
    for word in operands[:1] if name in ("zip", "7z") else operands:
        if not options.has("-c --stdout -l -t"):
            files.write(word)
            if ending := _COMPRESSED.get(name):
                is_unpacking = name == "gunzip" or options.has("-d --decompress")
                files.write(word.removesuffix(ending) if is_unpacking else word + ending)
    return Stream(OUTPUT, (*command.stdin.files, *map(files.path, packed)))


def _tar(command: Command) -> Stream:
    args = command.args
    if args and not args[0].startswith("-"):
        args = [f"-{args[0].replace('f', '')}{'f' * ('f' in args[0])}", *args[1:]]
    options = Options(args, "-f --file -C --directory --exclude -T -X -I --strip-components")
    there = command.files.at(options.value("-C --directory", "."))
    if options.has("-x --extract --get") and not options.has("-O"):
        for word in options.operands or ["."]:
            there.write(word, whole=True)
    if not options.has("-c --create -r -u"):
        return Stream(OUTPUT)
    for word in options.operands:
        there.read(word, deep=True)
        if options.has("--remove-files"):
            there.delete(word, deep=True)
    if options.value("-f --file", "-") != "-":
        command.files.write(options.value("-f --file"))
    return Stream(OUTPUT, tuple(map(there.path, options.operands)))
