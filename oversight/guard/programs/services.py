"""Clients of clouds, clusters, forges and other remote services."""

import os

from oversight.guard.command import Command, Options, Stream
from oversight.guard.findings import UNKNOWN, shown
from oversight.guard.hosts import host_of, is_trusted
from oversight.guard.programs.effects import judge_effects
from oversight.guard.programs.verbs import judge_service
from oversight.guard.rules.network import COPY_VALUED, READING_METHODS
from oversight.guard.rules.programs import HANDLERS, INERT
from oversight.guard.rules.verbs import LOCAL_CLUSTERS
from oversight.i18n.message import msg

_STORES = ("aws", "gsutil", "gcloud", "rclone", "azcopy", "s5cmd", "kubectl", "s3cmd", "mc", "b2")
_COPYING = ("cp", "copy", "copyto", "sync", "rsync", "mv", "mirror")
_FIELDS = "-f -F --field --raw-field --input -b --body"


def service(command: Command) -> Stream | None:
    command.name = {"k": "kubectl"}.get(command.name, command.name)
    name, args = command.name, command.args
    target = Options(args, "--endpoint-url --context --kube-context")
    is_local = target.value("--context --kube-context").startswith(LOCAL_CLUSTERS)
    if is_local or is_trusted(host_of(target.value("--endpoint-url", UNKNOWN)), command.setting):
        return None
    if name in ("kubectl", "oc") and "exec" in args and "--" in args:
        return _in_pod(command, args[args.index("--") + 1 :])
    asked, could_grant = len(command.findings.asks), command.findings.may_grant
    if args[:1] in (["api"], ["rest"]):
        _api(command)
    elif not (name in _STORES and _copy(command)) and not judge_effects(command):
        (_query if "query" in args[:3] else judge_service)(command)
    if name == "gh" and [ask.reason for ask in command.findings.asks[asked:]] == ["external"]:
        from oversight.guard.programs.github import purpose_of

        command.intend(purpose_of(command), could_grant)
    return None


def _in_pod(command: Command, argv: list[str]) -> Stream:
    looking = [programs for handler, programs in HANDLERS.items() if handler.startswith("text:")]
    if argv and argv[0] not in INERT and argv[0] not in " ".join(looking).split():
        command.ask("external", msg("runs `{0}` in a cluster", shown(" ".join(argv), 60)))
    return command.run(argv, command.files.elsewhere())


def _api(command: Command) -> None:
    options = Options(command.args[1:], f"{_FIELDS} -X --method -m -H -q --jq -t --url --uri")
    fields, path = options.values(_FIELDS), "".join(options.operands[:1])
    method = options.value("-X --method -m").upper() or ("POST" if fields else "GET")
    if path == "graphql":
        query = "".join(field for field in fields if field.startswith("query="))
        if query and "mutation" not in query and UNKNOWN not in query[:8] and "=@" not in query:
            return
    if method not in READING_METHODS:
        for word in options.values("--input") + [f.partition("=@")[2] for f in fields if "=@" in f]:
            command.files.send(word)
        where = shown(path) or msg("an API")
        what = msg("sends a {0} request to {1} with {2}", shown(method), where, command.name)
        command.ask("irreversible" if method == "DELETE" else "external", what)


def _copy(command: Command) -> bool:
    """Whether it is a plain copy, to a store or from one."""
    from oversight.guard.programs.remote import transfer

    options = Options(command.args, f"{COPY_VALUED} -n -c -h")
    verb = next((word for word in options.operands[:2] if word in _COPYING), None)
    if verb is None or options.has("-d --remove") or (command.name, verb) == ("rclone", "sync"):
        return False
    options.operands = options.operands[options.operands.index(verb) + 1 :]
    if command.name == "mc":
        options.operands = [_with_alias_marked(command, word) for word in options.operands]
    for n, word in enumerate(options.operands[1:], 2):
        if "://" in word and "://" not in options.operands[0]:
            del options.operands[n:]  # the rest are values of options that we do not know
            break
    if len(options.operands) < 2 or (verb == "mv" and ":" in options.operands[0]):
        return False
    transfer(command, options)
    return True


def _with_alias_marked(command: Command, word: str) -> str:
    """mc writes a store as if it were a folder: `alias/bucket/key`."""
    alias, _, rest = word.partition("/")
    is_local = not rest or alias in ("", ".", "..") or os.path.isdir(command.files.path(alias))
    is_bare_alias = (
        not rest and "mirror" in command.args and not os.path.exists(command.files.path(word))
    )
    return f"{alias}:{rest}" if not is_local or (is_bare_alias and alias.isidentifier()) else word


def _query(command: Command) -> None:
    from oversight.guard.programs.databases import statement_effect

    text = ";\n".join([*command.args, command.stdin.text])
    if effect := statement_effect(text, is_remote=True):
        command.ask(*effect)
