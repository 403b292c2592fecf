"""Reading a file of `NAME=value` lines is no secret's disclosure if only the names come out."""

import os
import re

from oversight.guard.command import Options
from oversight.guard.findings import UNKNOWN, Findings
from oversight.guard.programs.text import sed_parts

_SETTINGS = r"\.env(?:[.*].*)?|.*\.(?:env|ini|properties|tfvars)|\.(?:envrc|npmrc|pypirc|dev\.vars)"
_CREDENTIALS = "/.aws/credentials"
_PASSING_LINES_ON = ("cat", "grep", "egrep", "fgrep", "rg", "head", "tail", "sort")
# It replaces all that follows the first `=`, with text that brings none of it back.
_HIDING_SED = r"s([/|#,:@])(?:=|\\?\(=\\?\))\.(?:\*|\\?\+)\$?\1(?:(?!\1)[^&\\]|\\1)*\1g?"
_NAME_KEEPING_SED = r"""(?x) s([/|\#,:@]) \^?\\?\( \^?\[(?:\^=|[\w-]+)\](?:\*|\\?\+)=? \\?\) =?
    \.(?:\*|\\?\+)\$? \1 (?:(?!\1)[^&\\]|\\1)* \1g?"""
_DROPPING_SED = r"/[^/]*/d"
_AWK_MARK = r'^\s*BEGIN\s*\{\s*FS\s*=\s*"="[\s;]*\}'
_NAMING_AWK = r"""\s*(?:(?:!?/[^/]*/|NF\b[\s>\d]*|&&)\s*)*\{\s*print\s*\(?\s*\$1
    (?:[\s,]*(?:"[^"]*"|length\(\$2\)))*\s*\)?[\s;]*\}\s*"""
_NAMING_GREP = r"\^(?:\[\^#?=#?\][*+]?|(?:\w|\\w|\[[\w-]+\]|[()|*+]|\\\+)+)(?:\\\+)?(?:=|\(\?==\))?"


def shows_only_names(name: str, args: list[str]) -> bool:
    if any(UNKNOWN in arg for arg in args):
        return False
    args = [part for arg in args for part in ((arg[:2], "=") if arg in ("-d=", "-F=") else (arg,))]
    if name == "cut":
        options = Options(args, "-d --delimiter -f --fields")
        is_first = options.values("-f --fields") == ["1"] and not options.has("--complement")
        return is_first and options.value("-d --delimiter") == "="
    if name in ("sed", "gsed"):
        options, scripts, _ = sed_parts(args)
        steps = [step.strip() for script in scripts for step in script.split(";")]
        kept = [step for step in steps if not re.fullmatch(_DROPPING_SED, step)]
        hides = bool(kept) and re.fullmatch(f"{_HIDING_SED}p?", kept[0]) is not None
        keeps_name = bool(kept) and re.fullmatch(f"{_NAME_KEEPING_SED}p?", kept[0]) is not None
        return (hides or keeps_name) and not options.has("-f --file")
    if name in ("awk", "gawk", "mawk"):
        options = Options(args, "-F -v -f")
        program, sets_mark = re.subn(_AWK_MARK, "", "".join(options.operands[:1]))
        is_split = options.given == ([] if sets_mark else [("-F", "=")])
        return is_split and re.fullmatch(_NAMING_AWK, program, re.VERBOSE) is not None
    if name in ("grep", "egrep", "rg"):
        options = Options(args, "-e --regexp")
        patterns = options.values("-e --regexp") or options.operands[:1]
        is_plain = all(flag in "-o -E -P -h -n -i -e --only-matching" for flag, _ in options.given)
        is_naming_all = all(_is_naming_pattern(each) for each in patterns)
        return options.has("-o --only-matching") and is_plain and is_naming_all
    return False


def _is_naming_pattern(pattern: str) -> bool:
    is_anchored = "|" not in re.sub(r"\([^()]*\)", "", pattern)
    return len(pattern) < 60 and is_anchored and re.fullmatch(_NAMING_GREP, pattern) is not None


def withdraw_masked_reads(findings: Findings, first_ask: int, commands: list[list[str]]) -> None:
    """Each of the `commands` feeds the next. They raised the questions from `first_ask` on."""
    *earlier, (program, *args) = commands
    lists_keys = program == "jq" and _lists_keys(Options(args))
    if (lists_keys or shows_only_names(os.path.basename(program), args)) and all(
        name in _PASSING_LINES_ON and not Options(rest).has("-o --only-matching -r --replace")
        for name, *rest in earlier
    ):
        is_masked = (lambda path: path.endswith(".json")) if lists_keys else _is_settings
        findings.asks[first_ask:] = [
            ask
            for ask in findings.asks[first_ask:]
            if not all(map(is_masked, findings.shows.get(ask, [""])))
        ]


def _lists_keys(options: Options) -> bool:
    is_plain = all(flag in ("-r", "-c", "-S", "--raw-output") for flag, _ in options.given)
    return is_plain and options.operands[:1] in (["keys"], ["keys[]"], ["keys_unsorted"])


def _is_settings(path: str) -> bool:
    is_named_so = path.endswith(_CREDENTIALS) or re.fullmatch(_SETTINGS, os.path.basename(path))
    return bool(is_named_so) and not os.path.isdir(path)
