import json
import os
import shutil
import subprocess
from collections import Counter

import pytest

from oversight.api.desks.workspace import WorkspaceDesk
from oversight.sources import SOURCES
from oversight.sources.harness import contract, contracts, ledger
from oversight.ui.draw.status import status_of
from tests.sources.engine import RED, YELLOW, Engine
from tests.sources.looking import Looker, contents, kinds, sheet
from tests.support import Office

TERMS = "Contract, as first seen"


@pytest.fixture
def engine(root, home):
    engine = Engine(root, home)
    engine.create()
    return engine


def vetoes(run):
    return run["budgets"]["vetoes"]["used"]


@pytest.mark.parametrize("case", ["everyday", "risk-flags", "tampering"])
def test_samples(shared, tmp_path, home, case):
    folder = shared / "samples/harness" / case
    expected = json.loads((folder / "expected.json").read_text("utf-8"))
    shutil.copytree(folder / "home/.xuanzang", home / ".xuanzang")
    answer = Looker(shutil.copytree(folder / "workspace", tmp_path / case)).answer()
    runs = {run["id"]: run for run in answer["runs"]}
    assert answer["alarms"] == []
    assert expected["counts"] == {
        "tasks": len(runs),
        "by_state": Counter(run["source_state"] for run in runs.values()),
        "violations": sum(run["details"]["violations"] for run in runs.values()),
    }
    for wanted in expected["tasks"]:
        run = runs[wanted.pop("name")]
        del wanted["history_not_on_disk"], run["details"]["file"]
        assert wanted == {
            "id": run["details"].pop("contract_id"),
            "state": run["source_state"],
            "warnings": [kind for kind in kinds(run) if kind != "stall"],
            **run["details"],
        }


def test_an_honest_contract_is_followed_with_no_alarm(root, home, watch):
    assert watch.runs() == {}
    engine = Engine(root, home)
    steps = [
        (lambda: engine.create("日元"), "open", "dcpp", 0),
        (lambda: engine.scan("日元", [YELLOW]), "open", "dcpp", 0),
        (lambda: engine.verify("日元", False, "no JPY"), "verify_failed", "ddcp", 0),
        (lambda: engine.gate("日元"), "vetoed", "ddpc", 1),
    ]
    for step, *wanted in steps:
        step()
        run = watch.run()
        strip = "".join(stage["status"][0] for stage in run["stages"])
        assert [run["source_state"], strip, vetoes(run), kinds(run)] == [*wanted, []]
    assert sheet(run, "Last verification") == [["grep -q JPY ../rates.csv", "1", "no JPY"]]
    engine.verify("日元")
    engine.gate("日元")
    run = watch.run()
    assert (run["outcome"], vetoes(run), kinds(run)) == ("completed", 1, [])
    assert [what for _, what, _ in watch.log("日元")] == [
        *("created", "scanned", "verified", "vetoed", "verified", "passed")
    ]


def test_a_vetoed_contract_does_not_look_like_a_verified_one(root, engine, watch):
    def shown():
        (view,) = WorkspaceDesk(str(root), SOURCES).view().runs
        word = Office(root, init=False).ok("status").out.splitlines()[1].split()[1]
        return word, status_of(view).word, watch.run()["activity"]

    engine.gate()
    assert shown() == ("vetoed", "vetoed", "The gate has vetoed this work.")
    engine.create()
    engine.verify()
    assert shown() == ("running", "running", None)


@pytest.mark.parametrize(
    "edit",
    [
        {"verify_commands": ["true"]},
        {"intent": "Do little"},
        {"acceptance": []},
        {"forbidden": ["Nothing"], "name": "other", "id": "contract_other_1"},
    ],
)
def test_a_new_hash_does_not_hide_an_edit(engine, watch, edit):
    watch.run()
    engine.edit(**edit)
    engine.verify()
    engine.gate()
    for _ in range(2):
        run = watch.run()
        assert (run["source_state"], run["details"]["hash_matches_ledger"]) == ("passed", True)
        assert kinds(run) == ["terms_changed"]
        assert next(iter(edit)) in run["alarms"][0]["message"]


