"""Whatever is in the other files that we read, the result is a value or one of our errors."""

import contextlib
import json
import tomllib
from pathlib import Path

import pytest

from oversight.api.hook import answer
from oversight.api.workspaces import desk_at
from oversight.core.errors import OversightError
from oversight.engine.pipelines import load_pipeline, pipeline_paths
from oversight.engine.setup import initialise
from oversight.engine.workspace import Workspace
from oversight.runtimes.importing.importer import import_folder
from oversight.store.config.policies import load_policy
from oversight.store.config.settings import load_settings
from oversight.store.folders import bundled, config_folder
from oversight.store.journals.markers import markers_folder
from oversight.store.signing import keys, sshsig
from oversight.store.signing.signers import Signers, signers_path
from oversight.ui.theme.colours import load_themes, rich_style, textual_theme
from oversight.views.lookup import find_run
from oversight.views.records.check import check_run
from oversight.views.records.report import report_of
from tests.records.fuzzing import damaged_bytes, damaged_json, damaged_toml, rounds
from tests.runtimes import transcripts as t
from tests.session import Session

ours = contextlib.suppress(OversightError)


def damaging(path, count, *, sound=None):
    """Leave the file damaged in another way for each turn of the caller's loop."""
    path = Path(path)
    sound = sound or path.read_bytes()
    path.parent.mkdir(parents=True, exist_ok=True)
    for chance in rounds(count, path.suffix):
        if path.suffix == ".toml":
            path.write_bytes(damaged_toml(sound, tomllib.loads(sound.decode()), chance))
        elif sound[:1] in b"[{":
            path.write_bytes(damaged_json(json.loads(sound), chance))
        else:
            path.write_bytes(damaged_bytes(sound, chance))
        yield chance
    path.write_bytes(sound)


def shown(office):
    return [(run.id, run.state, run.stage) for run in desk_at(str(office.root)).view().runs]


def test_caches_change_no_result(office, monkeypatch):
    monkeypatch.setattr("oversight.store.config.prices._schedules", {})  # as in a fresh process
    office.start(at="draft")
    session = Session(office)
    session.respond(100)
    session.call("ls")
    desk = desk_at(str(office.root))
    desk.snooze(desk.view().runs[0])
    expected, state = shown(office), Path(markers_folder()).parent
    caches = [p for p in sorted(state.rglob("*")) if p.is_file() and p.stat().st_size]
    assert {"checkpoints", "witnessed"} <= {path.parent.name for path in caches}
    assert any("prices" in str(path.relative_to(state)) for path in caches)
    for path in (path for path in caches if path.parent.name != "witnessed"):
        for _ in damaging(path, 6):
            assert shown(office) == expected
    for _ in damaging(next(p for p in caches if p.parent.name == "witnessed"), 40):
        with ours:
            office.workspace().run("R1").read()


def test_decision_files_are_reported_and_never_obeyed(office):
    office.start()
    office.ok("halt", "R1")
    workspace, folder = office.workspace(), office.journal().parent / "decisions"
    for path in sorted(folder.iterdir()):
        sound = path.read_bytes()
        for _ in damaging(path, 15):
            problems = check_run(workspace.open("R1"), workspace.deps).problems
            assert bool(problems) == (path.read_bytes() != sound)
    for name in ("².json", "٣.json", "-1.json", "9" * 240 + ".json", "1.x.json", "\udcff.json"):
        (folder / name).write_text("{}")
    assert (office.status()["state"], office.cli("check").code) == ("halted", 1)


def test_signatures_signers_and_keys(office):
    signature = keys.load_key(None)("yes")
    key = sshsig.verify(b"yes", signature)
    for chance in rounds(300, "signature"):
        damaged = damaged_bytes(signature.encode(), chance).decode(errors="surrogateescape")
        assert sshsig.verify(b"yes", damaged) in (None, key)
        assert Signers().signer_of("no", damaged) is None
    for _ in damaging(signers_path(), 200):
        assert Signers().signer_of("no", signature) is None
        Signers().signer_of("yes", signature)
    for _ in damaging(keys.key_path(), 100):
        with ours:
            keys.load_key(None)("yes")
    borrowed = json.dumps({"public": sshsig.key_text(key), "file": keys.key_path()}).encode()
    for _ in damaging(keys.external_key_path(), 100, sound=borrowed):
        assert keys.key_state() in ("ready", "missing", "locked")


def test_a_marker_halts_whatever_it_holds(office):
    office.start(pipeline="session")
    journal, before = office.journal(), office.journal().read_bytes()
    office.ok("halt", "R1")
    (marker,) = Path(markers_folder()).iterdir()
    witness = Path(office.workspace().run("R1").ledger.memory.witness)
    for _ in damaging(marker, 100):
        journal.write_bytes(before)
        witness.unlink(missing_ok=True)
        run = office.workspace().run("R1")
        assert run.read()["halt"]
        with run.changing() as state:
            assert state["halt"]
        assert journal.read_bytes().count(b"\n") == 2


def test_settings_and_policies(office):
    sound = Path(bundled("config.toml")).read_bytes().replace(b"= []", b'= ["a.b"]')
    path = office.root / ".oversight/config.toml"
    for _ in damaging(path, 150, sound=sound):
        with ours:
            load_settings(str(office.root))
        with ours:
            load_policy(str(path))


