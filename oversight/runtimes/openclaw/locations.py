"""Where OpenClaw keeps its files, and the place of a session whose payload does not give it."""

import os
from contextlib import closing, suppress

from oversight.i18n.message import msg
from oversight.runtimes.payloads import Payload, optional

_DEEPEST = 32


def _variable(name: str) -> str:
    return os.path.expanduser(os.environ.get(name, "").strip())


def state_folder() -> str:
    home = _variable("OPENCLAW_HOME") or os.path.expanduser("~")
    profile = _variable("OPENCLAW_PROFILE")
    name = ".openclaw" if profile.lower() in ("", "default") else f".openclaw-{profile}"
    return os.path.abspath(_variable("OPENCLAW_STATE_DIR") or os.path.join(home, name))


def config_path() -> str:
    usual = os.path.join(state_folder(), "openclaw.json")
    return os.path.abspath(_variable("OPENCLAW_CONFIG_PATH") or usual)


def agent_of(key: str) -> str:
    """The configured agent that a session key such as agent:main:subagent:1 belongs to."""
    return key.split(":")[1] if key.startswith("agent:") else ""


def look_up(event: Payload, ctx: Payload) -> Payload:
    """The `where` of a payload in OpenClaw's bare form, from the agent's database.

    A sub-agent that is not found there counts as a session of its own, and is guarded as one.
    """
    key = optional(ctx, "childSessionKey") or optional(ctx, "sessionKey")
    if not key:
        raise ValueError(msg("the payload has no sessionKey"))
    database = os.path.join(
        state_folder(), "agents", agent_of(key), "agent", "openclaw-agent.sqlite"
    )
    line = _ancestry(database, key)
    root, root_id, _ = line[-1] if line else (key, "", "")
    is_root = root == key
    return {
        "session": f"{root}#{(is_root and optional(ctx, 'sessionId')) or root_id}",
        "database": database if line else None,
        "agent": None if is_root else key,
        "parent": line[1][0] if len(line) > 2 else None,
        "label": "" if is_root else optional(event, "label") or line[0][2],
        "cwd": optional(ctx, "workspaceDir"),
    }


def _ancestry(database: str, key: str) -> list[tuple[str, str, str]]:
    """The key, id and label of a session and of each one above it."""
    import sqlite3
    from urllib.parse import quote

    query = "SELECT current_session_id, label, spawned_by FROM session_nodes WHERE session_key = ?"
    line: list[tuple[str, str, str]] = []
    with (
        suppress(sqlite3.Error),
        closing(sqlite3.connect(f"file:{quote(database)}?mode=ro", uri=True)) as db,
    ):
        while len(line) < _DEEPEST and (row := db.execute(query, (key,)).fetchone()):
            line.append((key, row[0], row[1] or ""))
            key = row[2]
    return line
