import fcntl
import json
import os
import shutil
import time

import pytest

from oversight.api.desks.workspace import WorkspaceDesk
from oversight.sources import SOURCES
from oversight.sources.moot_court import chain
from oversight.sources.moot_court import discovery as finding
from oversight.sources.moot_court.record import read_record
from tests.sources.looking import Looker, kinds, sheet
from tests.sources.records import Clerk
from tests.support import FakeClock


@pytest.fixture
def clerk(root):
    """Seven events: the opening, and a speech by each role."""
    clerk = Clerk(root / "hearing")
    for role in ("judge", "plaintiff", "defendant"):
        clerk.speak(role, body=f"The {role} speaks.")
    return clerk


def strip(run):
    return "".join(stage["status"][0] for stage in run["stages"])


@pytest.mark.parametrize("case", ["full-hearing", "waiting-turn", "out-of-turns"])
def test_samples(shared, tmp_path, case):
    folder = shared / "samples/moot-court" / case
    wanted = json.loads((folder / "expected.json").read_text("utf-8"))
    run = Looker(shutil.copytree(folder / "workspace", tmp_path / case)).run()
    shown = {
        **run["details"],
        "system": run["source"],
        "state": run["source_state"],
        "warnings": [kind for kind in kinds(run) if kind != "stall"],
    }
    assert "workspace/" + shown.pop("folder") == wanted.pop("run_dir")
    del wanted["about"], wanted["workspace"]
    assert shown == wanted
    assert run["id"] == wanted["run_id"]
    counts = wanted["counts"]
    assert run["budgets"]["dispatches"] == {
        "used": counts["turns_used"],
        "limit": counts["max_turns"],
    }


def test_a_hearing_is_followed_to_its_end(root, watch):
    assert watch.runs() == {}
    clerk = Clerk(root / "hearing/run", max_turns=6)
    run = watch.run()
    assert (run["source_state"], run["stage"], strip(run)) == ("idle", "preparation", "cpppppp")
    claim = clerk.speak("plaintiff", body="Pay for\nforty crates.")
    clerk.dispatch("defendant", "evidence", [claim])
    run = watch.run()
    assert (run["state"], run["source_state"], strip(run)) == ("running", "waiting", "ddcpppp")
    assert run["details"]["active"]["role"] == "defendant"
    assert sheet(run, "Speeches") == [
        ["T-0001", "plaintiff", "opening", "I-1", "", "Pay for forty crates."],
        ["T-0002", "defendant", "evidence", "I-1", "T-0001", "Awaited"],
    ]
    clerk.draft("Thirty came.")
    assert kinds(watch.run()) == ["uncommitted_submission"]
    clerk.commit("Thirty came.")
    clerk.render()
    assert kinds(watch.run()) == []
    clerk.speak("judge", "closing")
    clerk.close()
    assert kinds(watch.run()) == ["state_json_stale"]
    clerk.render()
    (root / "hearing/run/a.md").write_text("\ufeff# 争点攻防复盘\r\n", "utf-8")
    (root / "hearing/b.md").write_text("# Not yet\n")
    assert watch.run()["details"]["deliverables"]["action_list"] is False
    (root / "hearing/b.md").write_text("Draft 2\n\n# 庭前补强清单\n", "utf-8")
    run = watch.run()
    assert (run["outcome"], strip(run), kinds(run)) == ("completed", "dddppdd", [])
    assert [item["path"] for item in run["evidence"]] == [
        "hearing/run/transcript.md",
        "hearing/run/a.md",
        "hearing/b.md",
    ]
    assert run["budgets"]["dispatches"] == {"used": 3, "limit": 6}
    assert run["budgets"]["tokens"]["used"] is None
    spoken = [entry for entry in watch.log(clerk.run_id) if entry[1] == "spoke"]
    assert [who for who, *_ in spoken] == ["plaintiff", "defendant", "judge"]
    assert spoken[0][2] == "T-0001: Pay for\nforty crates."


def test_cancelled_turns_spend_the_budget(root, look):
    clerk = Clerk(root, documents=[], max_turns=2, case_type="criminal")
    clerk.speak("prosecution")
    clerk.dispatch("defense")
    clerk.cancel()
    clerk.close("incomplete")
    run = look.run()
    assert (run["source_state"], run["outcome"]) == ("incomplete", "closed")
    assert kinds(run) == ["budget_spent"]


