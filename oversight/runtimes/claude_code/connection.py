"""Connects Claude Code, through the user's settings or a project's local ones."""

import os
import re
import shutil
import sys
from contextlib import suppress

from oversight.core.errors import OversightError
from oversight.i18n.message import msg
from oversight.runtimes import HOOK_TIMEOUT
from oversight.runtimes.claude_code import RUNTIME
from oversight.runtimes.claude_code.hooks import KINDS
from oversight.runtimes.connecting.command_hooks import CommandHooks, Wanted
from oversight.runtimes.connecting.json_settings import JsonSettings
from oversight.runtimes.connecting.plans import (
    Plan,
    Reach,
    Scope,
    UntestedSettings,
    kept_from_agents,
)
from oversight.store.folders import checkouts_of, place_of, project_of, repository_at
from oversight.store.signing.keys import key_path
from oversight.store.user_state.connections import is_connected_at, user_files
from oversight.store.user_state.known_workspaces import known_workspaces
from oversight.store.worktrees import in_main_checkouts, top_of

_GATES = tuple(event for event, kind in KINDS.items() if kind in ("prompt", "call", "model"))
_PATIENT = {"PermissionRequest": HOOK_TIMEOUT}  # it waits for the boss, beside the client's dialog
_SHARED = ".claude/settings.json"
_LISTENER = {
    "asyncRewake": True,
    "timeout": 21 * 24 * 3600,
    "rewakeSummary": "A message from the boss",
    "rewakeMessage": "[oversight]",  # in place of words about a blocking error
}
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
    {event: {"timeout": _PATIENT.get(event, 60)} for event in KINDS if event not in _GATES},
    {"hook_event_name": "PreToolUse", "tool_name": "Bash"},
    # One listens at a time, and ends as it wakes the agent. No `Stop` follows an Esc or a halt.
    listeners=dict.fromkeys(("SessionStart", "UserPromptSubmit", "Stop"), _LISTENER),
    # `claude -p` waits for such a hook to end.
    listens_if='[ "$CLAUDE_CODE_ENTRYPOINT$CLAUDE_CODE_SESSION_ATTENDED" = cli1 ]',
    # Not `async` hooks, which would race with the next gate, and end when `claude -p` does.
    unawaited=("PostToolUse", "PostToolUseFailure"),
)


def if_silent(scope: Scope) -> str:
    if scope.is_user:
        return msg("Start `claude` without --bare or --safe-mode, and trust the folder if it asks.")
    return msg(
        "Start `claude` in this folder, without --bare or --safe-mode, and trust the folder if it "
        "asks."
    )


def reach(root: str) -> Reach:
    """Claude Code reads the local settings of the folder that it starts in, and those at the top
    of the main checkout. It never takes the home folder for that."""
    own, *worktrees = map(Scope, checkouts_of(root))
    top = top_of(root)
    if not (top and repository_at(root)) or in_main_checkouts(top):
        gap = msg(
            "Claude Code runs without these hooks when it starts in a folder below this one, or "
            "in a worktree that is added later."
        )
        return Reach([own, *worktrees], gap=gap)
    needed = [own] if top == root else [own, Scope(root, above=top)]
    if os.path.exists(f"{top}/.gitmodules"):
        gap = msg("Claude Code runs without these hooks when it starts in a submodule.")
        return Reach(needed, worktrees, gap)
    return Reach(needed, worktrees)


def connect(scope: Scope, protect: bool) -> Plan:
    plan = HOOKS.connect(scope, _protection(scope.root) if protect and not scope.above else {})
    warnings = list(plan.warnings)
    if protect:
        warnings.append(
            msg(
                "The sandbox also limits the shell's network and its writes outside the project. "
                "`/sandbox` in Claude Code adjusts that."
            )
        )
    if protect and sys.platform == "linux" and not all(map(shutil.which, ("bwrap", "socat"))):
        warnings.append(
            msg("Install bubblewrap and socat: Claude Code will not start without them.")
        )
    return Plan(plan.edits, [if_silent(scope)], warnings)


