"""Connects Claude Code, through the project's local settings."""

import os
import re
import shutil
import sys

from oversight.core.errors import OversightError
from oversight.runtimes.claude_code.hooks import KINDS
from oversight.runtimes.command_hooks import CommandHooks, Wanted
from oversight.runtimes.connecting import Plan, kept_from_agents
from oversight.runtimes.json_settings import JsonSettings
from oversight.runtimes.payloads import HOOK_TIMEOUT
from oversight.store.folders import WORKSPACE_FOLDER, project_of
from oversight.store.keys import key_path

TITLE = "Claude Code"
HALT = (
    "A halt refuses every call and prompt, and ends the turn of the agent and its sub-agents. "
    "It cannot end a command that is already running."
)
IF_SILENT = "Start `claude` in this folder, without --bare, and trust the folder if it asks."

_GATES = ("UserPromptSubmit", "PreToolUse", "PostToolBatch")
HOOKS = CommandHooks(
    "claude-code",
    ".claude/settings.local.json",
    {event: {"timeout": HOOK_TIMEOUT, "onFailure": "block"} for event in _GATES},
    {event: {"timeout": 60} for event in KINDS if event not in _GATES},
    {"hook_event_name": "PreToolUse", "tool_name": "Bash"},
)


def connect(root: str, protect: bool) -> Plan:
    plan = HOOKS.connect(root, _protection(root) if protect else {})
    warnings = list(plan.warnings)
    if protect:
        warnings.append(
            "The sandbox also limits the shell's network and its writes outside the project. "
            "`/sandbox` in Claude Code adjusts that."
        )
    if protect and sys.platform == "linux" and not all(map(shutil.which, ("bwrap", "socat"))):
        warnings.append("Install bubblewrap and socat: Claude Code will not start without them.")
    return Plan(plan.edits, [IF_SILENT], warnings)


def disconnect(root: str) -> Plan:
    return HOOKS.disconnect(root)


def check(root: str) -> None:
    HOOKS.check(root)
    for file in (HOOKS.file, ".claude/settings.json"):  # the first that says so decides
        settings = JsonSettings(f"{root}/{file}")
        if (is_off := settings.get(["disableAllHooks"])) is not None:
            if is_off:
                raise OversightError(f"{settings.path} turns all hooks off with disableAllHooks.")
            return


def loses_hooks(source: str, path: str) -> bool:
    """Whether a session would be rid of our hooks if it took up this changed file."""
    if not (path and source.endswith("_settings")):
        return False
    workspace = os.path.join(project_of(os.path.dirname(os.path.dirname(path))), WORKSPACE_FOLDER)
    holds_ours = source == "local_settings" and os.path.isdir(workspace)
    try:
        settings = JsonSettings(path)
        is_off = bool(settings.get(["disableAllHooks"]))
        return is_off or (holds_ours and bool(HOOKS.missing_from(settings)))
    except OversightError:
        return holds_ours


def _protection(root: str) -> Wanted:
    """The rules bind the file tools, and the sandbox binds whatever the shell starts."""
    *folders, settings = kept_from_agents(root)
    rules = [
        f"Read({rule_pattern(key_path())})",
        *(f"Edit({rule_pattern(folder)}/**)" for folder in folders),
        f"Edit({rule_pattern(settings)})",
    ]
    return {
        ("permissions", "deny"): rules,
        ("sandbox", "enabled"): True,
        ("sandbox", "failIfUnavailable"): True,
        ("sandbox", "allowUnsandboxedCommands"): False,
        ("sandbox", "filesystem", "denyRead"): [key_path()],
        ("sandbox", "filesystem", "denyWrite"): [*folders, settings],
    }


def rule_pattern(path: str) -> str:
    """In a rule, an absolute path begins with two slashes and is read as git reads a pattern."""
    return "/" + re.sub(r"[][*?\\]", r"\\\g<0>", path)