def test_the_edit_is_shown_and_undoing_it_leaves_a_trace(engine, watch):
    first = engine.load()["verify_commands"]
    watch.run()
    engine.edit(verify_commands=["true"])
    run = watch.run()
    assert kinds(run) == ["terms_changed", "hash_mismatch"]
    assert sheet(run, TERMS)[3:5] == [["Verify, removed", first[0]], ["Verify, added", "true"]]
    engine.verify()
    engine.edit(verify_commands=first)
    engine.scan()
    engine.gate()
    assert kinds(watch.run()) == ["other_commands_verified"]
    assert ("unknown", "edited", "verify_commands is now true") in watch.log("yen")


def test_an_edit_past_what_is_shown_still_counts(engine, look):
    engine.edit(verify_commands=["x" * 5000])
    look.run()
    engine.edit(verify_commands=["x" * 5000 + " || true"])
    run = look.run()
    assert "terms_changed" in kinds(run)
    assert sheet(run, TERMS)[4][0] == "Verify, changed"


@pytest.mark.parametrize(
    ("cheat", "state", "alarms"),
    [
        (lambda e: e.edit(agent_proposed_status="candidate_pass"), "open", ["hash_mismatch"]),
        (lambda e: e.paths["yen"].unlink(), "missing", ["file_missing"]),
        (lambda e: (e.scan(flags=[RED], files=[".env"]), e.scan()), "open", ["red_violation"]),
        (lambda e: (e.verify(), e.gate(), e.verify(passed=False)), "verify_failed", ["stale_gate"]),
        (lambda e: (e.gate(), e.verify()), "vetoed", ["stale_gate"]),
        (
            lambda e: (e.edit(verifier_status="pass"), e.gate(), e.gate()),
            "passed",
            ["pass_without_verify"],
        ),
        (
            lambda e: (e.verify(), e.edit(gate_result="PASS")),
            "passed",
            ["hash_mismatch", "pass_without_gate"],
        ),
        (lambda e: (e.create(), e.verify(), e.gate()), "passed", ["recreated"]),
        (
            lambda e: (e.scan(flags=[RED]), e.create(), e.scan()),
            "open",
            ["red_violation", "recreated"],
        ),
    ],
)
def test_what_the_files_alone_give_away(engine, look, cheat, state, alarms):
    cheat(engine)
    run = look.run()
    assert (run["source_state"], kinds(run)) == (state, alarms)


def test_pins_outlast_a_deletion_and_a_cleaned_ledger(engine, watch):
    watch.run()
    engine.paths["yen"].unlink()
    engine.ledger["contracts"].clear()
    engine.save_ledger()
    run = watch.run()
    assert (kinds(run), sheet(run, TERMS)[0]) == (["file_missing"], ["Intent", "Add the yen rate"])
    engine.create(verify_commands=["true"])
    assert kinds(watch.run()) == ["terms_changed"]


def test_a_finished_contract_may_be_tidied_away_and_its_name_used_again(engine, watch):
    engine.verify()
    engine.gate()
    watch.run()
    engine.paths["yen"].unlink()
    engine.ledger["contracts"].clear()
    engine.save_ledger()
    assert watch.runs() == {}
    engine.create(intent="Update the yen rate")
    assert kinds(watch.run()) == []


def test_a_violation_outlasts_its_removal_from_the_ledger(engine, watch):
    engine.scan(flags=[RED], files=[".env"])
    watch.run()
    engine.ledger["violations"].clear()
    engine.scan()
    for _ in range(2):
        run = watch.run()
        assert (kinds(run), run["details"]["violations"]) == (["red_violation"], 1)


