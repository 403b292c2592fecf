"""Codex's models and tiers, its older rollouts and its compressed ones."""

import json
import shutil
from zlib import crc32

import pytest
import zstandard

from oversight.engine.sessions.membership import session_run_id
from oversight.runtimes.transcripts import history as transcript_history
from oversight.store.config.prices import cost_of
from tests.runtimes.test_import import calls, imports, outputs, tree
from tests.runtimes.transcripts import Reader, append, codex_line, codex_response, stamp, totals

RUN = session_run_id("codex", "root")


def event(second, kind, **fields):
    return codex_line(second, "event_msg", type=kind, **fields)


def sent(second, kind, **fields):
    return codex_line(second, "response_item", type=kind, call_id=f"c{second}", **fields)


def function(second, name, **given):
    return sent(second, "function_call", name=name, arguments=json.dumps(given))


def running(second, responses):
    """The total after so many responses of 100 tokens in, 40 of them cached, and 10 out."""

    def usage(count):
        each = {"input_tokens": 100, "cached_input_tokens": 40, "output_tokens": 10}
        return {kind: tokens * count for kind, tokens in each.items()}

    info = {"total_token_usage": usage(responses), "last_token_usage": usage(1)}
    return event(second, "token_count", info=info)


def turn(second, responses, name="t", step=1):
    return [
        event(second, "task_started", turn_id=name),
        codex_line(second, "turn_context", model="gpt-5.5", turn_id=name),
        event(second, "user_message", message=f"Task {responses}"),
        function(second + step, "exec_command", cmd="ls"),
        running(second + 2 * step, responses),
        event(second + 3 * step, "task_complete", turn_id=name),
    ]


def rollout(folder, thread, *records, second=0, **header):
    first = codex_line(second, "session_meta", id=thread, cwd="/shop", **header)
    return append(folder / f"rollout-time-{thread}.jsonl", first, *records)


def as_released(path, **mark):
    """The mark that a release which knew no running totals left at a file's end."""
    content = path.read_bytes()
    return {"path": str(path), "to": len(content), "check": crc32(content[-256:]), **mark}


@pytest.fixture
def folder(tmp_path):
    return tmp_path / "sessions"


def test_a_running_total_counts_by_what_it_adds(folder):
    reader = Reader("codex", "root", path := rollout(folder, "root", *turn(1, 1)))
    added = [reader.read()]
    for second, responses in enumerate((1, 2, 4, 4, 1, 2), 10):  # repeated, skipped, begun anew
        append(path, event(second, "token_count", info=None), running(second, responses))
        added.append(reader.read())
    assert added == [(60 * n, 0, 40 * n, 10 * n) for n in (1, 0, 1, 2, 0, 1, 1)]
    assert (reader.outputs_by("model"), reader.uncounted) == ({"gpt-5.5": 60}, "")


def test_a_newer_client_that_goes_on_with_it_is_counted_by_its_records(folder, office):
    reader = Reader("codex", "root", path := rollout(folder, "root", *turn(1, 1)))
    for record in (codex_response(10, "root", 7), running(11, 2), running(12, 3)):
        reader.read()
        append(path, record)
    assert totals(reader.usage)[3] == imports(office, folder, "codex")["usage"]["output"] == 17


def test_the_model_and_the_tier_are_remembered_between_hooks(folder):
    path = rollout(folder, "root", codex_line(1, "turn_context", model="gpt-5.5"))
    reader = Reader("codex", "root", path)
    for second, settings in ((2, {"service_tier": "priority"}), (3, None), (4, {})):
        if settings is not None:
            append(path, event(second, "thread_settings_applied", thread_settings=settings))
        record = codex_response(second, "root", 1000)
        del record["payload"]["model"]
        append(path, record)
        reader.read()
    standard = (10 * 5 + 1000 * 0.5 + 1000 * 30) / 1e6
    costs = [cost_of(usage) / standard for usage in reader.usage]
    assert costs == pytest.approx([2.5, 2.5, 1])


def test_a_released_cursor_goes_on_with_nothing_counted_twice(folder):
    fast = event(1, "thread_settings_applied", thread_settings={"service_tier": "priority"})
    path = rollout(folder, "root", fast, codex_response(2, "root"))
    reader = Reader("codex", "root", path)
    recent = [[crc32(b"resp-2"), 10, 0, 1000, 1, 0]]
    reader.cursor = {"root": as_released(path, recent=recent, latest=1_750_000_002)}
    append(path, running(3, 1), codex_response(4, "root", 7))
    assert reader.read() == (10, 0, 1000, 7)
    assert reader.usage[0]["service_tier"] == "priority"


def test_totals_that_a_released_hook_passed_over_are_counted_once(folder):
    reader = Reader("codex", "root", path := rollout(folder, "root", *turn(1, 1), *turn(9, 2)))
    reader.cursor = {"root": as_released(path, recent=[], latest=0)}
    assert [reader.read()[3], reader.read()[3]] == [20, 0]


def test_what_a_released_import_passed_over_is_added_once(folder, office, monkeypatch):
    rollout(folder, "root", *turn(1, 1))
    with monkeypatch.context() as released:
        released.setattr("oversight.runtimes.codex.transcript._call_sent", lambda *_: None)
        for method, result in (("_growth", None), ("memory", {})):
            target = f"oversight.runtimes.codex.rollout.Rollout.{method}"
            released.setattr(target, lambda *_, result=result: result)
        assert imports(office, folder, "codex")["usage"] is None
    shutil.rmtree(f"{office.workspace().memory_folder}/imports")  # it kept no such cache
    [run] = imports(office, folder, "codex")["runs"]
    assert (run["calls"], run["usage"]["output"]) == (1, 10)
    assert imports(office, folder, "codex")["runs"] == []
    assert [e["kind"] for e in office.events(RUN)].count("prompt") == 1


