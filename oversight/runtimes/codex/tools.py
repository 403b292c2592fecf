"""Codex's tools as calls that the guard can judge."""

from oversight.guard.call import Call
from oversight.runtimes.payloads import Payload, optional, texts

# They steer the session itself. Whatever they start makes calls of its own, which reach the hook.
_HARMLESS = frozenset(
    {
        *("spawn_agent", "wait_agent", "close_agent", "resume_agent", "interrupt_agent"),
        *("list_agents", "send_input", "send_message", "followup_task", "list_agent_models"),
        *("request_user_input_async", "send_message_to_user_async"),
        *("update_plan", "request_user_input", "request_permissions", "tool_search"),
        *("get_goal", "create_goal", "update_goal", "sleep", "curr_time"),
        *("list_mcp_resources", "list_mcp_resource_templates", "read_mcp_resource"),
    }
)
# A tool's name arrives joined to its namespace.
_NAMESPACES = ("collaboration", "multi_agent_v1", "clock", "goals", "message_user")


def call_of(tool: str, given: Payload, cwd: str) -> Call:
    """A tool that is new to us, or whose arguments are, is `unknown`."""
    call, command = Call("unknown", tool, given, cwd), optional(given, "command")
    if tool == "Bash" and command:
        return call._replace(kind="shell", command=command)
    if tool == "apply_patch":
        paths, deletes = _files_in(command)
        return (
            call._replace(kind="write", paths=paths, deletes=deletes) if paths + deletes else call
        )
    if tool == "view_image" and (paths := texts(given, "path")):
        return call._replace(kind="read", paths=paths)
    if tool.startswith("mcp__"):
        return call._replace(kind="mcp")
    is_harmless = any(tool.removeprefix(namespace) in _HARMLESS for namespace in _NAMESPACES)
    return call._replace(kind="harmless") if is_harmless else call


def _files_in(patch: str) -> tuple[tuple[str, ...], tuple[str, ...]]:
    """What a patch writes, and what it deletes. Codex forgives space around a heading."""
    paths, deletes = [], []
    for line in patch.split("\n"):
        heading, _, path = line.strip().partition(":")
        if heading in ("*** Add File", "*** Update File", "*** Move to"):
            paths.append(path.strip())
        elif heading == "*** Delete File":
            deletes.append(path.strip())
    return tuple(paths), tuple(deletes)