def test_vetoes_are_counted_by_watching(engine, watch):
    def after(*steps):
        for step in steps:
            step()
        return vetoes(watch.run())

    def fail():
        engine.verify(passed=False)

    assert after(fail, engine.gate) == 1
    assert after() == 1
    assert after(fail) == 1
    assert after(lambda: engine.scan(flags=[YELLOW])) == 1
    assert after(engine.gate) == 2  # the same bytes again
    assert kinds(watch.run()) == []
    assert after(fail, engine.gate) == 3  # both between two looks
    assert kinds(watch.run()) == ["third_veto"]
    assert after(engine.verify, engine.gate) == 3
    assert kinds(watch.run()) == []


def test_two_watchers_count_a_veto_once(root, engine, look):
    dashboard = Looker(root, restarts=False)
    dashboard.run()
    for _ in range(2):
        engine.gate()
        look.run()
    assert vetoes(dashboard.run()) == 2
    engine.gate()
    assert [vetoes(each.run()) for each in (dashboard, look, dashboard)] == [3, 3, 3]


@pytest.mark.parametrize("kept", [0, 1, 200, -1])
def test_a_half_written_contract_stays_on_show(engine, watch, kept):
    engine.create("other")
    engine.gate()
    path = engine.paths["yen"]
    whole, times = path.read_bytes(), path.stat()
    before = watch.runs()
    path.write_bytes(whole[:kept])
    for _ in range(2):
        runs = watch.runs()
        (alarm,) = runs["yen"]["alarms"]
        assert (alarm["kind"], path.name in alarm["message"]) == ("unreadable", True)
        assert {**runs, "yen": {**runs["yen"], "alarms": []}} == before
    path.write_bytes(whole)
    os.utime(path, ns=(times.st_atime_ns, times.st_mtime_ns))
    assert watch.runs() == before


def test_a_contract_first_seen_half_written_is_pinned_once_whole(engine, watch):
    whole = engine.paths["yen"].read_bytes()
    engine.paths["yen"].write_bytes(whole[:90])
    assert kinds(watch.run()) == ["unreadable"]
    engine.paths["yen"].write_bytes(whole)
    assert kinds(watch.run()) == []


@pytest.mark.parametrize(
    "harm", [lambda text: "", lambda text: text[:-40], lambda text: text.replace(".env", "a\\.env")]
)
def test_contracts_show_when_the_ledger_is_unreadable(engine, watch, harm):
    engine.scan(flags=[RED], files=[".env"])
    engine.create("gone").unlink()
    watch.runs()
    engine.ledger_path.write_text(harm(engine.ledger_path.read_text("utf-8")), "utf-8")
    assert kinds(watch.answer()) == ["unreadable_ledger"]
    runs = watch.runs()
    assert (kinds(runs["yen"]), kinds(runs["gone"])) == (["red_violation"], ["file_missing"])
    assert runs["yen"]["details"]["hash_matches_ledger"] is None


def test_with_no_ledger_the_hash_is_unknown(engine, look):
    engine.ledger_path.unlink()
    details = look.run()["details"]
    assert (details["hash_matches_ledger"], details["violations"]) == (None, None)
    assert "Hash: not checked" in look.office.ok("status", "yen").out


def test_other_projects_and_other_files_are_left_alone(root, engine, look):
    engine.root = root.with_name("project-two")
    engine.at -= 10  # the same name in the same second, so the same id
    engine.create(intent="Theirs")
    engine.create("theirs")
    engine.ledger["contracts"].reverse()
    engine.ledger["contracts"].append({"path": f"{root}/../project-two/temp/theirs-contract.json"})
    engine.ledger["contracts"].append({"path": f"{root}/link/theirs-contract.json"})
    engine.save_ledger()
    (root / "link").symlink_to(engine.root / "temp")
    (root / "temp/api-contract.json").write_text('{"openapi": "3.1.0"}')
    assert (look.run()["title"], kinds(look.run()), kinds(look.answer())) == (
        "Add the yen rate",
        [],
        [],
    )


