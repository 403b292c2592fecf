"""Claude Code's tools as calls that the guard can judge."""

import os

from oversight.guard.call import Call
from oversight.runtimes.payloads import Payload, optional, texts

_SHELLS = ("Bash", "Monitor")
_WRITERS = ("Write", "Edit", "MultiEdit", "NotebookEdit")
_READERS = ("Read", "NotebookRead", "LSP")
_SEARCHERS = {"Grep": "glob", "Glob": "", "LS": ""}  # and what says which files each opens
_PATH_KEYS = ("file_path", "notebook_path", "filePath")

# They steer the session itself. Whatever they start makes calls of its own, which reach the hook.
_HARMLESS = frozenset(
    {
        *("Agent", "Task", "Skill", "SlashCommand", "ToolSearch", "AskUserQuestion"),
        *("EnterPlanMode", "ExitPlanMode", "EnterWorktree", "TodoWrite", "StructuredOutput"),
        *("TaskCreate", "TaskGet", "TaskList", "TaskUpdate", "TaskOutput", "TaskStop"),
        *("BashOutput", "KillShell", "SendMessage", "ListAgents", "TeamCreate", "TeamDelete"),
        *("CronCreate", "CronDelete", "CronList", "ScheduleWakeup", "Workflow"),
        *("ListMcpResourcesTool", "ReadMcpResourceTool", "ReadMcpResourceDirTool"),
        *("RefreshMcpTools", "WaitForMcpServers", "ReportFindings", "ReadNotifications"),
        *("ProposeSkills", "ProposeGoal", "ShowOnboardingRolePicker"),
    }
)


def call_of(tool: str, given: Payload, cwd: str) -> Call:
    """A tool that is new to us, or whose arguments are, is `unknown`."""
    call = Call("unknown", tool, given, cwd)
    if tool in _SHELLS and (command := optional(given, "command")):
        return call._replace(kind="shell", command=command)
    if tool in _WRITERS + _READERS and (paths := texts(given, *_PATH_KEYS)):
        return call._replace(kind="write" if tool in _WRITERS else "read", paths=paths)
    if tool in _SEARCHERS:
        folder, among = optional(given, "path") or ".", texts(given, _SEARCHERS[tool])
        return call._replace(kind="read", paths=(folder, *(os.path.join(folder, x) for x in among)))
    if tool == "WebSearch" or (tool == "WebFetch" and optional(given, "url")):
        return call._replace(kind="web", urls=texts(given, "url"))
    if tool == "Artifact" and (paths := texts(given, "file_path", "file_paths")):  # publishes them
        return call._replace(kind="message", paths=paths, recipient="claude.ai")
    if tool == "PushNotification":  # to the session's own user
        return call._replace(kind="message")
    if tool == "ExitWorktree" and not given.get("discard_changes"):
        return call._replace(kind="harmless")
    if tool.startswith("mcp__"):
        return call._replace(kind="mcp")
    return call._replace(kind="harmless") if tool in _HARMLESS else call
