import json
import os
import shutil
from pathlib import Path
from unittest import mock

import pytest

from oversight.api.hook import answer
from oversight.engine.sessions.membership import session_run_id
from oversight.engine.spending import read_spending
from oversight.i18n.formats import iso_time
from oversight.runtimes.claude_code import history
from oversight.runtimes.importing import batch, cache, workers
from oversight.runtimes.importing.importer import import_folder
from oversight.store.journals.ledger import Ledger
from tests.runtimes.transcripts import (
    EPOCH,
    ClawDatabase,
    append,
    claude_prompt,
    claude_response,
    claw_message,
    claw_response,
    claw_spawn,
    codex_item,
    codex_line,
    codex_response,
    codex_rollout,
    gemini_response,
    stamp,
    totals,
)

RUN = session_run_id("claude-code", "s")


@pytest.fixture
def folder(tmp_path):
    return tmp_path / "projects"


@pytest.fixture
def path(folder):
    first = claude_prompt(0, "Fix the\nlogin", gitBranch="fix")
    return append(folder / "shop" / "s.jsonl", first, claude_response(5, 7, run="git push"))


def imports(office, folder, runtime="claude-code"):
    return office.ok("import", runtime, folder, "--json").json


def outputs(office):
    return {r["id"]: totals([r["usage"]])[3] for r in office.ok("status", "--json").json["runs"]}


def calls(office, run):
    return [event["data"] for event in office.events(run) if event["kind"] == "call"]


def tree(office, run):
    return [
        (agent["depth"], agent["label"], agent["tokens"]) for agent in office.status(run)["agents"]
    ]


def hook(office, path, event="UserPromptSubmit"):
    payload = {
        "hook_event_name": event,
        "session_id": path.stem,
        "transcript_path": str(path),
        "cwd": str(office.root),
        "prompt": "go on",
    }
    out, err, status = answer("claude-code", str(office.root), json.dumps(payload).encode())
    assert (err, status) == ("", 0)
    return out


def test_a_session_becomes_a_finished_run_at_its_own_time(office, folder, path):
    append(path, claude_prompt(3600, "And now the logout"), claude_response(3610, 3))
    text = office.ok("import", "claude-code", folder).out
    assert "Imported 1 session: 230 tokens and 2,000 cache reads, $0.0016." in text
    run = office.status(RUN)
    assert (run["title"], run["pipeline"]) == ("Fix the login · fix", "session")
    assert (run["state"], run["outcome"], run["reach"]) == ("done", "completed", "imported")
    assert (run["started_at"], run["alarms"]) == (iso_time(EPOCH), [])
    assert run["budgets"]["seconds"]["used"] == 15  # not the hour in which it waited for its user
    [call] = calls(office, RUN)
    assert (call["kind"], call["command"], call["cwd"]) == ("shell", "git push", "/shop")
    office.ok("check")


def test_the_title_is_what_the_user_first_typed(office, folder):
    append(
        folder / "s.jsonl",
        claude_prompt(0, "a caveat", isMeta=True),
        claude_prompt(1, "<command-name>/clear</command-name>"),
        claude_prompt(2, [{"type": "text", "text": "Paint it \x1b[31mred"}], gitBranch="HEAD"),
    )
    result = office.ok("import", "claude-code", folder)
    assert "\x1b" not in result.out
    assert office.status(RUN)["title"] == "Paint it \x1b[31mred"
    assert office.status(RUN)["usage"] is None


def test_sub_agents_make_a_tree(office, folder, path):
    for name, second, spawner in (("b", 6, "use-5"), ("a", 7, "use-6")):
        base = path.with_suffix("") / "subagents" / f"agent-{name}"
        append(base.with_suffix(".jsonl"), claude_response(second, second, run="ls"))
        append(base.with_suffix(".meta.json"), {"agentType": name, "toolUseId": spawner})
    imports(office, folder)
    assert tree(office, RUN) == [(0, None, 117), (1, "b", 116), (2, "a", 117)]