def test_a_turn_stalls_from_its_dispatch(root):
    clock = FakeClock()
    clerk = Clerk(root / "hearing", clock=clock)
    desk = WorkspaceDesk(str(root), SOURCES, clock=clock)
    clock.advance(desk.settings.stall_after - 1)
    clerk.dispatch("judge")
    assert desk.view().runs[0].alarms == ()
    clock.advance(desk.settings.stall_after - 1)
    assert desk.view().runs[0].alarms == ()
    clock.advance(2)
    assert "No progress from judge" in desk.view().runs[0].alarms[0].message


@pytest.mark.parametrize("seq", [1, 3, 7])
@pytest.mark.parametrize("harm", ["edit", "garble", "add a field"])
@pytest.mark.parametrize("was_seen", [True, False])
def test_an_edited_event_breaks_the_chain(clerk, watch, seq, harm, was_seen):
    if was_seen:
        watch.run()
    whole = clerk.path(seq).read_text()
    clerk.path(seq).write_text(
        {
            "edit": whole.replace('"schema_version": 1', '"schema_version": 2'),
            "garble": whole[:50],
            "add a field": whole.replace("{", '{"note": 1,', 1),
        }[harm]
    )
    answer = watch.answer()
    (alarm,) = answer["alarms"] or answer["runs"][0]["alarms"]
    assert alarm["kind"] == "chain_broken"
    assert f"events/00000{seq}.json" in alarm["message"]
    assert [run["details"]["chain"] for run in answer["runs"]] in ([], ["broken"])
    clerk.path(seq).write_text(whole)
    assert kinds(watch.run()) == []


@pytest.mark.parametrize("seq", [1, 4])
def test_a_gap_breaks_the_chain(clerk, look, seq):
    clerk.path(seq).unlink()
    answer = look.answer()
    assert kinds(answer["runs"][0] if seq > 1 else answer) == ["chain_broken"]


def test_swapped_events_break_the_chain(clerk, look):
    third, fifth = clerk.path(3).read_bytes(), clerk.path(5).read_bytes()
    clerk.path(3).write_bytes(fifth)
    clerk.path(5).write_bytes(third)
    run = look.run()
    assert (kinds(run), run["details"]["counts"]["speeches"]) == (["chain_broken"], 0)


def test_removed_events_raise_an_alarm_until_they_are_put_back(root, clerk, watch):
    watch.run()
    backup = shutil.copytree(clerk.folder, root.parent / "backup")
    clerk.cut_back(5)
    for _ in range(3):
        (alarm,) = watch.run()["alarms"]
        assert alarm["kind"] == "events_removed"
        assert "reached event 7, and now ends at event 5" in alarm["message"]
    assert ("defendant", "spoke", "T-0003: The defendant speaks.") in watch.log(clerk.run_id)
    shutil.copytree(backup, clerk.folder, dirs_exist_ok=True)
    assert kinds(watch.run()) == []


def test_going_on_after_a_removal_does_not_hide_it(clerk, watch):
    watch.run()
    clerk.cut_back(5)
    clerk.speak("defendant", body="Something else.")
    clerk.speak("judge")
    assert kinds(watch.run()) == ["chain_rewritten"]
    clerk.cut_back(7)
    assert kinds(watch.run()) == ["chain_rewritten", "events_removed"]


def test_removing_every_event_keeps_the_run_on_show(clerk, watch):
    watch.run()
    shutil.rmtree(clerk.folder / "events")
    for _ in range(2):
        run = watch.run()
        assert (kinds(run), len(sheet(run, "Speeches"))) == (["events_removed"], 3)


def test_the_memory_outlasts_a_move(root, clerk, watch):
    watch.run()
    clerk.folder = clerk.folder.rename(root.parent / "away")
    assert watch.runs() == {}
    clerk.cut_back(5)
    clerk.folder.rename(root / "back")
    assert kinds(watch.run()) == ["events_removed"]


def test_the_clerks_summary_shows_a_removal_at_first_sight(clerk, look):
    clerk.render()
    clerk.cut_back(5)
    assert "events_removed" in kinds(look.run())


@pytest.mark.parametrize(("is_closed", "alarms"), [(False, ["record_replaced"]), (True, [])])
def test_another_hearing_in_the_same_folder(clerk, watch, is_closed, alarms):
    if is_closed:
        clerk.close()
    watch.run()
    shutil.rmtree(clerk.folder)
    Clerk(clerk.folder)
    assert [kinds(watch.run()), kinds(watch.run())] == [alarms, alarms]


