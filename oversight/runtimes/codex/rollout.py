"""The responses in one Codex rollout.

Newer versions write a record for each response. Older ones write only running totals, and copy
those into every fork under the fork's own times.
"""

from oversight.core.units import LARGEST
from oversight.runtimes.transcripts.counting import (
    MOST_TOKENS,
    Mark,
    Record,
    Response,
    counts_of,
    text_of,
    time_of,
)
from oversight.runtimes.transcripts.lines import Parser

_KINDS = ("input_tokens", "cache_write_input_tokens", "cached_input_tokens", "output_tokens")
_MARKERS = (
    *(b'"token_usage_record"', b'"token_count"', b'"SubAgentActivity"', b'"spawn_agent"'),
    *(b'"session_meta"', b'"task_started"', b'"turn_context"', b'"thread_settings_applied"'),
)
_CONVERSATION = (b'"response_item"', b'"task_complete"')
_CALLS = ("function_call", "custom_tool_call", "local_shell_call")
_COPYING_PAUSE = 1.0  # seconds; a history is copied in one burst
_REMEMBERED = {
    "model": "",
    "tier": "",
    "total": None,  # the latest running total, or None if a fork's is not yet known
    "has_records": False,
    "has_counts": False,
    "copied_at": 0.0,  # the time of the latest line, while that is a fork's inherited history
    "is_turn_dated": False,
    "is_by_reference": False,  # a fork whose history stays in its source's file
    "rounds": 0,  # tools' outputs and finished turns, until there are counts
    "has_answered": False,
}


def thread_in(header: Record) -> str | None:
    payload = header.get("payload")
    is_header = header.get("type") == "session_meta" and isinstance(payload, dict)
    return (text_of(header["payload"].get("id"))[:200] or None) if is_header else None


def parent_in(header: Record) -> str:
    """Of a sub-agent, from the payload of its `session_meta`."""
    match header:
        case {"parent_thread_id": str(parent)}:
            return parent
        case {"source": {"subagent": {"thread_spawn": {"parent_thread_id": str(parent)}}}}:
            return parent
    return ""


def was_passed_over(mark: Mark) -> bool:
    """Whether an earlier release, which knew no running totals, read on and counted nothing."""
    return bool(mark.get("to")) and "rollout" not in mark and not mark.get("recent")


def _is_dated(name: str) -> bool:
    """A version 7 UUID begins with its time."""
    return len(name) == 36 and name[13:15] == "-7"


