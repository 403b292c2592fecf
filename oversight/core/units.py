"""Amounts and durations, as people type them."""

import re
import unicodedata

from oversight.core.errors import OversightError
from oversight.i18n.message import msg

LARGEST = 10**15

_MULTIPLES = {"": 1, "k": 10**3, "千": 10**3, "w": 10**4, "万": 10**4, "m": 10**6, "亿": 10**8}
_SECONDS = {
    **dict.fromkeys(("s", "sec", "secs", "second", "seconds", "秒", "秒钟"), 1),
    **dict.fromkeys(("m", "min", "mins", "minute", "minutes", "分", "分钟"), 60),
    **dict.fromkeys(("h", "hr", "hrs", "hour", "hours", "小时"), 3600),
    **dict.fromkeys(("d", "day", "days", "天"), 86400),
}
_NUMBER = r"(?:\d{1,3}(?:[,_ ]\d{3}){1,5}|\d{1,16})(?:\.\d{1,9})?"


def parse_amount(text: str) -> int:
    """Read a whole count such as `30000`, `30,000`, `30k` or `3万`."""
    match = re.fullmatch(rf"({_NUMBER})\s*(\w?)", _plain(text))
    if match and match[2] in _MULTIPLES:
        if not match[2] and re.fullmatch(r"\d{1,3}\.\d{3}", match[1]):
            raise OversightError(msg("{0} is ambiguous: write it without the dot", repr(text)))
        amount = round(_number(match[1]) * _MULTIPLES[match[2]], 3)
        if amount == int(amount) and amount <= LARGEST:
            return int(amount)
    raise OversightError(msg("{0} is not a whole amount such as 30000, 30k or 3万", repr(text)))


def parse_duration(text: str) -> float:
    """Read seconds from `90`, `90s`, `40m`, `1h30m` or `40 分钟`."""
    plain = _plain(text)
    if re.fullmatch(_NUMBER, plain):
        plain += "s"
    part = rf"({_NUMBER})\s*([^\W\d]+)\s*"
    parts = re.findall(part, plain) if re.fullmatch(f"(?:{part}){{1,4}}", plain) else []
    if parts and all(unit in _SECONDS for _, unit in parts):
        seconds = sum(_number(number) * _SECONDS[unit] for number, unit in parts)
        if seconds <= LARGEST:
            return int(seconds) if seconds == int(seconds) else seconds
    raise OversightError(msg("{0} is not a duration such as 90s, 40m or 1h30m", repr(text)))


def parse_dollars(text: str) -> float:
    """Read `5`, `$5` or `0.50`."""
    if match := re.fullmatch(rf"\$?\s*({_NUMBER})\s*(?:\$|usd)?", _plain(text)):
        return min(_number(match[1]), LARGEST)
    raise OversightError(msg("{0} is not an amount of dollars such as 5 or $0.50", repr(text)))


def parse_size(text: str) -> int:
    """Read bytes from `500MB`, `2 GiB` or `4096`."""
    if match := re.fullmatch(rf"({_NUMBER})\s*(?:([kmgt])(i?))?b?", _plain(text)):
        power = " kmgt".index(match[2] or " ")
        return int(_number(match[1]) * (1024 if match[3] else 1000) ** power)
    raise OversightError(msg("{0} is not a size such as 500MB or 2GB", repr(text)))


def parse_budget(name: str, text: str) -> float:
    """Read an amount in the unit of the budget `name`."""
    unit = name.partition("_per_")[0]
    return {"seconds": parse_duration, "usd": parse_dollars}.get(unit, parse_amount)(text)


def _plain(text: str) -> str:
    return unicodedata.normalize("NFKC", text).strip().lower()


def _number(text: str) -> float:
    return float(re.sub("[,_ ]", "", text))
