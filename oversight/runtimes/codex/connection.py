"""Connects Codex, through a hooks.json and, to protect, the config.toml beside it."""

import json
import os
import re
import tomllib

from oversight.core.errors import OversightError
from oversight.i18n.message import msg
from oversight.runtimes import HOOK_TIMEOUT
from oversight.runtimes.codex import RUNTIME
from oversight.runtimes.codex.hooks import KINDS
from oversight.runtimes.connecting.command_hooks import CommandHooks
from oversight.runtimes.connecting.git_exclude import keep_out_of_git, let_into_git, warn_if_tracked
from oversight.runtimes.connecting.plans import (
    Edit,
    Plan,
    Reach,
    Scope,
    UntestedSettings,
    kept_from_agents,
    text_of,
)
from oversight.runtimes.connecting.settings_shapes import HookGroups, require_shape, shape_of
from oversight.store.folders import checkouts_of, repository_at
from oversight.store.signing.keys import key_path
from oversight.store.user_state.connections import user_files
from oversight.store.worktrees import top_of


def user_file() -> str:
    folder = os.environ.get("CODEX_HOME") or os.path.expanduser("~/.codex")
    return os.path.abspath(os.path.join(folder, "hooks.json"))


_GATES = ("UserPromptSubmit", "PreToolUse")
_AT_EXIT = ("Interrupt", "SessionEnd")  # Codex gives these three seconds at most
HOOKS = CommandHooks(
    "codex",
    ".codex/hooks.json",
    user_file,
    {event: {"timeout": HOOK_TIMEOUT, "onFailure": "block"} for event in _GATES},
    {event: {"timeout": 3 if event in _AT_EXIT else 60} for event in KINDS if event not in _GATES},
    {"hook_event_name": "PreToolUse", "tool_name": "Bash"},
)

_SHAPE = shape_of({HookGroups: " ".join(f"hooks.{event}" for event in KINDS)})

_CONFIG = ".codex/config.toml"
_SANDBOX_KEYS = {"default_permissions", "sandbox_mode"}
_BEGIN, _END = "# Added by oversight connect --protect", "# End of what oversight added"
_OUR_LINES = re.compile(rf"^{_BEGIN}\r?\n.*?^{_END}(\r?\n|\Z)", re.DOTALL | re.MULTILINE)


def if_silent(scope: Scope) -> str:
    if scope.is_user:
        return msg(
            "Start `codex` once, and trust the hooks when it asks. Until then, and after any "
            "change to them, `codex exec` skips the hooks without a word."
        )
    return msg(
        "Start `codex` in this folder, and trust both the folder and the hooks when it asks. "
        "Until then, and after any change to them, `codex exec` skips the hooks without a word."
    )


def reach(root: str) -> Reach:
    gap = (
        msg(
            "Codex runs without these hooks in a worktree that is added later, as by `codex exec "
            "--worktree`, unless git tracks some file in .codex/."
        )
        if repository_at(root)
        else msg("Codex runs without these hooks when it starts in a folder below this one.")
    )
    own, *worktrees = map(Scope, checkouts_of(root))
    # In a worktree that has the folder, Codex reads the hooks of the main checkout.
    has_main = os.path.isdir(f"{top_of(root)}/.git")
    spare = [at for at in worktrees if has_main and os.path.isdir(f"{at.path}/.codex")]
    needed = [own, *(at for at in worktrees if at not in spare)]
    return Reach(needed, spare, gap)


def connect(scope: Scope, protect: bool) -> Plan:
    plan = HOOKS.connect(scope, {})
    edits, warnings = list(plan.edits), list(plan.warnings)
    if protect:
        root = scope.root
        git = keep_out_of_git(root, _CONFIG, edits) if root else warn_if_tracked(_config(scope))
        edits += [_protection(scope), *git.edits]
        warnings += git.warnings
        warnings.append(
            msg(
                "The profile lets the shell write in the project only, with no network. Passing "
                "-s or setting sandbox_mode replaces it, and the protection with it."
            )
        )
    return Plan(edits, [if_silent(scope)], warnings)