disconnect, has_hook = HOOKS.disconnect, HOOKS.has_hook


def check(scope: Scope) -> list[str]:
    if scope.root:
        check_switches(scope.root)
    else:
        _require_on(scope.path)
    notes = HOOKS.check(scope)
    _require_valid(HOOKS.settings(scope))
    if HOOKS.is_cut_short(scope, "PermissionRequest"):
        notes.append(
            msg(
                "Its hook has less time than this release gives it, so Claude Code's own prompts "
                "leave the card early."
            )
        )
    return notes


def check_switches(root: str) -> None:
    top = repository_at(root) or root
    _require_on(*(HOOKS.path(Scope(at)) for at in (top, root)), f"{root}/{_SHARED}", user_file())


def _require_on(*files: str) -> None:
    """The first that says so decides. The last is the user's, whose variables also count."""
    readable = []
    for file in files:
        with suppress(OversightError):  # Claude Code passes over it too
            readable.append(JsonSettings(file))
    for settings in readable:
        if settings.path == files[-1] and (variable := _variable_that_skips_hooks(settings)):
            raise OversightError(msg("{0} turns all hooks off with {1}.", settings.path, variable))
    for settings in readable:
        if (is_off := settings.get(["disableAllHooks"])) is True:
            why = msg("{0} turns all hooks off with disableAllHooks.", settings.path)
            raise OversightError(why)
        if is_off is False:
            return


def _variable_that_skips_hooks(settings: JsonSettings) -> str | None:
    variables = settings.get(["env"])
    for name in RUNTIME.facts.unhooking_variables if isinstance(variables, dict) else ():
        if str(variables.get(name)).lower() in ("1", "true", "yes", "on"):
            return name
    return None


def _require_valid(settings: JsonSettings, *, is_strict: bool = False) -> None:
    from oversight.runtimes.claude_code.settings_shape import CHOICES, HOOKS_SHAPE, SHAPE
    from oversight.runtimes.connecting.settings_shapes import require_shape

    require_shape(settings, SHAPE, RUNTIME.title)
    require_shape(
        settings, HOOKS_SHAPE, RUNTIME.title, OversightError if is_strict else UntestedSettings
    )
    for name, choices in CHOICES.items():
        if isinstance(value := settings.get(name.split(".")), str) and value not in choices.split():
            why = msg(
                "Claude Code as tested ignores all of {0}, and so our hooks, unless {1} is "
                "one of: {2}. `claude doctor` tells whether yours does.",
                settings.path,
                name,
                choices,
            )
            raise UntestedSettings(why)


def loses_hooks(source: str, path: str) -> bool:
    """Whether a session would be rid of our hooks if it took up this changed file."""
    if not (path and source.endswith("_settings")):
        return False
    scopes = _connected_through(source, path)
    try:
        settings = JsonSettings(path)
        if source == "user_settings" and _variable_that_skips_hooks(settings):
            return True
        if scopes:
            with suppress(UntestedSettings):  # the session may have written that value itself
                _require_valid(settings, is_strict=True)
        is_intact = all(HOOKS.is_intact(scope, _FIRST_EVENTS) for scope in scopes)
        return bool(settings.get(["disableAllHooks"])) or not is_intact
    except OversightError:
        return bool(scopes)


def _connected_through(source: str, path: str) -> list[Scope]:
    """The connections that have their hooks in this file."""
    if source != "local_settings":
        files = user_files(HOOKS.runtime)
        return [
            Scope(f, is_user=True) for f in files if os.path.realpath(f) == os.path.realpath(path)
        ]
    folder = os.path.realpath(os.path.dirname(os.path.dirname(path)))
    below = (Scope(root, above=folder) for root in known_workspaces() if top_of(root) == folder)
    return [
        scope
        for scope in (Scope(folder), *below)
        if is_connected_at(place_of(project_of(scope.path)), HOOKS.runtime)
        if HOOKS.receipt(scope).original is not None
    ]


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
