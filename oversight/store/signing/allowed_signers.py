"""One line of allowed_signers, read as ssh-keygen(1) reads it."""

import re
import time
from binascii import a2b_base64, b2a_base64
from contextlib import suppress
from fnmatch import fnmatchcase
from typing import NamedTuple

from oversight.i18n.message import msg
from oversight.store.signing.sshsig import is_public_key, key_text

_BLANK = " \t\r\n"
# A quoted part ends the field, whatever follows it.
_PRINCIPALS = r'([^ \t\r"]*)(?:"([^"]*)"|[ \t\r])[ \t\r]*'
_OPTIONS = r'((?:\\"|"(?:\\"|[^"])*+"|[^ \t"])*+)[ \t]+'
_OPTION = r'(?ai:(cert-authority)|(namespaces|valid-after|valid-before)="((?:\\"|[^"])*+)")?(,|\Z)'
_TIME = r"(?ai)(\d{4})(\d\d)(\d\d)(?:(\d\d)(\d\d)(\d\d)?)?(Z|UTC)?"
_LONGEST_PATTERN = 1022
# The names of signatures, which OpenSSH also takes for their keys.
_TYPE_OF = {
    "rsa-sha2-256": "ssh-rsa",
    "rsa-sha2-512": "ssh-rsa",
    "webauthn-sk-ecdsa-sha2-nistp256@openssh.com": "sk-ecdsa-sha2-nistp256@openssh.com",
}


class UnusableError(Exception):
    """ssh-keygen would pass over this line. The message says why."""


class Line(NamedTuple):
    principals: str
    key: bytes
    comment: str
    is_authority: bool = False
    namespaces: str = "*"
    valid_after: float | None = None
    valid_before: float | None = None


def matches(name: str, patterns: str) -> bool:
    """As in PATTERNS of ssh_config(5): one that is negated and matches outweighs all others."""
    is_matched = False
    for pattern in patterns.split(","):
        bare = pattern.removeprefix("!")
        if len(bare) > _LONGEST_PATTERN:
            return False
        if fnmatchcase(name, bare.replace("[", "[[]")):
            if bare != pattern:
                return False
            is_matched = True
    return is_matched


def parse_line(text: str) -> Line | None:
    """None for a blank line or a comment."""
    text = text.partition("\0")[0].lstrip(" \t")
    if not text.strip(_BLANK) or text.startswith("#"):
        return None
    if not (first := re.match(_PRINCIPALS, text)):
        raise UnusableError(msg("It needs a name, and then a public key."))
    principals, rest = "".join(first.groups("")), text[first.end() :]
    if key := _key_and_comment(rest):
        return Line(principals, *key)
    options = re.match(_OPTIONS, rest)
    if not options or not (key := _key_and_comment(rest[options.end() :])):
        raise UnusableError(msg("No public key follows its name and options."))
    return _with_options(Line(principals, *key), options[1])


def _key_and_comment(text: str) -> tuple[bytes, str] | None:
    with suppress(ValueError):
        kind, encoded, *comment = re.split(r"[ \t]+", text, maxsplit=2)
        encoded = re.sub(r"[\r\v\f]", "", encoded)
        key = a2b_base64(encoded)
        is_exact = b2a_base64(key, newline=False).decode() == encoded
        if is_exact and is_public_key(key) and key_text(key).split()[0] == _TYPE_OF.get(kind, kind):
            return key, "".join(comment).strip(_BLANK)
    return None


def _with_options(line: Line, text: str) -> Line:
    values: dict[str, str] = {}
    position, pattern = 0, re.compile(_OPTION)
    while position < len(text):
        option = pattern.match(text, position)
        if not option or (option[4] and option.end() == len(text)):
            raise UnusableError(
                msg("One of its options is unknown, or its value is not in quotes.")
            )
        if option[1]:
            line = line._replace(is_authority=True)
        elif option[2]:
            if (name := option[2].lower()) in values:
                raise UnusableError(msg("It has the option {0} twice.", name))
            values[name] = option[3].replace('\\"', '"')
        position = option.end()
    after, before = (_moment(values.get(name)) for name in ("valid-after", "valid-before"))
    if after and before and before <= after:
        raise UnusableError(msg("Its valid-before is not later than its valid-after."))
    namespaces = values.get("namespaces", "*")
    return line._replace(namespaces=namespaces, valid_after=after, valid_before=before)


def _moment(text: str | None) -> float | None:
    if text is None:
        return None
    if match := re.fullmatch(_TIME, text):
        year, month, day, hour, minute, second = map(int, match.groups("0")[:6])
        if 1 <= month <= 12 and 1 <= day <= 31 and hour < 24 and minute < 60 and second < 62:
            # OpenSSH takes a local time as standard time, even in summer.
            fields = year, month, day, hour, minute, second, 0, 0, 0
            with suppress(ValueError, OverflowError):
                if (moment := _in_utc(fields) if match[7] else time.mktime(fields)) > 0:
                    return moment
    raise UnusableError(msg("One of its times is not YYYYMMDD[HHMM[SS]][Z]."))


def _in_utc(fields: tuple[int, ...]) -> float:
    from calendar import timegm

    return timegm(fields)
