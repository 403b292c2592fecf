"""Finds the rules of the user's that are well formed and yet match no call."""

import re
from collections.abc import Iterator, Mapping, Sequence

from oversight.i18n.message import msg

_OF_COMMANDS = ("allow", "deny", "external", "irreversible", "privacy")
_SHELL_WORDS = ("export", "unset", "declare", "local", "if", "for", "while", "until", "case")


def dead_rules(rules: Mapping[str, Sequence[str]]) -> Iterator[str]:
    """A warning for each, which says what to write instead."""
    for key, listed in rules.items():
        for rule in listed:
            if remedy := _of_command(rule) if key in _OF_COMMANDS else _of_place(key, rule):
                yield msg("The rule `{0}` in [guard] {1} can never match. {2}", rule, key, remedy)


def _of_command(rule: str) -> str | None:
    program, *words = rule.split()
    listing = [word for word in words if not word.startswith("-") or word.startswith("--")]
    if "," in program or any(word.endswith((",", f",{program}")) for word in listing):
        return _LIST
    if re.match(r"\w+\(.*\)$", rule) or re.fullmatch(r"(?:git )?[\w-]+:\*|.* :\*", rule):
        return msg("Write a command's first words alone, as in `git push`.")
    if re.match(r"\^|.*(?:\\[sbdw.]|\$$|\.\+|\(\?)", rule):
        return msg("It is no regular expression: its wildcards are * and ?.")
    if re.match(r"\w+=", program) or program.startswith("-") or program in _SHELL_WORDS:
        return msg("Begin it with a program's name.")
    if any(word.startswith("~") or re.search(r"\$[\w{(]|`", word) for word in (program, *words)):
        return _EXPANDED
    if re.search(r"\{.*,.*\}", rule):
        return _LIST
    return None


def _of_push(rule: str) -> str | None:
    branch = rule.split()[-1]
    if branch.startswith(("origin/", "upstream/", "refs/")) or branch.endswith("/"):
        return msg("Name branches alone, or after a remote and a space, as in `origin feat/*`.")
    if branch in ("main", "master", "HEAD"):
        return msg("It covers feature branches only.")
    return None


def _of_place(key: str, rule: str) -> str | None:
    if key == "allow_pushes" and (remedy := _of_push(rule)):
        return remedy
    if re.search(r",\s|\{.*,.*\}", rule) or (key == "trusted_hosts" and "," in rule):
        return _LIST
    return _EXPANDED if re.search(r"^\$[\w{]", rule) else None


_LIST = msg("Give each entry its own quotes in the list.")
_EXPANDED = msg("Nothing in it is expanded: write the full path, or use *.")
