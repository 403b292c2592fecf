import json
import os

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from oversight.core.errors import OversightError
from oversight.sources import edict
from tests.sources.boards import START, flow, logged, report, stamp, task, write_board

STOP = flow(50, "皇上", "户部", "⏸️ 叫停：wait")
RESUME = flow(60, "皇上", "户部", "▶️ 恢复：go on")


@pytest.fixture
def observe(tmp_path):
    def observe(row, audit=None):
        write_board(tmp_path, [row], audit)
        (run,) = edict.read(str(tmp_path)).runs
        return run

    return observe


def kinds(warnings):
    return [warning["kind"] for warning in warnings]


@pytest.mark.parametrize("case", ["boss-actions", "busy-board", "upstream-demo"])
def test_samples_read_as_expected(shared, case):
    folder = shared / "samples/edict" / case
    expected = json.loads((folder / "expected.json").read_text())["tasks"]
    reading = edict.read(str(folder / "workspace"))
    assert reading.warnings == []
    for run, wanted in zip(reading.runs, expected, strict=True):
        del wanted["story"]
        assert wanted == {
            "id": run["id"],
            "title": run["title"],
            "state": run["source_state"],
            "tokens": run["budgets"]["tokens"]["used"],
            "warnings": [kind for kind in kinds(run["warnings"]) if kind != "blocked"],
            **run["details"],
        }
        assert run["stage"]
        assert run["progress_at"]


def test_a_folder_without_a_board_has_no_runs(tmp_path):
    assert edict.read(str(tmp_path)) == ([], [], ())


@pytest.mark.parametrize(
    ("row", "state", "outcome", "stage", "working"),
    [
        (task("Pending"), "running", None, "triage", "taizi"),
        (task("Menxia"), "running", None, "audit", "menxia"),
        (task(org="工部"), "running", None, "execute", "gongbu"),
        (task(org="执行中", progress_log=[report(1)]), "running", None, "execute", "hubu"),
        (task(archived=True), "running", None, "execute", None),
        (task("Done"), "done", "completed", "done", None),
        (task("Cancelled", _prev_state="Zhongshu"), "done", "cancelled", "draft", None),
        (task("Blocked", flow_log=[STOP], _prev_state="Doing"), "halted", None, "execute", None),
        (task("Blocked", flow_log=[STOP, RESUME]), "running", None, None, None),
        (task("Whatever"), "running", None, None, None),
        (
            task("PendingConfirm", pending_confirm={"target_state": "Done", "confirm_by": "x"}),
            *("running", None, "review", "x"),
        ),
    ],
)
def test_states(observe, row, state, outcome, stage, working):
    run = observe(row)
    assert (run["state"], run["outcome"], run["stage"]) == (state, outcome, stage)
    assert (run["source_state"], run["working"]) == (row["state"], working)


def test_the_strip_marks_what_is_behind_and_ahead(observe):
    statuses = [stage["status"] for stage in observe(task("Menxia"))["stages"]]
    assert statuses == ["done", "done", "current", *["pending"] * 4]


def test_a_delegated_task_claims_no_earlier_stages(observe):
    run = observe(task(parent_task="JJC-0", delegation={"to": "xingbu"}))
    assert [stage["id"] for stage in run["stages"]] == ["execute", "review", "done"]
    assert (run["parent"], run["working"]) == ("JJC-0", "xingbu")


def test_a_blocked_task_keeps_its_last_stage_and_not_a_stale_one(observe):
    row = task("Blocked", block="disk full", _prev_state="Zhongshu", flow_log=[STOP, RESUME])
    audit = [
        logged(70, "shangshu", "state", "Assigned", "Doing"),
        logged(80, "hubu", "block", None, "Blocked"),
    ]
    run = observe(row, audit)
    assert run["stage"] == "execute"
    assert run["warnings"] == [{"kind": "blocked", "message": "Blocked: disk full"}]


