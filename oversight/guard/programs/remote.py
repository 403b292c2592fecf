"""Remote shells, file transfer and raw connections."""

from oversight.guard.command import Command, Options
from oversight.guard.findings import OUTPUT, SECRET, UNKNOWN, shown
from oversight.guard.hosts import host_of, is_trusted, named
from oversight.guard.programs.changes import put_copy
from oversight.guard.rules.network import COPY_VALUED, SSH_VALUED
from oversight.i18n.message import msg

_FORGES = ("github.com", "gitlab.com", "bitbucket.org")


def _is_remote(word: str) -> bool:
    is_marked = ":" in word and not word.startswith(("/", "."))
    return is_marked or word.startswith(UNKNOWN)


def ssh(command: Command) -> None:
    options = Options(command.args, SSH_VALUED, stop=True)
    if not options.operands or options.has("-G -V -O"):
        return
    host = host_of(options.operands[0])
    script = " ".join(Options(options.operands[1:], SSH_VALUED, stop=True).operands)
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
        from oversight.guard.programs.remote_reading import purpose_of

        command.intend(purpose_of(command), could_grant)
    if script or command.stdin.text:
        is_here = host in ("localhost", "127.0.0.1")
        there = command.files.at(command.setting.home) if is_here else command.files.elsewhere()
        command.run_script(script or command.stdin.text, files=there)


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
    if name == "grpcurl":
        operands = [word for word in command.args if ":" in word and " " not in word][-1:]
        if {"list", "describe"}.intersection(command.args):
            return
    elif name == "socat":
        for word in operands:
            if word.lower().startswith(("file:", "open:")):
                command.files.send(word.partition(":")[2].partition(",")[0])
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