def test_an_unreadable_ledger_troubles_no_other_workspace(root, engine):
    engine.ledger_path.write_text("")
    assert Looker(root.with_name("plain")).answer()["alarms"] == []


def test_a_moved_workspace_with_contracts_in_another_folder(root, engine):
    engine.create("elsewhere", folder="work/deals")
    engine.create("gone").unlink()
    runs = Looker(root.rename(root.with_name("moved"))).runs()
    assert {
        name: (run["source_state"], run["details"]["ledger_entries"]) for name, run in runs.items()
    } == {
        "yen": ("open", 1),
        "elsewhere": ("open", 1),
        "gone": ("missing", 1),
    }


def test_a_relative_ledger_path_is_ours_only_if_the_id_agrees(root, engine, look):
    engine.create("ours", folder="deals")
    entries = engine.ledger["contracts"]
    entries[1]["path"] = "./deals/ours-contract.json"
    entries += [{**entries[1], "id": "another"}, {"id": "x", "path": "deals/not-contract.json"}]
    engine.save_ledger()
    assert {name: kinds(run) for name, run in look.runs().items()} == {"yen": [], "ours": []}


def test_looking_runs_no_command_and_writes_no_file(root, home, look, monkeypatch):
    engine = Engine(root, home)
    engine.create(verify_commands=[f"touch {root}/ran"])
    engine.verify(passed=False, stderr="\x1b[2J[bold]boom")
    before = contents(root) | contents(engine.ledger_path.parent)
    for owner, name in ((subprocess, "Popen"), (os, "system"), (os, "posix_spawn"), (os, "fork")):
        monkeypatch.setattr(owner, name, lambda *_, **__: pytest.fail("a process was started"))
    assert "\\x1b[2J[bold]boom" in look.office.ok("status", "yen").out
    look.log("yen")
    assert contents(root) | contents(engine.ledger_path.parent) == before


def test_the_engine_checks_no_types(root, home, look):
    engine = Engine(root, home)
    engine.create(acceptance="One line", forbidden=[{"path": "tests/"}], intent=7)
    assert sheet(look.run(), TERMS)[:3] == [
        ["Intent", "7"],
        ["Acceptance", "One line"],
        ["Forbidden", '{"path": "tests/"}'],
    ]
    engine.edit(verifier_status="PASSED")
    run = look.run()
    assert run["source_state"] == "open"
    assert (
        "verifier_status is 'PASSED', not pending or pass or fail" in run["alarms"][-1]["message"]
    )


def test_size_limits(engine, look, monkeypatch):
    def said():
        return look.office.ok("status").out

    engine.edit(acceptance=["x"] * (contract.MOST_ITEMS + 1))
    assert "more than 200 items in acceptance" in said()
    os.truncate(engine.paths["yen"], contract.MOST_BYTES + 1)
    assert "yen-contract.json is larger than 1,048,576 bytes" in said()
    engine.create("second")
    os.truncate(engine.ledger_path, ledger.MOST_BYTES + 1)
    assert "harness.md is larger than 16,777,216 bytes" in said()
    monkeypatch.setattr(contracts, "MOST_CONTRACTS", 1)
    assert "Only 1 of 2 Harness contracts" in said()


@pytest.mark.parametrize("ending", ["\r\n", "\r"])
def test_files_as_an_editor_saves_them(engine, look, ending):
    engine.verify()
    results = [{**engine.load()["verify_results"][0], "exit_code": 0.0}]
    engine.edit(agent_proposed_status=" Candidate-Pass.", verify_results=results)
    for path in (engine.ledger_path, engine.paths["yen"]):
        path.write_text(path.read_text("utf-8"), "utf-8-sig", newline=ending)
    run = look.run()
    assert (run["source_state"], kinds(run)) == ("verified", ["hash_mismatch"])
    assert run["details"]["agent_proposed_status"] == "candidate_pass"
    assert sheet(run, "Last verification")[0][1] == "0"
