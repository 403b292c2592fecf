"""Finds Claude Code's past sessions."""

import os

from oversight.runtimes.claude_code.transcript import Reader
from oversight.runtimes.claude_code.usage import MAIN, SIDE_REQUESTS, SideRequests
from oversight.runtimes.transcripts.counting import text_of
from oversight.runtimes.transcripts.history import (
    PastSession,
    Problems,
    RecordedCall,
    Thread,
    files_under,
    read_thread,
)


def sessions_in(folder: str, problems: Problems) -> list[PastSession]:
    sessions: dict[str, list[Thread]] = {}
    spawning_calls: dict[int, str] = {}
    for path in files_under(folder, problems):
        name, reader = os.path.basename(path), Reader(path)
        key, about = name.removesuffix(".jsonl"), reader.about
        if name == SIDE_REQUESTS:
            thread, side = Thread(name, None, is_side_requests=True), SideRequests()
            read_thread(thread, path, side.responses_in, problems)
            thread.end["model"] = side.model
        elif name.endswith(".jsonl"):
            label = text_of(about.get("agentType")) or text_of(about.get("description"))
            agent = key.removeprefix("agent-")
            thread = Thread(key, agent, label) if reader.is_subagent else Thread(MAIN, None)
            spawning_calls[id(thread)] = text_of(about.get("toolUseId"))
            read_thread(thread, path, reader.items_in, problems)
        else:
            continue
        # Older versions keep a sub-agent's file beside its session's.
        above, is_nested, _ = path.rpartition(f"{os.sep}subagents{os.sep}")
        owner = os.path.basename(above) if is_nested else reader.parent_session
        if thread.entries and (session := key if thread.key == MAIN else owner):
            sessions.setdefault(session, []).append(thread)
    for threads in sessions.values():
        callers = {
            item.id: thread.agent
            for thread in threads
            for item, *_ in thread.entries
            if isinstance(item, RecordedCall)
        }
        for thread in threads:
            parent = callers.get(spawning_calls.get(id(thread), ""))
            thread.parent = None if parent == thread.agent else parent
    return [PastSession(*session) for session in sessions.items()]
