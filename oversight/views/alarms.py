"""The alarms of our own journals, and of a workspace that a hook set up."""

import os
from collections.abc import Iterator, Mapping
from contextlib import suppress
from typing import Any
from zlib import crc32

from oversight.core.errors import OversightError
from oversight.core.evidence import evidence_problems
from oversight.core.state import ALL, State
from oversight.core.turn_snapshots import turns_in
from oversight.core.undo import cut_short, undoing_of
from oversight.core.usage import is_fully_priced
from oversight.engine.features import mechanisms_in
from oversight.engine.first_use import renewal_mark
from oversight.engine.workspace import Workspace
from oversight.i18n.formats import show_span
from oversight.i18n.message import as_clause, join, msg
from oversight.store.config.settings import guard_rules
from oversight.store.snapshots.undo_lock import between_undos
from oversight.store.user_state.known_workspaces import has_unread_settings
from oversight.views.model import Alarm

_RENEWAL_SHOWN_FOR = 24 * 3600.0


def alarm(owner: str, kind: str, message: str, identity: object = None) -> Alarm:
    """`identity` tells this alarm from the next of its kind; by default, the message does."""
    mark = crc32(ascii(message if identity is None else identity).encode())
    return Alarm(kind, message, f"{owner}/{kind}/{mark:08x}")


def stall_alarm(owner: str, who: str, quiet_for: float, since: object, why: str = "") -> Alarm:
    message = msg("No progress from {0} for {1}.", who, show_span(quiet_for))
    if why:
        message = msg("No progress from {0} for {1}: {2}.", who, show_span(quiet_for), why)
    return alarm(owner, "stall", message, since)


def alarms_of(
    state: State, decision_files: Mapping[str, str | None], is_newer: bool
) -> tuple[Alarm, ...]:
    owner = state["id"]
    by_kind: dict[str, list[str]] = {}
    for problem in state["problems"]:
        by_kind.setdefault(problem["kind"], []).append(problem["message"])
    if not is_newer and (false_files := list(_false_files(state, decision_files))):
        by_kind.setdefault("tampering", []).extend(false_files)
    alarms = [alarm(owner, kind, _summary(found), found) for kind, found in by_kind.items()]
    if not state["outcome"]:
        alarms += _of_the_procedure(state)
    if not state["outcome"] and (failure := turns_in(state)["failure"]):
        message = msg("A snapshot failed, so `diff` and `undo` lack this turn. {0}", failure)
        alarms.append(alarm(owner, "snapshot_failed", message))
    if "usd" in state["limits"] and not is_fully_priced(state):
        message = msg("Some tokens have no known price, and the limit on cost cannot count those.")
        alarms.append(alarm(owner, "unknown_price", message))
    if is_newer:
        message = msg(
            "A newer oversight has written this journal, so it is read-only here. Upgrade."
        )
        alarms.append(alarm(owner, "newer_version", message))
    return tuple(alarms)


def undo_alarms(workspace: Workspace, state: State) -> tuple[Alarm, ...]:
    """One that has begun and whose lock is free has been cut short."""
    undoing = undoing_of(state)
    if not undoing["begun"]:
        return ()
    with between_undos(workspace.folder, 0) as is_free:
        # Its end may have been recorded since `state` was read.
        is_cut_short = is_free and undoing_of(workspace.open(state["id"]).read())["begun"]
    found = alarm(state["id"], "undo_unfinished", cut_short(state["id"]), undoing["count"])
    return (found,) if is_cut_short else ()


def renewal_alarms(workspace: Workspace, now: float) -> list[Alarm]:
    with suppress(OSError):
        at = os.stat(renewal_mark(workspace)).st_mtime
        message = msg(
            "An earlier workspace here was deleted or moved, with its runs and its config.toml. "
            "This one was made afresh, and halted sessions stay halted."
        )
        return [alarm(ALL, "workspace_renewed", message, at)] * (now - at < _RENEWAL_SHOWN_FOR)
    return []


def dead_rule_alarms(configured: dict[str, Any]) -> list[Alarm]:
    if not configured:
        return []
    from oversight.guard.dead_rules import dead_rules

    return [alarm(ALL, "dead_rule", warning) for warning in dead_rules(configured)]


def unread_settings_alarms(root: str, configured: dict[str, Any]) -> list[Alarm]:
    with suppress(OversightError):  # `bad_settings` says so
        if has_unread_settings(root) and guard_rules(root) != configured:
            message = msg(
                "This project came with a .oversight/config.toml that lets calls past the guard. "
                "Those rules do not count until you have read it and run `oversight init` here."
            )
            return [alarm(ALL, "bad_settings", message)]
    return []


def _of_the_procedure(state: State) -> list[Alarm]:
    found = [*evidence_problems(state)]
    found += (p for mechanism in mechanisms_in(state) for p in mechanism.alarms())
    by_kind: dict[str, list[str]] = {}
    for problem in found:
        by_kind.setdefault(problem["kind"], []).append(problem["message"])
    return [
        alarm(state["id"], kind, join(" ", messages[:3] + [msg("And more.")] * (len(messages) > 3)))
        for kind, messages in by_kind.items()
    ]


def _summary(messages: list[str]) -> str:
    first, *rest = messages
    return msg("{0}. `oversight check` lists the rest.", as_clause(first)) if rest else first


def _false_files(state: State, files: Mapping[str, str | None]) -> Iterator[str]:
    """Decision files that the journal does not bear out. Only `check` compares the old ones."""
    recent = {decision["number"]: decision["files"] for decision in state["decisions"]}
    for name in sorted(files):
        stem, _, suffix = name.partition(".")
        number = int(stem) if stem.isdecimal() and suffix in ("json", "json.sig") else 0
        if not 0 < number <= state["decision_count"]:
            yield msg("decisions/{0} is not in the journal, and has no effect.", name)
        elif number in recent and files[name] != recent[number][suffix == "json.sig"]:
            yield msg("decisions/{0} differs from the journal, and has no effect.", name)
