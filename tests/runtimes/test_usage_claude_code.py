"""Claude Code's reader, and with it what all the readers of JSON Lines share."""

import json
import os
import subprocess
import sys

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from oversight.runtimes.transcripts import lines as transcript_lines
from tests.runtimes.transcripts import (
    SONNET,
    Reader,
    append,
    claude_prompt,
    claude_response,
    claude_usage,
    stamp,
    totals,
)

NOTHING = (0, 0, 0, 0)


@pytest.fixture
def path(tmp_path):
    return tmp_path / "s.jsonl"


@pytest.fixture
def reader(path):
    return Reader("claude-code", "s", path)


def child(path, name):
    return path.with_suffix("") / "subagents" / f"agent-{name}.jsonl"


def test_a_transcript_that_is_not_there_yet_has_no_usage(reader, path):
    assert reader.read(kind="prompt") == reader.read(kind="prompt", transcript=None) == NOTHING
    os.mkfifo(path)
    assert reader.read(kind="prompt") == NOTHING
    assert reader.cursor == {}


def test_a_response_counts_once_with_its_largest_output(reader, path):
    append(path, claude_response(1, 5), claude_response(2, 9, name="msg-1"))
    assert reader.read() == (10, 100, 1000, 9)
    append(path, claude_response(3, 40, name="msg-1"), claude_response(4, 2, name="msg-1"))
    assert reader.read() == (0, 0, 0, 31)
    assert reader.usage[-1]["context"] == 1110
    assert reader.read() == NOTHING


def test_half_a_line_waits_for_its_end(reader, path):
    line = json.dumps(claude_response(1)).encode()
    append(path, line)
    assert reader.read() == NOTHING
    append(path, b"\n")
    assert reader.read() == (10, 100, 1000, 1)


def test_totals_and_the_clients_own_messages_are_not_responses(reader, path):
    append(
        path,
        claude_prompt(1, "go", toolUseResult={"usage": claude_usage(5)}),
        {"type": "cost-state", "usage": claude_usage(5)},
        claude_response(2, model="<synthetic>", usage=dict.fromkeys(claude_usage(0), 0)),
    )
    reader.read()
    assert reader.usage == []


@pytest.mark.parametrize(
    "bad",
    [
        b'{"type": "assistant", "usage": \xff\n',
        b'["usage"]\n',
        b"[" * 100_000 + b'"usage"\n',
        claude_response(1, -5),
        claude_response(1, "7"),
        claude_response(1, float("nan")),
        claude_response(1, 10**30),
        {"type": "assistant", "message": "usage"},
    ],
    ids=range(8),
)
def test_a_damaged_line_is_passed_over(reader, path, bad):
    append(path, bad, claude_response(2, 3))
    assert reader.read() == (10, 100, 1000, 3)


def test_an_overlong_line_is_passed_over(reader, path, monkeypatch):
    monkeypatch.setattr(transcript_lines, "LONGEST_LINE", 1000)
    append(path, claude_response(1, run="x" * 5000), claude_response(2, 3))
    assert reader.read() == (10, 100, 1000, 3)


def test_a_byte_order_mark_and_crlf_change_nothing(reader, path):
    lines = (json.dumps(claude_response(n)).encode() + b"\r\n" for n in (1, 2))
    append(path, b"\xef\xbb\xbf", *lines)
    assert reader.read() == (20, 200, 2000, 2)


def test_each_agent_and_model_has_its_own_share(reader, path):
    append(path, claude_response(1, 1))
    append(child(path, "a"), claude_response(2, 20, model="claude-haiku-4-5"))
    append(child(path, "a").parent / "workflows/w/agent-b.jsonl", claude_response(3, 300))
    reader.read()
    assert reader.outputs_by("agent") == {None: 1, "a": 20, "b": 300}
    assert reader.outputs_by("model") == {SONNET: 301, "claude-haiku-4-5": 20}


@pytest.mark.parametrize("read_between", [False, True])
def test_a_sub_agent_is_not_billed_for_the_history_it_inherits(reader, path, read_between):
    history = [claude_response(second) for second in range(1, 11)]
    append(path, *history)
    if read_between:
        reader.read()
    append(child(path, "a"), *history, claude_response(11, 70))
    reader.read()
    assert reader.outputs_by("agent") == {None: 10, "a": 70}


