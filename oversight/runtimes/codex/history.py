"""Codex's past sessions."""

import json
import os
import shlex
from collections.abc import Iterator
from urllib.parse import unquote

from oversight.guard.call import Call
from oversight.runtimes.codex.rollout import Rollout, parent_in, thread_in, was_passed_over
from oversight.runtimes.codex.tools import call_of
from oversight.runtimes.transcripts.history import (
    Item,
    PastSession,
    Problems,
    Prompt,
    Thread,
    TurnEnd,
    files_under,
    read_thread,
    table_of,
    text_in,
    tool_call,
    words_in,
)
from oversight.runtimes.transcripts.tally import Record, text_of, time_of
from oversight.runtimes.transcripts.turns import cause_in

_SHELLS = ("shell", "shell_command", "exec_command", "container.exec")


def sessions_in(folder: str, problems: Problems) -> list[PastSession]:
    paths = [p for p in files_under(folder, problems) if p.endswith((".jsonl", ".jsonl.zst"))]
    found = [read for path in paths if (read := _read(path, problems))]
    headers = {thread.key: header for thread, header in found}
    sessions: dict[str, list[Thread]] = {}
    for thread, header in found:
        if (session := _session_of(thread.key, headers)) != thread.key:
            parent = parent_in(header)
            thread.agent, thread.parent = thread.key, parent if parent != session else None
            task = text_of(header.get("agent_path")).rpartition("/")[2]
            thread.label = task or text_of(header.get("agent_nickname"))
        if thread.entries:
            sessions.setdefault(session, []).append(thread)
    return [PastSession(*session) for session in sessions.items()]


def _read(path: str, problems: Problems) -> tuple[Thread, Record] | None:
    # Codex unpacks a rollout before it goes on with it.
    thread, file = Thread("", None, end={"path": path.removesuffix(".zst")}), _File()
    read_thread(thread, path, file.items_in, problems)
    if not file.rollout:
        return None
    thread.key, older = file.rollout.thread, file.older
    thread.end |= file.rollout.memory(thread.end["to"])
    thread.passed_over = lambda mark: older if was_passed_over(mark) else set()
    kept = ("session_id", "parent_thread_id", "source", "agent_path", "agent_nickname")
    return thread, {key: file.header.get(key) for key in kept}


def _session_of(thread: str, headers: dict[str, Record]) -> str:
    """An older sub-agent names only its parent."""
    for _ in headers:  # not for ever, should parents form a ring
        header = headers.get(thread, {})
        if (session := text_of(header.get("session_id"))) or not parent_in(header):
            return session or thread
        thread = parent_in(header)
    return thread


