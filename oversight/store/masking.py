"""Hides likely secrets in text that leaves the desk.

detect-secrets knows vendors' tokens by their whole form. The patterns here add what a scanner of
source files does not look for: a secret known by its place in a command or a sentence, and a token
whose end was cut off when a title or a summary was stored. Each takes time in step with the text.
"""

import re
from collections.abc import Iterator
from functools import cache
from importlib import import_module
from typing import Any

MASK = "••••"

# Some of the library's patterns take quadratic time, so a longer word is hidden unread.
_LONGEST_WORD = 1000
# Those that need no context. Only their patterns are used, so nothing is verified over the network.
_DETECTORS = (
    "artifactory.ArtifactoryDetector",
    "aws.AWSKeyDetector",
    "discord.DiscordBotTokenDetector",
    "github_token.GitHubTokenDetector",
    "jwt.JwtTokenDetector",
    "mailchimp.MailchimpDetector",
    "npm.NpmDetector",
    "sendgrid.SendGridDetector",
    "slack.SlackDetector",
    "square_oauth.SquareOAuthDetector",
    "stripe.StripeDetector",
    "twilio.TwilioKeyDetector",
)
_PREFIXES = (
    r"sk-(?!ecdsa-|ssh-)|[rs]k_(?:live|test)_|whsec_|"
    r"gh[pousr]_|github_pat_|gl(?:pat|dt|rt|ptt|cbt)-|xox[a-z]-"
    r"|xapp-|AKIA|ASIA|AIza|ya29\.|GOCSPX-|hf_|npm_|pypi-Ag|SG\.|eyJ|do[opr]_v1_|dckr_pat_|gsk_"
    r"|xai-|pplx-|r8_|shp(?:at|ss|ca|pa)_|sq0(?:atp|csp)-|hv[sb]\.|lin_api_|ntn_|sbp_|sb_secret_"
    r"|tskey-|glsa_|glc_|sntry[su]_|dapi|dp\.(?:pt|st)\.|PMAK-|ATATT|AGE-SECRET-KEY-|nvapi-|pul-"
)
_PASSWORD = r"pass(?:word|wd|phrase)"
_SECRET = rf"{_PASSWORD}|secret|token|credentials?|(?:api|access|account|private|secret)[_-]?key"
_CUT = r"(?=…|`|\Z)"
# One word of a shell's, whose closing quote may have been cut off.
_VALUE = (
    r"""(?:\\?"(?P<double>(?:[^"\\\n]|\\[^"\n])++)|'(?P<single>[^'\n]++)"""
    r"""|(?P<bare>[^\s"'`;&|…，。]++))"""
)
_SAME_COMMAND = r"\b[^\n;|&]{0,200}? "
# Compiling these costs more than a command's own work, so each comes with words that it needs.
_BY_PLACE = (
    (
        "-----begin",
        r"(?s)-----BEGIN [A-Z0-9 ]{0,20}PRIVATE KEY[A-Z ]{0,6}-----(.+?)(?=-----END |\Z)",
    ),
    (
        "authorization",
        r"""(?i)authorization\\?["']? ?[:=] ?\\?["']?(?:(?:basic|bearer|bot|token|api-?key) )?+"""
        r"""((?=[^\s"'`]{12}|[a-z]*+[\d=])[^\s"'`\\…]++)""",
    ),
    ("bearer", r"(?i)\bbearer ((?=[\w.~+/=-]{20}|[a-z._-]*+\d)[\w.~+/=-]{6,}+)"),
    ("cookie:", r"""(?i)\bcookie: ?([\w.-]++=[^\n"'`]++)"""),
    (
        "://",
        r"""://[^\s/:@]{0,200}+:(?!\d++[/?#])([^\s"'`]{1,200}?)@(?![^\s/@"'`]{0,200}+@)""",
    ),
    ("://", rf"""://[^\s/:@\[]{{0,200}}+:(?!\d++\W|\d++\Z)([^\s/@"'`…]++){_CUT}"""),
    ("://", r"://([\w-]{20,}+)@"),
    ("slack discord", r"(?:hooks\.slack\.com/\w++|discord(?:app)?\.com/api/webhooks)/([\w/-]++)"),
    (":aa", r"(?<!\d)\d{8,10}:(AA[\w-]{8,}+)"),  # a Telegram bot
    (
        "key= sig= signature= code=",
        r"(?i)[?&](?:key|sig|signature|x-amz-signature|code)=([\w%+/=.-]{16,}+)",
    ),
    (
        "pass pwd secret token credential key",
        rf"(?i)(?<![\w-])--?(?!no-)[a-z-]{{0,30}}?(?:{_SECRET}|pass|pwd) ++(?!-){_VALUE}",
    ),
    (
        "curl http",
        rf"""\b(?:curl|https?){_SAME_COMMAND}(?:-u|-a|--user|--auth)[ =]?["']?[^\s:]{{0,99}}+:"""
        r"""([^\s"'`…]++)""",
    ),
    ("mysql mariadb 7z unrar", rf"\b(?:mysql\w{{0,9}}|mariadb|7z|unrar){_SAME_COMMAND}-p{_VALUE}"),
    (
        "sshpass login mongo twine",
        rf"\b(?:sshpass(?= -p)|login|mongo\w{{0,9}}|twine){_SAME_COMMAND}-p ?{_VALUE}",
    ),
    (
        "redis-cli sqlcmd zip",
        rf"\b(?:redis-cli{_SAME_COMMAND}-a|(?:sqlcmd|zip|unzip){_SAME_COMMAND}-P) {_VALUE}",
    ),
    ("secret", rf"\bsecret set{_SAME_COMMAND}(?:-b|--body)[ =]{_VALUE}"),
    ("pass secret token credential key", rf"(?i)\bset [\w./:-]{{0,80}}?(?:{_SECRET}) {_VALUE}"),
    ("identified password", r"(?i)\b(?:identified by|password) '([^'\n]++)"),
    ("pass:", rf" -pass(?:in|out) pass:{_VALUE}"),
    (
        "sudo --password-stdin --with-token",
        r"""\b(?:echo|printf) (?:-n )?["']?([^\s"'|]{1,200}+)["']? ?\|[^\n;|&]{0,200}?"""
        r"(?:sudo -S|--password-stdin|--with-token)",
    ),
)
_NAMED = (
    rf"(?P<name>(?i:{_SECRET}|key_base|(?<![a-z])(?:pass|pwd|pw|pat|auth|key))|密码|密钥|口令|令牌)"
    r"""(?P<link>(?:_\w{1,20})?(?:\\?["'])? ?(?:=(?!=)|:(?!:)|：|是) ?| is:? | )"""
)
_NO_SECRET = r"(?i)\$[{(a-z_]|\{\{|[<(\[]|~?\.{0,2}/[\w.-]*(?:/|\Z)|(?:true|false|none|null)\b"


