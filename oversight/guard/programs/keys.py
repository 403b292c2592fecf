"""Programs that handle keys. ssh-keygen can sign as the boss, and replace a key."""

from oversight.guard.command import Command, Options, Stream
from oversight.guard.files.paths import has_wildcard
from oversight.guard.findings import UNKNOWN
from oversight.guard.hosts import host_of, is_trusted, named
from oversight.guard.programs.other import any_program
from oversight.guard.rules.paths import SIGNING_NAMESPACE
from oversight.i18n.message import msg


def ssh_keygen(command: Command) -> Stream | None:
    options = Options(command.args, "-Y -n -f -t -N -P -C -b -I -s -O -m")
    action, namespace = options.value("-Y"), options.value("-n", UNKNOWN)
    may_be_ours = namespace == SIGNING_NAMESPACE or UNKNOWN in namespace or has_wildcard(namespace)
    if may_be_ours and (action.startswith("sign") or UNKNOWN in action):
        command.findings.deny(msg("makes a signature that may pass for a decision of the boss's"))
    if options.has("-t"):
        new_key = options.value("-f", f"{command.setting.home}/.ssh/id_{options.value('-t')}")
        command.files.write(new_key, replaces=True)
    return any_program(command)


def openssl(command: Command) -> None:
    host = host_of(Options(command.args, "-connect").value("-connect", "localhost"))
    if command.stdin.text.strip("Qq\n") and not is_trusted(host, command.setting):
        command.send_input()
        command.ask("external", msg("sends its input to {0}", named(host)))
    if command.args[:1] not in (["x509"], ["verify"], ["crl"]) or "-out" in command.args:
        any_program(command)  # the others may show a private key
