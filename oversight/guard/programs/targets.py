"""Where a program that no table knows points, as far as its words and variables say."""

from oversight.guard.command import Command, Options
from oversight.guard.findings import UNKNOWN
from oversight.guard.hosts import host_of, is_trusted
from oversight.guard.rules import network as rules
from oversight.guard.rules.statements import LOCAL_SERVICES


def hosts_named(command: Command) -> list[str]:
    """Of databases, brokers and machines. A web address alone is too often only a source."""
    variables = {**command.shell.variables, **command.environment}
    addresses = [
        value for name, value in variables.items() if name.endswith(rules.TARGET_VARIABLES)
    ]
    addresses += Options(command.args, rules.TARGET_OPTIONS).values(rules.TARGET_OPTIONS)
    for arg in command.args:
        word = arg.partition("=")[2] if arg.startswith("-") else arg
        if "://" in word and word.removeprefix("jdbc:").partition(":")[0] in rules.TARGET_SCHEMES:
            addresses.append(word)
    is_file = ("sqlite", "file:", "/", ".")
    hosts = [host_of(each) for each in addresses if not each.startswith(is_file)]
    return [host for host in hosts if host and UNKNOWN not in host and " " not in host]


def is_elsewhere(host: str, command: Command) -> bool:
    return host not in LOCAL_SERVICES and not is_trusted(host, command.setting)


def targets_this_machine(command: Command) -> bool:
    hosts = hosts_named(command)
    return bool(hosts) and not any(is_elsewhere(host, command) for host in hosts)


def targets_another_machine(command: Command) -> bool:
    return any(is_elsewhere(host, command) for host in hosts_named(command))
