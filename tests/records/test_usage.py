"""`usage` equals the journals, however the runs were made, moved or copied."""

import shutil
import time
from datetime import datetime
from pathlib import Path

import pytest

from oversight.core.clock import Stamp
from oversight.engine.pipelines import load_pipeline
from oversight.engine.workspace import Workspace
from oversight.runtimes.importing.usual_folders import LISTED, import_usual
from oversight.store.config.prices import cost_of
from oversight.store.user_state.known_workspaces import remember_workspace
from tests.hooked import Hooked
from tests.runtimes.transcripts import (
    EPOCH,
    SONNET,
    append,
    claude_prompt,
    claude_response,
    codex_response,
    codex_rollout,
)
from tests.support import Office


def price(output=1):
    counts = {"input": 10, "cache_write": 100, "cache_read": 1000, "output": output}
    return cost_of({"model": SONNET, "at": EPOCH, **counts})


def second_of(text):
    return int(datetime.fromisoformat(text).timestamp()) - EPOCH


def past(folder, session, *seconds, cwd="/shop", **fields):
    about = {"sessionId": session, "cwd": str(cwd)}
    records = [claude_prompt(seconds[0], f"Task of {session}", uuid=f"{session}{seconds}", **about)]
    records += [claude_response(s, name=f"{session}-{s}", **about, **fields) for s in seconds]
    return append(folder / "-shop" / f"{session}.jsonl", *records)


def usage(office, *words):
    return office.ok("usage", *words, "--json").json


def outputs(office, *words):
    return {row["key"]: row["output"] for row in usage(office, *words)["rows"]}


@pytest.fixture
def shop(tmp_path):
    return Office(tmp_path / "shop")


@pytest.fixture
def history(tmp_path):
    return tmp_path / "history"


@pytest.fixture
def zone(monkeypatch):
    def use(name):
        monkeypatch.setenv("TZ", name)
        time.tzset()

    yield use
    monkeypatch.undo()
    time.tzset()


def test_nothing_spent_is_zero_and_points_to_import(shop, tmp_path):
    assert (usage(shop)["total"]["usd"], usage(shop)["rows"]) == (0, [])
    assert "oversight import" in Office(tmp_path / "bare", init=False).ok("usage").out


def test_days_and_weeks_are_local_across_a_change_of_daylight_saving(shop, history, zone):
    times = ("11-02T03:59:59", "11-02T04:00:00", "11-03T04:59:59", "11-03T05:00:00")
    past(history, "a", *(second_of(f"2025-{each}Z") for each in times))
    shop.ok("import", "claude-code", history)
    zone("EST5EDT,M3.2.0,M11.1.0")
    assert outputs(shop) == {"2025-11-01": 1, "2025-11-02": 2, "2025-11-03": 1}
    assert outputs(shop, "--by", "week") == {"2025-10-27": 3, "2025-11-03": 1}
    assert outputs(shop, "--since", "2025-11-03") == {"2025-11-03": 1}
    zone("NPT-5:45")
    assert outputs(shop) == {"2025-11-02": 2, "2025-11-03": 2}


def test_since_is_exact_inside_a_quarter_hour(shop, history):
    past(history, "a", *(second_of(f"2025-07-01T10:0{minute}:00Z") for minute in (1, 5, 9)))
    shop.ok("import", "claude-code", history)
    for since, count in (("10:05:00", 2), ("10:05:01", 1), ("10:00:00", 3), ("10:10:00", 0)):
        assert usage(shop, "--since", f"2025-07-01T{since}Z")["total"]["output"] == count
    assert usage(shop)["total"]["usd"] == pytest.approx(3 * price())
    assert usage(shop, "--since", "today")["rows"] == usage(shop, "--since", "2w")["rows"] == []


@pytest.mark.parametrize("since", ["7", "soon", "2025-13-01", "-3d"])
def test_a_bad_time_is_refused(shop, since):
    result = shop.cli("usage", f"--since={since}")
    assert result.code == 1
    assert "such as 7d" in result.err


def test_a_grown_and_an_archived_run_count_in_full(shop, history):
    for count, second in enumerate((10, 20, 90_000), 1):
        past(history, "a", second)
        shop.ok("import", "claude-code", history)
        assert usage(shop)["total"]["output"] == count
        assert shop.ok("prune", "--yes", "--json").json["runs"]
        assert usage(shop)["total"]["output"] == count


def test_a_session_in_two_workspaces_counts_once(shop, history, tmp_path):
    other = Office(tmp_path / "other")
    past(history, "a", 10, 20)
    shop.ok("import", "claude-code", history)
    past(history, "a", 30, 90_000)
    past(history, "b", 40)
    other.ok("import", "claude-code", history)
    total = usage(shop)["total"]
    assert (total["output"], total["usd"]) == (5, pytest.approx(5 * price()))


def test_a_copy_adds_only_what_it_spent_since(shop, tmp_path):
    shop.start()
    shop.ok("spend", "R1", "--as", "works", "--tokens", "1000")
    copy = Office(shutil.copytree(shop.root, tmp_path / "copy"), init=False)
    remember_workspace(str(copy.root))
    copy.ok("spend", "R1", "--as", "works", "--tokens", "20")
    shop.ok("spend", "R1", "--as", "works", "--tokens", "300")
    rows = usage(shop, "--by", "project")["rows"]
    spent = {row["key"]: (row["self_reported"], row["usd"]) for row in rows}
    assert spent == {str(shop.root): (1300, None), str(copy.root): (20, None)}
    assert usage(copy, "--here")["total"]["tokens"] == 20
    assert "1.3k*" in shop.ok("usage").out


