"""Finds Gemini CLI's past sessions."""

import os
from collections.abc import Iterator
from functools import partial

from oversight.core.errors import OversightError
from oversight.runtimes.gemini_cli.transcript import Reader, project_of
from oversight.runtimes.gemini_cli.usage import check_of, document_at
from oversight.runtimes.transcripts.counting import DAMAGE, Mark
from oversight.runtimes.transcripts.history import Head, Thread, drop_unbilled, read_thread
from oversight.runtimes.transcripts.problems import Problems


def threads_in(path: str, problems: Problems) -> Iterator[Thread]:
    above, name = os.path.split(path)
    stem, ending = os.path.splitext(name)
    is_nested = os.path.basename(os.path.dirname(above)) == "chats"
    thread, reader = Thread(name, None), Reader(path)
    if ending == ".jsonl":
        read_thread(thread, path, reader.items_in, problems)
    elif ending == ".json" and (is_nested or stem.startswith("session-")):
        _read_document(thread, reader, problems)
    else:
        return
    session = reader.session or stem
    if reader.header.get("kind", "subagent" if is_nested else "main") == "subagent":
        thread.agent = stem
        # Older versions keep it beside its parent's chat, under its parent's id.
        session = session if stem.startswith("session-") else os.path.basename(above)
    thread.folder = project_of(path) or reader.cwd
    thread.about = {"session": session, "labels": reader.labels}
    yield thread


def sessions_of(heads: list[Head]) -> Iterator[tuple[str, Head]]:
    labels = {agent: label for head in heads for agent, label in head.about["labels"].items()}
    for head in heads:
        head.label = labels.get(head.agent or "", "")
        yield head.about["session"], head


def _read_document(thread: Thread, reader: Reader, problems: Problems) -> None:
    try:
        reader.open(document := document_at(reader.path))
    except (OversightError, *DAMAGE) as error:
        problems.unreadable(reader.path, error)
        return
    damaged, checks = [], [0]
    for to, message in enumerate(document.pop("messages"), 1):
        checks.append(check_of(message))
        if not thread.take(message, reader.items_in, to, checks[to]):
            damaged.append(to)
    problems.damaged(reader.path, "message", damaged)
    drop_unbilled(thread, reader.path, problems)
    thread.end = {"to": len(checks) - 1, "check": checks[-1]}
    thread.continues = partial(_continues, checks)


def _continues(checks: list[int], mark: Mark) -> bool:
    return checks[mark.get("to", 0) :][:1] == [mark.get("check", 0)]