class _File:
    def __init__(self) -> None:
        self.header: Record = {}
        self.rollout: Rollout | None = None
        self.older: set[str] = set()  # the ids of what only older formats tell
        self._is_bare = False  # the first format: items with no envelope, time or usage
        self._cwd = ""
        self._called: set[str] = set()
        self._lines = 0

    def _open(self, record: Record) -> None:
        payload = table_of(record.get("payload"))
        if thread := thread_in(record):
            self.header, self.rollout = payload, Rollout(thread)
        elif record.get("type") == "token_usage_record":  # so the first line is damaged
            self.header = {"session_id": payload.get("session_id")}
            self.rollout = Rollout(str(payload["thread_id"]))
        elif "type" not in record and {"id", "timestamp", "instructions"} <= record.keys():
            self.header, self.rollout = record, Rollout(str(record["id"])[:200])
            self._is_bare = True
        self._cwd = text_of(self.header.get("cwd"))

    def items_in(self, record: Record) -> Iterator[Item]:
        if not self.rollout:
            self._open(record)
        if not (rollout := self.rollout):
            return
        if self._is_bare:
            at = self.header["timestamp"]
            record = {"type": "response_item", "timestamp": at, "payload": record}
        kind, payload = record.get("type"), table_of(record.get("payload"))
        if response := rollout.response_in(record):
            if payload.get("type") == "token_count":
                self.older.add(response.id)
            yield response
        self._lines += 1
        at, name = time_of(record), f"{rollout.thread}/{self._lines}"
        if kind == "turn_context":
            self._cwd = text_of(payload.get("cwd")) or self._cwd
        if (
            payload.get("thread_id", None if rollout.is_in_history else rollout.thread)
            != rollout.thread
        ):
            return
        if kind == "event_msg":
            yield from self._events_in(payload, name, at)
        elif kind == "response_item" and self.header.get("history_mode") != "paginated":
            for item in self._conversation_in(payload, name, at):
                self.older.add(item.id)
                yield item

    def _prompt(self, name: str, at: float, content: object) -> Prompt:
        branch = text_of(table_of(self.header.get("git")).get("branch"))
        return Prompt(name, at, words_in(content), branch)

    def _events_in(self, event: Record, name: str, at: float) -> Iterator[Item]:
        match event.get("type"):
            case "task_started":  # a goal or a sub-agent's report begins a turn with no prompt
                yield Prompt(name, at, "")
            case "user_message":
                yield self._prompt(name, at, event.get("message"))
            case "task_complete" if event.get("error"):
                yield TurnEnd(name, at, "error", cause_in(event))
            case "task_complete":
                yield TurnEnd(name, at)
            case "turn_aborted":
                yield TurnEnd(name, at, "interrupted")
            case "item_completed":
                item = table_of(event.get("item"))
                name = text_of(item.get("id"))
                if item.get("type") == "UserMessage":
                    yield self._prompt(name, at, item.get("content"))
                elif name not in self._called and (call := call_in(item, self._cwd)):
                    yield tool_call(name, at, call)

    def _conversation_in(self, item: Record, name: str, at: float) -> Iterator[Item]:
        """Before there were completed items, only what the model sent says what it called."""
        if self._is_bare and item.get("role") == "user":
            text = text_in(item.get("content"))
            if text.startswith("<environment_context>"):
                self._cwd = text.partition("<cwd>")[2].partition("</cwd>")[0] or self._cwd
            yield self._prompt(name, at, text)
        elif call := _call_sent(item, self._cwd):
            self._called.add(use := text_of(item.get("call_id")))
            yield tool_call(f"{name}/{use}", at, call)


def _call_sent(item: Record, cwd: str) -> Call | None:
    match item.get("type"):
        case "local_shell_call":
            tool, given = "shell", table_of(item.get("action"))
        case "custom_tool_call":
            tool, given = item["name"], {"input": item.get("input")}
        case "function_call":
            tool, given = item["name"], _arguments(item)
        case _:
            return None
    there = text_of(given.get("workdir") or given.get("working_directory"))
    cwd = os.path.join(cwd, there) if there else cwd
    if tool in _SHELLS:
        words = given.get("cmd") or given.get("command") or ""
        if isinstance(words, list) and words[:1] == ["apply_patch"]:
            return call_of("apply_patch", {"command": words[-1]}, cwd)
        return call_of("Bash", {"command": _command_of(words)}, cwd)
    if tool == "apply_patch":
        return call_of(tool, {"command": given.get("input")}, cwd)
    if (server := text_of(item.get("namespace"))).startswith("mcp__"):
        tool = f"{server.removesuffix('__')}__{tool.lstrip('_')}"
    return call_of(tool, given, cwd) if tool == "exec" or tool.startswith("mcp__") else None


def _arguments(item: Record) -> Record:
    """A model may send what is no JSON, and the line is sound all the same."""
    try:
        return table_of(json.loads(item.get("arguments", "")))
    except ValueError:
        return {}


def _command_of(words: str | list[str]) -> str:
    if isinstance(words, str):
        return words
    return words[2] if len(words) == 3 and words[1] in ("-c", "-lc") else shlex.join(words)


def call_in(item: Record, cwd: str) -> Call | None:
    """In code mode the model sends a script, and only these items say what it called."""
    match item.get("type"):
        case "CommandExecution":
            there = unquote(text_of(item.get("cwd")).removeprefix("file://")) or cwd
            return call_of("Bash", {"command": _command_of(item["command"])}, there)
        case "FileChange":
            changes = item["changes"]
            deletes = tuple(path for path in changes if changes[path].get("type") == "delete")
            moves = filter(None, (text_of(change.get("move_path")) for change in changes.values()))
            paths = (*(path for path in changes if path not in deletes), *moves)
            return Call("write", "apply_patch", {}, cwd, paths=paths, deletes=deletes)
        case "McpToolCall":
            tool = f"mcp__{item['server']}__{item['tool']}"
            return call_of(tool, table_of(item.get("arguments")), cwd)
    return None
