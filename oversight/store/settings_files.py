"""Reads and checks the files of settings."""

from typing import Any

from oversight.core.pipeline_table import parse_budgets
from oversight.core.tables import Table
from oversight.store.toml_file import blaming, read_toml


def read_settings(paths: list[str]) -> dict[str, Any]:
    """The first file has every key. Later ones replace values, and add to the guard's lists."""
    merged = read_toml(paths[0])
    for path in paths[1:]:
        layer = Table(read_toml(path))
        with blaming(path):
            layer.only(*merged)
            for section in layer.values:
                table, values = layer.table(section), merged[section]
                table.only(*values)
                for key, value in table.values.items():
                    values[key] = values[key] + _rules(table, key) if section == "guard" else value
            _checked(Table(merged))
    return _checked(Table(merged))


def _rules(guard: Table, key: str) -> list[str]:
    """A rule that could never match, or would match everything, is a mistake."""
    rules = [rule.strip() for rule in guard.names(key)]
    for rule in rules:
        cause = None
        if key == "trusted_hosts" and set(rule) & set("/:@ "):
            cause = "must be only a host's name, such as api.example.com or *.example.com"
        elif key in ("allow", "trusted_hosts", "disposable_paths") and not rule.strip("*?./~ "):
            cause = "would match everything. Name what it is for"
        elif not key.endswith(("_paths", "_hosts")) and set(rule) & set("|;&<>'\"\n"):
            cause = "must be the first words of one command, without quotes or shell operators"
        if cause:
            raise guard.error(key, f"{rule!r} {cause}")
    return rules


def _checked(settings: Table) -> dict[str, Any]:
    dashboard, stall, watch, requests = map(
        settings.table, ("dashboard", "stall", "watch", "requests")
    )
    limits = parse_budgets(settings.table("session"))
    return {
        "theme": dashboard.name("theme"),
        "bell": dashboard.flag("bell"),
        "notify": requests.flag("notify"),
        "stall_after": _positive_duration(stall, "after"),
        "snooze": _positive_duration(stall, "snooze"),
        "poll": watch.flag("poll"),
        "hold": requests.duration("hold"),
        "grant_for": _positive_duration(requests, "grant_for"),
        "snapshot_cap": settings.table("snapshots").size("cap"),
        "session_limits": {name: limit for name, limit in limits.items() if limit},
        "guard": {key: names for key, names in settings.values["guard"].items() if names},
    }


def _positive_duration(table: Table, key: str) -> float:
    if seconds := table.duration(key):
        return seconds
    raise table.error(key, "must be longer than zero")
