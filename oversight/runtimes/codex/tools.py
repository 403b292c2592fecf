"""Codex's tools as calls that the guard can judge."""

from oversight.guard.call import Call, Reason
from oversight.guard.patches import as_write
from oversight.i18n.message import msg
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
        *("stop_agent", "new_context", "get_context_remaining", "wait_for_environment"),
        *("environment_info", "list_available_plugins_to_install", "report_agent_job_result"),
        *("spawn_agents_on_csv", "codex_settingslist", "skillslist", "skillsread"),
        # The board on which a session's agents talk.
        *("create_channel", "get_channels", "list_threads", "search_posts", "read_thread"),
        *("read_post", "collaborationpost", "collaborationsubscribe", "collaborationunsubscribe"),
        # Its own notes, which are no files of the workspace.
        *("memorieslist", "memoriesread", "memoriessearch", "memoriesadd_ad_hoc_note"),
        *("historylist_windows", "historylist_items", "historyread_item", "historysearch_contents"),
        *("noteslist_files_by_prefix", "notesread_file", "notessearch_contents"),
        *("notesappend_to_file", "noteswrite_file"),
    }
)
# A tool's name arrives joined to its namespace.
_NAMESPACES = ("collaboration", "multi_agent_v1", "clock", "goals", "message_user", "permissions")
_RISKS: dict[str, tuple[Reason, str]] = {
    "request_plugin_install": ("external", msg("installs a plugin into Codex")),
    "codex_settingsupdate": ("uncertain", msg("changes Codex's own settings")),
    "multi_env_copy_file": ("external", msg("copies a file to or from another machine")),
}


def call_of(tool: str, given: Payload, cwd: str) -> Call:
    """A tool that is new to us, or whose arguments are, is `unknown`."""
    call, command = Call("unknown", tool, given, cwd), optional(given, "command")
    if tool == "Bash" and command:
        return call._replace(kind="shell", command=command)
    if tool == "apply_patch":
        return as_write(call, command)
    if tool == "view_image" and (paths := texts(given, "path")):
        return call._replace(kind="read", paths=paths)
    if tool == "image_genimagegen":  # its model's provider sees them, as it does all that is read
        return call._replace(kind="read", paths=texts(given, "referenced_image_paths"))
    if tool == "webrun":
        opened = given["open"] if isinstance(given.get("open"), list) else []
        named = (optional(each, "ref_id") for each in opened if isinstance(each, dict))
        return call._replace(kind="web", urls=tuple(url for url in named if "://" in url))
    if tool in _RISKS:
        return call._replace(risk=_RISKS[tool], paths=texts(given, "source_path"))
    if tool.startswith("mcp__"):
        return call._replace(kind="mcp")
    is_harmless = any(tool.removeprefix(namespace) in _HARMLESS for namespace in _NAMESPACES)
    return call._replace(kind="harmless") if is_harmless else call
