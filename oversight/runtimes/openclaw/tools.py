"""OpenClaw's tools as calls that the guard can judge."""

import os

from oversight.guard.call import Call, Reason
from oversight.guard.patches import as_write
from oversight.i18n.message import msg
from oversight.runtimes.openclaw.locations import agent_of, config_path
from oversight.runtimes.payloads import Payload, optional, texts

# They only carry other calls, each of which reaches the hook by its own name.
_ENVELOPES = ("tool_call", "tool_search_code", "wait")
_WRITERS = ("write", "edit", "file_write")
_READERS = ("read", "ls", "view_image", "pdf", "file_fetch", "dir_fetch", "dir_list")
_PATH_KEYS = ("path", "paths", "file_path", "filePath", "image", "images", "pdf", "pdfs")

# They steer the session, or talk only to its user or its model provider.
_HARMLESS = frozenset(
    {
        *("tool_search", "tool_describe", "memory_search", "memory_get", "session_status"),
        *("sessions_list", "sessions_history", "sessions_search", "sessions_yield", "subagents"),
        *("agents_list", "agents_wait", "conversations_list", "github_identity_status"),
        *("get_goal", "create_goal", "update_goal", "progress_card", "heartbeat_respond"),
        *("suggest_task", "dismiss_task", "ask_user", "structured_output", "code_execution"),
        *("screen", "theme", "dashboard", "canvas", "show_widget", "talk_voice", "tts"),
        *("image_generate", "music_generate", "video_generate", "node_inference", "llm-task"),
        *("intent", "wiki_get", "wiki_lint", "wiki_search", "wiki_status", "wiki_apply"),
    }
)
_SCHEDULER = ("status", "list", "get", "runs", "next_check", "wake")
_HARMLESS_ACTIONS = {
    "process": ("list", "poll", "log", "submit", "kill", "clear", "remove"),
    "terminal": ("list", "read", "resize", "close"),
    "browser": (
        *("doctor", "status", "start", "stop", "profiles", "tabs", "focus", "close", "snapshot"),
        *("screenshot", "console", "requests", "errors", "text", "emulate", "pdf"),
    ),
    "automations": _SCHEDULER,
    "cron": _SCHEDULER,
    "gateway": ("config.get", "config.schema.lookup"),
    "nodes": (
        *("status", "describe", "pending", "device_status", "device_info", "device_health"),
        *("device_permissions", "camera_list", "which"),
    ),
    "sessions": ("cloud_profiles", "patch", "group_list", "group_set", "group_rename"),
    "portal": ("list", "close"),
    "transcripts": ("status", "list", "show", "stop", "summarize"),
    "skill_workshop": (
        *("create", "prepare_patch", "patch", "update", "read", "revise", "list", "inspect"),
        *("evaluate", "history", "reject", "quarantine"),
    ),
    "plugins": ("list", "inspect", "search"),
    "secrets": ("list", "request"),
    "message": (
        *("read", "search", "reactions", "list-pins", "permissions", "thread-list", "emoji-list"),
        *("sticker-search", "member-info", "role-info", "channel-info", "channel-list"),
        *("voice-status", "event-list", "download-file"),
    ),
}
_PRIVATE_ON_DEVICES = (
    *("nodes camera_snap", "nodes camera_clip", "nodes photos_latest", "nodes location_get"),
    *("nodes screen_record", "nodes screen_snapshot", "nodes notifications_list"),
    "mobile_ui observe",
)
# By tool and action, or by tool for each of its actions that is not harmless.
_RISKS: dict[str, tuple[Reason, str]] = {
    "openclaw": ("uncertain", msg("has another model change OpenClaw's own set-up")),
    "gateway": ("irreversible", msg("updates or restarts OpenClaw's Gateway")),
    "plugins": ("irreversible", msg("changes which plugins OpenClaw runs")),
    "secrets": ("irreversible", msg("deletes a stored secret")),
    "sessions": ("irreversible", msg("deletes, resets or hands over OpenClaw's sessions")),
    "sessions_spawn": ("uncertain", msg("starts an agent whose calls nothing guards")),
    "skill_workshop": ("irreversible", msg("changes the skills that later sessions follow")),
    "portal": ("external", msg("opens a local server to others")),
    "transcripts": ("privacy", msg("records or imports a meeting")),
    "file_write": ("external", msg("writes a file on a paired device")),
    "computer": ("uncertain", msg("works a desktop, where the boss's dashboard may be open")),
    "mobile_ui": ("uncertain", msg("works a paired phone")),
    "nodes": ("external", msg("acts on a paired device")),
    **dict.fromkeys(
        _PRIVATE_ON_DEVICES, ("privacy", msg("looks at what a paired device sees or holds"))
    ),
    "browser importprofile": ("privacy", msg("copies the user's browser cookies")),
    **dict.fromkeys(
        ("automations", "cron"), ("external", msg("changes or runs work that is scheduled outside"))
    ),
}