def test_an_unpriced_model_is_named_and_never_free(shop, history):
    past(history, "a", 10)
    past(history, "b", 20, model="home\x1b[2Jmade")
    shop.ok("import", "claude-code", history)
    found = usage(shop, "--by", "model")
    assert [row["usd"] for row in found["rows"]] == [pytest.approx(price()), None]
    assert found["total"]["unpriced"] == ["home\x1b[2Jmade"]
    text = shop.ok("usage", "--by", "model").out
    assert "No price is known for home" in text
    assert "≥$" in text
    assert "\x1b" not in text


def test_an_uncounted_session_is_named(shop):
    shop.start()
    run = Workspace(str(shop.root)).run("R1")
    attach = {"runtime": "codex", "id": "s", "apart": False, "process": None, "membership": 0}
    with run.changing():
        run.record(("attach", {"session": "s", "cursor": {}, **attach}))
        run.record(("usage", {"session": "s", "cursor": {}, "entries": [], "uncounted": "None."}))
    assert [gap["run"] for gap in usage(shop)["uncounted"]] == ["R1"]
    assert "uncounted in R1" in shop.ok("usage").out


def test_an_edited_or_missing_journal_is_named_and_not_served_from_the_cache(shop, history):
    past(history, "a", 10)
    run = shop.ok("import", "claude-code", history, "--json").json["runs"][0]["id"]
    assert usage(shop)["total"]["output"] == 1
    journal = shop.journal(run)
    journal.write_bytes(journal.read_bytes().replace(b'"output":1', b'"output":7'))
    for _ in range(2):
        found = usage(shop)
        assert (found["total"]["output"], found["unreadable"][0]["run"]) == (0, run)
        journal.unlink(missing_ok=True)
    assert run in shop.ok("usage").out


def test_status_has_a_cost_column(shop, history):
    past(history, "a", 10, output=100_000)
    shop.ok("import", "claude-code", history)
    heading, row = shop.ok("status").out.splitlines()[:2]
    assert row[heading.index("COST") :].startswith(f"${price(100_000):.2f}")


@pytest.fixture
def usual():
    return Path.home() / ".claude" / "projects"


def test_import_finds_the_usual_folders_and_projects_are_where_sessions_ran(shop, usual):
    past(usual, "a", 10, cwd=shop.root / "src")
    past(usual, "b", 20, 30, cwd="/gone/blog")
    codex_rollout(Path.home() / ".codex" / "sessions", "t", codex_response(5, "t", 4))
    (Path.home() / ".gemini" / "tmp").mkdir(parents=True)
    assert len(shop.ok("import", "codex", "--json").json["runs"]) == 1
    assert len(shop.ok("import", "--json").json["runs"]) == 2
    assert "Nothing new in 3 sessions" in shop.ok("import").out
    assert outputs(shop, "--by", "project") == {str(shop.root): 1, "/gone/blog": 2, "/shop": 4}
    assert outputs(shop, "--by", "runtime") == {"claude-code": 3, "codex": 4}
    assert usage(shop, "--here")["total"]["output"] == 1


def test_import_needs_no_workspace_and_makes_none_where_it_is_typed(tmp_path):
    bare = Office(tmp_path / "bare", init=False)
    assert "No past session was found" in bare.ok("import").out
    assert not (Path.home() / ".oversight").exists()
    past(Path.home() / ".claude" / "projects", "a", 10)
    bare.ok("import")
    assert usage(bare)["total"]["output"] == 1
    assert not (bare.root / ".oversight").exists()


def test_an_interrupted_import_is_finished_by_the_next_and_buries_nothing(shop, usual):
    for number in range(LISTED + 5):
        past(usual, f"s{number}", number * 100)

    def interrupt(_, done, total):
        if len(shop.workspace().all_ids()) >= 3:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        import_usual(shop.workspace(), None, interrupt)
    shop.ok("import")
    assert usage(shop)["total"]["output"] == LISTED + 5
    titles = {run["title"] for run in shop.ok("status", "--json").json["runs"]}
    assert titles == {f"Task of s{number}" for number in range(5, LISTED + 5)}


def test_a_usual_folder_with_nothing_readable_says_why(shop, usual):
    damaged = append(usual / "-shop" / "a.jsonl", b"{not json\n")
    assert str(damaged) in shop.ok("import").err


def test_a_run_that_is_being_imported_raises_no_stall(shop):
    shop.workspace(lambda: Stamp(EPOCH, EPOCH)).start("R1", load_pipeline("session"), stall=1)
    assert shop.ok("status", "--json").json["runs"][0]["alarms"] == []


def test_a_hooked_session_counts_once_though_it_joins_a_run_and_is_imported(
    shop, tmp_path, monkeypatch
):
    session = Hooked(shop.root, ())
    append(session.transcript, claude_response(1, 1))
    session.call()
    shop.ok("start", "session", "--id", "R1")
    monkeypatch.setenv("OVERSIGHT_RUN", "R1")
    session.send("SessionStart", source="resume")
    append(session.transcript, claude_response(2, 20))
    session.call()
    assert shop.status("R1")["usage"]["output"] == 20
    append(session.transcript, claude_response(3, 300))
    Office(tmp_path / "other").ok("import", "claude-code", session.transcript)
    assert outputs(shop, "--by", "project") == {str(shop.root): 21, "/shop": 300}