def test_importing_again_adds_only_the_rest(office, folder, path):
    imports(office, folder)
    before = office.journal(RUN).read_bytes()
    assert imports(office, path) == {"runs": [], "unchanged": 1, "usage": None, "problems": []}
    assert office.journal(RUN).read_bytes() == before
    append(path, claude_response(5, 9, run="git push"), claude_response(9, 30, run="ls"))
    [grown] = imports(office, folder)["runs"]
    assert (grown["new"], grown["calls"], totals([grown["usage"]])) == (
        False,
        1,
        (10, 100, 1000, 32),
    )
    assert office.status(RUN)["state"] == "done"


def test_a_transcript_saved_again_by_an_editor_adds_only_the_rest(office, folder, path):
    imports(office, folder)
    append(path, claude_response(9, 30, run="ls"))
    path.write_bytes(b"\xef\xbb\xbf" + path.read_bytes().replace(b"\n", b"\r\n").rstrip())
    assert imports(office, folder)["problems"] == []
    assert (outputs(office), len(calls(office, RUN))) == ({RUN: 37}, 2)


def test_a_backup_in_the_same_folder_adds_nothing(office, folder, path):
    append(folder / "backup" / path.name, path.read_bytes())
    append(path, claude_response(9, 30))
    imports(office, folder)
    imports(office, folder)
    assert (outputs(office), len(calls(office, RUN))) == ({RUN: 37}, 1)


def fork_of(path, **marker):
    history = (json.loads(line) | marker for line in path.read_text().splitlines())
    own = claude_prompt(60, "Try again"), claude_response(61, 20)
    return append(path.with_name("a-fork.jsonl"), *history, *own)


@pytest.mark.parametrize("marker", [{}, {"requestSessionId": "s", "sessionId": "a-fork"}])
@pytest.mark.parametrize("order", ["together", "original deleted", "fork first"])
def test_a_forks_history_counts_once(office, folder, path, marker, order):
    fork, fork_run = fork_of(path, **marker), session_run_id("claude-code", "a-fork")
    if order == "original deleted":
        imports(office, path)
        path.unlink()
    elif order == "fork first":
        imports(office, fork)
    imports(office, folder)
    if order == "fork first":
        assert outputs(office) == {fork_run: 27}
    else:
        assert outputs(office) == {RUN: 7, fork_run: 20}
        assert (office.status(fork_run)["title"], calls(office, fork_run)) == ("Try again", [])


def test_what_the_hooks_counted_is_not_imported(office, folder, path):
    hook(office, path)
    assert imports(office, folder)["runs"] == []
    append(path, claude_response(9, 30, run="ls"))
    imports(office, folder)
    hook(office, path)
    run = office.status(RUN)
    assert (run["usage"]["output"], run["state"], run["reach"]) == (37, "running", "enforced")


def test_nor_is_what_they_counted_in_a_pipelines_run(office, folder, path, monkeypatch):
    hook(office, path)
    monkeypatch.setenv("OVERSIGHT_RUN", office.start())
    append(path, claude_response(9, 30))
    hook(office, path)
    append(path, claude_response(10, 400))
    imports(office, folder)
    assert outputs(office) == {RUN: 7, "R1": 430}


def test_the_hooks_go_on_where_an_import_stopped(office, folder, path):
    imports(office, folder)
    append(path, claude_response(9, 30))
    hook(office, path)
    run = office.status(RUN)
    assert (run["usage"]["output"], run["state"], run["reach"]) == (37, "running", "enforced")
    assert run["alarms"] == []


def test_a_limit_in_money_trips_in_the_hook(office, path, monkeypatch):
    monkeypatch.setenv("OVERSIGHT_RUN", office.start("R1", "--limit", "usd=1", pipeline="session"))
    assert "block" not in hook(office, path)
    append(path, claude_response(9, 100_000))
    assert json.loads(hook(office, path))["decision"] == "block"
    assert [request["reason"] for request in office.status()["requests"]] == ["budget"]