def mask(text: str) -> str:
    """Mask first and cut short afterwards, where there is the choice."""
    parts: list[str] = []
    shown_from = 0
    for start, end in sorted(_secrets_in(text)):
        if start > shown_from or not parts:
            parts += [text[shown_from:start], MASK]
        shown_from = max(shown_from, end)
    return "".join([*parts, text[shown_from:]]) if parts else text


def mask_all(value: Any) -> Any:
    """JSON's values, with every text in them masked."""
    if isinstance(value, dict):
        return {key: mask_all(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return list(map(mask_all, value))
    return mask(value) if isinstance(value, str) else value


def holds_a_secret(value: object) -> bool:
    """Of JSON's values, where a key names its value as a variable would."""
    if isinstance(value, dict):
        return any(
            holds_a_secret(f'{key}: "{item}' if isinstance(item, str) else item)
            for key, item in value.items()
        )
    if isinstance(value, list):
        return any(map(holds_a_secret, value))
    return isinstance(value, str) and any(_secrets_in(value))


def _secrets_in(text: str) -> Iterator[tuple[int, int]]:
    if len(text) < 6:
        return
    folded = text.casefold()
    for words, pattern in _BY_PLACE:
        is_possible = any(map(folded.__contains__, words.split()))
        for found in re.finditer(pattern, text) if is_possible else ():
            if not re.match(_NO_SECRET, found[value := found.lastindex or 0]):
                yield found.span(value)
    yield from _named(text)
    # In JSON, the letter of an escaped line break may stand before it.
    for found in re.finditer(rf"(?a)(?:(?<![^\W_])|(?<=\\[nt]))(?:{_PREFIXES})([\w.-]++)", text):
        is_cut = text[found.end() : found.end() + 1] in ("", "…", "`")
        if _looks_random(found[1], 4 if is_cut else 12):
            yield found.span()
    for word in re.finditer(r"(?a)[\w+.-]{20,}+", text):
        if len(word[0]) > _LONGEST_WORD or _is_a_token(word[0]):
            yield word.span()


def _named(text: str) -> Iterator[tuple[int, int]]:
    """`TOKEN=x`, `"password": "x"` and "the key is x". The more it is like prose, the more the
    value must be unlike a word."""
    at, value_at = 0, re.compile(_VALUE)
    for named in re.finditer(_NAMED, text):
        if named.end() < at or not (found := value_at.match(text, named.end(), named.end() + 4096)):
            continue
        name, link, value = named["name"], named["link"], found[group := found.lastindex or 0]
        if re.match(_NO_SECRET, value) or re.match(r"(?i)_(?:file|path|id|name|url|dir)", link):
            continue
        is_password = bool(re.fullmatch(rf"(?i){_PASSWORD}|密码|口令", name))
        is_set = "=" in link or (found.lastgroup != "bare" and link.strip() not in ("", "is"))
        if is_set and (name.isupper() or name.lower() not in ("key", "auth", "pass", "pat")):
            is_secret = is_password or not re.fullmatch(r"\d{1,5}|[\w.]+[(\[].*", value)
        elif is_password:
            is_secret = link.strip() in (":", "：") or bool(re.search(r"\d|\w[!@#$%*]", value))
        else:
            is_secret = bool(re.fullmatch(r"[\w+/=-]+\.?", value)) and _looks_random(value, 12)
        if is_secret:
            at = found.end()
            yield found.span(group)


def _looks_random(word: str, shortest: int) -> bool:
    """Unlike `sk-learn-examples` and `npm_config_cache`, which are made of words."""
    unlike_words = r"\d[A-Za-z]|[A-Za-z]\d\d|[a-z][A-Z]|[A-Z]{4}|\d{6}|[^\W_]{16}"
    return len(word) >= shortest and bool(re.search(unlike_words, word))


def _is_a_token(word: str) -> bool:
    # The library takes a tenth of a second to load, which names and digests are not worth.
    if not re.search(r"[^\W_]{16}", word) or re.fullmatch(r"[\da-f]+", word):
        return False
    return any(pattern.search(word) for pattern in _library_patterns())


@cache
def _library_patterns() -> list[re.Pattern[str]]:
    patterns = []
    for module, name in (detector.split(".") for detector in _DETECTORS):
        patterns += getattr(import_module(f"detect_secrets.plugins.{module}"), name)().denylist
    return patterns