def test_an_older_copy_is_not_held_against_the_original(root, clerk, watch):
    watch.run()
    shutil.copytree(clerk.folder, root / "a-copy")
    for _ in range(2):
        clerk.speak("judge")
        shown = {name: (r["details"]["folder"], kinds(r)) for name, r in watch.runs().items()}
        assert shown == {clerk.run_id: ("hearing", []), f"{clerk.run_id}@a-copy": ("a-copy", [])}


@pytest.mark.parametrize(
    ("act", "words"),
    [
        (lambda c: (c.dispatch("judge"), c.dispatch("judge")), "while a turn is open"),
        (lambda c: (c.dispatch("judge"), c.commit("x", role="clerk")), "is not by the judge"),
        (lambda c: (c.dispatch("judge"), c.commit("x", ["P-1"])), "cites a private"),
        (lambda c: c.dispatch("judge", responds_to=[2]), "not a speech"),
        (lambda c: (c.close(), c.speak("judge")), "after the close"),
        (lambda c: [c.speak("judge") for _ in range(14)], "past the budget"),
        (lambda c: c.commit("again"), "not open"),
        (lambda c: c.dispatch("witness"), "its role is not one of"),
        (lambda c: c.append("adjourn"), "its kind"),
    ],
)
def test_a_sound_chain_that_the_clerk_would_not_write(root, clerk, act, words):
    act(clerk)
    found = {f["kind"]: f["message"] for f in read_record(str(root), "hearing").findings}
    assert words in found.get("rule_broken", found.get("unreadable_event"))


def test_the_index_of_calls_is_read_where_it_is_this_runs(root):
    clerk = Clerk(root / "run")
    (root / "calls").mkdir()
    sessions = [{"role": "judge", "native_session_id": "agent-7"}]
    for run_id, wanted in ((clerk.run_id, {"judge": "agent-7"}), ("other", {})):
        index = {"run_id": run_id, "role_sessions": sessions}
        (root / "calls/role-sessions.json").write_text(json.dumps(index))
        assert read_record(str(root), "run").sessions == wanted


def test_the_clerks_lock_is_neither_taken_nor_waited_for(clerk, look, monkeypatch):
    lock, locked, flock = clerk.folder / ".clerk.lock", [], fcntl.flock
    with lock.open() as held:
        flock(held, fcntl.LOCK_EX)
        monkeypatch.setattr(fcntl, "flock", lambda file, how: locked.append(os.fstat(file).st_ino))
        assert kinds(look.run()) == []
    assert locked
    assert lock.stat().st_ino not in locked


def test_what_is_not_a_record_is_left_alone(root, look):
    (root / "app/events").mkdir(parents=True)
    (root / "app/events/000001.json").write_text('{"type": "UserCreated"}')
    Clerk(root / "node_modules/x")
    (root / "linked").symlink_to(Clerk(root.parent / "outside").folder)
    assert look.answer() == {"runs": [], "alarms": [], "halted": False}


def test_a_known_record_is_followed_past_the_limits_of_the_search(clerk, look, monkeypatch):
    look.run()
    monkeypatch.setattr(finding, "MOST_FOLDERS", 1)
    clerk.cut_back(5)
    assert kinds(look.run()) == ["events_removed"]


def test_size_limits(clerk, look):
    look.run()
    with clerk.path(8).open("wb") as file:
        file.truncate(chain.MOST_EVENT_BYTES + 1)
    run = look.run()
    assert "events/000008.json is larger than" in run["alarms"][0]["message"]
    assert len(sheet(run, "Speeches")) == 3
    for seq in range(8, chain.MOST_EVENTS + 2):
        clerk.path(seq).write_bytes(b"")
    assert "more than 2,000 events" in look.office.ok("status").out


def test_a_record_is_found_in_a_folder_that_was_listed_before(root, monkeypatch):
    monkeypatch.setattr(finding, "_COARSEST_CLOCK", 0)
    (root / "a/b/c").mkdir(parents=True)
    assert finding.find_records(str(root)) == []
    time.sleep(0.02)  # past the file system's own tick
    Clerk(root / "a/b/c/d")
    Clerk(root / "a/b/c/e/too-deep")
    assert finding.find_records(str(root)) == ["a/b/c/d"]