@pytest.mark.parametrize("events_folded", [0, 1, 2, 4, 6])
def test_an_interrupted_import_is_finished_by_the_next(office, folder, path, events_folded):
    append(path, *(claude_response(second, 10) for second in range(10, 20)))
    real, steps = Ledger._follow, iter(range(100))

    def interrupted(*args):
        if next(steps) == events_folded:
            raise KeyboardInterrupt
        return real(*args)

    with mock.patch.object(Ledger, "_follow", interrupted):
        assert office.cli("import", "claude-code", folder).code == 130
    imports(office, folder)
    assert (outputs(office), office.status(RUN)["state"]) == ({RUN: 107}, "done")
    assert len(calls(office, RUN)) == 1
    office.ok("check")


def test_syncs_do_not_grow_with_a_runs_events(office, folder, path):
    append(path, *(claude_response(second, run="ls") for second in range(10, 200)))
    with mock.patch("os.fsync", wraps=os.fsync) as fsync:
        imports(office, folder)
    assert fsync.call_count < 10


def test_damage_is_named_and_the_rest_is_imported(office, folder, path):
    append(path, b"{torn\n", b"\n", claude_response(8, -1), claude_response(9, 30), b'{"type')
    os.mkfifo(folder / "pipe.jsonl")
    append(folder / "history.jsonl", {"display": "not a transcript", "sessionId": "s"})
    result = office.ok("import", "claude-code", folder)
    assert result.err.splitlines() == [
        f"oversight: {folder}/pipe.jsonl: cannot be read: it is not a regular file",
        f"oversight: {path}: its last line is unfinished",
        f"oversight: {path}: lines 3, 5 are damaged",
    ]
    assert outputs(office) == {RUN: 37}


@pytest.mark.parametrize("runtime", ["codex", "gemini-cli", "openclaw"])
def test_another_runtimes_folder_is_an_error(office, folder, path, runtime):
    result = office.cli("import", runtime, folder)
    assert (result.code, outputs(office)) == (1, {})
    assert f"no {runtime} transcript to import in {folder}" in result.err


def test_a_missing_folder_is_named(office, folder):
    assert f"{folder}: No such file" in office.cli("import", "codex", folder).err


def test_codex(office, folder):
    codex_rollout(
        folder,
        "root",
        codex_item(1, "root", type="UserMessage", id="u", content=[{"text": "Ship it"}]),
        codex_response(2, "root", 7),
        codex_item(3, "root", type="CommandExecution", id="c", command=["sh", "-lc", "git push"]),
        codex_item(4, "root", type="FileChange", id="f", changes={"/old": {"type": "delete"}}),
        git={"branch": "main"},
    )
    for thread, parent, second in (("kid", "root", 5), ("grandkid", "kid", 6)):
        about = {"parent_thread_id": parent, "agent_path": f"/root/{thread}"}
        codex_rollout(folder, thread, codex_response(second, thread, second), **about)
    old = codex_rollout(
        folder, "old", codex_line(1, "event_msg", type="token_count", info={"a": 1})
    )
    assert [problem["file"] for problem in imports(office, folder, "codex")["problems"]] == [
        str(old)
    ]
    run = session_run_id("codex", "root")
    assert office.status(run)["title"] == "Ship it · main"
    assert tree(office, run) == [(0, None, 17), (1, "kid", 15), (2, "grandkid", 16)]
    push, delete = calls(office, run)
    assert (push["command"], delete["deletes"]) == ("git push", ["/old"])


def test_gemini_cli(office, folder):
    context = "<session_context>\n- **Workspace Directories:**\n  - /shop\n"
    use = {"id": "c", "name": "invoke_agent", "args": {"agent_name": "generalist"}}
    append(
        folder / "session-1.jsonl",
        {"sessionId": "s", "kind": "main"},
        *({"type": "user", "id": t, "timestamp": stamp(0), "content": t} for t in (context, "Hi")),
        gemini_response(1, toolCalls=[use]),
        gemini_response(1, toolCalls=[use | {"agentId": "kid"}]),
    )
    append(folder / "s" / "kid.jsonl", {"sessionId": "kid", "kind": "subagent"}, gemini_response(2))
    [run] = imports(office, folder, "gemini-cli")["runs"]
    assert (run["id"], run["title"]) == (session_run_id("gemini-cli", "s"), "Hi")
    assert tree(office, run["id"]) == [(0, None, 13), (1, "generalist", 13)]
    assert [call["cwd"] for call in calls(office, run["id"])] == ["/shop"]