def test_a_compaction_is_billed_to_the_model_that_was_asked(reader, path):
    def side(**attachment):
        call = {"type": "model_call", **attachment}
        return {"type": "attachment", "attachment": call, "timestamp": stamp(5)}

    record = child(path, "a").parent / "model-calls" / "calls.jsonl.record"
    append(record, side(sent={"model": "small"}))
    append(path, claude_response(1))
    reader.read()
    append(record, *[side(came={"requestId": "r", "usage": claude_usage(250)})] * 2)
    reader.read()
    assert reader.outputs_by("model") == {SONNET: 1, "small": 250}


def test_a_fork_is_not_billed_for_lines_that_name_another_session(reader, path):
    append(path, claude_response(1, 50, requestSessionId="origin"))
    append(path, claude_response(2, 3, requestSessionId="s"))
    assert reader.read() == (10, 100, 1000, 3)


def test_a_fork_is_not_billed_for_lines_older_than_itself(reader, path):
    reader.read(kind="session_start", is_fork=True)
    append(path, {"type": "queue-operation", "timestamp": stamp(60)}, claude_response(1, 50))
    assert reader.read() == NOTHING
    append(path, claude_response(2, 50), claude_response(61, 3))
    assert reader.read() == (10, 100, 1000, 3)


def test_old_lines_written_again_are_not_billed_again(reader, path):
    history = [claude_response(second) for second in range(1, 21)]
    append(path, *history)
    reader.read()
    append(path, *history, claude_response(30, 7))
    assert reader.read() == (10, 100, 1000, 7)


def test_a_clock_that_is_set_back_loses_nothing(reader, path):
    append(path, claude_response(5000))
    reader.read()
    append(path, claude_response(1, 7))
    assert reader.read() == (10, 100, 1000, 7)


@pytest.mark.parametrize("kept", [slice(0), slice(3), slice(15, 20), slice(20)], ids=str)
def test_a_rewritten_file_adds_only_what_is_new(reader, path, kept):
    history = [claude_response(second) for second in range(1, 21)]
    append(path, *history)
    reader.read()
    path.unlink()
    append(path, claude_prompt(0, "summary"), *history[kept], claude_response(30, 7))
    assert reader.read() == (10, 100, 1000, 7)


def test_a_file_seen_half_way_through_its_rewriting_adds_nothing(reader, path):
    history = [claude_response(second) for second in range(1, 21)]
    append(path, *history)
    reader.read()
    path.unlink()
    for record in (claude_prompt(0, "x" * 70_000), *history):
        append(path, record)
        assert reader.read() == NOTHING


@settings(max_examples=25, derandomize=True, deadline=None, database=None)
@given(
    st.lists(st.lists(st.integers(1, 500), min_size=1, max_size=3), max_size=12),
    st.integers(50, 900),
)
def test_the_total_does_not_depend_on_when_the_hook_looks(tmp_path_factory, outputs, step):
    path = tmp_path_factory.mktemp("drip") / "s.jsonl"
    reader = Reader("claude-code", "s", path)
    lines = [claude_response(n, output) for n, each in enumerate(outputs) for output in each]
    content = "".join(json.dumps(line) + "\n" for line in lines).encode()
    for start in range(0, len(content), step):
        append(path, content[start : start + step])
        reader.read()
    count = len(outputs)
    assert totals(reader.usage) == (10 * count, 100 * count, 1000 * count, sum(map(max, outputs)))


def test_the_cursor_stays_small_and_what_was_read_is_not_read_again(reader, path, monkeypatch):
    append(path, *(claude_response(second) for second in range(3000)))
    reader.read()
    append(path, claude_prompt(3000, "x" * 100_000))
    reader.read()
    assert len(json.dumps(reader.cursor)) < 300
    size, starts, whole_lines = path.stat().st_size, [], transcript_lines.whole_lines
    monkeypatch.setattr(
        transcript_lines, "whole_lines", lambda *args: starts.append(args[1]) or whole_lines(*args)
    )
    append(path, claude_response(3001, 7))
    assert reader.read() == (10, 100, 1000, 7)
    assert starts == [size]


def test_a_little_talk_without_usage_costs_no_event(reader, path):
    append(path, claude_prompt(1, "hello"))
    assert reader.read_new(reader.signal, {}) == ([], {}, "")


@pytest.mark.parametrize("runtime", ["claude_code", "codex", "gemini_cli", "openclaw"])
def test_a_reader_loads_nothing_slow(runtime):
    modules = f"oversight.runtimes.{runtime}.usage, oversight.store.config.prices"
    code = f"import sys, {modules}; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert {"dataclasses", "genai_prices", "zstandard", "subprocess"}.isdisjoint(loaded)
    assert ("sqlite3" in loaded) == (runtime == "openclaw")
