"""Reads a Claude Code transcript."""

import os
import re
from collections.abc import Iterable, Iterator

from oversight.engine.hook.signals import TurnMark
from oversight.i18n.message import msg
from oversight.runtimes.claude_code.hooks import cause_of
from oversight.runtimes.claude_code.tools import call_of
from oversight.runtimes.claude_code.usage import MAIN, OWN_MESSAGES, Messages
from oversight.runtimes.payloads import first_record
from oversight.runtimes.transcripts import model
from oversight.runtimes.transcripts.counting import Record, Response, counts_of, text_of, time_of
from oversight.runtimes.transcripts.model import Item, Shown, table_of, tables_in, text_in
from oversight.runtimes.transcripts.prompts import own_words, waking_words

_INTERRUPTED = ("[Request interrupted by user]", "[Request interrupted by user for tool use]")
_SKILL_FAILED = "<local-command-stderr>Shell command"  # an inline one, and no model is then asked
# The client writes these in its user's name.
_COMMANDS = ("<local-command-", "<command-name>", "<bash-")
_NO_TURN = (*_COMMANDS, "Caveat: The messages below")
_NO_HOOK = (*_COMMANDS, "<task-", "[Request interrupted")


class Reader(model.TranscriptReader):
    files = "projects/*/*.jsonl"
    markers = (b'"user"', b'"assistant"')
    plan_markers = (b'"TodoWrite"', b'"Task')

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
        message = record["message"]
        name, by = text_of(message.get("id")), text_of(message.get("model"))
        text, calls = _text_and_parts(message.get("content"), "tool_use")
        if is_own and by != OWN_MESSAGES:
            yield model.Reply(name, text, by)
            before, self._answer = self._answer.get(name, ""), {}
            if not calls and message.get("stop_reason") != "tool_use":
                self._answer = {name: f"{before}\n{text}".strip()}
                yield model.FinalAnswer(self._answer[name])
        for part in calls:
            given, cwd = table_of(part.get("input")), text_of(record.get("cwd"))
            use, call = text_of(part.get("id")), call_of(text_of(part.get("name")), given, cwd)
            yield model.ToolCall(use, time_of(record), call, use)
        if record.get("isApiErrorMessage"):
            yield model.TurnEnd(name, time_of(record), "error", text)
        elif message.get("stop_reason") == "end_turn" and not record.get("isSidechain"):
            yield model.TurnEnd(name, time_of(record))

    def _input(self, record: Record, is_own: bool) -> Iterator[Item]:
        content, self._answer = table_of(record.get("message")).get("content"), {}
        text, results = _text_and_parts(content, "tool_result")
        if is_meta := record.get("isMeta") or record.get("isCompactSummary"):
            text = ""
        if is_own:
            is_hooked = (results and not is_meta) or (text and not text.startswith(_NO_HOOK))
            yield model.Input(content, bool(is_hooked))
        for part in results:
            use = text_of(part.get("tool_use_id"))
            yield model.ToolResult(use, part.get("content"), bool(part.get("is_error")))
        if text:
            yield from _prompt(record, text)

    def shown_in(self, record: Record) -> Iterator[Shown]:
        kind, attached = record.get("type"), table_of(record.get("attachment"))
        if record.get("isSidechain") and not self.is_subagent:
            return
        if record.get("subtype") == "compact_boundary":
            (left, *_) = counts_of(table_of(record.get("compactMetadata")).get("postTokens"))
            yield model.Context(left or None, is_compacted=True)
            yield model.Note(msg("Context compacted"))
        elif record.get("subtype") == "local_command":
            yield from _shown_input(record, record.get("content"))
        elif attached.get("type") == "queued_command":  # typed while the agent was at work
            yield from _shown_input(record | attached, attached.get("prompt"))
        elif kind == "user" and "message" in record:
            yield from (each for each in self.items_in(record) if type(each) is model.ToolResult)
            yield from _shown_input(record, record["message"]["content"])
            if task := table_of(table_of(record.get("toolUseResult")).get("task")):
                step = str(task.get("id")), text_of(task.get("subject")), ""
                yield model.Plan([step], is_whole=False)
        elif kind == "assistant":
            for item in self.items_in(record):
                yield item
                if isinstance(item, Response) and item.id == record["message"].get("id"):
                    yield from model.context_after(item)
                elif isinstance(item, model.ToolCall):
                    yield from _plan_in(item.call.tool, item.call.input)

    @staticmethod
    def agent_of(mark: str, session: str) -> str | None:
        return None if mark == MAIN else mark.removeprefix("agent-")

    @staticmethod
    def patterns_of(whose: model.Whose) -> list[str]:
        from glob import escape

        session, own = escape(whose.session), f"agent-{escape(whose.agent)}.jsonl"
        if whose.is_main:
            return [f"projects/*/{session}.jsonl"]
        projects = (escape(os.path.dirname(whose.beside)), "projects/*")
        places = (f"{session}/subagents/**/{own}", own)
        return [f"{project}/{place}" for project in projects if project for place in places]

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


def _text_and_parts(content: object, kind: str) -> tuple[str, list[Record]]:
    """`text_in`, and the parts of one kind, in the one pass that every line pays for."""
    texts, parts = [], []
    for part in content if isinstance(content, list) else ():
        if isinstance(part, dict):
            if part.get("type") == kind:
                parts.append(part)
            if isinstance(part.get("text"), str):
                texts.append(part["text"])
    return (content if isinstance(content, str) else "\n".join(texts)).lstrip(), parts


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


def _shown_input(record: Record, content: object) -> Iterator[Shown]:
    """Tells the user's own words from all else that is written in the user's name."""
    name, at, text = text_of(record.get("uuid")), time_of(record), text_in(content)
    is_typed = table_of(record.get("origin")).get("kind", "human") == "human"
    words = own_words(text) if is_typed and not record.get("isMeta") else waking_words(text)
    if record.get("isCompactSummary"):
        yield model.Note(msg("Summary so far"), text)
    elif text.startswith("[Request interrupted"):
        yield model.TurnEnd(name, at, "interrupted")
    elif text.startswith("<bash-input>"):
        yield model.Prompt(name, at, f"! {_untagged(text)}")
    elif text.startswith(("<local-command-std", "<bash-std")):
        if (output := _untagged(text)) not in ("", "(no content)"):
            yield model.Note(msg("Output"), output)
    elif words or (not record.get("isMeta") and model.with_attachments("", content)):
        yield model.Prompt(name, at, model.with_attachments(words, content))
    elif text and not text.startswith(_NO_TURN):
        yield model.Note(msg("Added by the runtime"), text)


def _untagged(text: str) -> str:
    """Without the client's own colours, too."""
    return re.sub(r"</?(local-command|bash)-\w+>|\x1b\[[\d;]*m", "", text).strip()


def _plan_in(tool: str, given: Record) -> Iterator[model.Plan]:
    if tool == "TodoWrite":
        yield from model.plan_in(given.get("todos"), "content")
    elif tool == "TaskUpdate":
        step = str(given.get("taskId")), text_of(given.get("subject")), text_of(given.get("status"))
        yield model.Plan([step], is_whole=False)