class Rollout(Parser):
    def __init__(self, thread: str, children: dict[str, float] | None = None) -> None:
        self.thread = thread
        self.children = {} if children is None else children  # and when each was started
        self._known: Mark = _REMEMBERED | {"total": [0] * len(_KINDS)}

    @property
    def markers(self) -> tuple[bytes, ...]:
        """The conversation is most of a file, and matters only until there are counts."""
        return _MARKERS if self._known["has_counts"] else _MARKERS + _CONVERSATION

    @property
    def is_in_history(self) -> bool:
        return bool(self._known["copied_at"])

    def resume(self, mark: Mark) -> bool:
        if is_current := mark.get("rollout", {}).get("to") == mark["to"]:
            self._known = _REMEMBERED | mark["rollout"]
        return bool(is_current)

    def memory(self, to: int) -> Mark:
        return {"rollout": {k: value for k, value in self._known.items() if value} | {"to": to}}

    def responses_in(self, record: Record) -> list[Response]:
        return [response] if (response := self.response_in(record)) else []

    def response_in(self, record: Record) -> Response | None:
        kind, payload = record.get("type"), record.get("payload", {})
        self._follow_history(record, payload)
        match kind, payload.get("type"):
            case "token_usage_record", _:
                return self._recorded(record, payload)
            case "event_msg", "token_count" if payload.get("info"):
                return self._growth(record, payload["info"])
            case "turn_context", _:
                self._apply(payload)
            case "event_msg", "thread_settings_applied":
                self._apply({"service_tier": None} | payload["thread_settings"])
            case ("response_item", _) | ("event_msg", "task_complete"):
                return self._uncounted_answer(record, payload)
            case "event_msg", _:
                self._notice_children(record)
        return None

    def _follow_history(self, record: Record, payload: Record) -> None:
        known, turn = self._known, text_of(payload.get("turn_id"))
        if thread_in(record) == self.thread:
            if payload.get("forked_from_id") or parent_in(payload):
                known |= {"total": None, "is_by_reference": bool(payload.get("history_base"))}
                known["copied_at"] = 0 if known["is_by_reference"] else time_of(record)
        elif not self.is_in_history:
            return
        elif _is_dated(turn) and _is_dated(self.thread):
            known["is_turn_dated"] = True
            if turn[:13] >= self.thread[:13]:
                known["copied_at"] = 0
        elif not known["is_turn_dated"]:
            at, last = time_of(record), known["copied_at"]
            known["copied_at"] = 0 if at - last >= _COPYING_PAUSE else max(at, last)

    def _apply(self, settings: Record) -> None:
        self._known["model"] = text_of(settings.get("model"))[:200] or self._known["model"]
        if "service_tier" in settings:
            self._known["tier"] = text_of(settings["service_tier"])[:200]

    def _response(self, name: str, record: Record, counts: list[int]) -> Response:
        whole, written, cached, output = counts
        payload, known = record["payload"], self._known
        tier = text_of(payload.get("service_tier")) or known["tier"]
        known["has_counts"] |= any(counts)
        return Response(
            name,
            time_of(record),
            text_of(payload.get("model")) or known["model"],
            counts_of(max(whole - written - cached, 0), written, cached, output),
            {"service_tier": tier} if tier else {},
        )

    def _recorded(self, record: Record, payload: Record) -> Response:
        self._known |= {"has_records": True, "total": None}
        response = self._response(str(payload["response_id"]), record, _counts(payload["usage"]))
        billed_to = text_of(payload.get("thread_id"))
        return response._replace(copied_from="" if billed_to == self.thread else billed_to)

    def _growth(self, record: Record, info: Record) -> Response | None:
        """What a running total adds to the one before. Most are written more than once."""
        known = self._known
        if known["has_records"]:
            return None
        total = _counts(info["total_token_usage"], most=LARGEST)
        before, known["total"] = known["total"], total
        is_sources = before is None and known["is_by_reference"] and not known["has_answered"]
        if total == before or is_sources or self.is_in_history:
            return None
        last = _counts(info.get("last_token_usage") or {})
        grown = [now - then for now, then in zip(total, before or total, strict=True)]
        # The total starts again when an early version resumes, or the context overflows.
        counts = last if before is None or total == last or min(grown) < 0 else grown
        name = f"{self.thread}/{record.get('timestamp')}/{sum(total)}"
        return self._response(name, record, counts) if any(counts) else None

    def _uncounted_answer(self, record: Record, item: Record) -> Response | None:
        """An answer that its user cut off is never counted, so the next is taken for the same."""
        known, kind = self._known, text_of(item.get("type"))
        if known["has_counts"] or self.is_in_history:
            return None
        if kind not in _CALLS and item.get("role") != "assistant":
            known["rounds"] += kind == "task_complete" or kind.endswith("_output")
            return None
        known["has_answered"] = True
        return self._response(f"{self.thread}/{known['rounds']}", record, [0] * len(_KINDS))

    def _notice_children(self, record: Record) -> None:
        item = record["payload"].get("item")
        if not isinstance(item, dict) or record["payload"].get("thread_id") != self.thread:
            return
        started = []
        if item.get("type") == "SubAgentActivity" and item.get("kind") == "started":
            started = [item.get("agent_thread_id")]
        elif item.get("tool") == "spawn_agent":
            started = item.get("receiver_thread_ids") or []
        for child in filter(None, map(text_of, started)):
            self.children.setdefault(child[:200], time_of(record))


def _counts(usage: Record, most: int = MOST_TOKENS) -> list[int]:
    return list(counts_of(*map(usage.get, _KINDS), most=most)[: len(_KINDS)])