@pytest.mark.parametrize("name", sorted(pipeline_paths()))
def test_a_pipeline_is_refused_or_works(office, name):
    sound, path = Path(pipeline_paths()[name]).read_bytes(), office.root / "p.toml"
    for number, _ in enumerate(damaging(path, 40, sound=sound)):
        with ours:
            run = office.workspace().start(f"R{number}", load_pipeline(str(path)))
            report_of(find_run(str(office.root), run.id, ()))


def test_a_broken_theme_leaves_the_others():
    sound = Path(bundled("themes/dark.toml")).read_bytes()
    for _ in damaging(Path(config_folder(), "themes/mine.toml"), 100, sound=sound):
        themes, problems = load_themes()
        assert ("dark" in themes, "mine" in themes) == (True, not problems)
        for colours in themes.values():
            textual_theme(colours), rich_style(colours, "tint bad")


def _payloads(runtime, root):
    if runtime == "openclaw":
        event = {"toolName": "exec", "params": {"command": "git push"}, "prompt": "Hi"}
        about = {"event": event, "ctx": {"agentId": "a"}, "where": {"session": "s", "cwd": root}}
        hooks = ("before_tool_call", "after_tool_call", "before_agent_run", "agent_end")
        return [{"hook": hook, **about} for hook in hooks]
    is_gemini = runtime == "gemini-cli"
    about = {"session_id": "s", "cwd": root, "transcript_path": f"{root}/t.jsonl", "prompt": "Hi"}
    about |= {"tool_name": "run_shell_command" if is_gemini else "Bash", "tool_use_id": "1"}
    about |= {"tool_input": {"command": "git push"}, "tool_response": {}, "agent_id": "a"}
    events = ("PreToolUse", "PostToolUse", "UserPromptSubmit", "SubagentStart", "Stop")
    if is_gemini:
        events = ("BeforeTool", "AfterTool", "BeforeAgent", "BeforeModel", "AfterAgent")
    return [{"hook_event_name": event, **about} for event in events]


@pytest.mark.parametrize("runtime", ["claude-code", "codex", "gemini-cli", "openclaw"])
def test_a_hook_always_answers_and_keeps_the_journal_sound(office, runtime):
    office.write(".oversight/config.toml", "[requests]\nnotify = false")
    payloads = _payloads(runtime, str(office.root))
    for chance in rounds(60, runtime):
        given = damaged_json(chance.choice(payloads), chance)
        out, _, status = answer(runtime, str(office.root), given)
        assert status in (0, 1, 2)
        assert status != 1 or b"PreToolUse" not in given  # a runtime would let that call run
        assert not out or isinstance(json.loads(out), dict)
    assert office.ok("status", "--json").json["runs"]
    office.ok("check")


_PUSH = {"command": "git push"}
_TRANSCRIPTS = {
    "claude-code": [t.claude_prompt(0, "Hi"), t.claude_response(1, run="ls"), t.claude_response(2)],
    "codex": [
        t.codex_line(0, "session_meta", id="root", session_id="root", cwd="/shop"),
        t.codex_item(1, "root", type="UserMessage", id="u", content=[{"text": "Hi"}]),
        t.codex_item(2, "root", type="CommandExecution", id="c", command=["sh", "-lc", "ls"]),
        t.codex_item(3, "root", type="FileChange", id="f", changes={"/a": {"type": "delete"}}),
        t.codex_response(4, "root"),
    ],
    "gemini-cli": [
        {"sessionId": "s", "projectHash": "p", "startTime": t.stamp(0), "kind": "main"},
        {"type": "user", "id": "u", "timestamp": t.stamp(0), "content": [{"text": "Hi"}]},
        t.gemini_response(1, toolCalls=[{"id": "c", "name": "run_shell_command", "args": _PUSH}]),
    ],
    "openclaw": [
        t.claw_message(0, role="user", content="Hi"),
        t.claw_response(1, content=[{"type": "toolCall", "name": "exec", "arguments": _PUSH}]),
        t.claw_spawn(2, "agent:main:subagent:x"),
    ],
}


@pytest.mark.parametrize("runtime", _TRANSCRIPTS)
def test_a_transcript_is_imported_or_its_damage_named(tmp_path, runtime):
    imported = 0
    for number, chance in enumerate(rounds(40, runtime)):
        lines = [json.dumps(record).encode() for record in _TRANSCRIPTS[runtime]]
        at = chance.randrange(len(lines))
        lines[at] = damaged_json(_TRANSCRIPTS[runtime][at], chance)
        workspace = Workspace(str(tmp_path / str(number)))
        initialise(workspace)
        past = Path(workspace.root, "past")
        name = {"codex": "rollout-time-root", "gemini-cli": "chats/session-s"}.get(runtime, "s")
        path = t.append(past / f"{name}.jsonl", *(line + b"\n" for line in lines))
        if runtime == "openclaw":
            path.unlink()
            database = t.ClawDatabase(past)
            database.open("agent:main:main", "s")
            for seq, line in enumerate(lines, 1):
                text = line.decode(errors="replace")
                database.run("INSERT INTO transcript_events VALUES ('s', ?, ?, NULL)", seq, text)
            path = database.path
        with ours:
            t.Reader(runtime, "root" if runtime == "codex" else "s", path).read()
        with ours:
            for run in import_folder(workspace, runtime, str(past)).imported:
                imported += 1
                assert not check_run(workspace.open(run.run), workspace.deps).problems
    assert imported > 20