@pytest.mark.parametrize(
    ("row", "expected"),
    [
        (task(_scheduler={"stallSince": stamp(1)}), ["scheduler_stall"]),
        (task(flow_log=[STOP]), ["boss_overridden"]),
        (task("Done", flow_log=[flow(1, "皇上", "户部", "🚫 取消：no")]), ["boss_overridden"]),
        (task(flow_log=[STOP, RESUME]), []),
        (task(flow_log=[STOP, {**RESUME, "agent": "hubu"}]), ["boss_overridden"]),
        (task("Done", todos=[{"title": "a", "status": "in-progress"}]), ["done_with_open_todos"]),
        (task(progress_log=[report(n) for n in range(99)]), []),
        (task(progress_log=[report(n) for n in range(100)]), ["tokens_truncated"]),
        (task("doing"), ["unknown_state"]),
    ],
)
def test_warnings(observe, row, expected):
    assert kinds(observe(row)["warnings"]) == expected


def test_reports_are_summed_and_silence_is_not_zero(observe):
    reports = [report(1, tokens=900, cost=0.1), report(2, "libu"), report(3, tokens=100, cost=0.2)]
    run = observe(task(progress_log=reports))
    assert run["budgets"]["tokens"] == {"used": 1000, "limit": None}
    assert run["burn"] == [(START + 1, 900), (START + 3, 100)]
    assert run["details"]["cost_usd"] == 0.3
    assert {a["name"]: a["tokens"] for a in run["agents"]} == {"hubu": 1000, "libu": None}
    assert observe(task(progress_log=[report(1)]))["budgets"]["tokens"]["used"] is None


def test_todos_are_a_checklist(observe):
    todos = [{"title": s, "status": s} for s in ("completed", "in-progress", "odd")]
    (checklist,) = observe(task(todos=todos))["checklists"]
    assert [item["done"] for item in checklist["items"]] == [True, False, None]


def test_retries_and_refusals_are_not_progress(observe):
    row = task(
        flow_log=[flow(0, "皇上", "太子", "下旨"), flow(700, "太子调度", "户部", "🧭 重试")],
        updatedAt=stamp(700),
        _scheduler={"retryCount": 1, "maxRetry": 2},
    )
    assert observe(row)["progress_at"] == START
    audit = [logged(20, "hubu", "todo"), logged(800, "hubu", "done_rejected")]
    run = observe(row, audit)
    assert run["progress_at"] == START + 20
    assert run["details"]["last_agent_activity_at"] == stamp(800)
    assert run["budgets"]["retries"] == {"used": 1, "limit": 2}


def test_history_tells_each_thing_once_and_in_order(observe):
    row = task(
        flow_log=[
            flow(1, "门下省", "尚书省", "✅ 准奏：fine"),
            flow(5, "尚书省", "户部", "派单", agent="shangshu"),
        ],
        progress_log=[report(9)],
    )
    audit = [
        logged(3, "shangshu", "state", "Assigned", "Doing", "go"),
        logged(5.01, "shangshu", "flow", "尚书省", "户部", "派单"),
        logged(9.01, "hubu", "progress", reason="counting"),
    ]
    assert [(m["who"], m["what"], m["text"]) for m in observe(row, audit)["history"]] == [
        ("boss", "approved", "✅ 准奏：fine"),
        ("shangshu", "moved", "Assigned → Doing: go"),
        ("shangshu", "handed off", "尚书省 → 户部: 派单"),
        ("hubu", "reported", "counting"),
    ]


def test_a_dropped_report_does_not_come_back_as_a_new_moment(observe):
    reports = [report(10 * n) for n in range(101)]
    audit = [logged(10 * n + 0.01, "hubu", "progress") for n in range(101)]
    before = observe(task(progress_log=reports[:100]), audit[:100])["history"]
    after = observe(task(progress_log=reports[1:]), audit)["history"]
    assert [moment["at"] for moment in after if moment not in before] == [START + 1000]


def test_only_an_output_inside_the_workspace_is_evidence(observe, tmp_path, home):
    (tmp_path / "out.md").write_text("ours")
    (home / "other.md").write_text("not ours")
    (tmp_path / "link.md").symlink_to(home / "other.md")
    assert observe(task(output=str(tmp_path / "out.md")))["files"][0]["path"] == "out.md"
    for output in (str(home / "other.md"), "link.md", "a\0b", "\ud800"):
        assert observe(task(output=output))["files"] == []


