"""Judges messages, MCP tools and tools that we have never heard of, by verb and arguments."""

from collections.abc import Iterator
from itertools import islice

from oversight.guard.call import Call, Purpose
from oversight.guard.files import Files
from oversight.guard.findings import in_folder, shown
from oversight.guard.hosts import host_of, is_trusted, judge_fetch
from oversight.guard.rules import tools as rules
from oversight.guard.rules import verbs
from oversight.guard.rules.verbs import tokens
from oversight.i18n.message import msg

_MOST_VALUES = 2000
_READING = verbs.READING | rules.HARMLESS_VERBS
_DESTROYING = verbs.DESTROYING | verbs.REMOVING | {"trash"}
_CHANGING = verbs.SENDING | verbs.CHANGING | rules.WRITING_VERBS


def judge_other_tool(call: Call, files: Files) -> None:
    findings = files.findings
    if call.risk:  # its runtime says what it does, and a grant names it as it would any other
        findings.is_opaque = True
        for path in call.paths if call.kind == "unknown" else ():
            files.send(files.expand(path))
        findings.ask(*call.risk, _grant_to(" ".join([call.tool, *_actions(call)]), call))
    if call.kind == "message":
        for path in [*call.paths, *_paths_in(call, files)]:
            (files.read if call.recipient is None else files.send)(files.expand(path))
        if call.recipient is not None:
            to = call.recipient
            grant = msg("messages to {0}", to)
            grant = msg("{0} with files", grant) if findings.sends else grant
            findings.ask("external", msg("sends a message to {0}", shown(to)), grant)
    elif not call.risk:
        _judge_by_name(call, files)


def _judge_by_name(call: Call, files: Files) -> None:
    findings = files.findings
    findings.is_opaque = True  # a name is a hint, and no proof
    for folder in islice(_values_of(call, rules.FOLDER_KEYS), 1):
        files = files.at(files.expand(folder))
        findings.folder = files.cwd
    server, _, name = call.tool.removeprefix("mcp__").rpartition("__")
    actions = _actions(call)
    words = tokens(" ".join([*actions, name])[:300])
    about = {*tokens(server[:300]), *words}
    is_local = bool(rules.LOCAL_SERVERS.intersection(tokens(server[:300]) or words[:2]))
    label = shown(msg("{0}'s {1}", server, name) if server else name)
    grant = " ".join([call.tool, *actions])
    if not files.paths.is_inside(files.cwd) and (files.cwd != call.cwd or "git" in about):
        grant += in_folder(files.cwd)
    effect = _effect(words)
    paths = _paths_in(call, files)
    if _judge_code(call, files, words, is_local=is_local):
        return
    is_on_disk = is_local or (not server and bool(paths) and effect is not None)
    if is_on_disk and (argv := _as_command(call, files, words)):
        from shlex import join

        from oversight.guard.shell.walker import judge_script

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
            if effect is None and files.paths.guarded(files.path(path)):
                what = msg("hands {0} to a tool that may change it", shown(path))
                findings.ask("uncertain", what)
    urls = list(_values_of(call, rules.URL_KEYS))
    for url in urls if effect != "changes" else ():
        judge_fetch(url, files)
    if urls and effect and all(is_trusted(host_of(url), files.paths.setting) for url in urls):
        return
    if is_on_disk and not verbs.SENDING.intersection(words):
        if "git" in about and {"reset", "clean"}.intersection(words) and "hard" in str(call.input):
            findings.ask("irreversible", msg("throws away uncommitted work with {0}", label))
    elif effect == "destroys":
        findings.ask("irreversible", msg("deletes something with {0}", label), grant)
    elif effect == "changes":
        what = msg("sends or changes something outside with {0}", label)
        if to := _recipient(call):
            what = msg("sends or changes something outside with {0} to {1}", label, shown(to, 77))
        findings.ask("external", what, _grant_to(grant, call))
        if server and not (to or actions or paths) and _is_tracking(words):
            what = msg("create, edit and comment on issues with {0}", server)
            findings.intend(Purpose("wider", what))
    elif rules.PRIVATE_NOUNS.intersection(about):
        findings.ask("privacy", msg("reads private data with {0}", label), grant)
    elif effect is None:
        findings.ask("uncertain", msg("calls {0}, whose name does not say what it does", label))
        if call.kind == "mcp":
            findings.intend(Purpose("named", _grant_to(grant, call)))


def _is_tracking(words: list[str]) -> bool:
    verb, *nouns = words
    is_writing = verb in ("create", "update", "edit", "add", "save")
    return is_writing and bool(nouns) and {*nouns} <= {"issue", "comment"}


def _actions(call: Call) -> list[str]:
    return [each for each in map(call.input.get, rules.ACTION_KEYS) if isinstance(each, str)]


def _recipient(call: Call) -> str:
    return next((str(to) for to in map(call.input.get, rules.RECIPIENT_KEYS) if to), "")


def _grant_to(grant: str, call: Call) -> str:
    return msg("{0} to {1}", grant, to, context="grant") if (to := _recipient(call)) else grant


def _as_command(call: Call, files: Files, words: list[str]) -> list[str]:
    """The `mv` or `cp` that it amounts to, if any."""
    program = "cp" if "copy" in words else "mv" if {"move", "rename"}.intersection(words) else ""
    sources = list(_values_of(call, rules.SOURCE_KEYS))
    targets = list(_values_of(call, rules.TARGET_KEYS))
    if not (program and sources and len(targets) == 1):
        return []
    return [program, "--", *(files.expand(path) for path in (*sources, *targets))]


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
    scripts = list(_values_of(call, rules.COMMAND_KEYS)) if is_runner.intersection(words) else []
    for script in scripts:
        from oversight.guard.shell.walker import judge_script

        judge_script(script, files)
    is_remote = {"ssh", "remote", "kubectl", "pod"}.intersection(tokens(call.tool[:300]))
    is_query = {"sql", "query", "statement"}.intersection(words) or "sql" in call.input
    statements = list(_values_of(call, rules.STATEMENT_KEYS)) if is_query else []
    for statement in statements:
        from oversight.guard.programs.databases import statement_effect

        if effect := statement_effect(statement, is_remote=not is_local):
            files.findings.ask(*effect)
    return bool(scripts and not is_remote) or bool(statements)


def _values_of(call: Call, keys: frozenset[str]) -> Iterator[str]:
    """The texts under these keys, at any depth."""
    pending: list[tuple[str, object]] = [("", call.input)]
    for _ in range(_MOST_VALUES):
        if not pending:
            return
        key, value = pending.pop(0)
        if isinstance(value, dict):
            pending += ((str(name).lower(), each) for name, each in value.items())
        elif isinstance(value, list):
            pending += ((key, each) for each in value)
        elif isinstance(value, str) and value and key in keys:
            yield value


def _paths_in(call: Call, files: Files) -> list[str]:
    paths = (files.expand(path) for path in _values_of(call, rules.PATH_KEYS))
    return [path for path in paths if "://" not in path and "\n" not in path]
