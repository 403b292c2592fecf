"""Conversations as the desk reads them from each runtime's transcript."""

import json
import os
import random

import pytest
import zstandard

from oversight.api.model import OversightError, Place
from oversight.api.workspaces import desk_at, desk_for
from oversight.runtimes.importing import events
from oversight.runtimes.transcripts import records
from tests.runtimes.transcripts import (
    EPOCH,
    ClawDatabase,
    append,
    claude_prompt,
    claude_response,
    claw_message,
    claw_response,
    codex_item,
    codex_line,
    codex_response,
    codex_rollout,
    gemini_response,
    stamp,
)
from tests.support import Office


def said(second, text):
    record = claude_response(second)
    record["message"]["content"] = [{"type": "text", "text": text}]
    return record


def called(second, tool, **given):
    record = claude_response(second)
    use = {"type": "tool_use", "id": f"use-{second}", "name": tool, "input": given}
    record["message"]["content"] = [use]
    return record


def returned(second, call, content, *, failed=False, **fields):
    part = {"type": "tool_result", "tool_use_id": f"use-{call}", "content": content}
    return claude_prompt(second, [part | {"is_error": failed}], **fields)


def sent(second, kind, **item):
    return codex_line(second, "response_item", type=kind, **item)


def answered(second, text):
    return sent(second, "message", role="assistant", content=[{"text": text}])


class Talk:
    def __init__(self, folder):
        self.office, self.folder = Office(folder / "shop"), folder / "past"
        self.path = self.folder / "s.jsonl"

    def imports(self, *records, runtime="claude-code"):
        if records:
            append(self.path, *records)
        self.office.ok("import", runtime, self.folder)
        self.desk = desk_at(str(self.office.root), read_only=True)
        (self.run,) = self.desk.view().runs

    def page(self, agent=0, **place):
        return self.desk.conversation(self.run, Place(self.run.agents[agent].name, **place))

    def lines(self, agent=0, **place):
        return [
            " | ".join(filter(None, (e.kind, e.title, e.about or e.text, e.result, "!" * e.failed)))
            for e in self.page(agent, **place).entries
        ]

    def search(self, query, step=-1, after="", around=None):
        place = Place(self.run.agents[0].name, around, query=query)
        page = self.desk.search_conversation(self.run, place, after, step)
        return next((entry for entry in page.entries if entry.id == page.found), None)

    def overview(self, until=None):
        return self.desk.overview(self.run, self.run.agents[0].name, until)


@pytest.fixture
def talk(tmp_path):
    return Talk(tmp_path)


def test_claude_codes_own_additions_are_never_its_users_prompts(talk):
    image = {"type": "image", "source": {"data": "AAAA"}}
    queued = {"type": "queued_command", "prompt": "And the docs"}
    talk.imports(
        claude_prompt(1, "<local-command-caveat>No.</local-command-caveat>", isMeta=True),
        claude_prompt(2, "<command-name>/model</command-name><command-args>opus</command-args>"),
        claude_prompt(3, "<local-command-stdout>Set to \x1b[1mopus</local-command-stdout>"),
        claude_prompt(4, [image, {"text": "<ide_selection>x</ide_selection>Fix this"}]),
        called(5, "Bash", command="make"),
        called(6, "Read", file_path="a.png"),
        returned(7, 6, [image]),
        returned(8, 5, "No rule", failed=True),
        {"type": "attachment", "attachment": queued},
        said(9, "A sub-agent's") | {"isSidechain": True},
        said(10, "Done"),
        said(10, "Done"),
        claude_prompt(11, "[Request interrupted by user]"),
        claude_prompt(12, "<task-notification>Over</task-notification>"),
        {"type": "system", "subtype": "compact_boundary"},
        claude_prompt(13, "So far", isCompactSummary=True),
    )
    assert talk.lines() == [
        "prompt | /model opus",
        "note | Output | Set to opus",
        "prompt | [image] Fix this",
        "call | Bash | make | No rule | !",
        "call | Read | a.png | [image]",
        "prompt | And the docs",
        "reply | Done",
        "note | Interrupted",
        "note | Added by the runtime | <task-notification>Over</task-notification>",
        "note | Context compacted",
        "note | Summary so far | So far",
    ]


