"""Shells and interpreters: finds the program that they would run."""

from oversight.guard.command import Command, Options, Stream
from oversight.guard.findings import UNKNOWN
from oversight.guard.rules.wrappers import INTERPRETERS, SAME_LANGUAGE
from oversight.i18n.message import msg


def shell(command: Command) -> Stream | None:
    options = Options(command.args, "-o -O --rcfile --init-file", stop=True)
    operands = options.operands
    if options.has("-n --version --help"):
        return None
    if options.has("-c"):
        return command.run_script("".join(operands[:1]), operands[2:])
    if operands and not options.has("-s") and operands[0] not in ("-", "/dev/stdin"):
        text = command.findings.contents.get(command.files.path(operands[0]))
        return (
            _stored(command, operands) if text is None else command.run_script(text, operands[1:])
        )
    if command.stdin.text:
        return command.run_script(command.stdin.text, operands)
    what = msg("opens a shell, and what is typed into it cannot be seen")
    command.findings.ask("uncertain", what)
    return None


def _stored(command: Command, argv: list[str]) -> Stream | None:
    """A program on disk is judged by its name and arguments."""
    from oversight.guard.programs.other import any_program

    if argv[0].rpartition("/")[2].startswith(UNKNOWN):
        what = msg("runs a script whose name is only known when it runs")
        command.findings.ask("uncertain", what)
    script = argv[0] if "/" in argv[0] else f"./{argv[0]}"
    if script.endswith(("/oversight", "oversight/__main__.py")):
        return command.run(["oversight", *argv[1:]])
    return any_program(Command(command.shell, [script, *argv[1:]], command.stdin, {}))


def new_program(command: Command) -> Stream | None:
    """A file that this same call has written or downloaded."""
    text = command.findings.contents[command.files.path(command.program)]
    first_line = text.partition("\n")[0]
    for language in INTERPRETERS:
        if first_line.startswith("#!") and language in first_line:
            return _inline(command, language, text)
    return command.run_script(text, command.args)


def interpreter(command: Command) -> Stream | None:
    name = command.name.partition(".")[0].rstrip("0123456789")
    language = SAME_LANGUAGE.get(name, name)
    inline, valued = INTERPRETERS.get(language, ("-e", ""))
    args = command.args
    if language == "python" and (module := _module_and_arguments(args)):
        top = module[0].partition(".")[0]
        return command.run([top if top == "oversight" else module[0], *module[1:]])
    edits = language in ("perl", "ruby") and any(_is_in_place(arg) for arg in args)
    args = [arg for arg in args if not (edits and arg.startswith("-i"))]
    options = Options(args, f"{inline} {valued}", stop=True)
    operands = options.operands
    if options.has("-EncodedCommand -enc"):
        return _inline(command, language, UNKNOWN)
    texts = options.values(inline)
    if language == "node" and options.has("-p --print") and not texts:
        texts, operands = [options.value("--print") or "".join(operands[:1])], operands[1:]
    if language == "pwsh" and not any(arg.lower().endswith(".ps1") for arg in args):
        from oversight.guard.programs.windows import judge_lines

        at = next((n + 1 for n, arg in enumerate(args) if arg.lower() in ("-c", "-command")), 0)
        if script := " ".join(args[at:] if at else operands):
            texts, operands = [script], []
            judge_lines(command, script, runs_others=False)
    if any(texts):
        for word in operands:
            (command.files.write if edits else command.files.read)(word)
        return _inline(command, language, "\n".join(texts))
    if operands and operands[0] != "-":
        text = command.findings.contents.get(command.files.path(operands[0]))
        return _stored(command, operands) if text is None else _inline(command, language, text)
    if not command.stdin.text and args in ([], ["-i"]):
        what = msg("opens {0}, and what is typed into it cannot be seen", name)
        command.findings.ask("uncertain", what)
    return _inline(command, language, command.stdin.text) if command.stdin.text else None


def _module_and_arguments(args: list[str]) -> list[str]:
    for n, arg in enumerate(args):
        if not arg.startswith("-") and args[n - 1] not in ("-W", "-X"):
            break
        flags, has_module, name = arg.partition("m")
        if has_module and flags[:1] == "-" and set(flags[1:]) <= set("BEIOPSbqsuv"):
            return [name, *args[n + 1 :]] if name else args[n + 1 :]
    return []


def _is_in_place(arg: str) -> bool:
    return arg.startswith("-") and arg[1:].lstrip("0123456789aplnw").startswith("i")


def _inline(command: Command, language: str, text: str) -> Stream | None:
    from oversight.guard.programs.inline import judge_code

    if text.lstrip().startswith(UNKNOWN):
        what = msg("has {0} run text that cannot be seen yet", command.name)
        command.findings.ask("uncertain", what)
    else:
        judge_code(command, language, text)
    return None
