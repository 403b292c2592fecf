"""Tells i18n, which reads no settings itself, whose settings choose the language."""

from collections.abc import Callable

from oversight.core.errors import OversightError
from oversight.i18n.language import follow_setting


def follow_settings_of(find_root: Callable[[], str]) -> None:
    def read() -> str:
        from oversight.store.config.settings import load_settings

        try:
            return load_settings(find_root()).language
        except (OversightError, OSError):
            return ""  # whatever needs the settings reports what is wrong, which must get through

    follow_setting(read)
