"""The tabs about the selected run. A new one is a module with a `Tab`, and its line here."""

from importlib import import_module

from oversight.ui.tabs.base import Tab

_MODULES = ("timeline", "agents", "evidence", "decisions", "procedure", "conversation", "changes")

TABS: dict[str, type[Tab]] = {name: import_module(f"{__name__}.{name}").TAB for name in _MODULES}
