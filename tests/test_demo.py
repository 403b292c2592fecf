import os
import threading
import time
from pathlib import Path

import pytest

from oversight.api.boss import Intent
from oversight.api.desks.workspace import WorkspaceDesk
from oversight.core.errors import OversightError
from oversight.demo.coach import Coach
from oversight.demo.coders import PRICES, RELEASE
from oversight.demo.stage import staged_team
from tests.support import Office


def test_a_newcomer_who_follows_the_coach_tries_everything(home):
    coach, stop = Coach(), threading.Event()
    with staged_team(None) as root:
        desk = WorkspaceDesk(root)
        views = desk.follow(stop)

        def until(holds):
            give_up = time.monotonic() + 120
            for view in views:
                runs = {run.branch or run.id: run for run in view.runs}
                if len(runs) == 6 and {RELEASE, PRICES} <= {*runs} and holds(coach(view), runs):
                    return runs
                assert time.monotonic() < give_up, coach(view)
            raise AssertionError("the desk stopped following")

        def obeyed(run):
            return run.decisions[-1].status == "obeyed"

        runs = until(lambda advice, _: "Press a" in advice)
        desk.decide(Intent.answer(runs["PILOT-001"].requests[0], "approve"))
        runs = until(lambda advice, runs: "Press f" in advice and obeyed(runs["PILOT-001"]))
        (push,) = runs[RELEASE].requests
        assert "+    return True" in desk.full_diff(push).files[0].patch
        assert len(desk.overview(runs[RELEASE], runs[RELEASE].id).todos) == 3
        desk.decide(Intent.answer(push, "deny"))
        runs = until(lambda advice, _: "Press g" in advice)
        (push,) = runs[RELEASE].requests
        assert (push.summary, push.unheard) == ("git push origin checkout", "")
        desk.decide(Intent.grant(push, 1800))
        runs = until(lambda advice, runs: "Press y" in advice and obeyed(runs[RELEASE]))
        assert runs[PRICES].last_message.endswith("?")
        desk.mark_read(runs[PRICES])
        runs = until(lambda advice, _: "U undoes" in advice)
        prices = Path(root, "repos", PRICES, "shop/prices.py")
        assert "pu-erh" not in prices.read_text()
        Office(root, init=False).ok("undo", runs[PRICES].id, "--yes")
        assert "pu-erh" in prices.read_text()
        runs = until(lambda advice, _: "Press m" in advice)
        Office(root, init=False).ok("say", runs[PRICES].id, "Round them.")
        runs = until(lambda advice, runs: "h to halt" in advice and obeyed(runs[PRICES]))
        runs = until(lambda _, runs: "I heard" in runs[PRICES].last_message)
        assert [turn.prompt for turn in desk.turns(runs[PRICES])][1:] == ["Round them."]
        desk.decide(Intent.halt(runs["fix-login"]))
        runs = until(lambda advice, runs: "o to reopen" in advice and obeyed(runs["fix-login"]))
        desk.decide(Intent.reopen(runs["fix-login"]))
        runs = until(lambda advice, runs: "s to snooze" in advice and obeyed(runs["fix-login"]))
        desk.snooze(runs["docs-sync"])
        runs = until(
            lambda advice, runs: "o reopens" in advice and runs["fix-login"].gauges[0].full_in
        )
        desk.decide(Intent.reopen(runs["PILOT-001"]))
        runs = until(lambda advice, _: "pick the next step" in advice)
        desk.decide(Intent.answer(runs["PILOT-001"].requests[0], "approve", choice=2))
        runs = until(lambda advice, _: "q quits" in advice)
        (criteria,) = (
            sheet for sheet in runs["PILOT-001"].sheets if sheet["title"] == "Acceptance"
        )
        assert [row["mark"] for row in criteria["rows"]] == ["done"] * 5
        until(lambda _, runs: any(g.name == "vetoes" and g.used for g in runs["add-vat"].gauges))
        runs = until(lambda _, runs: runs[RELEASE].grants[0].uses)
        assert [agent.depth for agent in runs[RELEASE].agents][:2] == [0, 1]
        assert [model.usd > 0 for model in runs[RELEASE].usage] == [True, True]
        stop.set()
    assert not os.path.exists(root)
    assert list(home.iterdir()) == []


def test_the_demo_refuses_a_folder_that_holds_anything(tmp_path):
    (tmp_path / "mine.txt").write_text("x")
    with pytest.raises(OversightError, match="not empty"), staged_team(str(tmp_path)):
        pass
