"""Remote shells, file transfer and raw connections."""

import re

from oversight.guard.call import Purpose
from oversight.guard.command import Command, Options
from oversight.guard.findings import OUTPUT, SECRET, UNKNOWN, shown
from oversight.guard.hosts import host_of, is_trusted, named
from oversight.guard.programs.changes import put_copy
from oversight.guard.rules import names
from oversight.guard.rules.network import COPY_VALUED, SSH_VALUED
from oversight.i18n.message import msg

_FORGES = ("github.com", "gitlab.com", "bitbucket.org")
_PLAIN_OPTIONS = names("-p -l -i -o -q -n -t -T -v -4 -6 -C -a -x")
_PLAIN_SETTINGS = r"""(?ix) (ConnectTimeout | ConnectionAttempts | BatchMode | LogLevel
    | ServerAlive\w+ | StrictHostKeyChecking | IdentitiesOnly | PasswordAuthentication
    | PreferredAuthentications) [= ][\w,-]+ | UserKnownHostsFile[= ]/dev/null"""


def _is_remote(word: str) -> bool:
    is_marked = ":" in word and not word.startswith(("/", "."))
    return is_marked or word.startswith(UNKNOWN)


def ssh(command: Command) -> None:
    options = Options(command.args, SSH_VALUED, stop=True)
    if not options.operands or options.has("-G -V -O"):
        return
    later = Options(options.operands[1:], SSH_VALUED, stop=True)
    for forward in (*options.values("-L -R"), *later.values("-L -R")):
        for end in (end for end in forward.split(":") if "/" in end):
            command.files.use_socket(end)
    host = host_of(options.operands[0])
    script = " ".join(later.operands)
    if host in _FORGES and not script:  # a test of the key
        return
    is_known = is_trusted(host, command.setting)
    if not is_known:
        could_grant = command.findings.may_grant
        command.send_input()
        if script:
            command.ask("external", msg("runs `{0}` on {1}", shown(script, 60), named(host)))
        else:
            command.ask("external", msg("opens a connection to {0}", named(host)))
        command.intend(_reading_purpose(command), could_grant)
    if script or command.stdin.text:
        is_here = host in ("localhost", "127.0.0.1")
        there = command.files.at(command.setting.home) if is_here else command.files.elsewhere()
        command.run_script(script or command.stdin.text, files=there)


def _reading_purpose(command: Command) -> Purpose | None:
    """The class that it is of, if its script then turns out to only read."""
    before = Options(command.args, SSH_VALUED, stop=True)
    target, after = before.operands[0], Options(before.operands[1:], SSH_VALUED, stop=True)
    before.given += after.given
    script = " ".join(after.operands)
    if command.stdin.text:
        script = command.stdin.text if script in ("", "bash", "sh", "bash -s", "sh -s") else ""
    if (
        command.name != "ssh"
        or command.environment
        or command.stdin.files
        or not command.files.is_here
        or not re.fullmatch(r"(\w[\w.-]*@)?\w[\w.:-]*", target)
        or UNKNOWN in "".join([*command.args, script])  # it would carry something from here
        or not _PLAIN_OPTIONS.issuperset(name for name, _ in before.given)
        or not all(re.fullmatch(_PLAIN_SETTINGS, each) for each in before.values("-o"))
    ):
        return None
    # Which of several users or ports counts differs by version, so the class names them all.
    where = "".join(f"{user}@" for user in before.values("-l")) + target
    where += "".join(f":{port}" for port in before.values("-p"))
    return Purpose("named", msg("commands that only read, on {0}", where), script=script)


def copy(command: Command) -> None:
    """scp and rsync."""
    valued = "-P -i -o -F -c -J -l -S" if command.name == "scp" else f"{COPY_VALUED} -f"
    options = Options(command.args, valued)
    if len(options.operands) > 1 and not options.has("-n --dry-run --list-only"):
        transfer(command, options)


def transfer(command: Command, options: Options) -> None:
    """From each operand to the last, any of which may be on another machine."""
    *sources, target = options.operands
    files = command.files
    prunes = any(name.startswith("--del") for name, _ in options.given)
    for source in sources:
        if _is_remote(source) and UNKNOWN not in source:
            files.elsewhere().read(source.partition(":")[2].replace("~", "/root", 1) or ".")
        elif options.has("--remove-source-files"):
            files.delete(source, deep=True)
    local = [source for source in sources if not _is_remote(source) and source != "-"]
    if not _is_remote(target):
        for source in local:
            files.read(source, deep=True)
        for source in sources if target != "-" else ():
            put_copy(command, source.rpartition(":")[2], target, is_many=len(sources) > 1)
        if prunes:
            files.delete(target, deep=True)
    elif prunes or not is_trusted(host_of(target), command.setting):
        for source in local:
            files.send(source)
        command.send_input()
        what, where = shown(", ".join(sources)), shown(target)
        if prunes:
            what = msg("sends {0} to {1}, deleting whatever else is there", what, where)
            command.ask("irreversible", what)
        else:
            grant = msg("copying files to {0}", target)
            command.ask("external", msg("sends {0} to {1}", what, where), grant)


def socket(command: Command) -> None:
    name = command.name
    valued = (
        "-p -P -w -i -s -e -c -q -x -b -o -u -d -H" if "ftp" in name else "-p -w -e -c -q -d -H"
    )
    options = Options(command.args, valued)
    operands = [word for word in options.operands if not word.isdigit()]
    if options.has("-U --unixsock"):
        for word in options.operands:
            command.files.use_socket(word)
    if name == "grpcurl":
        operands = [word for word in command.args if ":" in word and " " not in word][-1:]
        if {"list", "describe"}.intersection(command.args):
            return
    elif name == "socat":
        for word in operands:
            if word.lower().startswith(("file:", "open:")):
                command.files.send(word.partition(":")[2].partition(",")[0])
            elif word.lower().startswith(("unix", "gopen:", "/")):
                command.files.use_socket(word.split(":", 1)[-1].partition(",")[0])
        kinds = ("tcp", "udp", "openssl", "ssl")
        operands = [w.partition(":")[2] for w in operands if w.lower().startswith(kinds)]
        operands = [word for word in operands if not word.partition(",")[0].isdigit()]
    elif options.has("-z"):
        return
    hosts = [host_of(word) for word in operands[:1]]
    if name in ("nc", "ncat", "netcat") and options.has("-l --listen"):
        if options.has("-e -c --exec --sh-exec") or command.stdin.files:
            command.ask("external", msg("offers a file or a shell to whoever connects"))
    elif "ftp" in name and not hosts and options.has("-e -c"):
        command.ask("external", msg("transfers files with {0}", name))
    elif hosts and not is_trusted(hosts[0], command.setting):
        command.send_input()
        what = msg("opens a connection to {0} that can carry anything", named(hosts[0]))
        command.ask("external", what)


def lookup(command: Command) -> None:
    if any((OUTPUT in arg or SECRET in arg) and "." in arg for arg in command.args):
        command.ask("external", msg("sends data out inside a DNS name"))
