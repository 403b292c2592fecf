"""The user's language. Text is made and stored in English, and translated where it is shown."""

import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cache

LANGUAGES = ("en", "zh")
PSEUDO = "pseudo"  # for finding untranslated text, with OVERSIGHT_LANGUAGE

_read_setting: Callable[[], str] | None = None
_is_english_only = False
_shown_in: str | None = None


def follow_setting(read: Callable[[], str] | None) -> None:
    """Say how to read the `language` setting. It is not read until something is shown."""
    global _read_setting, _is_english_only
    _read_setting, _is_english_only = read, False
    language.cache_clear()


def keep_to_english() -> None:
    """For a screen that draws only ASCII, whatever the settings ask for."""
    global _is_english_only
    _is_english_only = True
    language.cache_clear()


@contextmanager
def showing_in(code: str | None) -> Iterator[None]:
    """For text that has a language of its own. It holds for every thread, so not in the desk."""
    global _shown_in
    before, _shown_in = _shown_in, code
    language.cache_clear()
    try:
        yield
    finally:
        _shown_in = before
        language.cache_clear()


@cache
def language() -> str:
    if _shown_in:
        return _shown_in
    if _is_english_only:
        return "en"
    if forced := _named(os.environ.get("OVERSIGHT_LANGUAGE", "")):
        return forced
    if _read_setting and (chosen := _named(_read_setting())):
        return chosen
    locale = next(filter(None, map(os.environ.get, ("LC_ALL", "LC_MESSAGES", "LANG"))), "")
    if _named(locale) in (None, "en"):
        return "en"
    from oversight.i18n.terminal import is_ascii_only

    return "en" if is_ascii_only() else _named(locale) or "en"


def _named(locale: str) -> str | None:
    """`zh`, `zh-CN` and `zh_CN.UTF-8` are all `zh`."""
    code = locale.strip().lower().replace("-", "_").replace(".", "_").partition("_")[0]
    return code if code in (*LANGUAGES, PSEUDO) else None


def is_english() -> bool:
    return language() == "en"


def translated_file(path: str) -> str:
    """`NAME.zh.md` for `NAME.md`, if there is one."""
    stem, suffix = os.path.splitext(path)
    other = f"{stem}.{language()}{suffix}"
    return other if os.path.exists(other) else path
