"""An imported session's title, and the time in which it worked."""

import pytest

from tests.replay.reels import marks, reel_of
from tests.runtimes.test_import import RUN, imports
from tests.runtimes.transcripts import (
    append,
    claude_prompt,
    claude_response,
    codex_line,
    codex_rollout,
    stamp,
)

DAY = 86_400
WARMUP = {"isSidechain": True, "agentId": "a"}


@pytest.fixture
def path(tmp_path):
    return tmp_path / "projects" / "s.jsonl"


def imported(office, path):
    assert imports(office, path.parent)["problems"] == []
    office.ok("check")
    return office.status(RUN)


def test_the_title_has_nothing_that_the_client_wrote(office, path):
    parts = [{"text": f"<ide_selection>{'x' * 999}</ide_selection>"}, {"text": "Rename it"}]
    append(
        path,
        claude_prompt(0, "Warmup", **WARMUP),
        claude_prompt(1, "A peer's word", origin={"kind": "peer"}),
        claude_prompt(2, parts),
    )
    assert imported(office, path)["title"] == "Rename it"


def test_a_warm_up_alone_has_its_cost_and_no_title(office, path):
    append(
        path.with_name("agent-a.jsonl"), claude_prompt(0, "Warmup", **WARMUP), claude_response(2)
    )
    run = imported(office, path)
    assert (run["title"], run["usage"]["output"]) == ("", 1)


def side_request(second):
    came = {"requestId": f"r{second}", "usage": {"output_tokens": 1}}
    return {"timestamp": stamp(second), "attachment": {"type": "model_call", "came": came}}


@pytest.mark.parametrize(
    ("file", "later", "seconds"),
    [
        ("agent-a.jsonl", [claude_prompt(DAY, "Warmup", **WARMUP), claude_response(DAY + 2)], 22),
        ("s/subagents/calls.jsonl.record", [side_request(600), side_request(1200)], 20),
        ("s.jsonl", [claude_response(DAY), claude_response(DAY + 5)], 25),
        ("s.jsonl", [claude_response(1820)], 1820),
        ("s.jsonl", [claude_prompt(30, "[Request interrupted by user]"), claude_response(900)], 30),
    ],
    ids=["a warm-up", "compactions", "a question overnight", "a long command", "an interrupt"],
)
def test_only_work_counts_as_time(office, path, file, later, seconds):
    append(path, claude_prompt(0, "Go"), claude_response(20, run="make"))
    append(path.parent / file, *later)
    run = imported(office, path)
    assert (run["budgets"]["seconds"]["used"], run["alarms"]) == (seconds, [])
    assert bool(marks(reel_of(office, RUN), "alarm")) == (seconds == 1820)


def said(second, model, **fields):
    message = {"id": f"m{second}", "model": model, "content": [{"text": "Quota spent"}]}
    record = {"type": "assistant", "timestamp": stamp(second), "sessionId": "s"}
    return record | {"message": message | {"stop_reason": "end_turn"}, **fields}


FAILURE = said(5, "<synthetic>", isApiErrorMessage=True)


@pytest.mark.parametrize(
    ("ending", "turn_end"),
    [
        ([FAILURE], "error"),
        ([claude_prompt(5, "[Request interrupted by user]")], "interrupted"),
        ([FAILURE, claude_prompt(6, "Again"), said(7, "local")], "finished"),
        ([], None),
    ],
)
def test_it_says_how_its_last_turn_ended_and_rings_no_alarm(office, path, ending, turn_end):
    run = imported(office, append(path, claude_prompt(0, "Go"), claude_response(2), *ending))
    assert (run["turn_end"], run["alarms"]) == (turn_end, [])


def test_codex_says_so_too(office, path):
    failed = codex_line(2, "event_msg", type="task_complete", error={"message": "Quota spent"})
    codex_rollout(path.parent, "root", codex_line(1, "event_msg", type="task_started"), failed)
    [run] = imports(office, path.parent, "codex")["runs"]
    status = office.status(run["id"])
    assert (status["turn_end"], status["alarms"]) == ("error", [])
    assert "Quota spent" in office.ok("log", run["id"]).out
