"""Programs that run another command."""

from oversight.guard.command import Command, Options, Stream, joined
from oversight.guard.findings import ENVIRONMENT
from oversight.guard.rules import wrappers as rules
from oversight.i18n.message import msg


def wrapper(command: Command) -> Stream | None:
    name = command.name
    valued, skipped = rules.WRAPPERS.get(name, ("", 0))
    options = Options(command.args, valued, stop=True)
    argv = options.operands[skipped:]
    if name == "command" and options.has("-v -V"):
        return Stream(f"/usr/bin/{''.join(argv[:1])}")
    if name in rules.ELEVATING:
        command.findings.may_grant = False
    if name == "wsl" and options.has("--unregister"):
        what = msg("deletes or resets something for good with {0}", command.quoted())
        command.ask("irreversible", what)
    if name == "env":
        argv = [*options.value("-S --split-string").split(), *argv]
        is_bare = options.has("-i --ignore-environment") or argv[:1] == ["-"]
        for key in command.files.paths.runtimes.moved:
            if is_bare or key in options.values("-u --unset"):
                command.environment = {**command.environment, key: ""}
    while argv and (argv[0] in ("--", "-") or argv[0].partition("=")[0].isidentifier()):
        if "=" not in argv[0] and argv[0][0] != "-":
            break
        key, _, value = argv.pop(0).partition("=")
        command.environment = {**command.environment, key: value}
    if name == "dotenv" and argv[:1] == ["run"]:
        argv = Options(argv[1:], stop=True).operands
    if name == "flock" and argv[:1] == ["-c"]:
        return command.run_script(" ".join(argv[1:]))
    if name == "npx" and options.has("-c --call"):
        return command.run_script(options.value("-c --call"))
    if not argv:
        if name in rules.ELEVATING and options.has("-i -s"):
            return command.run(["sh"])
        return Stream(ENVIRONMENT) if name == "env" else None
    if name in ("command", "builtin", "time"):  # in this very shell, so that `cd` holds
        command.shell.functions.pop(argv[0] if name != "time" else "", None)
        return command.shell.run(argv, command.stdin, command.environment)
    if name in ("npx", "bunx", "pnpx", "uvx"):
        argv[0] = _without_version(argv[0])
    folder = options.value(rules.STARTING_IN.get(name, "--chdir"), ".")
    return command.run(argv, command.files.at(folder))


def rtk(command: Command) -> Stream:
    """It shortens the output of the command that follows, with or without a verb of its own."""
    argv = Options(command.args, stop=True).operands
    if argv[:1] in (["proxy"], ["run"], ["err"], ["test"], ["summary"]):
        options = Options(argv[1:], "-c --command", stop=True)
        argv = options.values("-c --command") or options.operands
        if len(argv) == 1:
            return command.run_script(argv[0])
    return command.run(["cat", *argv[1:]] if argv[:1] == ["read"] else argv)


def _without_version(package: str) -> str:
    name = package[:1] + package[1:].partition("@")[0].partition("==")[0]
    return name.removesuffix("/cli").removesuffix("-cli").lstrip("@") if "cli" in name else name


def run_through(command: Command) -> Stream | None:
    """What `uv run COMMAND` and its like print; None if this is another use of the program."""
    outer = Options(command.args, rules.RUNNER_VALUED, stop=True)
    words = outer.operands[outer.operands[:1] == ["tool"] :]
    if not words or words[0] not in rules.RUNNERS.get(command.name, "").split():
        return None
    inner = Options(words[1:], rules.RUNNER_VALUED, stop=True)
    argv = inner.operands[rules.RUNNER_OPERANDS.get(command.name, 0) :]
    if "--" in argv and command.name in ("aws-vault", "chamber", "mise"):
        argv = argv[argv.index("--") + 1 :]
    if not argv:
        return None
    folder = inner.value("--directory") or outer.value("--directory -C --dir --cwd", ".")
    argv = ["python", "-m", *argv] if inner.has("-m --module") else argv
    argv = ["python", *argv] if argv[0] == "-" else argv
    return command.run([_without_version(argv[0]), *argv[1:]], command.files.at(folder))


def scripted(command: Command) -> Stream | None:
    """These take a command as shell text."""
    name = command.name
    if name in rules.ELEVATING:
        command.findings.may_grant = False
    if name == "watch":
        scripts = [" ".join(Options(command.args, "-n --interval", stop=True).operands)]
    elif name == "at":
        scripts = [command.stdin.text]
    elif name in ("hyperfine", "concurrently"):
        options = Options(command.args, "-w --warmup -r --runs -n --names -p --prepare -c")
        scripts = options.operands + options.values("--prepare")
    elif name in ("tmux", "screen"):
        _hold_keystrokes(command)
        scripts = _typed_into_terminal(command)
        if name == "tmux" and any(arg.startswith(("new", "split")) for arg in command.args):
            command.files = command.files.at(Options(command.args, "-c").value("-c", "."))
    else:
        options = Options(command.args, "-c --command --run -u")
        if name == "runuser" and options.has("-u"):
            return command.run(options.operands)
        scripts = options.values("-c --command --run") or [command.stdin.text]
    return joined([command.run_script(script) for script in scripts])


def _hold_keystrokes(command: Command) -> None:
    """A key that reaches the boss's dashboard would count as the boss's own."""
    options = Options(command.args, "-t -S -L -p -X -f")
    if command.name == "tmux":
        is_own_server = any("default" not in name for name in options.values("-L -S"))
        typing = ("send", "send-keys", "send-key", "paste-buffer", "pasteb")
        is_typing = not is_own_server and any(word in typing for word in command.args)
    else:
        is_typing = any(word in ("stuff", "paste") for word in options.values("-X"))
    if is_typing:
        pane = " ".join([command.name, *options.values("-t -S")])
        what = msg("types into {0}, where the boss's dashboard may be open", pane)
        command.ask("uncertain", what)


def _typed_into_terminal(command: Command) -> list[str]:
    operands = Options(command.args, "-t -s -n -c -S -L -x -y -p -X").operands
    if command.name == "tmux":
        if not operands or not operands[0].startswith(("new", "send", "split", "run", "respawn")):
            return []
        operands = [word for word in operands[1:] if word not in ("Enter", "C-m")]
    if len(operands) > 1 and operands[0] in ("sh", "bash", "zsh"):
        operands = operands[1:]
    return [" ".join(operands), *Options(command.args, "-c").values("-c")]


def judge_console(command: Command) -> bool:
    """Whether it gives code to a console, or a command to a guest, and has now been judged."""
    for n, word in enumerate(command.args[:4]):
        rest = command.args[n + 1 :]
        if language := rules.CONSOLES.get((command.name, word)):
            from oversight.guard.programs.inline import judge_code

            valued = "-c --command --execute" + " -e" * (command.name != "rails")
            options = Options(rest, f"{valued} -e")
            texts = [*options.values(valued), *options.operands, command.stdin.text]
            judge_code(command, language, "\n".join(texts))
            return not any(" " not in text and "(" not in text for text in options.operands)
        if word in rules.GUESTS.get(command.name, ()):
            words = rest[rest.index("--") + 1 :] if "--" in rest else rest
            script = " ".join(words[words[:1] == ["-c"] :])
            command.findings.may_grant = False
            command.run_script(script, files=command.files.elsewhere())
            return True
    return False
