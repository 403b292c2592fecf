"""Judges a command that no table knows by the verbs among its first words."""

import os
import re
from typing import Literal

from oversight.guard.call import Purpose, Reason
from oversight.guard.command import Command, Options
from oversight.guard.findings import UNKNOWN, scoped
from oversight.guard.hosts import host_of, is_trusted
from oversight.guard.rules import network
from oversight.guard.rules import verbs as rules
from oversight.guard.rules.statements import DESTROYING_SQL, LOCAL_SERVICES
from oversight.guard.rules.verbs import tokens
from oversight.i18n.message import fill, msg

_TEMPLATES: dict[Reason, str] = {
    "irreversible": msg("deletes or resets something for good with {0}"),
    "external": msg("changes something on a remote service with {0}"),
    "privacy": msg("reads a stored secret with {0}"),
}
_DESTROYS_DATA = msg("destroys or resets data that cannot be brought back with {0}")
_MESSAGING = {"send", "post", "notify", "message", "reply", "comment"}
_TARGET_OPTIONS = """-R --repo --context -n --namespace --profile --project -a --app --region
    --subscription --env --stage"""
_INSTALLERS = rules.INSTALLERS | rules.PACKAGE_MANAGERS
_DANGEROUS_OPTIONS = "--force --admin --all -A --prod --production --public --delete-branch --prune"


def _leading(args: list[str], most: int) -> list[tuple[str, bool]]:
    """The first operands, each with whether it may be only an option's value."""
    operands = [
        (arg, previous.startswith("-") and "=" not in previous)
        for previous, arg in zip(["", *args], args, strict=False)
        if not arg.startswith("-") and previous not in rules.TEXT_OPTIONS
    ]
    return [(word, is_value) for word, is_value in operands if " " not in word][:most]


def _verbs_of(word: str) -> list[str]:
    if "/" in word or "=" in word or "." in word:
        return []
    parts = [token for token in tokens(word) if token not in rules.VERB_PREFIXES]
    if ":" in word:
        return parts[::-1]
    # A verb follows its noun in `records-delete`, as it leads in `delete-records`.
    return parts[:1] + [
        last
        for last in parts[1:][-1:]
        if last in rules.READING or last in rules.DESTROYING or last in rules.TRAILING_CHANGES
    ]


def judge_service(command: Command) -> None:
    """Anything but a read changes something on the other side."""
    reason: Reason | None = "external" if command.name in rules.STRICT_SERVICES else None
    # Before its subcommand, an option such as `-m` is a switch and carries no text.
    first = next((n for n, arg in enumerate(command.args) if not arg.startswith("-")), 0)
    switches = [arg for arg in command.args[:first] if arg not in ("-m", "-s")]
    leading, said = _leading([*switches, *command.args[first:]], 7), []
    if command.name == "gh" and _is_no_change_of_ghs(command.args):
        return
    for n, (word, is_value) in enumerate(leading):
        said += [word] * (not is_value)
        verbs = _verbs_of(word)
        following = [each for each, is_apart in leading[n + 1 : n + 2] if not is_apart]
        if rules.ALSO_NOUNS.intersection(verbs) and _service_verb(following)[1]:
            continue
        known, is_sure = _service_verb(verbs)
        if known and (not is_value or (is_sure and known != "reading")):
            # In `deploy test`, the second word is what gets deployed.
            is_object = not is_sure and said[-2:-1] in (["deploy"], ["up"], ["sync"])
            if not is_object or word in ("status", "logs"):
                reason = None if known == "reading" else known
            if is_sure:
                break
        elif known == "reading" and not said:
            reason = None
    if any(word.startswith(UNKNOWN) for word, is_value in leading[:1] if not is_value):
        what = msg("runs a {0} command that cannot be seen yet", command.name)
        command.findings.ask("uncertain", what)
    elif reason and said and "help" not in said:
        _ask(command, reason, said)


def _is_no_change_of_ghs(args: list[str]) -> bool:
    """Agents make up subcommands such as `gh pr reviews`, which gh refuses."""
    group, word = [*Options(args, "-R --repo").operands, "", ""][:2]
    is_word = word.replace("-", "").isalpha() and not _has_early_option(args, word)
    is_known = word in rules.GH_CHANGES or _service_verb([word])[0] is not None
    return group in rules.GH_GROUPS and is_word and not is_known


def _has_early_option(args: list[str], word: str) -> bool:
    """The word may then be only that option's value."""
    earlier = args[: args.index(word)]
    return any(arg.startswith("-") and not arg.startswith(("-R", "--repo")) for arg in earlier)


def _service_verb(verbs: list[str]) -> tuple[Reason | Literal["reading"] | None, bool]:
    for verb in verbs:
        if _is_destroying(verb) or verb in rules.REMOVING:
            return "irreversible", True
        if verb in rules.READING:
            return "reading", True
        if verb in rules.PERHAPS_CHANGING:
            return "external", False
        if verb in rules.SENDING or verb in rules.CHANGING:
            return "external", True
        if verb in rules.PERHAPS_READING:
            return "reading", False
    return None, False


