"""What is particular to Codex's, Gemini CLI's and OpenClaw's records."""

import pytest

from oversight.core.errors import OversightError
from tests.runtimes.transcripts import (
    ClawDatabase,
    Reader,
    append,
    claw_response,
    claw_spawn,
    codex_item,
    codex_line,
    codex_response,
    codex_rollout,
    gemini_response,
)

MAIN, CHILD = "agent:main:main", "agent:main:subagent:c"


def test_codex_counts_records_and_no_running_total(tmp_path):
    response = codex_response(1, "root", 9)
    count = codex_line(2, "event_msg", type="token_count", info=response["payload"])
    compacted = codex_line(3, "compacted", last=codex_response(0, "root", 500))
    path = codex_rollout(tmp_path, "root", response, count, count, compacted, response)
    assert Reader("codex", "root", path).read() == (10, 0, 1000, 9)


def test_codex_reads_a_sub_agents_last_response_from_its_parents_hook(tmp_path):
    reader = Reader("codex", "root", codex_rollout(tmp_path, "root", codex_response(1, "root")))
    reader.read()
    kid = codex_rollout(tmp_path / "elsewhere", "kid", codex_line(0, "session_meta", id="root"))
    reader.read(kind="agent_start", agent="kid", transcript=str(kid))
    append(kid, codex_response(1, "root"), codex_response(2, "kid", 20))
    reader.read(kind="agent_end", agent="kid")
    assert reader.outputs_by("agent") == {None: 1, "kid": 20}


@pytest.mark.parametrize(
    "started",
    [
        {"type": "SubAgentActivity", "kind": "started", "agent_thread_id": "kid"},
        {"type": "CollabAgentToolCall", "tool": "spawn_agent", "receiver_thread_ids": ["kid"]},
    ],
)
def test_codex_finds_a_sub_agent_that_no_hook_named(tmp_path, started):
    records = codex_response(1, "root"), codex_item(2, "root", **started)
    reader = Reader("codex", "root", codex_rollout(tmp_path, "root", *records, day="2025/01/01"))
    reader.read()
    codex_rollout(tmp_path, "kid", codex_response(3, "kid", 20), day="2025/06/16")
    codex_rollout(tmp_path, "stranger", codex_response(4, "stranger", 300), day="2025/06/16")
    reader.read()
    assert reader.outputs_by("agent") == {None: 1, "kid": 20}


def test_gemini_adds_thoughts_and_takes_the_cache_out_of_the_input(tmp_path):
    reader = Reader("gemini-cli", "s", path := tmp_path / "session-1.jsonl")
    append(path, gemini_response(1, tokens=None), gemini_response(1, 5), {"$set": {"tokens": 1}})
    assert reader.read() == (10, 0, 1000, 7)
    append(tmp_path / "s" / "kid.jsonl", gemini_response(2, 18))
    append(tmp_path / "another" / "stranger.jsonl", gemini_response(3, 300))
    append(path, gemini_response(1, 5, toolCalls=[]), gemini_response(1, 5, toolCalls=[]))
    reader.read()
    assert reader.outputs_by("agent") == {None: 7, "kid": 20}


@pytest.fixture
def claw(tmp_path):
    database = ClawDatabase(tmp_path / "100% odd?#")
    database.open(MAIN, "one")
    return database


@pytest.fixture
def reader(claw):
    return Reader("openclaw", f"{MAIN}#one", claw.path)


def test_openclaw_reads_plain_and_packed_rows_once(claw, reader):
    claw.add("one", claw_response(1, 5))
    assert reader.read() == (10, 100, 1000, 5)
    claw.run("INSERT INTO transcript_events VALUES ('one', 2, NULL, ?)", b"not zstd")
    claw.add("one", claw_response(2, 7), packed=True)
    assert reader.read() == (10, 100, 1000, 7)
    assert reader.read() == (0, 0, 0, 0)


def test_openclaw_bills_a_fork_for_its_own_rows(claw, reader):
    history = [claw_response(second) for second in range(1, 11)]
    claw.add("one", *history)
    claw.open(CHILD, "kid", 20, parent=MAIN, parentSession="one")
    for record in (*history, claw_response(21, 70)):
        claw.add("kid", record)
        reader.read()
    assert reader.outputs_by("agent") == {None: 10, CHILD: 70}


@pytest.mark.parametrize("was_seen_alive", [False, True])
def test_openclaw_follows_a_deleted_sub_agent_into_its_archive(claw, reader, was_seen_alive):
    claw.open(CHILD, "kid", 1, parent=MAIN)
    claw.add("kid", *(claw_response(second) for second in range(2, 12)))
    if was_seen_alive:
        reader.read()
    else:
        claw.add("one", claw_spawn(1, CHILD))
    claw.add("kid", claw_response(12, 60))
    claw.delete(CHILD, "kid")
    reader.read()
    reader.read()
    assert reader.outputs_by("agent") == {CHILD: 70}


def test_openclaw_keeps_the_sessions_of_one_key_apart(claw, reader):
    claw.add("one", claw_response(1))
    claw.open(MAIN, "two", 10)
    claw.add("two", claw_response(11, 20))
    claw.open(CHILD, "kid", 12, parent=MAIN)
    claw.add("kid", claw_response(13, 300))
    assert reader.read()[3] == 1
    assert Reader("openclaw", f"{MAIN}#two", claw.path).read()[3] == 320


def test_openclaw_follows_a_sub_agent_into_another_agents_database(claw, reader):
    other, key = ClawDatabase(claw.path.parents[3], "ops"), "agent:ops:subagent:c"
    other.open(key, "kid", 1, parent=MAIN)
    other.add("kid", claw_response(2, 20))
    claw.add("one", claw_spawn(1, key))
    reader.read()
    assert reader.outputs_by("agent") == {key: 20}


def test_openclaw_rows_that_are_numbered_anew_are_not_billed_again(claw, reader):
    claw.add("one", *(claw_response(second) for second in range(1, 11)))
    reader.read()
    claw.run("DELETE FROM transcript_events")
    claw.add("one", *(claw_response(second) for second in range(4, 11)), claw_response(20, 7))
    assert reader.read() == (10, 100, 1000, 7)


def test_a_file_that_is_no_database_is_named(claw, reader):
    claw.path.write_bytes(b"not a database, " * 100)
    with pytest.raises(OversightError, match=r"openclaw-agent\.sqlite: file is not a database"):
        reader.read()
