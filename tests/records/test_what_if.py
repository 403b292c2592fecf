import pytest

from oversight.i18n.formats import iso_time
from tests.records.driver import another_machine, observe_a_board
from tests.runtimes.transcripts import EPOCH, append, claude_prompt, claude_response
from tests.session import Session
from tests.sources.boards import START

POLICY = """
[guard]
allow = ["git push"]
external = ["make docs"]
deny = ["mcp__crm__*"]
"""


def tried(office, run, policy, *, as_json=True):
    office.write("policy.toml", policy)
    result = office.ok("replay", run, "--policy", "policy.toml", *["--json"] * as_json)
    return result.json if as_json else result.out


def changes(trial):
    return [(c["call"], c["was"], c["would"]) for c in trial["changed"]]


@pytest.fixture
def session(office):
    session = Session(office)
    for command in ("ls", "make docs", "git push", "git push"):
        session.call(command)
    office.ok("approve", session.request()["id"])
    assert session.call("git push").action == "allow"
    session.call("cat .env")
    office.ok("deny", session.request()["id"])
    for command in ("cat .env", "make docs", "rm -r .oversight", f"echo {'x' * 5000}"):
        session.call(command)
    session.call({"query": "ada"}, "mcp__crm__list_items")
    session.call({"query": "ada"}, "mcp__wiki__list_items")
    session.write("notes.md")
    return session


def test_each_call_is_judged_once_and_only_differences_are_listed(office, session):
    before = office.journal(session.run).read_bytes()

    trial = tried(office, session.run, POLICY)

    assert changes(trial) == [
        ("make docs", "allow", "ask"),
        ("git push", "ask", "allow"),
        ("make docs", "allow", "ask"),
        ("mcp__crm__list_items", "allow", "deny"),
    ]
    assert trial["calls"] == {"same": 4, "changed": 4, "too_short": 2}
    assert [c["lacks"] for c in trial["too_short"]] == [
        "only its first 4,000 characters were recorded",
        "its arguments were not recorded",
    ]
    assert office.journal(session.run).read_bytes() == before
    words = tried(office, session.run, POLICY, as_json=False)
    assert all(part in words for part in ("Would be held (2)", "make docs  (×2)", "Too short"))


def test_the_same_rules_change_nothing_and_the_policy_replaces_the_workspaces(office, session):
    assert tried(office, session.run, "[guard]")["changed"] == []
    office.write(".oversight/config.toml", '[guard]\nallow = ["git push"]')
    session.call("git push origin main")
    trial = tried(office, session.run, "[guard]")
    assert changes(trial) == [("git push origin main", "allow", "ask")]
    assert trial["changed"][0]["by_policy"] is True


def test_an_export_gives_the_same_answer_elsewhere(office, session, tmp_path, monkeypatch):
    at_home = tried(office, session.run, POLICY)
    office.ok("export", session.run, "-o", tmp_path / "e")
    assert tried(another_machine(tmp_path, monkeypatch), tmp_path / "e", POLICY) == at_home


def test_an_imported_session_of_another_project_with_its_limits(office, tmp_path):
    commands = ("rm -rf node_modules", "git push", "npm publish")
    calls = [claude_response(60 * n, 90, run=command) for n, command in enumerate(commands, 1)]
    past = append(tmp_path / "past/s.jsonl", claude_prompt(0, "Ship it"), *calls)
    run = office.ok("import", "claude-code", past, "--json").json["runs"][0]["id"]
    limits = '[limits]\ntokens = 399\nseconds = "90s"\n[session]\nusd = 5\n[stall]\nafter = "50s"'

    trial = tried(office, run, POLICY + limits)

    assert changes(trial) == [("npm publish", None, "ask")]
    assert {t["name"]: (t["trips"], t["time"]) for t in trial["limits"]} == {
        "usd": (False, None),
        "tokens": (True, iso_time(EPOCH + 120)),
        "seconds": (True, iso_time(EPOCH + 90)),
    }
    assert [stall["seconds"] for stall in trial["stalls"]] == [60, 60, 60]
    assert tried(office, run, "[limits]\ntokens = 600")["limits"][0]["trips"] is False


def test_an_observed_run_has_limits_to_try_and_says_that_it_has_no_calls(office):
    trial = tried(office, observe_a_board(office), "[limits]\ntokens = 100\nusd = 1")
    assert trial["calls"] is None
    assert [(t["trips"], t["time"]) for t in trial["limits"]] == [
        (True, iso_time(START + 2)),
        (None, None),
    ]


@pytest.mark.parametrize(
    ("policy", "cause"),
    [
        ("", "a policy needs"),
        ("[guard]\nalow = []", "guard.alow: unknown key. Did you mean allow"),
        ("[limits]\ntokens = 'many'", "limits.tokens"),
        ("[guard]\n[limit]", "Did you mean limits"),
    ],
)
def test_a_mistake_in_a_policy_is_named(office, policy, cause):
    office.write("policy.toml", policy)
    result = office.cli("replay", office.start(), "--policy", "policy.toml")
    assert (result.code, "policy.toml: " in result.err, cause in result.err) == (1, True, True)


@pytest.mark.parametrize("damage", ["edited", "first line", "cut back", "cut back and reopened"])
def test_a_damaged_runs_figures_come_after_a_warning(office, session, damage):
    assert tried(office, session.run, POLICY)["damage"] is None
    assert office.ok("report", session.run, "--json").json["damage"] is None
    journal = office.journal(session.run)
    lines = journal.read_bytes().splitlines(keepends=True)
    if damage.startswith("cut back"):
        del lines[-3:]
    else:
        lines[0 if damage == "first line" else 5] = b"{}\n"
    journal.write_bytes(b"".join(lines))
    if damage.endswith("reopened"):
        office.ok("reopen", session.run)

    warning = tried(office, session.run, POLICY)["damage"]

    assert warning.startswith("This run's record is damaged, so these figures may be wrong.")
    assert tried(office, session.run, POLICY, as_json=False).splitlines()[1] == f"! {warning}"
    report = office.ok("report", session.run, "--json").json
    assert report["sections"][0]["rows"][0]["cells"] == ["Warning", warning]
    assert report["damage"] == warning


def test_a_limit_trips_at_its_own_response_among_those_that_an_import_joined(office, tmp_path):
    responses = (claude_response(second, 90) for second in (1, 2, 3))
    past = append(tmp_path / "past/s.jsonl", claude_prompt(0, "Ship it"), *responses)
    run = office.ok("import", "claude-code", past, "--json").json["runs"][0]["id"]
    [limit] = tried(office, run, "[limits]\ntokens = 399")["limits"]
    assert (limit["trips"], limit["time"]) == (True, iso_time(EPOCH + 2))
