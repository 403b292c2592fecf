"""A client's own prompts and questions, answered from the desk or only shown there."""

import json
import signal
from concurrent.futures import ThreadPoolExecutor

import pytest

from oversight.api.hook import answer
from oversight.store.user_state.presence import mark_attended
from tests.asking import DATABASE, EXTRAS, Asking, decision_of
from tests.replay.reels import reel_of
from tests.session import boss_at_the_desk, until
from tests.support import Office

ALLOW = {"behavior": "allow"}


@pytest.fixture
def office(tmp_path, monkeypatch):
    for name in ("CLAUDE_CODE_ENTRYPOINT", "CLAUDE_CODE_SESSION_ATTENDED", "CLAUDE_PID"):
        monkeypatch.delenv(name, raising=False)
    return Office(tmp_path / "shop")


@pytest.fixture
def session(office):
    with boss_at_the_desk(office):
        yield Asking(office)


def told(run):
    [alarm] = (alarm for alarm in run["alarms"] if alarm["kind"] != "uncounted")
    assert (alarm["kind"], run["requests"]) == ("needs_user", [])
    return alarm["message"]


def test_a_yes_covers_one_prompt_and_holds_nothing(office, session):
    hook = session.asks("make build")
    card, run = session.card(), session.status()
    assert (card["summary"], card["reason"], card["grantable"]) == (
        "make build",
        "permission",
        None,
    )
    assert (run["state"], run["holds"], run["alarms"]) == ("running", [], [])
    assert "grant" in office.cli("grant", "add", card["id"]).err
    office.ok("approve", card["id"], "--note", "Only once")
    assert decision_of(hook) == ALLOW
    assert [d["status"] for d in session.status()["decisions"]] == ["obeyed"]
    assert "Only once" in session.finish_call().message
    assert not session.call("ls").message
    again = session.asks("make build")
    office.ok("deny", session.card()["id"], "--note", "Use ninja")
    denial = decision_of(again)
    assert denial["behavior"] == "deny"
    assert "Use ninja" in denial["message"]
    assert "make build" not in session.status()["agents"][0]["inside"]
    office.ok("check")
    assert "make build" in office.ok("report", session.run).out


def test_questions_take_numbers_and_own_words(office, session):
    given = {"questions": [DATABASE, EXTRAS]}
    hook = session.asks(given, "AskUserQuestion")
    card = session.card()
    assert "2. SQLite — All about SQLite" in card["summary"]
    for answers in ([], ["1"], ["3", "1"], ["1,2", "1"], ["1", "1,1"], [" ", "1"], ["1"] * 3):
        words = [word for each in answers for word in ("--answer", each)]
        assert "one --answer for each" in office.cli("approve", card["id"], *words).err
    office.ok("approve", card["id"], "--answer", "DuckDB", "--answer", "1,3")
    answers = {"Which database?": "DuckDB", "Which extras?": "Cache, Mail"}
    assert decision_of(hook) == ALLOW | {"updatedInput": given | {"answers": answers}}


def test_one_question_is_a_choice(office, session):
    hook = session.asks({"questions": [DATABASE]}, "AskUserQuestion")
    assert session.card()["options"] == ["Postgres", "SQLite"]
    office.ok("approve", session.card()["id"], "--choose", "2")
    assert decision_of(hook)["updatedInput"]["answers"] == {"Which database?": "SQLite"}


def test_a_replay_shows_the_card_as_it_was(office, session):
    hook = session.asks("make build")
    card = session.card()
    office.ok("approve", card["id"])
    decision_of(hook)
    seeker = reel_of(office, session.run)
    scene = seeker.scene(seeker.sighting(seeker.decision(1)).position, 9)
    assert [request.id for request in scene.run.requests] == [card["id"]]


def yes_there(session):
    session.transcribe(type="call-started", toolUseId=session.last["tool_use_id"])


@pytest.mark.parametrize(
    ("ending", "why"),
    [
        (yes_there, "answered in Claude Code's own window"),
        (Asking.finish_call, "answered in Claude Code's own window"),
        (lambda session: session.send("Interrupt"), "refused or interrupted"),
        (lambda session: session.send("SessionEnd"), "Claude Code has exited"),
    ],
)
def test_what_the_client_settles_leaves_the_card(office, session, ending, why):
    hook = session.asks("make build")
    card = session.card()
    ending(session)
    assert decision_of(hook) is None
    assert (session.status()["requests"], session.status()["alarms"]) == ([], [])
    assert why in office.cli("approve", card["id"]).err
    assert session.status()["decisions"] == []


@pytest.mark.parametrize("how", [signal.SIGTERM, signal.SIGKILL])
def test_a_killed_hook_leaves_only_the_text(office, session, how):
    hook = session.asks("make build")
    card = session.card()
    hook.send_signal(how)
    assert hook.communicate()[0] == ""
    assert "make build" in told(session.status())
    assert "stopped waiting" in office.cli("approve", card["id"]).err


def test_a_yes_that_no_hook_took_is_not_spent_later(office, session):
    hook = session.asks("make build")
    card = session.card()
    hook.send_signal(signal.SIGSTOP)
    office.ok("approve", card["id"])
    hook.kill()
    hook.communicate()
    session.send("Interrupt")
    assert [d["status"] for d in session.status()["decisions"]] == ["void"]
    again = session.asks("make build")
    office.ok("deny", session.card()["id"])
    assert decision_of(again)["behavior"] == "deny"


