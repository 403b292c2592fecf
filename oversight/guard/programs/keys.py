"""ssh-keygen, which can sign as the boss with an SSH key, and replace one."""

from oversight.guard.command import Command, Options, Stream
from oversight.guard.findings import UNKNOWN
from oversight.guard.paths import has_wildcard
from oversight.guard.programs.other import any_program
from oversight.guard.rules.paths import SIGNING_NAMESPACE


def ssh_keygen(command: Command) -> Stream | None:
    options = Options(command.args, "-Y -n -f -t -N -P -C -b -I -s -O -m")
    action, namespace = options.value("-Y"), options.value("-n", UNKNOWN)
    may_be_ours = namespace == SIGNING_NAMESPACE or UNKNOWN in namespace or has_wildcard(namespace)
    if may_be_ours and (action.startswith("sign") or UNKNOWN in action):
        command.findings.deny("makes a signature that may pass for a decision of the boss's")
    if options.has("-t"):
        new_key = options.value("-f", f"{command.setting.home}/.ssh/id_{options.value('-t')}")
        command.files.write(new_key, replaces=True)
    return any_program(command)
