"""Finds Claude Code's past sessions."""

import os
from collections.abc import Iterator

from oversight.runtimes.claude_code.transcript import Reader
from oversight.runtimes.claude_code.usage import MAIN, SIDE_REQUESTS, SideRequests
from oversight.runtimes.transcripts.counting import text_of
from oversight.runtimes.transcripts.history import Head, Thread, read_thread
from oversight.runtimes.transcripts.problems import Problems


def threads_in(path: str, problems: Problems) -> Iterator[Thread]:
    name = os.path.basename(path)
    if not (name == SIDE_REQUESTS or name.endswith(".jsonl")):
        return
    key, reader = name.removesuffix(".jsonl"), Reader(path)
    if name == SIDE_REQUESTS:
        thread, side = Thread(name, None, is_side_requests=True), SideRequests()
        read_thread(thread, path, side.responses_in, problems)
        thread.end["model"] = side.model
    else:
        about, agent = reader.about, key.removeprefix("agent-")
        label = text_of(about.get("agentType")) or text_of(about.get("description"))
        thread = Thread(key, agent, label) if reader.is_subagent else Thread(MAIN, None)
        read_thread(thread, path, reader.items_in, problems)
        thread.spawned_by, thread.folder = text_of(about.get("toolUseId")), reader.folder
    # Older versions keep a sub-agent's file beside its session's.
    above, is_nested, _ = path.rpartition(f"{os.sep}subagents{os.sep}")
    owner = os.path.basename(above) if is_nested else reader.parent_session
    if session := key if thread.key == MAIN else owner:
        thread.about["session"] = session
        yield thread


def sessions_of(heads: list[Head]) -> Iterator[tuple[str, Head]]:
    return ((head.about["session"], head) for head in heads)
