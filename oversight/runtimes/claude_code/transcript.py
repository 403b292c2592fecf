"""Reads a Claude Code transcript."""

import os
from collections.abc import Iterable, Iterator

from oversight.engine.hook.signals import TurnMark
from oversight.runtimes.claude_code.hooks import cause_of
from oversight.runtimes.claude_code.tools import call_of
from oversight.runtimes.claude_code.usage import OWN_MESSAGES, Messages
from oversight.runtimes.payloads import first_record
from oversight.runtimes.transcripts import model
from oversight.runtimes.transcripts.counting import Record, text_of, time_of
from oversight.runtimes.transcripts.model import Item, table_of, tables_in, text_in
from oversight.runtimes.transcripts.prompts import own_words

_INTERRUPTED = ("[Request interrupted by user]", "[Request interrupted by user for tool use]")
_SKILL_FAILED = "<local-command-stderr>Shell command"  # an inline one, and no model is then asked
# The client writes these in its user's name.
_COMMANDS = ("<local-command-", "<command-name>", "<bash-")
_NO_TURN = (*_COMMANDS, "Caveat: The messages below")
_NO_HOOK = (*_COMMANDS, "<task-", "[Request interrupted")


class Reader(model.TranscriptReader):
    files = "projects/*/*.jsonl"
    markers = (b'"user"', b'"assistant"')

    def __init__(self, path: str) -> None:
        super().__init__(path)
        self.session = os.path.basename(path).removesuffix(".jsonl")
        self.is_subagent = self.session.startswith("agent-")
        self.about = (
            first_record(path.removesuffix("jsonl") + "meta.json") if self.is_subagent else {}
        )
        self.inherits = self.about.get("agentType") == "fork"
        self.parent_session = ""  # of a sub-agent
        self._usage = Messages()
        self._answer: dict[str, str] = {}  # so far, by its message: each block has its own line

    def items_in(self, record: Record) -> Iterator[Item]:
        if "session_id" in record and "sessionId" not in record:
            return  # the output of `claude -p`, whose counts are unfinished
        self.parent_session = self.parent_session or text_of(record.get("sessionId"))
        if not self.folder and (folder := text_of(record.get("cwd"))):
            self.folder, self.began = folder, time_of(record)
            self.is_subagent |= bool(record.get("isSidechain"))
        # Older versions wrote a sub-agent's records into its session's file.
        is_own = self.is_subagent or not record.get("isSidechain")
        if (kind := record.get("type")) == "assistant":
            yield from self._usage.responses_in(record)
            yield from self._reply(record, is_own)
        elif kind == "user":
            yield from self._input(record, is_own)

    def _reply(self, record: Record, is_own: bool) -> Iterator[Item]:
        message, at = record["message"], time_of(record)
        name, by = text_of(message.get("id")), text_of(message.get("model"))
        text = text_in(content := message.get("content"))
        calls = [part for part in tables_in(content) if part.get("type") == "tool_use"]
        if is_own and by != OWN_MESSAGES:
            yield model.Reply(name, text, by)
            before, self._answer = self._answer.get(name, ""), {}
            if not calls and message.get("stop_reason") != "tool_use":
                self._answer = {name: f"{before}\n{text}".strip()}
                yield model.FinalAnswer(self._answer[name])
        for part in calls:
            given, cwd = table_of(part.get("input")), text_of(record.get("cwd"))
            use = text_of(part.get("id"))
            yield model.ToolCall(use, at, call_of(text_of(part.get("name")), given, cwd), use)
        if record.get("isApiErrorMessage"):
            yield model.TurnEnd(name, at, "error", text)
        elif message.get("stop_reason") == "end_turn" and not record.get("isSidechain"):
            yield model.TurnEnd(name, at)

    def _input(self, record: Record, is_own: bool) -> Iterator[Item]:
        content, self._answer = table_of(record.get("message")).get("content"), {}
        results = [part for part in tables_in(content) if part.get("type") == "tool_result"]
        is_meta = record.get("isMeta") or record.get("isCompactSummary")
        text = "" if is_meta else text_in(content)
        if is_own:
            is_hooked = (results and not is_meta) or (text and not text.startswith(_NO_HOOK))
            yield model.Input(content, bool(is_hooked))
        for part in results:
            use = text_of(part.get("tool_use_id"))
            yield model.ToolResult(use, part.get("content"), bool(part.get("is_error")))
        if text:
            yield from _prompt(record, text)

    def last_mark(self, newest_first: Iterable[Record]) -> TurnMark | None:
        started: list[str] = []
        for record in newest_first:
            kind, content = record.get("type"), table_of(record.get("message")).get("content")
            if kind == "call-started":
                started.append(text_of(record.get("toolUseId")))
            elif record.get("subtype") == "scheduled_task_fire":
                return TurnMark("scheduled", time_of(record))
            elif text_of(record.get("content")).startswith(_SKILL_FAILED):
                return TurnMark("interrupted", time_of(record))
            elif kind == "assistant" and record.get("isApiErrorMessage"):
                cause = cause_of(text_of(record.get("error")), text_in(content))
                return TurnMark("error", time_of(record), cause)
            elif kind == "user" and _is_interruption(content):
                return TurnMark("interrupted", time_of(record))
            elif kind in ("user", "assistant"):
                break
        return TurnMark("calls_started", 0, calls=tuple(started)) if started else None


def _is_interruption(content: object) -> bool:
    return content in _INTERRUPTED or any(p.get("text") in _INTERRUPTED for p in tables_in(content))


def _prompt(record: Record, text: str) -> Iterator[Item]:
    name, at = text_of(record.get("uuid")), time_of(record)
    if text.startswith("[Request interrupted"):
        yield model.TurnEnd(name, at, "interrupted")
        return
    words = own_words(text)
    if text.startswith(_NO_TURN) and (not words or "<command-name>" in text):
        return
    is_warmup = record.get("isSidechain") and words == "Warmup"  # it fills the cache
    is_typed = table_of(record.get("origin")).get("kind", "human") == "human"
    branch = text_of(record.get("gitBranch"))
    words = words if is_typed and not is_warmup else ""
    yield model.Prompt(name, at, words, None if branch == "HEAD" else branch)