def test_openclaw(office, folder):
    claw, main, kid = ClawDatabase(folder), "agent:main:main", "agent:main:subagent:c"
    push = {"type": "toolCall", "id": "c", "name": "exec", "arguments": {"command": "git push"}}
    claw.open(main, "one")
    claw.add("one", claw_message(1, role="user", content="Hi"), claw_response(2, content=[push]))
    claw.open(kid, "kid", 3, parent=main)
    claw.add("one", claw_spawn(3, kid))
    claw.add("kid", claw_response(4, 20))
    imports(office, folder, "openclaw")
    claw.add("kid", claw_response(5, 300))
    claw.delete(kid, "kid")
    claw.open(main, "two", 10)
    claw.add("two", "damaged", claw_response(11, 4000), packed=True)
    append(folder / "agents/broken/agent/openclaw-agent.sqlite", b"not a database, " * 100)
    assert [problem["why"] for problem in imports(office, folder, "openclaw")["problems"]] == [
        "cannot be read: file is not a database",
        "row 1 is damaged",
    ]
    one, two = (session_run_id("openclaw", f"{main}#{session}") for session in ("one", "two"))
    assert outputs(office) == {one: 321, two: 4000}
    assert [call["command"] for call in calls(office, one)] == ["git push"]


def test_a_deleted_sub_agent_that_nothing_names_any_more_is_not_imported_twice(office, folder):
    claw, kid = ClawDatabase(folder), "agent:main:subagent:c"
    claw.open("agent:main:main", "one")
    claw.open(kid, "kid", 1, parent="agent:main:main")
    claw.add("kid", claw_response(2, 20))
    where = {"session": "agent:main:main#one", "cwd": str(office.root), "database": str(claw.path)}
    payload = json.dumps({"hook": "before_agent_run", "where": where})
    answer("openclaw", str(office.root), payload.encode())
    claw.delete(kid, "kid")
    imports(office, folder, "openclaw")
    assert list(outputs(office).values()) == [20]


def test_a_journal_that_was_cut_between_two_marks_doubles_no_call(office, folder, path):
    append(path, *(claude_response(second, 10, run="ls") for second in range(10, 13)))
    imports(office, folder)
    lines = office.journal(RUN).read_bytes().splitlines(keepends=True)
    for kept in range(1, len(lines) - 3):
        office.journal(RUN).write_bytes(b"".join(lines[:kept]))
        shutil.rmtree(office.workspace().memory_folder)
        imports(office, folder)
        assert (outputs(office), len(calls(office, RUN))) == ({RUN: 37}, 4)


def test_usage_is_joined_only_within_a_turn_and_a_minute(office, folder, path):
    edge = 60 - EPOCH % 60
    append(path, claude_response(6), claude_prompt(7, "More"))
    append(path, *(claude_response(second) for second in (8, edge - 1, edge)))
    imports(office, folder)
    usage = [event["data"]["entries"] for event in office.events(RUN) if event["kind"] == "usage"]
    times = [[entry["at"] - EPOCH for entry in entries] for entries in usage]
    assert times == [[5, 6], [8, edge - 1], [edge]]


@pytest.fixture
def opened(monkeypatch):
    """The names of the transcripts that are read, with no wait for a new file to settle."""
    names, real = [], history.threads_in
    monkeypatch.setattr(cache, "_SETTLING", -1)
    monkeypatch.setattr(
        history, "threads_in", lambda path, said: names.append(Path(path).stem) or real(path, said)
    )
    return names


def test_unchanged_files_are_not_read_and_their_damage_is_still_named(office, folder, path, opened):
    append(folder / "other.jsonl", b"{torn\n", claude_response(70))
    problems = imports(office, folder)["problems"]
    again = imports(office, folder)
    assert (again["unchanged"], again["problems"], len(problems)) == (2, problems, 1)
    append(path, claude_response(9, 30))
    again = imports(office, folder)
    assert (len(again["runs"]), again["unchanged"], again["problems"]) == (1, 1, problems)
    assert opened == ["other", "s", "s"]