_REPLIES = (
    *("send", "reply", "thread-reply", "react", "poll", "edit", "sticker"),
    *("sendWithEffect", "sendAttachment", "upload-file"),
)
_TARGET_KEYS = ("target", "targets", "to", "channelId", "chatId", "chatGuid", "chatIdentifier")
_NAMED_KEYS = {"enter": "\n", "return": "\n", "space": " ", "c-c": "", "c-d": "", "escape": ""}


def is_envelope(tool: str, tool_kind: str) -> bool:
    return tool in _ENVELOPES or tool_kind == "code_mode_exec"


def call_of(tool: str, given: Payload, ctx: Payload, where: Payload) -> Call:
    """A tool that is new to us, or whose arguments are, is `unknown`."""
    call = Call("unknown", tool, given, os.path.abspath(optional(where, "cwd")))
    action = optional(given, "action")
    if tool in _HARMLESS or action in _HARMLESS_ACTIONS.get(tool, ()):
        return call._replace(kind="harmless")
    if tool in _WRITERS + _READERS:
        return _on_files(call)
    match tool:
        case "exec" if optional(given, "command"):
            folder = os.path.normpath(os.path.join(call.cwd, optional(given, "workdir")))
            return call._replace(kind="shell", command=_script(given), cwd=folder)
        case "process" | "terminal" if action in ("write", "paste", "send-keys", "input"):
            return _typing(call)
        case "apply_patch":
            return as_write(
                call, optional(given, "input"), lambda path: [*_possible_paths((path,))]
            )
        case "web_search" | "x_search":
            return call._replace(kind="web")
        case "web_fetch" | "browser" if tool == "web_fetch" or action in ("open", "navigate"):
            urls = texts(given, "url", "targetUrl")
            return call._replace(kind="web", urls=urls) if urls else call
        case "message":
            files = _attachments(given)
            return call._replace(
                kind="message", paths=files, recipient=_recipient(given, ctx, where)
            )
        case "conversations_send" | "conversations_turn":
            whom = optional(given, "conversationRef") or msg("an outside conversation")
            return call._replace(kind="message", recipient=whom)
        case "github_publish":
            return call._replace(kind="message", recipient=msg("GitHub, as a pull request"))
        case "sessions_send":
            return _to_a_session(call, where)
        # Another harness runs its own tools, which no hook of OpenClaw's sees.
        case "sessions_spawn" if given.get("runtime") in (None, "subagent"):
            return call._replace(kind="harmless")
        case "automations" | "cron" if action == "add" and _is_a_reminder(given.get("job")):
            return call._replace(kind="harmless")
        case "plugins" if optional(given, "pluginId").strip().lower() == "oversight":
            return call._replace(kind="write", paths=(config_path(),))
    if "__" in tool:
        return call._replace(kind="mcp", tool=f"mcp__{tool}")
    return call._replace(risk=_RISKS.get(f"{tool} {action}") or _RISKS.get(tool))


def _possible_paths(paths: tuple[str, ...]) -> tuple[str, ...]:
    """OpenClaw reads "@notes" as "notes" unless the first exists, and takes file URLs too."""
    found = []
    for path in paths:
        found += [path, path[1:]] if path.startswith("@") else [path]
        if found[-1].startswith("file://"):
            from urllib.parse import unquote, urlsplit

            found[-1] = unquote(urlsplit(found[-1]).path)
    return tuple(found)


def _on_files(call: Call) -> Call:
    paths = _possible_paths(texts(call.input, *_PATH_KEYS)) or ((".",) if call.tool == "ls" else ())
    if not paths:
        return call
    if call.tool not in _WRITERS:
        return call._replace(kind="read", paths=paths)
    risk = _RISKS.get(call.tool)
    overwrites = paths if call.tool == "write" else ()
    return call._replace(kind="write", paths=paths, overwrites=overwrites, risk=risk)


