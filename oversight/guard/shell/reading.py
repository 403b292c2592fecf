"""Whether a script that runs on another host provably only reads there, and nothing private."""

import re

from oversight.guard.call import Setting
from oversight.guard.command import Command, Options, Stream
from oversight.guard.files import Files
from oversight.guard.files.classifier import PathClassifier
from oversight.guard.findings import ENVIRONMENT, OUTPUT, SECRET, UNKNOWN, Findings, Unreadable
from oversight.guard.rules import names
from oversight.guard.rules.paths import SYSTEM_BINS
from oversight.guard.rules.programs import INERT
from oversight.guard.shell.transparency import is_transparent
from oversight.guard.shell.walker import Walker

# Input from a file that is named only when it runs, and the ways of awk and ps to show variables.
_UNSEEN = r"<(?!\()[^;|&<\n]*[$`]|\bENVIRON\b|\bps( +-\w+)* +[auxwf]*e[auxwf]*\b"
_HOLDS_PRIVATE = r"/(etc|(home|Users)(/[^/]+)?)"  # we cannot look into another host's folders
# The guard can follow these, but they are there to change things or to reach further.
_ACTING = names("""rm unlink rmdir mkdir touch tee sponge truncate chmod apply_patch cp mv mktemp
    curl oversight printenv set xargs""")
# What a server is usually asked, as the whole of each program's arguments.
_LOOKING = {
    "hostname": r"(-[fisI] ?)*",
    "ss": r"(-[tulnpasxH46]+ ?)*",
    "top": r"[-bnH\d ]+",
    "dmesg": r"(-[THkx]+ ?)*",
    "vmstat": r"[\w -]*",
    "iostat": r"[\w -]*",
    "lsb_release": r"[\w -]*",
    "ip": r"(-(4|6|s|br) )*(a|addr|r|route|link)( show( \w+)*)?",
    "pm2": r"ls|list|status",
    "crontab": r"-l",
    "nvidia-smi": r"((-L|-q|--query-[\w-]+=\S+|--format=\S+) ?)*",
    "tmux": r"ls|list-sessions",
    "systemctl": r"(--user |--no-pager )*(status|is-[a-z]+|list-[a-z-]+|--failed$)"
    r"( (--no-pager|--failed|--all|--type=\w+|--state=\w+|-l|-n|[\w@.*][\w@.*-]*+))*",
    "journalctl": r"((-[unpbkxefrqoSUtg]++\d*|-\d\w*|--(unit|user|since|until|lines|no-pager|follow"
    r"|output|priority|reverse|boot|grep|disk-usage)(=\S+)?|[\w@.:*][\w@.:*-]*+)( |$))*",
    "docker": r"(compose (-f \S+ )?|container )?(ps|logs|images|stats|top|version|info)( .*)?",
    "kubectl": r"(-n \S+ )?(logs|top|get (pods?|nodes?|deploy(ments?)?|svc|services?|events))"
    r"( (-n|-A|-l|-f|-c|-o wide|--tail(=\d+)?|--since=\w+|\w[\w.=-]*+))*",
}


class _Reader(Walker):
    """Gives up at the first command that may do more than read."""

    def run(self, argv: list[str], stdin: Stream, environment: dict[str, str]) -> Stream:
        command = Command(self, argv, stdin, environment)
        name, args = command.name, " ".join(command.args)
        is_unseen = UNKNOWN in args + self.files.cwd and name not in INERT and name != "echo"
        if name in _LOOKING:
            is_plain = command.program.rpartition("/")[0] in SYSTEM_BINS and not environment
            is_reading = is_plain and bool(re.fullmatch(_LOOKING[name], args))
        else:
            is_reading = name not in _ACTING and is_transparent(command)
        is_hijacked = not is_transparent(Command(self, ["true"], stdin, environment))
        if is_unseen or is_hijacked or not is_reading or (name == "date" and _sets_clock(command)):
            raise Unreadable(name)
        output = Stream(OUTPUT) if name in _LOOKING else super().run(argv, stdin, environment)
        _check_output(stdin)
        return _check_output(output)


def _check_output(output: Stream) -> Stream:
    if SECRET in output.text or ENVIRONMENT in output.text:
        raise Unreadable
    return output


def _sets_clock(command: Command) -> bool:
    return any(word[:1] != "+" for word in Options(command.args, "-d --date -r").operands)


def only_reads(script: str, setting: Setting) -> bool:
    if re.search(_UNSEEN, script):
        return False
    # What the settings allow here says nothing of another machine.
    rules = {key: value for key, value in setting.rules.items() if key != "allow"}
    setting = setting._replace(root="/elsewhere", home="/elsewhere", rules=rules)
    findings = Findings(setting.home)
    try:
        shell = _Reader(Files(findings, PathClassifier(setting), setting.home), {}).fork()
        _check_output(shell.script(script))
    except Unreadable:
        return False
    is_more = findings.asks or findings.denials or findings.writes or findings.uncalled
    is_wide = any(re.fullmatch(_HOLDS_PRIVATE, path) for path in findings.reads)
    return bool(script.strip()) and not (is_more or is_wide or findings.is_opaque)