def _is_destroying(word: str) -> bool:
    return word in rules.DESTROYING or (word.endswith(rules.DESTROYING_ENDS) and word[:2] != "un")


def judge_local(command: Command) -> None:
    """A task runner, or a program that is not known at all."""
    if reason := (_tasks_reason if command.name in rules.TASK_RUNNERS else _verbs_reason)(command):
        _ask(command, reason, None)


def judge_schema_change(command: Command) -> bool:
    """Whether it is held: on another machine, or with its warning of lost data answered blind."""
    if command.name not in rules.SCHEMA_TOOLS or not {"push", "dev"}.intersection(command.args):
        return False
    is_forced = any(arg.startswith(("--force", "--accept")) for arg in command.args)
    if is_forced or command.stdin.text.strip().lower().startswith("y"):
        command.ask("irreversible", fill(_DESTROYS_DATA, command.quoted()))
    elif "elsewhere" in _targets(command):
        command.ask("external", msg("changes a database on another machine"))
    else:
        return False
    return True


def _tasks_reason(command: Command) -> Reason | None:
    """Every task named may run."""
    args = command.args
    tasks = [arg for n, arg in enumerate(args) if not n or args[n - 1] not in rules.NOT_TASKS]
    operands = [word for word, _ in _leading([a for a in tasks if a not in rules.NOT_TASKS], 12)]
    if command.name.endswith("make") and "-n" in command.args:
        return None
    if command.name not in ("make", "gmake", "mvn", "mvnw", "gradle", "gradlew"):
        for n, word in enumerate(operands):
            if word in rules.LOCAL_SUBCOMMANDS and operands[n - 1 : n] != ["run"]:
                operands = operands[:n]
                break
    for word in operands:
        is_data = "=" in word or (os.path.splitext(word)[1] and command.name != "mix")
        if not is_data and (reason := _task_reason(word.rpartition("/")[2])):
            return reason
    return _target_reason(command)


def _task_reason(name: str) -> Reason | None:
    words = tokens(name)
    if rules.DRY_RUN_TASKS.intersection(words) or (words[:1] and words[0] in rules.READING):
        return None
    is_cheap = rules.CHEAP_NOUNS.intersection(words)
    is_data = rules.DATA_NOUNS.intersection(words)
    is_schema = is_data or {"migrate", "migration", "migrations"}.intersection(words)
    is_undoing = is_schema and rules.UNDOING.intersection(words)
    is_reset = is_undoing or (is_data and rules.REMOVING.intersection(words))
    if (is_reset or any(map(_is_destroying, words))) and not is_cheap:
        return "irreversible"
    is_release = words[:1] == ["release"] and not {"build", "notes"}.intersection(words)
    is_sending = any(w in rules.SENDING or w.startswith(rules.SENDING_STARTS) for w in words)
    return "external" if is_release or is_sending else None


def _verbs_reason(command: Command) -> Reason | None:
    """Only a verb that is risky whoever says it counts."""
    leading = _leading(command.args, 3)
    if reason := _task_reason(command.name):
        return reason
    words = [word for word, _ in leading]
    if _takes_away(command, words):
        return "irreversible"
    for n, (word, is_value) in enumerate(leading):
        verbs = _verbs_of(word)
        if not is_value and (rules.READING | rules.LOCAL_SUBCOMMANDS).intersection(verbs):
            nouns = {token for each in words[: n + 2] for token in tokens(each)}
            is_revealing = {"get", "show", "read", "export", "dump"}.intersection(verbs)
            if is_revealing and rules.SECRET_NOUNS.intersection(nouns):
                return "privacy"
            break
        is_cheap = rules.CHEAP_NOUNS.intersection(words)
        group = [each for each in words[:n][-1:] if each.isalpha()]
        reason = _task_reason(" ".join([*group, word])) if verbs else None
        if reason == "external" and group == ["migrate"] and _targets(command) == {"here"}:
            return None
        if reason == "external" and _stays_here(command.name, words[: n + 1]):
            return None
        if reason == "external" or (reason and not is_cheap):
            return reason
    flags = {arg[2:] for arg in command.args if arg.startswith("--")}
    texts = [command.stdin.text, *command.args]
    if any(" " in text and re.match(DESTROYING_SQL, text) for text in texts):
        return "irreversible"
    if flags & rules.SENDING_FLAGS:
        return "external"
    if flags & rules.DESTROYING_FLAGS or any(f.startswith(rules.CONFIRMING_FLAGS) for f in flags):
        return "irreversible"
    return _target_reason(command)