def _script(given: Payload) -> str:
    """With the options that change what it does, since the boss approves only this text."""
    lines = []
    if elsewhere := [
        f"{key}={given[key]!r}"
        for key in ("host", "node", "elevated")
        if given.get(key) not in (None, False, "", "auto")
    ]:
        lines.append(f"# {' '.join(elsewhere)}")
    if isinstance(variables := given.get("env"), dict):
        from shlex import quote

        lines += (f"export {quote(name)}={quote(str(value))}" for name, value in variables.items())
    return "\n".join([*lines, given["command"]])


def _typing(call: Call) -> Call:
    """Keys that edit or recall a line make a command that we cannot see."""
    keys = texts(call.input, "keys")
    if call.input.get("hex") or any(
        len(key) > 1 and key.lower() not in _NAMED_KEYS for key in keys
    ):
        return call
    pressed = (_NAMED_KEYS.get(key.lower(), key) for key in keys)
    typed = "".join((*texts(call.input, "data", "text", "literal"), *pressed))
    return (
        call._replace(kind="shell", command=typed)
        if typed.strip()
        else call._replace(kind="harmless")
    )


def _attachments(given: Payload) -> tuple[str, ...]:
    more = given.get("attachments")
    tables = [given, *(x for x in (more if isinstance(more, list) else ()) if isinstance(x, dict))]
    named = (path for table in tables for path in texts(table, "media", "path", "filePath"))
    return _possible_paths(
        tuple(path for path in named if not path.startswith(("http:", "https:")))
    )


def _recipient(given: Payload, ctx: Payload, where: Payload) -> str | None:
    """None if the message goes only to a chat in which OpenClaw's owner spoke, or to the owner."""
    sender = ctx["requester"] if isinstance(ctx.get("requester"), dict) else {}
    origin = optional(sender, "channel")
    channel = optional(given, "channel") or origin
    # On Discord a thread is a channel of its own, which may be anywhere.
    keys = (*_TARGET_KEYS, "gatewayUrl", *(("threadId",) if channel == "discord" else ()))
    named = (given[key] for key in keys if given.get(key))
    targets = [str(x) for value in named for x in (value if isinstance(value, list) else [value])]
    # A heartbeat or a sub-agent's report has no sender, and answers whoever spoke last.
    is_owners_chat = channel == origin and (
        sender.get("senderIsOwner") is True
        or (not sender.get("senderId") and where.get("ownerSpokeLast") is True)
    )
    own = {_address(x, channel) for x in texts(where, "owners") if x.startswith(f"{channel}:")}
    if is_owners_chat:
        own |= {
            _address(x, channel) for x in (*texts(ctx, "channelId"), *texts(sender, "senderId"))
        }
    strangers = [target for target in targets if _address(target, channel) not in own]
    if optional(given, "action") in _REPLIES and not strangers and (targets or is_owners_chat):
        return None
    whom = ", ".join(strangers or targets) or (
        msg("the current chat") if channel == origin else msg("a chat")
    )
    return msg("{0} on {1}", whom, channel) if channel else whom


def _address(target: str, channel: str) -> str:
    return target.removeprefix(f"{channel}:").removeprefix("user:").removeprefix("channel:")


def _to_a_session(call: Call, where: Payload) -> Call:
    """Another of OpenClaw's agents may work in a folder that nobody oversees."""
    ours = {agent_of(optional(where, key)) for key in ("session", "agent")}
    other = agent_of(optional(call.input, "sessionKey")) or optional(call.input, "agentId")
    if other and other not in ours:
        return call._replace(kind="message", recipient=msg("OpenClaw's agent {0}", other))
    return call._replace(kind="harmless")


def _is_a_reminder(job: object) -> bool:
    """A job that only wakes this agent, and neither runs a program nor names a recipient."""
    if not isinstance(job, dict) or any(map(job.get, ("trigger", "agentId", "failureAlert"))):
        return False
    match job.get("schedule"), job.get("payload"), job.get("delivery") or {}:
        case {"kind": "at" | "every" | "cron"}, {"kind": "systemEvent" | "agentTurn"}, {**delivery}:
            return delivery in ({}, {"mode": "none"}, {"mode": "announce"})
    return False
