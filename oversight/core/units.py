"""Amounts and durations, as people type them and as the screen shows them."""

import re
import unicodedata

from oversight.core.errors import OversightError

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
            raise OversightError(f"{text!r} is ambiguous: write it without the dot")
        amount = round(_number(match[1]) * _MULTIPLES[match[2]], 3)
        if amount == int(amount) and amount <= LARGEST:
            return int(amount)
    raise OversightError(f"{text!r} is not a whole amount such as 30000, 30k or 3万")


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
    raise OversightError(f"{text!r} is not a duration such as 90s, 40m or 1h30m")


def parse_dollars(text: str) -> float:
    """Read `5`, `$5` or `0.50`."""
    if match := re.fullmatch(rf"\$?\s*({_NUMBER})\s*(?:\$|usd)?", _plain(text)):
        return min(_number(match[1]), LARGEST)
    raise OversightError(f"{text!r} is not an amount of dollars such as 5 or $0.50")


def parse_size(text: str) -> int:
    """Read bytes from `500MB`, `2 GiB` or `4096`."""
    if match := re.fullmatch(rf"({_NUMBER})\s*(?:([kmgt])(i?))?b?", _plain(text)):
        power = " kmgt".index(match[2] or " ")
        return int(_number(match[1]) * (1024 if match[3] else 1000) ** power)
    raise OversightError(f"{text!r} is not a size such as 500MB or 2GB")


def parse_budget(name: str, text: str) -> float:
    """Read an amount in the unit of the budget `name`."""
    return {"seconds": parse_duration, "usd": parse_dollars}.get(name, parse_amount)(text)


def _plain(text: str) -> str:
    return unicodedata.normalize("NFKC", text).strip().lower()


def _number(text: str) -> float:
    return float(re.sub("[,_ ]", "", text))


def show_amount(amount: float) -> str:
    """`950`, `23.1k`, `1.2M`. Rounds down, so that a gauge never looks full before it is."""
    for size, suffix in ((10**9, "G"), (10**6, "M"), (10**3, "k")):
        if amount >= size:
            return f"{amount * 10 // size / 10:g}{suffix}"
    return f"{amount:g}"


def show_clock(seconds: float) -> str:
    """`0:42`, `18:20`, `1:05:00`."""
    minutes, second = divmod(max(0, int(seconds)), 60)
    hours, minute = divmod(minutes, 60)
    return f"{hours}:{minute:02}:{second:02}" if hours else f"{minute}:{second:02}"


def show_span(seconds: float) -> str:
    """`42s`, `6m`, `3h`, `12d`."""
    for size, suffix, least in ((86400, "d", 2), (3600, "h", 2), (60, "m", 1)):
        if seconds >= size * least:
            return f"{int(seconds // size)}{suffix}"
    return f"{max(0, int(seconds))}s"


def show_dollars(amount: float) -> str:
    """`$1,250.00`, `$0.047`, `$0.000081`: a small amount keeps two digits, and is never zero."""
    if not 0 < (rounded := float(f"{amount:.2g}")) < 0.1:
        return f"${amount:,.2f}"
    return f"${max(rounded, 1e-9):.9f}".rstrip("0")


def show_budget(name: str, amount: float) -> str:
    """An amount in the unit of the budget `name`."""
    if name == "usd":
        return show_dollars(amount)
    return show_clock(amount) if name == "seconds" else show_amount(amount)
