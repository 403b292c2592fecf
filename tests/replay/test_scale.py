"""Loading in slices, and finished runs at rest."""

import shutil
import threading
from pathlib import Path

import pytest

from oversight.api.boss import Intent
from oversight.api.desks.workspace import WorkspaceDesk
from oversight.notify.notices import Notices
from oversight.store.journals.checkpoints import save_checkpoint
from oversight.store.journals.ledger import Ledger
from oversight.views.live import run_index as run_index
from oversight.views.live import tracked_run as watched
from tests.session import Session


@pytest.fixture
def ticks(monkeypatch):
    monkeypatch.setattr(
        "oversight.api.desks.workspace.changes", lambda *_, **__: iter(lambda: None, 0)
    )
    monkeypatch.setattr("oversight.api.desks.workspace._READ_BETWEEN_VIEWS", 0)
    return lambda desk: desk.follow(threading.Event())


def forget_checkpoints(office):
    shutil.rmtree(Path(office.workspace().memory_folder, "checkpoints"), ignore_errors=True)


def finished(office, count):
    for number in range(count):
        office.ok("close", office.start(f"old-{number}", pipeline="session"))


@pytest.mark.parametrize("is_cut_back", [False, True])
def test_a_journal_read_in_slices_folds_as_it_does_whole(office, is_cut_back):
    office.start(at="verify")
    if is_cut_back:
        lines = office.journal().read_bytes().splitlines(keepends=True)
        office.journal().write_bytes(b"".join(lines[:4]))
        for _ in lines:
            office.forge("R1", "note", {"actor": "a", "role": "works", "text": "x"})
    forget_checkpoints(office)
    sliced, slices = office.workspace().open("R1").ledger, 0
    while sliced.catch_up(500):
        slices += 1
        assert slices < 99
    forget_checkpoints(office)
    whole = office.workspace().run("R1").ledger
    assert (sliced.state, sliced.missing, sliced.unread) == (whole.state, whole.missing, 0)
    assert (slices > 5, bool(whole.missing)) == (True, is_cut_back)


def test_a_checkpoint_of_a_state_with_other_fields_is_not_used(office):
    office.start(at="audit")
    ledger = office.workspace().run("R1").ledger
    older = {key: value for key, value in ledger.state.items() if key != "waited"}
    content = {"cursor": ledger.cursor, "state": older}
    save_checkpoint(ledger.memory.checkpoint, ledger.memory.basis, content)
    assert office.workspace().run("R1").ledger.state == ledger.state


def test_runs_come_in_behind_the_first_view_and_only_new_requests_ring(office, monkeypatch, ticks):
    office.start("asked", at="execute")
    office.ask("asked")
    office.start("asks", at="execute")
    finished(office, 6)
    forget_checkpoints(office)
    monkeypatch.setattr(run_index, "SLICE_BYTES", 1500)
    desk, notices = WorkspaceDesk(str(office.root)), Notices()
    views = [desk.first_view()]
    assert 0 < len(views[0].runs) == 8 - views[0].loading.runs < 6
    office.ask("asks", "the new one")
    for view in ticks(desk):
        views.append(view)
        if not view.loading:
            break
    shares = [view.loading.share for view in views[:-1]]
    assert shares == sorted(shares)
    assert [notice.body for notice in map(notices.new_in, views) if notice] == ["the new one"]
    assert [r.id for r in view.runs] == [r.id for r in WorkspaceDesk(str(office.root)).view().runs]


@pytest.mark.parametrize("everything", [False, True])
def test_a_halt_does_not_wait_for_a_long_journal(office, monkeypatch, everything):
    office.start(at="verify")
    desk = WorkspaceDesk(str(office.root))
    (run,) = desk.view().runs
    forget_checkpoints(office)
    with monkeypatch.context() as patch:
        taken, take = [], Ledger.take
        patch.setattr("oversight.engine.decisions.submitting._HALT_READS", 100)
        patch.setattr(Ledger, "take", lambda *given: taken.append(1) or take(*given))
        desk.decide(Intent.halt_all()) if everything else desk.decide(Intent.halt(run))
    assert len(taken) < 6
    assert office.refused("step", "R1", "verify", "--as", "chancellery") == "halted"


def test_an_idle_desk_looks_at_no_more_for_having_more_finished_runs(office, monkeypatch, ticks):
    monkeypatch.setattr(run_index, "_FINISHED_PER_POLL", 2)
    finished(office, 12)
    views = ticks(WorkspaceDesk(str(office.root)))
    for _ in range(3):
        next(views)
    looked, identity_at = [], watched.identity_at
    monkeypatch.setattr(watched, "identity_at", lambda p: looked.append(p) or identity_at(p))
    monkeypatch.setattr(Ledger, "_fold_from", None)
    assert (len(next(views).runs), len(looked)) == (12, 2)


def test_a_run_at_rest_is_found_when_it_resumes_is_reopened_or_is_lost(office, monkeypatch, ticks):
    monkeypatch.setattr(run_index, "_FINISHED_PER_POLL", 0)
    finished(office, 2)
    session = Session(office)
    session.send("SessionEnd")
    desk = WorkspaceDesk(str(office.root))
    views = ticks(desk)

    def runs():
        return {run.id: run for run in next(views).runs}

    assert {run.state for run in runs().values()} == {"done"}
    assert desk.timeline(runs()["old-0"], 1)[0].what == "closed"
    session.prompt("Go on")
    office.ask(session.run)
    assert runs()[session.run].state == "waiting"
    office.ok("reopen", "old-0")
    assert runs()["old-0"].state == "running"
    shutil.rmtree(office.journal("old-1").parent)
    assert runs()["old-1"].alarms[0].kind == "tampering"
