"""Codex's past sessions."""

import shlex
from collections.abc import Iterator
from urllib.parse import unquote

from oversight.guard.call import Call
from oversight.runtimes.codex.tools import call_of
from oversight.runtimes.codex.usage import Rollout, thread_in
from oversight.runtimes.transcript import Record, Response, text_of, time_of
from oversight.runtimes.transcript_history import (
    Item,
    PastSession,
    Problem,
    Problems,
    Prompt,
    Thread,
    files_under,
    read_thread,
    table_of,
    tool_call,
    words_in,
)


def sessions_in(folder: str, problems: Problems) -> list[PastSession]:
    sessions: dict[str, list[Thread]] = {}
    for path in files_under(folder, problems):
        if path.endswith(".jsonl.zst"):
            problems.append(Problem(path, "it is compressed; unpack it with unzstd"))
        if not path.endswith(".jsonl"):
            continue
        thread = Thread("", None, end={"path": path})
        file = _File()
        read_thread(thread, path, file.items_in, problems)
        if file.has_totals and not any(isinstance(e.item, Response) for e in thread.entries):
            problems.append(Problem(path, "it has only running totals, so its tokens are unknown"))
        if not file.rollout or not thread.entries:
            continue
        thread.key, header = file.rollout.thread, file.header
        session = text_of(header.get("session_id")) or thread.key
        if session != thread.key:
            parent = text_of(header.get("parent_thread_id"))
            thread.agent, thread.parent = thread.key, parent if parent != session else None
            task = text_of(header.get("agent_path")).rpartition("/")[2]
            thread.label = task or text_of(header.get("agent_nickname"))
        sessions.setdefault(session, []).append(thread)
    return [PastSession(*session) for session in sessions.items()]


class _File:
    def __init__(self) -> None:
        self.header: Record = {}
        self.rollout: Rollout | None = None
        self.has_totals = False

    def items_in(self, record: Record) -> Iterator[Item]:
        payload = table_of(record.get("payload"))
        if not self.rollout:
            if thread := thread_in(record):
                self.header, self.rollout = payload, Rollout(thread)
            elif record.get("type") == "token_usage_record":  # so the first line is damaged
                self.header = {"session_id": payload.get("session_id")}
                self.rollout = Rollout(str(payload["thread_id"]))
        if not self.rollout:
            return
        if response := self.rollout.response_in(record):
            yield response
        is_ours = payload.get("thread_id", self.rollout.thread) == self.rollout.thread
        if record.get("type") != "event_msg" or not is_ours:
            return
        self.has_totals |= payload.get("type") == "token_count" and bool(payload.get("info"))
        item = table_of(payload.get("item")) if payload.get("type") == "item_completed" else {}
        name = text_of(item.get("id"))
        if item.get("type") == "UserMessage" or payload.get("type") == "user_message":
            branch = text_of(table_of(self.header.get("git")).get("branch"))
            words = words_in(item.get("content") or payload.get("message"))
            yield Prompt(name, time_of(record), words, branch)
        elif call := call_in(item, text_of(self.header.get("cwd"))):
            yield tool_call(name, time_of(record), call)


def call_in(item: Record, cwd: str) -> Call | None:
    """In code mode the model sends a script, and only these items say what it called."""
    match item.get("type"):
        case "CommandExecution":
            words = item["command"]
            is_script = len(words) == 3 and words[1] in ("-c", "-lc")
            there = unquote(text_of(item.get("cwd")).removeprefix("file://")) or cwd
            return call_of("Bash", {"command": words[2] if is_script else shlex.join(words)}, there)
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
