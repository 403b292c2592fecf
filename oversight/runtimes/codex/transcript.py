"""Reads a Codex rollout."""

import json
import os
import re
from collections.abc import Iterable, Iterator

from oversight.engine.hook.signals import TurnMark
from oversight.guard.call import Call
from oversight.i18n.message import msg
from oversight.runtimes.codex.rollout import Rollout, thread_in
from oversight.runtimes.codex.tools import call_of
from oversight.runtimes.transcripts import model
from oversight.runtimes.transcripts.counting import Record, counts_of, text_of, time_of
from oversight.runtimes.transcripts.model import Item, Shown, cause_in, table_of, tables_in, text_in
from oversight.runtimes.transcripts.prompts import own_words

_SHELLS = ("shell", "shell_command", "exec_command", "container.exec")
_FAILED = (
    r'(?m)^(?:Process exited with code|Exit code:) -?[1-9]|"exit_code":-?[1-9]'
    r"|\A(?:Script failed|aborted|[\w ]{1,30} (?:blocked by|rejected|failed\b))"
)
_FIELD = r"""\b["']?(step|status)["']?\s*:\s*(["'`])((?:\\.|(?!\2).){0,500})\2"""


class Reader(model.TranscriptReader):
    files = "sessions/*/*/*/rollout-*.jsonl"
    markers = (b'"response_item"', b'"token_usage_record"', b'"UserMessage"', b'"user_message"')
    plan_markers = (b"update_plan",)

    def __init__(self, path: str) -> None:
        super().__init__(path)
        self.header: Record = {}
        self.rollout: Rollout | None = None
        self.children: dict[str, float] = {}
        self.older: set[str] = set()  # the ids of what only older formats tell
        self._is_bare = False  # the first format: items with no envelope, time or usage
        self._cwd = ""
        self._called: set[str] = set()
        self._lines = 0
        self._has_replied = False

    def _open(self, record: Record) -> None:
        payload = table_of(record.get("payload"))
        if thread := thread_in(record):
            self.header = payload
        elif record.get("type") == "token_usage_record":  # so the first line is damaged
            self.header = {"session_id": payload.get("session_id")}
            thread = str(payload["thread_id"])
        elif "type" not in record and {"id", "timestamp", "instructions"} <= record.keys():
            self.header, thread, self._is_bare = record, str(record["id"])[:200], True
        else:
            return
        header, source = self.header, table_of(self.header.get("source"))
        self.rollout, self.session = Rollout(thread, self.children), thread
        self.folder = self._cwd = text_of(header.get("cwd"))
        self.began, self.inherits = time_of(record), bool(header.get("forked_from_id"))
        is_started_by_codex = "subagent" in source or "internal" in source
        self.is_subagent = is_started_by_codex or header.get("session_id", thread) != thread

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
        name, content = f"{rollout.thread}/{self._lines}", payload.get("content")
        is_models = payload.get("role") == "assistant" or str(payload.get("type")).endswith("_call")
        if kind == "turn_context":
            self._cwd = text_of(payload.get("cwd")) or self._cwd
        elif kind == "response_item" and not is_models:
            parts = tables_in(content)
            self.has_encrypted_input |= any(p.get("type") == "encrypted_content" for p in parts)
            yield model.Input([content, payload.get("output")], needs_reply=False)
        if (
            payload.get("thread_id", None if rollout.is_in_history else self.session)
            != self.session
        ):
            return
        if kind == "event_msg":
            yield from self._events_in(payload, name, time_of(record))
        elif is_models or kind == "token_usage_record":
            self._has_replied = True
            yield model.Reply(name, text_in(content), response.model if response else "")
        if kind == "response_item" and self.header.get("history_mode") != "paginated":
            for item in self._older_items_in(payload, name, time_of(record)):
                self.older.add(item.id)
                yield item

    def _prompt(self, name: str, at: float, content: object) -> model.Prompt:
        branch = text_of(table_of(self.header.get("git")).get("branch"))
        return model.Prompt(name, at, own_words(text_in(content)), branch)

    def _events_in(self, event: Record, name: str, at: float) -> Iterator[Item]:
        kind, item = event.get("type"), table_of(event.get("item"))
        if kind == "item_completed":
            name = text_of(item.get("id"))
        if kind == "task_started":  # a goal or a sub-agent's report begins a turn with no prompt
            yield model.Prompt(name, at, "")
        elif kind == "user_message" or (kind, item.get("type")) == (
            "item_completed",
            "UserMessage",
        ):
            yield (prompt := self._prompt(name, at, item.get("content") or event.get("message")))
            # No result counts: some tools fire no hook, and hooks last as long as the process.
            yield model.Input(None, is_hooked=bool(prompt.text))
        elif kind == "item_completed" and (call := _call_completed(item, self._cwd)):
            if name not in self._called:
                yield model.ToolCall(name, at, call, name)
            output = item.get("aggregated_output") or item.get("result")
            yield model.ToolResult(name, output, item.get("status") != "completed")
        elif end := _turn_end(event, name, at):
            if self._has_replied and (answer := text_of(event.get("last_agent_message"))):
                yield model.FinalAnswer(answer)
            yield end

    def _older_items_in(
        self, item: Record, name: str, at: float
    ) -> Iterator[model.Prompt | model.ToolCall]:
        """Before there were completed items, only what the model sent says what it called."""
        if self._is_bare and item.get("role") == "user":
            text = text_in(item.get("content"))
            if text.startswith("<environment_context>"):
                self._cwd = text.partition("<cwd>")[2].partition("</cwd>")[0] or self._cwd
            yield self._prompt(name, at, text)
        elif call := _call_sent(item, self._cwd):
            self._called.add(use := text_of(item.get("call_id")))
            yield model.ToolCall(f"{name}/{use}", at, call, use)

    def shown_in(self, record: Record) -> Iterator[Shown]:
        """Prompts come from events, which lack what Codex adds; the rest from what was sent."""
        payload = record if self._is_bare else table_of(record.get("payload"))
        kind, at = "response_item" if self._is_bare else record.get("type"), time_of(record)
        if kind == "compacted":
            yield model.Context(None, is_compacted=True)
            yield model.Note(msg("Context compacted"), text_of(payload.get("message")))
        elif kind == "event_msg":
            yield from self._shown_event(payload, at)
        elif kind == "response_item":
            yield from self._shown_item(payload, at)

    def _shown_event(self, event: Record, at: float) -> Iterator[Shown]:
        if event.get("type") == "token_count" and (info := table_of(event.get("info"))):
            used = table_of(info.get("last_token_usage")).get("total_tokens")
            tokens, window, *_ = counts_of(used, info.get("model_context_window"))
            yield from [model.Context(tokens, window=window or None)] if tokens else ()
        elif event.get("type") == "error":
            yield model.TurnEnd("", at, "error", cause_in(event))
        elif event.get("type") == "thread_rolled_back":
            yield model.Note(msg("Rewound to an earlier point"))
        for item in self._events_in(event, "", at):
            if isinstance(item, model.Prompt):
                images = [*(event.get("images") or ()), *(event.get("local_images") or ())]
                parts = table_of(event.get("item")).get("content")
                words = " ".join([*(model.ATTACHMENT for _ in images), item.text])
                item = item._replace(text=model.with_attachments(words, parts))
            yield item

    def _shown_item(self, item: Record, at: float) -> Iterator[Shown]:
        kind, text = text_of(item.get("type")), text_in(item.get("content"))
        use = text_of(item.get("call_id") or item.get("id"))
        if item.get("role") == "assistant":
            yield model.Reply(use, text)
        elif kind == "agent_message":
            yield model.Note(msg("From another agent"), text)
        elif text.startswith("<user_shell_command>"):
            yield model.Note(
                msg("Output"), re.sub(r"</?(user_shell_command|command|result)>", "", text)
            )
        elif self._is_bare and item.get("role") == "user":
            yield self._prompt("", at, text)
        elif kind.endswith("_output"):
            output = item.get("output", item.get("tools"))
            yield model.ToolResult(use, output, bool(re.search(_FAILED, _heading_of(output))))
        elif kind.endswith("_call"):
            given = table_of(item.get("action") or item.get("arguments"))
            given = given or (_arguments(item) if kind == "function_call" else {})
            tool = text_of(item.get("name")) or kind.removesuffix("_call")
            call = _call_sent(item, self._cwd) or Call(
                "unknown", tool, given or {"input": item.get("input")}, ""
            )
            script = text_of(call.input.get("input")) if call.tool == "exec" else ""
            yield model.ToolCall(use, at, call, use, len(re.findall(r"\btools\.\w+\(", script)))
            if kind == "web_search_call":  # its provider keeps the result
                yield model.ToolResult(use, "", item.get("status") == "failed")
            yield from _plan_in(call)

    @property
    def is_in_parents_history(self) -> bool:
        return bool(
            self.is_subagent and self.inherits and self.rollout and self.rollout.is_in_history
        )

    @staticmethod
    def agent_of(mark: str, session: str) -> str | None:
        return None if mark == session else mark

    @staticmethod
    def patterns_of(whose: model.Whose) -> list[str]:
        from glob import escape

        name = f"rollout-*-{escape(whose.session if whose.is_main else whose.agent)}.jsonl*"
        return [f"sessions/*/*/*/{name}", f"archived_sessions/{name}", f"sessions/{name}"]

    def last_mark(self, newest_first: Iterable[Record]) -> TurnMark | None:
        """No hook fires when a turn fails."""
        for record in newest_first:
            event = table_of(record.get("payload")) if record.get("type") == "event_msg" else {}
            if end := _turn_end(event, "", time_of(record)):
                said = text_of(event.get("last_agent_message"))
                return TurnMark(end.how, end.at, end.cause, message=said)
            if event.get("type") == "task_started":
                break
        return None