def _takes_away(command: Command, words: list[str]) -> bool:
    """An everyday verb such as `remove`, said of stored data or said with force."""
    said = [token for word in words if not set(word) & set("/.=") for token in tokens(word)]
    at = next((n for n, word in enumerate(said) if word in rules.TAKING_AWAY), None)
    if at is None or rules.CHEAP_NOUNS.intersection(said) or command.name in _INSTALLERS:
        return False
    if (rules.READING | rules.LOCAL_SUBCOMMANDS).intersection(said[:at]):
        return False
    is_forced = said[at] in ("rm", "remove") and Options(command.args).has("-f --force -D")
    return is_forced or bool(rules.STORED_NOUNS.intersection(said[max(at - 2, 0) : at + 2]))


def _stays_here(program: str, words: list[str]) -> bool:
    """The last word sounds like sending, but names a hook's event or goes to a local agent."""
    *groups, last = words
    said = tokens(last)
    is_hook = bool({"hook", "hooks"}.intersection([*groups, *tokens(program)]))
    is_event = len(said) > 1 and (is_hook or said[0] in ("pre", "on"))
    is_local = program.endswith("mux") or bool(rules.LOCAL_RECEIVERS.intersection(groups))
    return is_event or (is_local and said[0] in ("send", "submit"))


def _target_reason(command: Command) -> Reason | None:
    """A local tool's change is remote when it points at production, or at another machine."""
    words = [command.name, *command.args, *command.environment.values()]
    said = {token for word in words if " " not in word for token in tokens(word.replace("=", ":"))}
    if rules.LOOKING & said:
        return None
    is_spending = "mainnet" in said and not {"fork", "call", "balance"} & said
    if is_spending or (rules.LIVE_TARGETS & said and rules.LIVE_CHANGES & said):
        return "external"
    if "elsewhere" in _targets(command):
        verbs = {verb for word, _ in _leading(command.args, 4) for verb in _verbs_of(word)}
        if verbs & rules.REMOVING:
            return "irreversible"
        if verbs & (rules.CHANGING | rules.LIVE_CHANGES) and not verbs & rules.READING:
            return "external"
    return None


def _targets(command: Command) -> set[str]:
    """Where the databases, brokers and machines that it names are: "here" or "elsewhere".

    A web address alone is too often only a source.
    """
    variables = {**command.shell.variables, **command.environment}
    addresses = [
        value
        for name, value in variables.items()
        if name.endswith(network.TARGET_VARIABLES)
        or (name.endswith(("_URL", "_URI")) and value.partition(":")[0] in network.TARGET_SCHEMES)
    ]
    addresses += Options(command.args, network.TARGET_OPTIONS).values(network.TARGET_OPTIONS)
    for arg in command.args:
        word = arg.partition("=")[2] if arg.startswith("-") else arg
        if "://" in word and word.removeprefix("jdbc:").partition(":")[0] in network.TARGET_SCHEMES:
            addresses.append(word)
    is_file = ("sqlite", "file:", "/", ".")
    hosts = [host_of(each) for each in addresses if not each.startswith(is_file)]
    return {
        "here" if host in LOCAL_SERVICES or is_trusted(host, command.setting) else "elsewhere"
        for host in hosts
        if host and UNKNOWN not in host and " " not in host
    }


def _ask(command: Command, reason: Reason, subcommand: list[str] | None) -> None:
    """A grant covers the subcommand, at the same target and with the same dangerous options."""
    grant = None
    if subcommand and reason == "external":
        options = Options(command.args, _TARGET_OPTIONS)
        kept = f"{_TARGET_OPTIONS} {_DANGEROUS_OPTIONS}".split()
        given = sorted(f"{name} {value}".strip() for name, value in options.given if name in kept)
        grant = " ".join([command.name, *subcommand, *given])
    for word in [*command.args, *command.stdin.files] if reason == "external" else ():
        word = word.rpartition("=")[2].removeprefix("file://").lstrip("@")
        if word and UNKNOWN not in word and os.path.isfile(path := command.files.path(word)):
            command.findings.sends.append(path)
    template = _TEMPLATES[reason]
    if reason == "external":
        said = tokens(" ".join([command.name, *command.args[:4]])[:300])
        template = next(filter(None, map(rules.TEMPLATES.get, said)), template)
    command.ask(reason, fill(template, command.quoted()), grant)
    if reason == "external" and not subcommand:
        command.findings.intend(_message_purpose(command))


def _message_purpose(command: Command) -> Purpose | None:
    """`chat send team-a "Some words"` is of one class with other words to the same recipient."""
    from shlex import join

    *words, text = command.name, *command.args
    is_prose = len(text.split()) > 2 and text[0].isalpha() and UNKNOWN not in text
    if not (is_prose and _MESSAGING.intersection(words[1:3])) or UNKNOWN in "".join(words):
        return None
    return Purpose("named", scoped(msg("`{0}` with any message", join(words)), command.scope()))
