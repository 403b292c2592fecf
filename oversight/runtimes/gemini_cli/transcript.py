"""Reads a Gemini CLI chat."""

import json
import os
import re
from collections.abc import Iterable, Iterator
from contextlib import AbstractContextManager, suppress
from io import BufferedRandom
from typing import TYPE_CHECKING, Self

from oversight.engine.hook.signals import TurnMark
from oversight.i18n.message import msg
from oversight.runtimes.gemini_cli.tools import call_of
from oversight.runtimes.gemini_cli.usage import Messages, document_at
from oversight.runtimes.transcripts import model
from oversight.runtimes.transcripts.counting import DAMAGE, Record, Response, text_of, time_of
from oversight.runtimes.transcripts.lines import records_in
from oversight.runtimes.transcripts.model import Item, Shown, cause_in, table_of, tables_in, text_in
from oversight.runtimes.transcripts.prompts import own_words
from oversight.store.files import read_bytes

if TYPE_CHECKING:
    from oversight.runtimes.transcripts.records import Records

_FINISHED = ("success", "error", "cancelled")
_COMPACTING = 2.0  # seconds between a summary and its being written
_CONTEXT = "<session_context>"
_CANCELLED = "Request cancelled."
_LARGEST_INDEX = 4 * 1024 * 1024
_LARGEST_REPORT = 64 * 1024 * 1024


