"""Database clients, and the statements that they are given."""

import re

from oversight.guard.call import Reason
from oversight.guard.command import Command, Options
from oversight.guard.findings import UNKNOWN, shown
from oversight.guard.hosts import host_of, is_trusted, named
from oversight.guard.rules import statements as rules
from oversight.i18n.message import msg


def statement_effect(text: str, *, is_remote: bool) -> tuple[Reason, str] | None:
    """For SQL, MongoDB's shell, Redis and Cypher alike."""
    code = re.sub(rules.LITERALS, "''", text)
    if found := re.search(rules.DESTROYING, code):
        statement = shown(found[0].strip("; .("), 50)
        return "irreversible", msg("destroys data in a database ({0})", statement)
    if is_remote and re.search(rules.CHANGING, code):
        return "external", msg("changes a database on another machine")
    if re.search(rules.PRIVATE, code) or (is_remote and re.search(rules.CONTACTS, code)):
        return "privacy", msg("reads passwords or personal data from a database")
    return None


def _remote_host(command: Command, options: Options) -> str | None:
    urls = [arg for arg in command.args if "://" in arg and " " not in arg]
    hosts = options.values("-h --host -S --server") + list(map(host_of, urls))
    hosts += re.findall(r"\bhost=(\S+)", " ".join(command.args))
    hosts += [value for key, value in command.environment.items() if key.endswith("HOST")]
    for host in hosts:
        if host and host not in rules.LOCAL_SERVICES and not is_trusted(host, command.setting):
            return None if host.startswith("/") else host
    names = options.operands + options.values("-d --dbname -D --db")
    if any(word.startswith(UNKNOWN) for word in names):
        return UNKNOWN
    return next((word for word in names if re.fullmatch(rules.PRODUCTION, word)), None)


def client(command: Command) -> None:
    name, files = command.name, command.files
    is_file = name.startswith(("sqlite", "duckdb", "litecli"))
    valued = "-cmd -separator -c" if is_file else rules.CLIENT_VALUED
    valued += " -p -a -n -u" * name.endswith("-cli") + " -q" * name.startswith(("click", "s"))
    options = Options(command.args, valued)
    texts = [*options.values(f"{rules.STATEMENT_OPTIONS} -cmd"), command.stdin.text]
    if is_file:
        database = "".join(options.operands[:1])
        texts += options.operands[1:]
        files.read(database)
        path = files.path(database)
        if database in ("", ":memory:") or files.paths.is_disposable(path):
            return
        if files.paths.guarded(path) or re.search(rules.CHANGING, ";".join(texts)):
            files.write(path)
    elif name.endswith("-cli"):
        texts.append(" ".join(options.operands))
    host = None if is_file else _remote_host(command, options)
    scripts = [*map(files.path, options.values("-f --file -i")), *command.stdin.files]
    scripts += [files.path(word) for word in options.operands if word.endswith(".js")]
    text = ";\n".join([*texts, *(command.findings.contents.get(path, "") for path in scripts)])
    for escape in re.findall(r"(?m)^\s*(?:\\!|\.shell|\.system) (.*)", text):
        command.run_script(escape.rstrip(";"))
    if effect := statement_effect(text, is_remote=host is not None):
        command.ask(*effect)
    elif any(re.search(rules.REPLACING_SCRIPTS, path.rpartition("/")[2]) for path in scripts):
        command.ask("irreversible", msg("loads {0} over a database", files.paths.show(scripts[0])))
    elif host and scripts:
        command.findings.sends += [path for path in scripts if UNKNOWN not in path]
        command.ask("external", msg("runs {0} on {1}", files.paths.show(scripts[0]), named(host)))
    elif not scripts and any(each.startswith(UNKNOWN) for each in texts):
        command.findings.ask("uncertain", msg("runs statements that are only known when it runs"))


def dump(command: Command) -> None:
    options = Options(command.args, rules.CLIENT_VALUED)
    host = _remote_host(command, options)
    if host and not options.has("-s --schema-only --no-data"):
        command.ask("privacy", msg("copies a whole database from {0}", named(host)))
    for target in options.values("-f --file --out"):
        command.files.write(target, replaces=True)
