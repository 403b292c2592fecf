"""The rules in the `[guard]` table of the settings."""

from fnmatch import fnmatchcase

from oversight.guard.call import Reason
from oversight.guard.findings import Findings
from oversight.i18n.message import fill, msg

_TEMPLATES: dict[Reason, str] = {
    "irreversible": msg("matches `{0}`, which the settings call an irreversible act"),
    "external": msg("matches `{0}`, which the settings call an external send"),
    "privacy": msg("matches `{0}`, which the settings call a use of private data"),
}


def apply_user_rules(
    findings: Findings, rules: dict[str, list[str]], argv: list[str], program: str = ""
) -> None:
    """A rule of the user's replaces the built-in questions, and never lifts a denial."""

    def first(key: str) -> str | None:
        for rule in rules.get(key, ()):
            name, *wanted = rule.split()
            is_named = fnmatchcase(argv[0].lower(), name.lower()) or fnmatchcase(program, name)
            if is_named and _begins(argv[1:], wanted, past_options=key != "allow"):
                return rule
        return None

    if rule := first("deny"):
        findings.deny(msg("matches `{0}`, which the settings forbid", rule))
    for reason, template in _TEMPLATES.items():
        if rule := first(reason):
            findings.ask(reason, fill(template, rule), " ".join(argv))
            findings.own_rule = rule
            findings.grant_names = "words"
            findings.is_muted = True
    findings.is_muted = findings.is_muted or bool(first("allow"))


def _begins(args: list[str], wanted: list[str], *, past_options: bool) -> bool:
    found = 0
    for previous, arg in zip(["", *args], args, strict=False):
        if found == len(wanted):
            break
        if fnmatchcase(arg, wanted[found]):
            found += 1
        elif not (past_options and "-" in (arg[:1], previous[:1], wanted[found][:1])):
            return False
    return found == len(wanted)