def disconnect(scope: Scope, everything: bool) -> Plan:
    edits, path = [*HOOKS.disconnect(scope, everything).edits], _config(scope)
    rest, found = _OUR_LINES.subn("", text_of(path) or "")
    # A project in the home folder has the user's file for its own.
    if found and not (scope.root and HOOKS.path(scope) in user_files(HOOKS.runtime)):
        edits.append(Edit(path, rest.encode() or None, msg("removed our permission profile")))
    steps = [msg("Restart Codex: a running session keeps the hooks that it started with.")]
    edits += let_into_git(scope.root, _CONFIG, edits) if scope.root else []
    return Plan(edits, steps)


has_hook = HOOKS.has_hook


def check(scope: Scope) -> list[str]:
    _require_on(scope)
    notes, settings = HOOKS.check(scope), HOOKS.settings(scope)
    require_shape(settings, _SHAPE, RUNTIME.title, UntestedSettings)
    if unknown := settings.data.keys() - {"description", "hooks"}:
        raise UntestedSettings(
            msg("Codex as tested ignores all of {0} for its key {1}.", settings.path, min(unknown))
        )
    return notes


def check_switches(root: str) -> None:
    _require_on(Scope(root))


def _require_on(scope: Scope) -> None:
    """The first that says so decides."""
    for path in map(_config, (scope, *([Scope(user_file(), is_user=True)] if scope.root else []))):
        features = _parsed(path, text_of(path) or "").get("features")
        switches = features if isinstance(features, dict) else {}
        if (is_on := switches.get("hooks", switches.get("codex_hooks"))) is False:
            raise OversightError(msg("{0} turns all hooks off under [features].", path))
        if is_on:
            return


def _config(scope: Scope) -> str:
    return os.path.join(os.path.dirname(HOOKS.path(scope)), "config.toml")


def chooses_sandbox(config: str) -> bool:
    return not _SANDBOX_KEYS.isdisjoint(_parsed(config, text_of(config) or ""))


def has_trusted_hooks(root: str) -> bool:
    """Whether its user ever trusted ours. Only Codex can tell if they have changed since."""
    scopes = [Scope(root), Scope(user_file(), is_user=True)]
    config = _config(scopes[1])
    hooks = _parsed(config, text_of(config) or "").get("hooks")
    trusted = hooks.get("state") if isinstance(hooks, dict) else None
    gates = tuple(f"{HOOKS.path(scope)}:pre_tool_use:" for scope in scopes if has_hook(scope))
    return isinstance(trusted, dict) and any(key.startswith(gates) for key in trusted)


def _protection(scope: Scope) -> Edit:
    path = _config(scope)
    theirs = _OUR_LINES.sub("", text_of(path) or "")
    if taken := _SANDBOX_KEYS & _parsed(path, theirs).keys():
        why = msg(
            "{0} chooses its own sandbox with {1}. Remove that line, or connect without "
            "--protect and deny {2} in your own profile.",
            path,
            min(taken),
            key_path(),
        )
        raise OversightError(why)
    access = {**dict.fromkeys(kept_from_agents(scope.root), "read"), key_path(): "deny"}
    lines = [
        _BEGIN,
        'default_permissions = "oversight"',
        'permissions.oversight.extends = ":workspace"',
        *(f'permissions.oversight.filesystem.{_key(at)} = "{how}"' for at, how in access.items()),
        _END,
    ]
    # At the top, where no table of the user's has begun.
    text = "".join(line + ("\r\n" if "\r\n" in theirs else "\n") for line in lines) + theirs
    _parsed(msg("{0}, with our profile added", path), text)
    undo = msg('delete the lines from "{0}" to "{1}"', _BEGIN, _END)
    return Edit(path, text.encode(), msg("added the permission profile `oversight`"), undo)


def _key(path: str) -> str:
    key = json.dumps(path, ensure_ascii=False)
    return key if os.path.isabs(path) else f'":workspace_roots".{key}'


def _parsed(name: str, text: str) -> dict[str, object]:
    try:
        return tomllib.loads(text)
    except (ValueError, RecursionError) as error:
        raise OversightError(msg("{0}: it is not valid TOML: {1}", name, error)) from None