def _turn_end(event: Record, name: str, at: float) -> model.TurnEnd | None:
    match event.get("type"):
        case "task_complete" if event.get("error"):
            return model.TurnEnd(name, at, "error", cause_in(event))
        case "task_complete":
            return model.TurnEnd(name, at)
        case "turn_aborted":
            return model.TurnEnd(name, at, "interrupted")
    return None


def _heading_of(output: object) -> str:
    """What Codex says of a command, without what the command printed."""
    text = text_in(output)
    return text[-100:] if text.startswith('{"output"') else text[:300].partition("Output:")[0]


def _plan_in(call: Call) -> Iterator[model.Plan]:
    """In code mode the list is in a script, from which only one that is written out is taken."""
    if call.tool == "update_plan":
        yield from model.plan_in(call.input.get("plan"), "step")
    elif call.tool == "exec":
        script = "".join(text_of(call.input.get("input")).split("tools.update_plan(")[1:][-1:])
        fields = re.findall(_FIELD, script)
        pairs = zip(fields[::2], fields[1::2], strict=False)
        steps = [{name: text for name, _, text in pair} for pair in pairs]
        yield from model.plan_in(steps or None, "step")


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
    import shlex

    if isinstance(words, str):
        return words
    return words[2] if len(words) == 3 and words[1] in ("-c", "-lc") else shlex.join(words)


def _call_completed(item: Record, cwd: str) -> Call | None:
    """In code mode the model sends a script, and only these items say what it called."""
    match item.get("type"):
        case "CommandExecution":
            from urllib.parse import unquote

            there = unquote(text_of(item.get("cwd")).removeprefix("file://")) or cwd
            return call_of("Bash", {"command": _command_of(item["command"])}, there)
        case "FileChange":
            changes = item["changes"]
            deletes = tuple(path for path in changes if changes[path].get("type") == "delete")
            moves = filter(None, (text_of(change.get("move_path")) for change in changes.values()))
            paths = (*(path for path in changes if path not in deletes), *moves)
            return Call("write", "apply_patch", changes, cwd, paths=paths, deletes=deletes)
        case "McpToolCall":
            tool = f"mcp__{item['server']}__{item['tool']}"
            return call_of(tool, table_of(item.get("arguments")), cwd)
    return None
