"""oversight's own command line."""

from oversight.guard.command import Command, Options, Stream
from oversight.guard.findings import UNKNOWN, shown
from oversight.i18n.message import msg


def oversight(command: Command) -> Stream | None:
    args = command.args
    words = Options(args, "-C").operands
    is_help = args[-1:] in (["-h"], ["--help"], ["--version"]) and args[:-1] == words
    if words[:1] == ["exec"] and not is_help:
        return command.run(args[args.index("--") + 1 :] if "--" in args else words[2:])
    names = (*words[:1], " ".join(words[:2]))
    if is_help or any(name in command.setting.agent_commands() for name in names):
        command.findings.ours.append(tuple(None if UNKNOWN in arg else arg for arg in args))
    elif words and UNKNOWN in words[0]:
        command.findings.deny(msg("runs an oversight command that may be one of the boss's"))
    elif words:
        command.findings.deny(
            msg("runs `oversight {0}`, which is the boss's command", shown(words[0]))
        )
    else:
        command.findings.deny(msg("opens the dashboard, which is the boss's"))
    return None
