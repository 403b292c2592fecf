"""Connects Claude Code, through the user's settings or a project's local ones."""

import os
import re
import shutil
import sys

from oversight.core.errors import OversightError
from oversight.runtimes.claude_code.hooks import KINDS
from oversight.runtimes.command_hooks import CommandHooks, Wanted
from oversight.runtimes.connecting import Plan, Scope, kept_from_agents
from oversight.runtimes.json_settings import JsonSettings
from oversight.runtimes.payloads import HOOK_TIMEOUT
from oversight.store.connections import is_connected_at, user_files
from oversight.store.folders import place_of, project_of
from oversight.store.keys import key_path

TITLE = "Claude Code"
HALT = (
    "A halt refuses every call and prompt, and ends the turn of the agent and its sub-agents. "
    "It cannot end a command that is already running."
)

_GATES = tuple(event for event, kind in KINDS.items() if kind in ("prompt", "call", "model"))
_FIRST_EVENTS = (
    *("SessionStart", "UserPromptSubmit", "PreToolUse", "PermissionRequest", "PostToolUse"),
    *("PostToolUseFailure", "PostToolBatch", "SubagentStart", "SubagentStop", "Stop"),
    *("StopFailure", "ConfigChange", "SessionEnd"),
)


def user_file() -> str:
    folder = os.environ.get("CLAUDE_CONFIG_DIR") or os.path.expanduser("~/.claude")
    return os.path.abspath(os.path.join(folder, "settings.json"))


HOOKS = CommandHooks(
    "claude-code",
    ".claude/settings.local.json",
    user_file,
    {event: {"timeout": HOOK_TIMEOUT, "onFailure": "block"} for event in _GATES},
    {event: {"timeout": 60} for event in KINDS if event not in _GATES},
    {"hook_event_name": "PreToolUse", "tool_name": "Bash"},
)


def if_silent(scope: Scope) -> str:
    if scope.is_user:
        return "Start `claude` without --bare or --safe-mode, and trust the folder if it asks."
    return (
        "Start `claude` in this folder, without --bare or --safe-mode, and trust the folder if it "
        "asks."
    )


def connect(scope: Scope, protect: bool) -> Plan:
    plan = HOOKS.connect(scope, _protection(scope.root) if protect else {})
    warnings = list(plan.warnings)
    if protect:
        warnings.append(
            "The sandbox also limits the shell's network and its writes outside the project. "
            "`/sandbox` in Claude Code adjusts that."
        )
    if protect and sys.platform == "linux" and not all(map(shutil.which, ("bwrap", "socat"))):
        warnings.append("Install bubblewrap and socat: Claude Code will not start without them.")
    return Plan(plan.edits, [if_silent(scope)], warnings)


disconnect = HOOKS.disconnect


def check(scope: Scope) -> list[str]:
    notes = HOOKS.check(scope)
    files = [f"{scope.root}/.claude/settings.json", user_file()] if scope.root else []
    for file in (HOOKS.path(scope), *files):  # the first that says so decides
        if (is_off := JsonSettings(file).get(["disableAllHooks"])) is not None:
            if is_off:
                raise OversightError(f"{file} turns all hooks off with disableAllHooks.")
            break
    return notes


def loses_hooks(source: str, path: str) -> bool:
    """Whether a session would be rid of our hooks if it took up this changed file."""
    if not (path and source.endswith("_settings")):
        return False
    scope = _connected_through(source, path)
    try:
        is_off = bool(JsonSettings(path).get(["disableAllHooks"]))
        return is_off or bool(scope and not HOOKS.is_intact(scope, _FIRST_EVENTS))
    except OversightError:
        return bool(scope)


def _connected_through(source: str, path: str) -> Scope | None:
    if source == "local_settings":
        checkout = os.path.realpath(os.path.dirname(os.path.dirname(path)))
        is_ours = is_connected_at(place_of(project_of(checkout)), HOOKS.runtime)
        return Scope(checkout) if is_ours else None
    files = {os.path.realpath(file): file for file in user_files(HOOKS.runtime)}
    file = files.get(os.path.realpath(path))
    return Scope(file, is_user=True) if file else None


def _protection(root: str | None) -> Wanted:
    """The rules bind the file tools, and the sandbox binds whatever the shell starts."""
    *folders, settings = kept_from_agents(root)
    rules = [
        f"Read({rule_pattern(key_path())})",
        *(f"Edit({rule_pattern(folder)}/**)" for folder in folders),
        f"Edit({rule_pattern(settings) if root else settings})",
    ]
    return {
        ("permissions", "deny"): rules,
        ("sandbox", "enabled"): True,
        ("sandbox", "failIfUnavailable"): True,
        ("sandbox", "allowUnsandboxedCommands"): False,
        ("sandbox", "filesystem", "denyRead"): [key_path()],
        ("sandbox", "filesystem", "denyWrite"): [*folders, settings] if root else folders,
    }


def rule_pattern(path: str) -> str:
    """In a rule, an absolute path begins with two slashes and is read as git reads a pattern."""
    return "/" + re.sub(r"[][*?\\]", r"\\\g<0>", path)
