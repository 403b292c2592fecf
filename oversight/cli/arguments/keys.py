"""The commands that manage the boss's key."""

from argparse import ArgumentParser

from oversight.cli.arguments.kit import Commands

KEY_HELP = "a private key's file, the .pub file or fingerprint of one in ssh-agent, or `agent`"


def add_keys(commands: Commands) -> None:
    keys = Commands(commands.add("key", "key:list_keys", "list, change or revoke signing keys"))
    keys.add("list", "key:list_keys", "list the keys in allowed_signers")
    use = keys.add("use", "key:use", "sign with an SSH key that you have, and retire the old one")
    use.add_argument("key", metavar="KEY", help=KEY_HELP)
    rotate = keys.add("rotate", "key:rotate", "make a new key, and retire the old one")
    rotate.add_argument("--no-passphrase", action="store_true", help="leave the new key unlocked")
    for command in (use, rotate):
        command.add_argument("--lost", action="store_true", help="the old key is gone: revoke it")
    keys.add("revoke", "key:revoke", "stop trusting a key's new decisions", "fingerprint")
    trust = keys.add("trust", "key:trust", "let the past decisions of a former key count here")
    trust.add_argument("key", metavar="KEY", help="its fingerprint, or its .pub file")


def add_first_key(command: ArgumentParser) -> None:
    key = command.add_mutually_exclusive_group()
    key.add_argument("--no-passphrase", action="store_true", help="leave a new key unlocked")
    key.add_argument("--key", help=f"sign with your own SSH key: {KEY_HELP}")
