"""What the observer keeps for a source, whichever it is."""

import threading

from oversight.api.desks.workspace import WorkspaceDesk
from oversight.sources import SOURCES
from oversight.store.journals.journal import LONGEST_LINE
from oversight.views.observed.observation import Moment, Reading, blank_observation
from tests.sources.engine import Engine
from tests.sources.looking import Looker, kinds
from tests.sources.records import Clerk


class Counter:
    """A source that remembers the highest number that its file has held."""

    NAME = "counter"

    def __init__(self, root, meanwhile=lambda: None, **fields):
        self.file, self.meanwhile, self.fields = root / "number", meanwhile, fields

    def inputs(self, root):
        return [str(self.file)]

    def read(self, root, past):
        highest = max([int(self.file.read_text()), *(e.run["memory"]["n"] for e in past.values())])
        self.meanwhile()
        run = {**blank_observation("n", "count"), "title": str(highest), "memory": {"n": highest}}
        return Reading([run | self.fields], [])

    def highest(self):
        return WorkspaceDesk(str(self.file.parent), [self]).view().runs[0].title


def test_a_slow_reader_does_not_take_the_memory_back(root):
    def overtake():
        (root / "number").write_text("9")
        Counter(root).highest()

    (root / "number").write_text("1")
    assert Counter(root, overtake).highest() == "1"
    (root / "number").write_text("2")
    assert Counter(root).highest() == "9"


def test_a_field_too_long_to_record_does_not_cost_the_memory(root):
    long = "x" * LONGEST_LINE
    (root / "number").write_text("9")
    Counter(
        root, facts={"Long": long}, history=[Moment(at=1, who="", what="", text=long)]
    ).highest()
    (root / "number").write_text("2")
    assert Counter(root).highest() == "9"


def test_an_open_dashboard_remembers_where_nothing_can_be_written(root, home, monkeypatch):
    (home / "file").touch()
    monkeypatch.setenv("XDG_STATE_HOME", str(home / "file/state"))
    engine, dashboard = Engine(root, home), Looker(root, restarts=False)
    engine.create()
    dashboard.run()
    engine.edit(verify_commands=["true"])
    engine.verify()
    assert kinds(dashboard.run()) == ["terms_changed"]


def test_the_memory_outlasts_init(root, home, look):
    engine = Engine(root, home)
    engine.create()
    look.run()
    look.office.ok("init", "--no-passphrase")
    engine.edit(verify_commands=["true"])
    engine.verify()
    assert kinds(look.office.status("yen")) == ["terms_changed"]


def test_a_following_desk_sees_each_edit(root, home):
    views = WorkspaceDesk(str(root), SOURCES).follow(threading.Event())

    def comes_to(*wanted):
        for _, view in zip(range(100), views, strict=False):
            shown = [(run.source_state, *(a.kind for a in run.alarms)) for run in view.runs]
            if sorted(shown) == sorted(wanted):
                return True
        return False

    assert comes_to()
    clerk, engine = Clerk(root / "cases/one/hearing/run"), Engine(root, home)
    engine.create()
    assert comes_to(("idle",), ("open",))
    clerk.dispatch("judge")
    engine.edit(intent="Less")
    assert comes_to(("waiting",), ("open", "terms_changed", "hash_mismatch"))
    clerk.cut_back(1)
    engine.scan()
    assert comes_to(("idle", "events_removed"), ("open", "terms_changed"))
    views.close()
