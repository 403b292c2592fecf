"""Claude Code's past sessions."""

import json
import os
from collections.abc import Iterator
from contextlib import suppress

from oversight.runtimes.claude_code.tools import call_of
from oversight.runtimes.claude_code.usage import MAIN, SIDE_REQUESTS, Messages, SideRequests
from oversight.runtimes.transcripts.history import (
    Item,
    PastSession,
    Problems,
    Prompt,
    Thread,
    ToolCall,
    TurnEnd,
    files_under,
    read_thread,
    table_of,
    tables_in,
    text_in,
    tool_call,
    words_in,
)
from oversight.runtimes.transcripts.tally import DAMAGE, Record, text_of, time_of
from oversight.store.files import read_bytes

# The client writes these in its user's name.
_NO_TURN = ("<local-command-", "<command-name>", "<bash-", "Caveat: The messages below")
_INTERRUPTED = "[Request interrupted"


def sessions_in(folder: str, problems: Problems) -> list[PastSession]:
    sessions: dict[str, list[Thread]] = {}
    spawners: dict[int, str] = {}
    for path in files_under(folder, problems):
        name = os.path.basename(path)
        if name != SIDE_REQUESTS and not name.endswith(".jsonl"):
            continue
        above, is_nested, _ = path.rpartition(f"{os.sep}subagents{os.sep}")
        key, file = name.removesuffix(".jsonl"), _File()
        if name == SIDE_REQUESTS:
            thread = Thread(name, None, is_aside=True)
        elif name.startswith("agent-"):
            about = _about(path)
            label = text_of(about.get("agentType")) or text_of(about.get("description"))
            thread = Thread(key, key.removeprefix("agent-"), label)
            spawners[id(thread)] = text_of(about.get("toolUseId"))
        else:
            thread = Thread(MAIN, None)
        if name == SIDE_REQUESTS:
            read_thread(thread, path, file.side_requests_in, problems)
            thread.end["model"] = file.side.model
        else:
            read_thread(thread, path, file.items_in, problems)
        # Older versions keep a sub-agent's file beside its session's.
        owner = os.path.basename(above) if is_nested else file.session
        if thread.entries and (session := key if thread.key == MAIN else owner):
            sessions.setdefault(session, []).append(thread)
    for threads in sessions.values():
        callers = {
            item.id: thread.agent
            for thread in threads
            for item, *_ in thread.entries
            if isinstance(item, ToolCall)
        }
        for thread in threads:
            parent = callers.get(spawners.get(id(thread), ""))
            thread.parent = None if parent == thread.agent else parent
    return [PastSession(*session) for session in sessions.items()]


def _about(path: str) -> Record:
    with suppress(OSError, *DAMAGE):
        return dict(json.loads(read_bytes(path.removesuffix("jsonl") + "meta.json", 1024 * 1024)))
    return {}


class _File:
    def __init__(self) -> None:
        self.session = ""
        self.side = SideRequests()

    def side_requests_in(self, record: Record) -> Iterator[Item]:
        yield from self.side.responses_in(record)

    def items_in(self, record: Record) -> Iterator[Item]:
        kind = record.get("type")
        if "session_id" in record and "sessionId" not in record:
            return  # the output of `claude -p`, whose counts are unfinished
        self.session = self.session or text_of(record.get("sessionId"))
        if kind == "assistant":
            message = record["message"]
            yield from Messages().responses_in(record)
            for part in tables_in(message.get("content")):
                if part.get("type") == "tool_use":
                    given, cwd = table_of(part.get("input")), text_of(record.get("cwd"))
                    call = call_of(text_of(part.get("name")), given, cwd)
                    yield tool_call(text_of(part.get("id")), time_of(record), call)
            name = text_of(message.get("id"))
            if record.get("isApiErrorMessage"):
                yield TurnEnd(name, time_of(record), "error", text_in(message.get("content")))
            elif message.get("stop_reason") == "end_turn" and not record.get("isSidechain"):
                yield TurnEnd(name, time_of(record))
        elif kind == "user" and not (record.get("isMeta") or record.get("isCompactSummary")):
            yield from _said(record, text_in(table_of(record.get("message")).get("content")))


def _said(record: Record, text: str) -> Iterator[Item]:
    name, at = text_of(record.get("uuid")), time_of(record)
    if text.startswith(_INTERRUPTED):
        yield TurnEnd(name, at, "interrupted")
    elif text:
        words = words_in(text)
        if text.startswith(_NO_TURN) and (not words or "<command-name>" in text):
            return
        is_warmup = record.get("isSidechain") and words == "Warmup"  # it fills the cache
        is_typed = table_of(record.get("origin")).get("kind", "human") == "human"
        branch = text_of(record.get("gitBranch"))
        yield Prompt(
            name,
            at,
            words if is_typed and not is_warmup else "",
            None if branch == "HEAD" else branch,
        )