@pytest.mark.parametrize("are_ids_dated", [True, False])
def test_a_forks_copied_totals_are_not_billed_again(folder, office, are_ids_dated):
    def named(number):
        return f"019e7583-{number:04}-7000-8000-000000000000" if are_ids_dated else f"n{number}"

    rollout(folder, named(1), *turn(1, 1, named(2)), *turn(10, 2, named(3)))
    copied = *turn(60, 1, named(2), 0), *turn(60, 2, named(3), 0)
    own = turn(60 if are_ids_dated else 70, 3, named(5))
    path = rollout(folder, named(4), *copied, *own, second=60, forked_from_id=named(1))
    assert Reader("codex", named(4), path).read() == (60, 0, 40, 10)
    runs = imports(office, folder, "codex")["runs"]
    found = [(run["title"], run["calls"], run["usage"]["output"]) for run in runs]
    assert found == [("Task 1", 2, 20), ("Task 3", 1, 10)]


def test_a_fork_by_reference_starts_from_its_sources_total(folder):
    about = {"forked_from_id": "root", "history_base": {"thread_id": "root"}}
    path = rollout(folder, "fork", running(5, 9), *turn(6, 10), **about)
    assert Reader("codex", "fork", path).read() == (60, 0, 40, 10)


def test_older_sub_agents_join_their_session(folder, office):
    rollout(folder, "root", *turn(1, 1))
    for thread, parent in (("kid", "root"), ("grandkid", "kid")):
        source = {"subagent": {"thread_spawn": {"parent_thread_id": parent}}}
        rollout(folder, thread, *turn(2, 1), source=source, agent_nickname=thread)
    imports(office, folder, "codex")
    assert tree(office, RUN) == [(0, None, 70), (1, "kid", 70), (2, "grandkid", 70)]


def test_the_calls_of_an_older_rollout(folder, office):
    patch = "*** Begin Patch\n*** Add File: a\n+1\n*** End Patch"
    done = {"type": "CommandExecution", "id": "c1", "command": ["make"]}
    rollout(
        folder,
        "root",
        function(1, "exec_command", cmd="make", workdir="src"),
        event(1, "item_completed", item=done),
        function(2, "shell", command=["bash", "-lc", "git push"]),
        function(3, "shell_command", command="ls"),
        sent(4, "local_shell_call", action={"command": ["rm", "a b"]}),
        sent(5, "custom_tool_call", name="apply_patch", input=patch),
        function(6, "shell", command=["apply_patch", patch]),
        sent(7, "function_call", namespace="mcp__wiki", name="read", arguments="{"),
        function(8, "write_stdin", chars=""),
    )
    imports(office, folder, "codex")
    found = calls(office, RUN)
    assert [call["kind"] for call in found] == ["shell"] * 4 + ["write"] * 2 + ["mcp"]
    assert [call["command"] for call in found[:4]] == ["make", "git push", "ls", "rm 'a b'"]
    assert found[0]["cwd"] == "/shop/src"


def test_the_first_format_has_prompts_and_calls_and_no_counts(folder, office):
    texts = ("<environment_context><cwd>/shop</cwd></environment_context>", "Ship it")
    append(
        folder / "rollout-first.jsonl",
        {"id": "root", "timestamp": stamp(0), "instructions": None},
        {"record_type": "state"},
        *({"type": "message", "role": "user", "content": [{"text": text}]} for text in texts),
        function(0, "shell", command=["ls"])["payload"],
    )
    result = imports(office, folder, "codex")
    assert [(run["title"], run["usage"]) for run in result["runs"]] == [("Ship it", None)]
    assert [call["cwd"] for call in calls(office, RUN)] == ["/shop"]
    assert "no counts of tokens" in result["problems"][0]["why"]


def pack(path, cut=None):
    content = path.read_bytes()
    frames = zstandard.compress(content[:-99]) + zstandard.compress(content[-99:])
    path.with_suffix(".jsonl.zst").write_bytes(frames[:cut])
    path.unlink()
    return content


def test_a_rollout_counts_once_packed_or_not(folder, office):
    path = rollout(folder, "root", *turn(1, 1))
    imports(office, folder, "codex")
    content = pack(append(path, *turn(10, 2)))
    assert imports(office, folder, "codex")["usage"]["output"] == 10
    assert imports(office, folder, "codex")["runs"] == []
    append(path, content, *turn(20, 3))
    assert imports(office, folder, "codex")["problems"] == []
    assert (outputs(office), len(calls(office, RUN))) == ({RUN: 30}, 3)


def test_a_bad_archive_is_named_and_the_rest_is_imported(folder, office, monkeypatch):
    monkeypatch.setattr(transcript_history, "LARGEST_UNPACKED", 5000)
    pack(rollout(folder, "root", *turn(1, 1), *turn(10, 2)), cut=-5)
    append(folder / "huge.jsonl.zst", zstandard.compress(b"\n" * 5001))
    append(folder / "junk.jsonl.zst", b"not compressed")
    huge, junk, cut, _ = (
        problem["why"] for problem in imports(office, folder, "codex")["problems"]
    )
    assert huge == "cannot be read: it unpacks to more than 5,000 bytes"
    assert junk.startswith("cannot be unpacked")
    assert (cut, outputs(office)) == ("it is cut short", {RUN: 20})