def test_the_task_tools_build_a_list_and_compaction_lowers_the_context(talk):
    def created(second, number, subject):
        task = {"task": {"id": number, "subject": subject}}
        return returned(second, second, f"Task #{number} created", toolUseResult=task)

    talk.imports(
        claude_prompt(1, "Go"),
        *(created(1 + n, str(n), f"step {n}") for n in (1, 2, 3)),
        called(5, "TaskUpdate", taskId="1", status="completed"),
    )
    assert talk.overview()[1:3] == (1111, 200_000)
    assert talk.overview(EPOCH + 2) == ((("step 1", "pending"),), None, None, False, False)
    boundary = {"type": "system", "subtype": "compact_boundary", "timestamp": stamp(7)}
    append(talk.path, called(6, "TaskUpdate", taskId="2", status="deleted"), boundary)
    assert talk.overview().todos == (("step 1", "completed"), ("step 3", "pending"))
    assert (talk.overview().context, talk.overview().is_compacted) == (None, True)
    append(talk.path, boundary | {"compactMetadata": {"postTokens": 300}})
    assert talk.overview().context == 300


@pytest.mark.parametrize("is_packed", [False, True])
def test_codex_says_each_thing_once(talk, is_packed):
    plan = json.dumps({"plan": [{"step": "Build", "status": "pending"}]})
    script = "await tools.update_plan({plan: [{step: 'Build', status: \"completed\"}]})"
    counts = {"last_token_usage": {"total_tokens": 900}, "model_context_window": 1000}
    path = codex_rollout(
        talk.folder,
        "root",
        sent(1, "message", role="user", content=[{"text": "# AGENTS.md instructions"}]),
        sent(1, "message", role="user", content=[{"text": "Build it"}]),
        codex_line(1, "event_msg", type="user_message", message="Build it", images=["x"]),
        sent(2, "function_call", name="update_plan", call_id="p", arguments=plan),
        sent(3, "function_call", name="exec_command", call_id="c", arguments='{"cmd": "make"}'),
        codex_item(4, "root", type="CommandExecution", id="c", command="make", status="failed"),
        sent(4, "function_call_output", call_id="c", output="No rule"),
        sent(5, "custom_tool_call", name="exec", call_id="e", input=script),
        codex_response(5, "root"),
        codex_line(6, "event_msg", type="agent_message", message="It fails"),
        answered(6, "It fails"),
        codex_line(6, "event_msg", type="token_count", info=counts),
        codex_line(7, "event_msg", type="task_complete", last_agent_message="It fails"),
    )
    talk.imports(runtime="codex")
    if is_packed:
        path.with_suffix(".jsonl.zst").write_bytes(zstandard.compress(path.read_bytes()))
        path.unlink()
    lines = talk.lines()
    assert len(lines) == 5
    assert lines[::2] == [
        "prompt | [image] Build it",
        "call | Bash | make | No rule | !",
        "reply | It fails",
    ]
    assert talk.overview() == ((("Build", "completed"),), 900, 1000, False, False)
    assert talk.overview(EPOCH + 3).todos == (("Build", "pending"),)
    assert not talk.page().remarks


def test_codexs_first_format(talk):
    talk.imports(
        {"id": "old", "timestamp": stamp(0), "instructions": None},
        {
            "type": "message",
            "role": "user",
            "content": "<environment_context></environment_context>",
        },
        {"type": "message", "role": "user", "content": [{"text": "List"}]},
        {"type": "local_shell_call", "call_id": "c", "action": {"command": ["ls", "-a"]}},
        {"type": "function_call_output", "call_id": "c", "output": "a.txt"},
        {"type": "message", "role": "assistant", "content": [{"text": "One file"}]},
        runtime="codex",
    )
    assert talk.lines() == ["prompt | List", "call | Bash | ls -a | a.txt", "reply | One file"]


def test_a_codex_sub_agent_begins_after_its_parents_history(talk):
    codex_rollout(talk.folder, "root", answered(0, "Parent"), codex_response(1, "root"))
    own = answered(0, "Parent"), answered(5, "Child"), codex_response(5, "kid")
    codex_rollout(talk.folder, "kid", *own, forked_from_id="root", parent_thread_id="root")
    talk.imports(runtime="codex")
    assert (talk.lines(0), talk.lines(1)) == (["reply | Parent"], ["reply | Child"])