def test_one_bad_row_leaves_the_others(tmp_path):
    rows = [7, task(), {"id": "OC-hubu-1"}, {"title": "no id"}, task("Done"), task(id="JJC-2")]
    write_board(tmp_path, rows, [None])
    reading = edict.read(str(tmp_path))
    assert [(run["id"], run["state"]) for run in reading.runs] == [
        ("JJC-1", "running"),
        ("JJC-2", "running"),
    ]
    assert kinds(reading.warnings) == ["unreadable_row"] * 3
    assert "row 1, 4" in reading.warnings[1]["message"]


@pytest.mark.parametrize("tokens", [float("nan"), float("inf"), -1, 1.5, "900", True, 10**400])
def test_a_bad_figure_is_unknown_and_named(observe, tokens):
    run = observe(task(progress_log=[report(1, tokens=tokens)]))
    assert run["budgets"]["tokens"]["used"] is None
    assert "progress_log[0].tokens" in run["warnings"][0]["message"]


@pytest.mark.parametrize(
    ("written", "read"),
    [
        (START * 1000, stamp(0)),
        ("2027-01-15T16:00:00+08:00", stamp(0)),
        ("2027-01-15 08:00:00", None),
        ("0001-01-01T00:00:00Z", None),
    ],
)
def test_times(observe, written, read):
    run = observe(task(updatedAt=written))
    assert run["details"]["updated_at"] == read
    assert kinds(run["warnings"]) == ([] if read else ["unreadable_field"])


KEYS = st.sampled_from(
    [
        "title",
        "state",
        "org",
        "output",
        "flow_log",
        "progress_log",
        "todos",
        "pending_confirm",
        "delegation",
        "_scheduler",
        "_prev_state",
        "archived",
        "updatedAt",
        "at",
        "ts",
        "from",
        "to",
        "action",
        "agent",
        "tokens",
        "cost",
        "retryCount",
    ]
)
ANYTHING = st.recursive(
    st.none() | st.integers() | st.floats() | st.text() | st.sampled_from(["Blocked", stamp(1)]),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(KEYS, inner, max_size=5),
    max_leaves=12,
)


@settings(deadline=None, database=None, suppress_health_check=list(HealthCheck))
@given(st.dictionaries(KEYS, ANYTHING), st.dictionaries(KEYS, ANYTHING, max_size=4))
def test_any_fields_give_plain_json(observe, fields, entry):
    run = observe({**task(), **fields}, [{**entry, "task": "JJC-1"}])
    assert json.loads(json.dumps(run, allow_nan=False))["id"] == "JJC-1"


def test_an_unreadable_audit_log_still_shows_the_tasks(tmp_path):
    write_board(tmp_path, [task()])
    (tmp_path / edict.AUDIT).write_text('[{"ts"')
    reading = edict.read(str(tmp_path))
    assert len(reading.runs) == 1
    assert edict.AUDIT in reading.warnings[0]["message"]


@pytest.mark.parametrize(
    ("spoil", "cause"),
    [
        (lambda path: path.write_text('[{"id": '), "not valid JSON"),
        (lambda path: path.write_text("{}"), "not a JSON array"),
        (lambda path: path.write_text("[" * 100_000), "nested too deeply"),
        (lambda path: path.write_text(json.dumps([0] * 5001)), "more than 5,000 rows"),
        (lambda path: path.write_text("[]", "utf-16"), "not UTF-8"),
        (lambda path: (path.touch(), os.truncate(path, 2**26)), "larger than"),
        (lambda path: path.symlink_to(os.environ["HOME"]), "out of the workspace"),
        (lambda path: path.mkdir(), "directory"),
        (os.mkfifo, "not a regular file"),
    ],
)
def test_an_unreadable_board_names_the_file_and_the_cause(tmp_path, spoil, cause):
    (tmp_path / "data").mkdir()
    spoil(tmp_path / edict.TASKS)
    with pytest.raises(OversightError, match=f"{edict.TASKS}.*{cause}"):
        edict.read(str(tmp_path))


def test_one_agent_however_its_id_is_typed(observe):
    spellings = ["hubu", "HUBU", " hubu ", "ｈｕｂｕ", "hubu."]
    run = observe(task(progress_log=[report(n, s, tokens=1) for n, s in enumerate(spellings)]))
    assert [(agent["name"], agent["tokens"]) for agent in run["agents"]] == [("hubu", 5)]
