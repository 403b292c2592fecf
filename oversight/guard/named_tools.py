"""Judges an MCP tool, or one that we have never heard of, by its verb and its arguments."""

from itertools import islice

from oversight.guard.call import Call, Reason
from oversight.guard.files import Files
from oversight.guard.findings import shown
from oversight.guard.hosts import host_of, is_trusted, judge_fetch
from oversight.guard.programs.verbs import tokens
from oversight.guard.rules import tools as rules
from oversight.guard.rules import verbs
from oversight.guard.tools import at_home, paths_in, values_of

_READING = verbs.READING | rules.HARMLESS_VERBS
_DESTROYING = verbs.DESTROYING | verbs.REMOVING | {"trash"}
_CHANGING = verbs.SENDING | verbs.CHANGING | rules.WRITING_VERBS


def judge_by_name(call: Call, files: Files) -> None:
    findings = files.findings
    for folder in islice(values_of(call, rules.FOLDER_KEYS), 1):
        files = files.at(at_home(folder, files))
        findings.folder = files.cwd
    server, _, name = call.tool.removeprefix("mcp__").rpartition("__")
    actions = _actions(call)
    words = tokens(" ".join([*actions, name])[:300])
    about = {*tokens(server[:300]), *words}
    is_local = bool(rules.LOCAL_SERVERS.intersection(tokens(server[:300]) or words[:2]))
    label = shown(f"{server}'s {name}" if server else name)
    grant = " ".join([call.tool, *actions])
    if not files.places.is_inside(files.cwd) and (files.cwd != call.cwd or "git" in about):
        grant += f", in {files.cwd}"
    effect = _effect(words)
    paths = paths_in(call, files)
    if _judge_code(call, files, words, is_local=is_local):
        return
    is_on_disk = is_local or (not server and bool(paths) and effect is not None)
    if is_on_disk and (argv := _as_command(call, files, words)):
        from shlex import join

        from oversight.guard.judge import judge_script

        judge_script(join(argv), files)
        paths = [path for path in paths if path not in argv]
    replaces = bool(rules.REPLACING_VERBS.intersection(words)) and not (
        call.input.get("append") or call.input.get("mode") == "append"
    )
    for path in paths:
        if is_on_disk and effect == "destroys":
            files.delete(path, deep=True)
        elif is_on_disk and effect == "changes" and not verbs.SENDING.intersection(words):
            files.write(path, replaces=replaces, whole=True)
        elif effect == "changes":
            files.send(path)
        else:
            files.read(path)
            if effect is None and files.places.guarded(files.path(path)):
                findings.ask("uncertain", f"hands {shown(path)} to a tool that may change it")
    urls = list(values_of(call, rules.URL_KEYS))
    for url in urls if effect != "changes" else ():
        judge_fetch(url, files)
    if urls and effect and all(is_trusted(host_of(url), files.places.setting) for url in urls):
        return
    if is_on_disk and not verbs.SENDING.intersection(words):
        if "git" in about and {"reset", "clean"}.intersection(words) and "hard" in str(call.input):
            findings.ask("irreversible", f"throws away uncommitted work with {label}")
    elif effect == "destroys":
        findings.ask("irreversible", f"deletes something with {label}", grant)
    elif effect == "changes":
        where = _aim(call)
        what = (
            f"sends or changes something outside with {label}{shown(where) and ' '}{shown(where)}"
        )
        findings.ask("external", what, grant + where)
    elif rules.PRIVATE_NOUNS.intersection(about):
        findings.ask("privacy", f"reads private data with {label}", grant)
    elif effect is None:
        findings.ask("uncertain", f"calls {label}, whose name does not say what it does")


def judge_deed(call: Call, reason: Reason, what: str, files: Files) -> None:
    """A tool whose runtime says what it does. A grant names it as it would any other tool."""
    files.findings.is_opaque = True
    for path in call.paths if call.kind == "unknown" else ():
        files.send(at_home(path, files))
    files.findings.ask(reason, what, " ".join([call.tool, *_actions(call)]) + _aim(call))


def _actions(call: Call) -> list[str]:
    return [each for each in map(call.input.get, rules.ACTION_KEYS) if isinstance(each, str)]


def _aim(call: Call) -> str:
    return next((f" to {aim}" for aim in map(call.input.get, rules.RECIPIENT_KEYS) if aim), "")


def _as_command(call: Call, files: Files, words: list[str]) -> list[str]:
    """The `mv` or `cp` that it amounts to, if any."""
    program = "cp" if "copy" in words else "mv" if {"move", "rename"}.intersection(words) else ""
    sources = list(values_of(call, rules.SOURCE_KEYS))
    targets = list(values_of(call, rules.TARGET_KEYS))
    if not (program and sources and len(targets) == 1):
        return []
    return [program, "--", *(at_home(path, files) for path in (*sources, *targets))]


def _effect(words: list[str]) -> str | None:
    """The first verb decides, unless another is joined to it as in `find_and_delete`."""
    for n, word in enumerate(words):
        if word in _DESTROYING:
            return "destroys"
        if word in _CHANGING:
            return "changes"
        if word in _READING:
            joins = [at for at in range(n, len(words)) if words[at] in ("and", "or", "then")]
            return (_effect(words[joins[0] + 1 :]) if joins else None) or "reads"
    if verbs.PERHAPS_READING.intersection(words[-1:]):
        return "reads"
    return "changes" if verbs.PERHAPS_CHANGING.intersection(words) else None


def _judge_code(call: Call, files: Files, words: list[str], *, is_local: bool) -> bool:
    """Whether the tool only runs a command or a statement, which has now been judged."""
    is_runner = {"run", "exec", "execute", "shell", "bash", "terminal", "command", "process"}
    scripts = list(values_of(call, rules.COMMAND_KEYS)) if is_runner.intersection(words) else []
    for script in scripts:
        from oversight.guard.judge import judge_script

        judge_script(script, files)
    is_remote = {"ssh", "remote", "kubectl", "pod"}.intersection(tokens(call.tool[:300]))
    is_query = {"sql", "query", "statement"}.intersection(words) or "sql" in call.input
    statements = list(values_of(call, rules.STATEMENT_KEYS)) if is_query else []
    for statement in statements:
        from oversight.guard.programs.databases import statement_effect

        if effect := statement_effect(statement, is_remote=not is_local):
            files.findings.ask(*effect)
    return bool(scripts and not is_remote) or bool(statements)