@pytest.mark.parametrize("is_document", [False, True])
def test_gemini_writes_a_message_again_as_its_calls_go_on(talk, is_document):
    todos = {"todos": [{"description": "Look", "status": "in_progress"}]}
    use = {"id": "c", "name": "write_todos", "args": todos, "status": "scheduled"}
    result = [{"functionResponse": {"response": {"output": "Noted"}}}]
    messages = [
        {"id": "x", "type": "user", "content": "<session_context>…</session_context>"},
        {"id": "u", "type": "user", "timestamp": stamp(1), "content": [{"text": "Plan"}]},
        gemini_response(2, content="I will"),
        gemini_response(2, content="I will", toolCalls=[use]),
        gemini_response(
            2, content="I will", toolCalls=[use | {"status": "success", "result": result}]
        ),
        {"id": "r", "type": "user", "content": result},
    ]
    header, path = {"sessionId": "s", "startTime": stamp(0)}, talk.folder / "session-1-s.json"
    if is_document:
        append(path, json.dumps(header | {"messages": messages}, indent=2).encode())
    else:
        append(path.with_suffix(".jsonl"), header, *messages)
    talk.imports(runtime="gemini-cli")
    assert talk.lines()[:2] == ["prompt | Plan", "reply | I will"]
    assert [(e.title, e.result) for e in talk.page().entries[2:]] == [("write_todos", "Noted")]
    assert talk.overview()[:2] == ((("Look", "in_progress"),), 1013)


def test_geminis_compaction_shows_once_however_often_its_history_is_rewritten(talk):
    summary = {"type": "user", "timestamp": stamp(5), "content": "<scratchpad>So far"}
    first, again = ({"$set": {"messages": [summary], "lastUpdated": stamp(n)}} for n in (5, 60))
    path = append(talk.folder / "session-1-s.jsonl", {"sessionId": "s"}, gemini_response(2), first)
    talk.imports(runtime="gemini-cli")
    assert talk.overview().context is None
    append(path, gemini_response(9), again)
    assert talk.lines() == ["note | Context compacted | <scratchpad>So far"]
    assert talk.overview().context == 1013


def test_openclaws_rows_and_a_deleted_sub_agents_archive(talk):
    database, key = ClawDatabase(talk.folder), "agent:main:subagent:1"
    use = {"type": "toolCall", "id": "c", "name": "exec", "arguments": {"command": "ls"}}
    spawn = {"toolName": "sessions_spawn", "details": {"childSessionKey": key}}
    database.open("agent:main:main", "top")
    database.add(
        "top",
        claw_message(1, role="user", content="List"),
        claw_response(2, content=[use]),
        claw_message(3, role="toolResult", toolCallId="c", content=[{"text": "a.txt"}], **spawn),
        claw_response(6, content=[{"text": "One file"}], stopReason="stop"),
        packed=True,
    )
    database.open(key, "kid", 4, parent="agent:main:main")
    database.add("kid", claw_response(5, content=[{"text": "Below"}], stopReason="stop"))
    database.delete(key, "kid")
    talk.imports(runtime="openclaw")
    assert talk.lines() == ["prompt | List", "call | exec | ls | a.txt", "reply | One file"]
    assert talk.lines(until=EPOCH + 2) == ["prompt | List", "call | exec | ls"]
    assert talk.lines(1) == ["reply | Below"]
    assert talk.search("A.TXT").id == "c"


def test_a_call_id_that_is_used_again_gets_its_own_result(talk):
    again = called(1, "Bash", command="pwd") | {"timestamp": stamp(3)}
    talk.imports(called(1, "Bash", command="ls"), returned(2, 1, "a"), again, returned(4, 1, "/"))
    assert talk.lines() == ["call | Bash | ls | a", "call | Bash | pwd | /"]