class Reader(model.TranscriptReader):
    files = "tmp/*/chats/session-*.jsonl"
    markers = (b'"user"', b'"gemini"')
    plan_markers = (b'"write_todos"',)

    def __init__(self, path: str, folder: str = "") -> None:
        super().__init__(path)
        self.header: Record = {}
        self.labels: dict[str, str] = {}  # of its sub-agents
        self.folder, self.cwd = folder, ""

    @classmethod
    def opened_at(cls, path: str) -> Iterator[Self]:
        reader = cls(path)
        list(reader.read(records_in(path, 1)))
        reader.folder = project_of(path)
        yield reader

    def open(self, header: Record) -> None:
        self.header, self.session = header, text_of(header.get("sessionId"))
        self.began = time_of({"timestamp": header.get("startTime")})
        self.is_subagent = header.get("kind") == "subagent"
        self.cwd = text_of(next(iter(header.get("directories") or ()), ""))

    def items_in(self, record: Record) -> Iterator[Item]:
        kind, name, at = record.get("type"), text_of(record.get("id")), time_of(record)
        text = text_in(content := record.get("content"))
        if kind is None and "sessionId" in record and not self.header:
            self.open(record)
        elif kind == "user":
            is_context = text.startswith(_CONTEXT)
            yield model.Input(
                content, is_hooked=not is_context, needs_reply=not _has_results(record)
            )
            if text and not is_context:
                yield model.Prompt(
                    name, at, own_words(text_in(record.get("displayContent") or text))
                )
            elif found := re.search(r"Workspace Directories:\*\*\s+- (.+)", text[:4000]):
                self.cwd = found[1]
        elif kind == "error" and text.startswith("[API Error"):
            yield model.TurnEnd(name, at, "error", cause_in(text))
        elif kind == "info" and text == _CANCELLED:
            yield model.TurnEnd(name, at, "interrupted")
        elif kind == "gemini":
            yield from Messages().responses_in(record)
            yield model.Reply(name, text, text_of(record.get("model")))
            if not (uses := tables_in(record.get("toolCalls"))) and text:
                yield model.FinalAnswer(text)
            for use in uses:
                yield from self._call(use, name, time_of(use) or at)

    def _call(self, use: Record, message: str, at: float) -> Iterator[Item]:
        tool, given = text_of(use.get("name")), table_of(use.get("args"))
        call_id, failed = str(use.get("id")), use.get("status") != "success"
        if child := text_of(use.get("agentId")):
            self.labels[child] = text_of(given.get("agent_name"))
        call = call_of(tool, given, self.folder or self.cwd, {})
        yield model.ToolCall(f"{message}/{call_id}", at, call, call_id)
        yield model.ToolResult(call_id, use.get("result"), failed)
        if tool == "complete_task" and not failed:
            result = given.get("result", given)
            result = table_of(result).get("response", result)
            text = result if isinstance(result, str) else json.dumps(result, ensure_ascii=False)
            yield model.FinalAnswer(text)

    def shown_in(self, record: Record) -> Iterator[Shown]:
        kind, text = record.get("type"), text_in(content := record.get("content"))
        if summary := _summary_in(record):
            yield model.Context(None, is_compacted=True)
            yield model.Note(msg("Context compacted"), summary)
            return
        if "$rewindTo" in record:
            yield model.Note(msg("Rewound to an earlier point"))
        elif kind in ("info", "warning", "error") and not text.startswith(("[API", _CANCELLED)):
            yield from [model.Note(msg("Added by the runtime"), text)] if text else ()
        uses = tables_in(record.get("toolCalls"))
        running = {str(use.get("id")) for use in uses if use.get("status") not in _FINISHED}
        for item in self.items_in(record):
            if isinstance(item, Response):
                yield from model.context_after(item)
            elif isinstance(item, model.Prompt):
                if not _has_results(record):
                    yield item._replace(text=model.with_attachments(item.text, content))
            elif not (isinstance(item, model.ToolResult) and item.call_id in running):
                yield item
            if isinstance(item, model.ToolCall) and item.call.tool == "write_todos":
                yield from model.plan_in(item.call.input.get("todos"), "description")

    @staticmethod
    def agent_of(mark: str, session: str) -> str | None:
        return None if mark.startswith("session-") else os.path.splitext(mark)[0]

    @staticmethod
    def patterns_of(whose: model.Whose) -> list[str]:
        from glob import escape

        if whose.is_main:
            return [f"tmp/*/chats/session-*-{escape(whose.session[:8])}.json*"]
        own = f"{escape(whose.session)}/{escape(whose.agent)}.json*"
        chats = (escape(os.path.dirname(whose.beside)), "tmp/*/chats")
        return [f"{folder}/{own}" for folder in chats if folder]

    def records(self, whose: model.Whose) -> "AbstractContextManager[Records]":
        from oversight.runtimes.transcripts.records import spooled, stamp_of

        if not self.path.endswith(".json"):
            return super().records(whose)

        def write(file: BufferedRandom) -> str:
            try:
                messages = (document := document_at(self.path)).pop("messages")
            except DAMAGE as error:
                return msg("cannot be read: {0}", error)
            file.writelines(json.dumps(each).encode() + b"\n" for each in (document, *messages))
            return ""

        return spooled(stamp_of(self.path), write)

    def last_mark(self, newest_first: Iterable[Record]) -> TurnMark | None:
        """No hook tells of Esc or of an error."""
        is_rewound = False  # it takes a turn that was cut off out of its history
        for record in newest_first:
            kind = record.get("type")
            is_rewound |= "$rewindTo" in record
            if kind == "error":
                return TurnMark("error", time_of(record), cause_in(record["content"]))
            if kind == "info" and record["content"] == _CANCELLED:
                return TurnMark("interrupted", time_of(record))
            if kind == "gemini" or (kind == "user" and not _has_results(record)):
                calls = record.get("toolCalls")
                is_cancelled = calls and all(call["status"] == "cancelled" for call in calls)
                return TurnMark("interrupted", 0) if is_rewound or is_cancelled else None
        return None

    def mark_at_exit(self, last_written: float) -> TurnMark | None:
        """A headless session that fails leaves only a report among the temporary files."""
        from glob import escape, glob
        from tempfile import gettempdir

        for path in glob(f"{escape(gettempdir())}/gemini-client-error-Turn.*.json"):
            with suppress(OSError, *DAMAGE):
                status = os.stat(path)
                if status.st_mtime >= last_written and status.st_uid == os.getuid():
                    cause = cause_in(json.loads(read_bytes(path, _LARGEST_REPORT)))
                    return TurnMark("error", status.st_mtime, cause)
        return None


def _summary_in(record: Record) -> str:
    """Each rewriting of the history holds it again, so only the one that brought it counts."""
    changed = table_of(record.get("$set"))
    since = time_of({"timestamp": changed.get("lastUpdated")}) - _COMPACTING
    for message in (record, *tables_in(changed.get("messages"))[:2]):
        text = text_in(message.get("content"))
        is_summary = text.startswith(("<scratchpad>", "<state_snapshot>"))
        if is_summary and message.get("type") == "user" and time_of(message) >= since:
            return text
    return ""


def _has_results(record: Record) -> bool:
    return any("functionResponse" in part for part in tables_in(record.get("content")))


def project_of(path: str) -> str:
    """A chat is kept under a short name for its project, which two files explain."""
    own = os.path.dirname(os.path.dirname(path))
    with suppress(OSError):
        return os.fsdecode(read_bytes(f"{own}/.project_root", _LARGEST_INDEX)).strip()
    with suppress(OSError, *DAMAGE):
        names = json.loads(read_bytes(f"{own}/../../projects.json", _LARGEST_INDEX))["projects"]
        return next((each for each in names if names[each] == os.path.basename(own)), "")
    return ""
