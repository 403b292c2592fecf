"""Pictures of a replay, the history and a return, over real journals on a clock of their own."""

import pytest

from bench.big_workspace import Sitting
from oversight.core.clock import Stamp
from oversight.engine.sessions.membership import session_run_id
from oversight.views.model import Loading
from tests.support import Office
from tests.ui.driver import Boss, QuietDesk
from tests.ui.scenes import NOW, SCENES, StillDesk
from tests.ui.test_looks import SIZES, picture

pytestmark = pytest.mark.parametrize("size", SIZES, ids="{0[0]}x{0[1]}".format)


@pytest.fixture
def sit(tmp_path, monkeypatch):
    """Plays a session. A request's id is made from its position, since a hash would vary."""
    monkeypatch.setattr("oversight.core.requests.request_id", lambda r, e: f"{r}.{e['seq']:08x}")
    root = str(Office(tmp_path / "shop-api").root)

    def sit(seed, hours_ago, events, *, ends=True):
        run_id = session_run_id("claude-code", str(seed))
        Sitting(root, run_id, NOW - hours_ago * 3600, seed).play(events, ends=ends)
        return QuietDesk(root, clock=lambda: Stamp(NOW, NOW))

    return sit


@pytest.mark.parametrize(
    "keys",
    [("decision_on", "decision_on", "seen"), ("leap_on",) * 9 + ("lanes",)],
    ids=["seen", "lanes"],
)
def test_replay(snap_compare, sit, size, keys):
    assert picture(snap_compare, Boss(sit(2, 3, 3000)), size, "replay", *keys)


def test_history(snap_compare, sit, size):
    desks = [sit(seed, seed * 7, 40 + seed * 30) for seed in range(1, 9)]
    assert picture(snap_compare, Boss(desks[-1]), size, "history", "tab")


@pytest.mark.parametrize("keys", [(), ("since",)], ids=["banner", "page"])
def test_return(snap_compare, sit, size, keys):
    desk = sit(1, 20, 50)
    desk.keep_look(desk.view()._replace(now=NOW - 9 * 3600))
    desks = [sit(seed, 8 - seed, 200, ends=seed < 4) for seed in range(2, 6)]
    assert picture(snap_compare, Boss(desks[-1]), size, *keys)


def test_loading(snap_compare, size):
    desk = StillDesk(SCENES["waiting"]._replace(loading=Loading(612, 0.4)))
    assert picture(snap_compare, Boss(desk), size)