def test_an_import_that_named_no_file_is_found_in_the_runtimes_folder(talk, monkeypatch):
    timed = events._timed_actions

    def as_before(key, updates):
        for at, (kind, data) in timed(key, updates):
            yield at, (kind, {name: each for name, each in data.items() if name != "transcript"})

    monkeypatch.setattr(events, "_timed_actions", as_before)
    append(talk.folder / "s/subagents/agent-a1.jsonl", said(2, "Below"))
    talk.imports(said(1, "Above"))
    with pytest.raises(OversightError, match="not in the folders of Claude Code"):
        talk.page()
    os.renames(talk.folder, os.path.expanduser("~/.claude/projects/-shop"))
    assert (talk.lines(0), talk.lines(1)) == (["reply | Above"], ["reply | Below"])


def test_what_is_amiss_with_a_transcript_is_said(talk):
    talk.imports(said(1, "One"), said(2, "Two"), said(3, "Three"), said(4, "Four"))
    talk.path.unlink()
    append(talk.path, said(1, "One"), b"junk\n", b"[1]\n", said(2, "Two"), b'{"type": "ass')
    assert talk.lines() == [
        "reply | One",
        "fault | Damaged records",
        "reply | Two",
        "fault | The last record is cut short",
    ]
    assert "shorter than it was" in talk.page().remarks[0]
    moved = os.path.expanduser("~/.claude/projects/-elsewhere/s.jsonl")
    os.renames(talk.path, moved)
    assert talk.page().remarks[0] == f"The transcript has moved to {os.path.realpath(moved)}."


def test_a_file_that_is_no_transcript_is_never_shown(talk):
    talk.imports(said(1, "One"))
    talk.path.write_text("PASSWORD=hunter2\n")
    with pytest.raises(OversightError, match="is not a transcript of Claude Code"):
        talk.page()
    talk.path.write_text('{"type": "user", "password": "hunter2"}\n')
    assert not talk.page().entries
    assert "holds no conversation" in talk.page().remarks[-1]
    talk.path.unlink()
    os.mkfifo(talk.path)
    with pytest.raises(OversightError, match="not a regular file"):
        talk.page()


def test_a_huge_result_keeps_its_ends_and_its_middle_can_be_searched(talk):
    half = 'a "line" of\\ 中文\n' * 60_000
    talk.imports(called(1, "Bash", command="make"), returned(2, 1, f"top{half}Ünique{half}end"))
    result = talk.page().entries[0].result
    assert (result[:3], result[-3:], len(result) < 41_000) == ("top", "end", True)
    assert "Ünique" in talk.search("üNIQUE").result


def test_a_search_meets_each_match_once_in_either_direction(talk):
    marked = [3, 4, 130, 255, 256, 700]
    talk.imports(*(said(n, f"{n} {'中文' if n in marked else 'plain'}") for n in range(1, 800)))
    for step in (1, -1):
        found, entry = [], talk.search("中文", step, around=0 if step > 0 else None)
        for _ in range(len(marked) + 1):
            found.append(int(entry.text.split()[0]))
            entry = talk.search("中文", step, entry.id, entry.position)
        assert found == [*marked[::step], marked[::step][0]]


def test_lines_are_the_same_both_ways_and_shortening_keeps_json_sound(tmp_path, monkeypatch):
    for name, size in (("_BLOCK", 7), ("_READ_WHOLE", 0), ("_LONGEST_STRING", 40)):
        monkeypatch.setattr(records, name, size)
    chance = random.Random(14)
    texts = ["".join(chance.choices('a"\\\n中😀', k=chance.randrange(60))) for _ in range(300)]
    lines = (json.dumps({"t": t, "n": n}, ensure_ascii=n % 2 > 0) for n, t in enumerate(texts))
    with records.lines_at(str(append(tmp_path / "t", "\n".join(lines).encode()))) as read:
        spans = [*read.since(0)]
        assert spans == [*read.before(read.end)][::-1]
        for n, span in enumerate(spans):
            record = read.record(span)
            assert record["n"] == n
            assert record["t"] == texts[n] or (" … " in record["t"] and span[1] - span[0] > 40)


def test_a_desk_of_several_reads_from_the_right_workspace(talk, tmp_path):
    talk.imports(said(1, "Here"))
    other = Office(tmp_path / "other")
    talk.desk = desk_for(None, [str(other.root), str(talk.office.root)], read_only=True)
    (talk.run,) = talk.desk.view().runs
    assert talk.lines() == ["reply | Here"]
    assert talk.search("here").text == "Here"
    assert talk.overview().context == 1111