def test_a_twin_hook_repeats_no_yes(office, session):
    hook = session.asks("make build")
    office.ok("approve", session.card()["id"])
    assert decision_of(hook) == ALLOW
    assert decision_of(session.asks_again(line=["--user"])) is None


def test_other_calls_go_on_beside_it(office, session):
    hook = session.asks("make build")
    card = session.card()
    assert session.call("ls").action == "pass"
    session.finish_call()
    office.ok("approve", card["id"])
    assert decision_of(hook) == ALLOW


def test_a_halt_answers_it(office, session):
    hook = session.asks("make build")
    session.card()
    office.ok("halt", session.run)
    assert decision_of(hook).items() >= {"behavior": "deny", "interrupt": True}.items()
    assert session.status()["requests"] == []


def test_nothing_waits_without_a_desk_or_once_it_closes(office):
    session = Asking(office)
    with boss_at_the_desk(office):
        hook = session.asks("make build")
        session.card()
    assert decision_of(hook) is None
    session.finish_call()
    assert decision_of(session.asks("make test")) is None
    assert "“make test” No dashboard" in told(session.status())


def test_a_headless_run_is_left_alone(session, monkeypatch):
    monkeypatch.setenv("CLAUDE_CODE_SESSION_ATTENDED", "0")
    assert decision_of(session.asks("make build")) is None
    assert "client_prompt" not in {event["kind"] for event in session.office.events(session.run)}


@pytest.mark.parametrize(
    ("tool", "given", "shown"),
    [
        ("Bash", {"command": "make", "dangerouslyDisableSandbox": True}, "OUTSIDE the sandbox"),
        ("Edit", {"file_path": "a", "old_string": "x", "new_string": "y\nz"}, "+ y\n+ z"),
        (
            "Write",
            {"file_path": "a", "content": "key = ghp_" + "a1B2" * 9},
            "secret in it is masked",
        ),
        ("ExitPlanMode", {"plan": "# Plan\nShip it"}, "# Plan\nShip it"),
    ],
)
def test_the_card_says_what_a_yes_allows(office, session, tool, given, shown):
    hook = session.asks(given, tool)
    card = session.card()
    assert shown in card["summary"] + card["effect"]
    assert "a1B2a1B2" not in office.journal(session.run).read_text()
    office.ok("approve", card["id"])
    assert decision_of(hook)["behavior"] == "allow"


def test_what_is_too_long_to_show_cannot_be_approved(session):
    assert decision_of(session.asks({"file_path": "a", "content": "x\n" * 9000}, "Write")) is None
    assert "too long" in told(session.status())


def send(office, runtime, event, **fields):
    payload = {"session_id": "c1", "cwd": str(office.root), "hook_event_name": event, **fields}
    return answer(runtime, str(office.root), json.dumps(payload).encode())


def only_run(office):
    [run] = office.ok("status", "--json").json["runs"]
    return run


@pytest.mark.parametrize(
    ("ending", "why"),
    [("absent", "own dialog now"), ("leaves", "own dialog now"), ("late", "over")],
)
def test_a_hidden_dialog_waits_only_briefly_for_a_boss_who_is_there(office, ending, why):
    place, call = office.workspace().place, {"tool_name": "Bash", "tool_input": {"command": "make"}}
    office.write(".oversight/config.toml", f"[requests]\nhold = {1 if ending == 'late' else 60}\n")
    send(office, "codex", "PreToolUse", **call)
    mark_attended(place, ending != "absent")
    with boss_at_the_desk(office), ThreadPoolExecutor() as pool:
        hook = pool.submit(send, office, "codex", "PermissionRequest", **call)
        if ending == "leaves":
            until(lambda: only_run(office)["requests"])
            mark_attended(place, False)
            mark_attended(place, True)
        assert hook.result() == ("", "", 0)
    assert why in told(only_run(office))


def test_prompts_that_no_hook_can_answer_are_shown_and_do_not_pile_up(office):
    details = {"type": "exec", "command": "make \x1b[2J"}
    with boss_at_the_desk(office):
        for _ in range(15):
            send(office, "gemini-cli", "BeforeModel")
            fields = {"notification_type": "ToolPermission", "details": details}
            assert send(office, "gemini-cli", "Notification", **fields) == ("", "", 0)
    run = only_run(office)
    assert "Gemini CLI lets no hook answer" in told(run)
    assert "make" in (text := office.ok("status", run["id"]).out)
    assert "\x1b[2J" not in text
    assert len(office.workspace().run(run["id"]).read()["prompts"]) < 15


def test_doctor_knows_a_hook_with_less_time(office):
    office.ok("connect", "claude-code")
    assert "leave the card early" not in office.cli("doctor").out
    path = office.root / ".claude/settings.local.json"
    settings = json.loads(path.read_text())
    settings["hooks"]["PermissionRequest"][0]["hooks"][0]["timeout"] = 60
    path.write_text(json.dumps(settings))
    assert "leave the card early" in " ".join(office.cli("doctor").out.split())
