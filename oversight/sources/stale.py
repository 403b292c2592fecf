"""Keeps a run on show while its own files cannot be read."""

from oversight.views.observed.observation import Finding, Observation

_CAUSES = ("unreadable", "chain_broken", "events_removed", "file_missing")


def as_last_seen(run: Observation, finding: Finding) -> Observation:
    """The earlier observation and its memory, with an alarm that says why it is not current."""
    others = [warning for warning in run["warnings"] if warning["kind"] not in _CAUSES]
    return {**run, "warnings": [finding, *others], "working": None}