def test_a_new_fork_of_an_unchanged_hooked_session_counts_once(office, folder, path, opened):
    hook(office, path)
    imports(office, folder)
    fork_of(path)
    imports(office, folder)
    assert outputs(office) == {RUN: 7, session_run_id("claude-code", "a-fork"): 20}


@pytest.mark.parametrize("lost", ["*", "*.names"])
def test_a_damaged_cache_only_costs_a_reading(office, folder, path, opened, lost):
    imports(office, folder)
    for file in Path(office.workspace().memory_folder, "imports").glob(lost):
        file.write_bytes(b"junk")
    fork_of(path)
    imports(office, folder)
    assert sorted(outputs(office).values()) == [7, 20]


def test_the_cache_does_not_outlive_the_journals(office, folder, path, opened):
    imports(office, folder)
    shutil.rmtree(office.root / ".oversight")
    for name in ("witnessed", "checkpoints"):
        shutil.rmtree(Path(office.workspace().memory_folder, name))
    office.ok("init", "--no-passphrase")
    imports(office, folder)
    assert outputs(office) == {RUN: 7}


@pytest.mark.parametrize("mishap", [None, "stopped", "workers die"])
def test_work_shared_among_processes_counts_once(office, folder, path, monkeypatch, mishap):
    fork_of(path)
    for number in range(6):
        append(folder / f"n{number}.jsonl", claude_response(100 + number, 100, run="ls"))
    monkeypatch.setattr(batch, "_WORTH_SHARING", 0)
    monkeypatch.setattr("threading.active_count", lambda: 1)
    real, parent = Ledger.extend, os.getpid()

    def dying(*args):
        return real(*args) if os.getpid() == parent else os._exit(1)

    def stop(done, total):
        if done > total / 2:
            raise KeyboardInterrupt

    if mishap == "workers die":
        monkeypatch.setattr(Ledger, "extend", dying)
    elif mishap == "stopped":
        with pytest.raises(KeyboardInterrupt):
            import_folder(office.workspace(), "claude-code", str(folder), stop)
    imports(office, folder)
    assert sorted(outputs(office).values()) == [7, 20, *[100] * 6]
    assert sorted(office.workspace().own.read()["runs"]) == sorted(outputs(office))
    office.ok("check")


def test_a_copy_is_found_among_many_ids(office, folder, path, monkeypatch):
    monkeypatch.setattr(batch, "_IDS_AT_ONCE", 1)
    for number in range(20):  # each pair shares one response, whichever range its id falls in
        shared = claude_response(100 + number, 100)
        append(folder / f"a{number}.jsonl", shared)
        append(folder / f"b{number}.jsonl", shared, claude_response(200 + number, 1))
    imports(office, folder)
    assert sorted(outputs(office).values()) == [*[1] * 20, 7, *[100] * 20]


def test_the_smallest_of_many_jobs_is_done_before_forking_and_the_largest_next(monkeypatch):
    monkeypatch.setattr("threading.active_count", lambda: 1)
    monkeypatch.setattr(workers, "_MOST", 1)
    jobs = [number * 7 % 30 for number in range(30)]
    done = [*workers.each_done(lambda _: os.getpid(), jobs, int, share=True)]
    assert [job for job, _ in done] == [0, *range(29, 0, -1)]
    assert [job for job, pid in done if pid == os.getpid()] == [0]


@pytest.mark.parametrize("is_torn", [False, True])
def test_the_sums_that_an_import_leaves_are_the_journals(office, folder, path, is_torn):
    append(path, *(claude_response(second, second) for second in range(100, 3000, 100)))
    workspace = office.workspace()
    if is_torn:  # then it does not write the whole journal in one go
        append(Path(workspace.run_folders.paths_of(RUN)[0]), b'{"v":1,')
    imports(office, folder)
    sums = Path(workspace.memory_folder, "spending")
    left = sums.read_bytes()
    sums.unlink()
    assert read_spending([workspace.root]).charges
    assert sums.read_bytes() == left


def test_a_run_says_where_its_session_ran(office, folder, path):
    imports(office, folder)
    assert [e["data"]["folder"] for e in office.events(RUN) if e["kind"] == "attach"] == ["/shop"]
