"""Where an address leads."""

from fnmatch import fnmatchcase

from oversight.guard.call import Setting
from oversight.guard.files import Files
from oversight.guard.findings import OUTPUT, SECRET, UNKNOWN, shown
from oversight.guard.rules.network import ACTING_URLS, CREDENTIAL_HOSTS, LOCAL_HOSTS, TOKEN_MARKS
from oversight.i18n.message import msg

_LONGEST_QUERY = 1000


def host_of(address: str) -> str:
    """Of a URL, of `host:port` or of `user@host:path`."""
    rest = address.partition("://")[2] or address
    for end in "/?#\\":
        rest = rest.partition(end)[0]
    rest = rest.rpartition("@")[2].lower()
    return rest[1:].partition("]")[0] if rest.startswith("[") else rest.partition(":")[0]


def is_trusted(host: str, setting: Setting) -> bool:
    """This machine, or a host that the settings name."""
    numbers = host.split(".")
    is_loopback = numbers[0] == "127" and all(number.isdigit() for number in numbers)
    if is_loopback or host in LOCAL_HOSTS or host.endswith(".localhost"):
        return UNKNOWN not in host
    patterns = setting.rules.get("trusted_hosts", ())
    return UNKNOWN not in host and any(fnmatchcase(host, each.lower()) for each in patterns)


def named(host: str) -> str:
    is_known = host and UNKNOWN not in host
    return shown(host) if is_known else msg("a host that is only known when it runs")


def judge_fetch(url: str, files: Files) -> None:
    """Fetching is no send, unless the address itself carries data or does something."""
    findings, host, lower = files.findings, host_of(url), url.lower()
    query = url.partition("?")[2]
    if lower.startswith("file:"):
        from urllib.parse import unquote

        files.read("/" + unquote(url[5:]).removeprefix("//localhost").lstrip("/"))
    elif host in CREDENTIAL_HOSTS:
        findings.ask("privacy", msg("reads this machine's cloud credentials"))
    elif is_trusted(host, files.paths.setting):
        return
    elif any(mark in lower for mark in ACTING_URLS):
        findings.ask("external", msg("sets off an action at {0}", named(host)))
    elif (
        OUTPUT in query
        or (OUTPUT in host and "." in host)
        or SECRET in query
        or len(query) > _LONGEST_QUERY
        or any(f"={mark}" in query for mark in TOKEN_MARKS)
    ):
        findings.ask("external", msg("sends data to {0} inside an address", named(host)))
