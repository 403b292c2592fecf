"""Every screen, command and record, in a language that changes each letter of ours.

Whatever is still ASCII was either given by somebody else, or not translated. A failure lists each
such line, with the English «marked» and what was translated in CAPITALS.
"""

import re
import subprocess
import threading
import time
import unicodedata

import pytest

from oversight.api.desks.workspace import WorkspaceDesk
from oversight.demo.coach import Coach
from oversight.demo.stage import staged_team
from oversight.i18n.language import PSEUDO, follow_setting
from oversight.i18n.translation import tr
from tests.asking import DATABASE, EXTRAS, Asking, decision_of
from tests.guard.corpus import FOLDER, Bench, sections
from tests.harness.shop import TERMS, Shop
from tests.hearing.court import Court
from tests.hearing.script import SHORTEST
from tests.hooked import git
from tests.ladder.conftest import fake  # noqa: F401
from tests.ladder.speeches import SPEECHES
from tests.ladder.test_last_gate import skill  # noqa: F401
from tests.language.catalogues import PACKAGE, read
from tests.language.screens import OF_A_RUN, OF_THE_DESK, tour
from tests.session import Session, boss_at_the_desk
from tests.support import Office
from tests.ui.driver import Boss, QuietDesk
from tests.undo.support import POEM, Project, edited

# Each would be changed by a translation that read its arguments.
FILE, PLACE, TITLE, NOTE = "report to board.pdf", "drafts, done", "No requests", "Halt every run"
UPLOAD = f'curl -T "{FILE}" https://partner.example/up'
HOSTILE = (FILE, PLACE, TITLE, NOTE)

# The dialogs that need a scene of their own.
OF_TURNS = {"UndoPreview", "Editor", "DiffViewer", "SpendScreen"}
OF_QUESTIONS = {"Options", "OwnWords"}

_TO_TYPE = re.compile(
    r"`[^`]*`|oversight [a-z{\[-].*|<!--.*|\]\([^)]*\)|--[\w-]+|ctrl\+\w"
    r"|Claude Code|Gemini CLI|[\w.-]*/\S*"
)
_PHRASE = re.compile(r"(?<![\w.-])[A-Za-z][a-z']*(?:,? [a-z]{2,}(?![\w-]|\.\w))+")
_HEADING = re.compile(r"(?<![\w.-])[A-Z][a-z]{2,}(?![\w-]|\.\w)")


class Reader:
    """Collects all that is shown, and all that was given to be shown."""

    def __init__(self, monkeypatch):
        self._monkeypatch = monkeypatch
        self.shown = []
        # Instructions for agents are translated as whole files.
        files = (*PACKAGE.rglob("*.md"), *PACKAGE.rglob("*.case.json"))
        self.theirs = [*HOSTILE, UPLOAD, "Done.", *(path.read_text() for path in files)]
        self.speak(PSEUDO)
        self._cli = cli = Office.cli

        def recorded(office, *words):
            result = cli(office, *words)
            self.theirs += (w for w in map(str, words) if " " in w or w.istitle())
            if "--json" not in words:
                self.shown.append((" ".join(map(str, words[:2])), result.out + result.err))
            return result

        monkeypatch.setattr(Office, "cli", recorded)

    def speak(self, code):
        self._monkeypatch.setenv("OVERSIGHT_LANGUAGE", code)
        follow_setting(None)

    def commands(self, office, run):
        """Each command that only reads, which must show every argument that it does in English."""
        of_the_run = ("status R", "log R", "report R", "brief R", "diff R", "undo R")
        for line in ("status", *of_the_run, "check", "grant list", "usage"):
            words = line.replace("R", run).split()
            self.speak("en")
            english = self._cli(office, *words).out
            self.speak(PSEUDO)
            shown = office.cli(*words).out
            assert [a for a in HOSTILE if shown.count(a) < english.count(a)] == [], shown

    def screens(self, office, *walks, run=None, showing=(), coach=None):
        """Gives the names of the classes of the screens that were seen."""
        classes = set()

        async def journey(boss):
            if run:
                boss.board.live.select(next(r.key for r in boss.board.live.runs if r.id == run))
                await boss.wait(1)
            assert [text for text in showing if text not in boss.screen] == [], boss.screen
            async for key, name, text in tour(boss, *walks):
                classes.add(name)
                self.shown.append((f"screen {key}", text))

        Boss(QuietDesk(str(office.root)), coach).plays(journey, (240, 80))
        return classes

    def records(self, paths):
        paths = list(paths)
        assert paths
        self.shown += ((path.name, path.read_text()) for path in paths)

    def assert_all_translated(self):
        assert any(_is_pseudo(letter) for _, text in self.shown for letter in text)
        theirs = " ".join(" ".join(self.theirs).split())
        headings = {str(entry.id).lower() for each in read("zh").values() for entry in each}
        left = {}
        for where, text in self.shown:
            for line in text.splitlines():
                prose = _TO_TYPE.sub("\0", line)
                found = _PHRASE.findall(prose)
                found += (w for w in _HEADING.findall(prose) if w.lower() in headings)
                if fresh := [w for w in found if w not in theirs and w not in left]:
                    marked = re.sub("|".join(map(re.escape, fresh)), r"«\g<0>»", line)
                    left |= dict.fromkeys(fresh, f"[{where}] {_legible(marked)}")
        if left:
            pytest.fail("\n".join(dict.fromkeys(left.values())), pytrace=False)


def _is_pseudo(letter):
    return "\U0001d5a0" <= letter <= "\U0001d5d3"


def _legible(line):
    letters = (unicodedata.normalize("NFKC", c).upper() if _is_pseudo(c) else c for c in line)
    line = re.sub(r"([ ─])\1+", r"\1", "".join(letters)).strip()
    return line[max(0, line.find("«") - 60) :][:180]


@pytest.fixture
def reader(home, monkeypatch):
    return Reader(monkeypatch)


@pytest.fixture
def office(tmp_path, reader):
    return Office(tmp_path / "shop")


@pytest.fixture(params=["commands", "screens"])
def look(request, reader):
    def at(office, run, *walks, coach=None):
        if request.param == "commands":
            reader.commands(office, run)
        else:
            reader.shown = [each for each in reader.shown if each[0].startswith("screen")]
            reader.screens(office, *OF_A_RUN, *walks, run=run, coach=coach)

    return at


def test_the_ministries(reader, office, look):
    run = office.start("PILOT-001", "--pilot", "--title", TITLE, at="execute")
    office.cli("step", run, "verify", "--as", "chancellery")
    office.ok("brief", run, "--as", "works")
    office.write(f"{PLACE}/{FILE}", "x")
    office.ok("fail", run, "--as", "works", "--note", NOTE)
    office.cli("reopen", run)
    look(office, run, "reopen")
    office.recover(run)
    office.ok("reopen", run)
    office.ok("spend", run, "--tokens", "31k")
    look(office, run)
    office.ok("approve", office.status(run)["requests"][0]["id"], "--note", NOTE)
    office.advance(run, to="done")
    reader.records((office.root / "org").glob("PILOT_*.md"))
    look(office, run)
    reader.assert_all_translated()


def test_the_harness(reader, office, look):
    shop = Shop(office)
    reader.theirs.append(str(TERMS))
    shop.define()
    office.ok("contract", "take", "fix")
    shop.write("billing/rates.py", "RATE = 2\n")
    shop.write(f"{PLACE}/{FILE}", "x")
    for _ in range(3):
        office.cli("contract", "scan", "fix")
        office.ok("step", "fix", "execute", "--as", "executor")
        office.cli("contract", "verify", "fix")
        office.cli("contract", "gate", "fix")
    office.ok("contract", "list")
    office.ok("brief", "fix", "--as", "executor")
    reader.records([office.root / "data/harness.md"])
    look(office, "fix")
    reader.assert_all_translated()


def test_a_hearing(reader, office, look):
    court = Court(office).play("debate")
    court.cli("step RUN debate --as clerk")
    court.ok("brief RUN --as clerk")
    court.play()
    look(office, "H1")
    court.answer()
    court.ok("hearing show RUN")
    reader.theirs.append("chat, message, written, notice")  # the words that a reply takes up
    reader.records((office.root / "hearings/H1").glob("*.md"))
    look(office, "H1")
    reader.assert_all_translated()


@pytest.mark.parametrize("is_ours", [True, False])
def test_the_ladder(reader, office, look, fake, skill, is_ours):  # noqa: F811
    reader.theirs += (*SPEECHES, str(SHORTEST), "chat, message, written, notice")
    reader.theirs.append("Delivered.")  # the client's last reply, in its conversation
    candidate = ("--candidate", skill, "--case", skill.parent / "case.json")
    if is_ours:
        fake.at("G5", "holds_our_hearing")
    fake.save()
    office.cli("probe", "claude-code", *(() if is_ours else candidate))
    look(office, run := "probe-claude-code-1")
    office.ok("approve", office.status(run)["requests"][0]["id"], "--note", NOTE)
    office.ok("check")
    # A decision keeps 200 characters of its card, and the sentence that this cuts stays English.
    reader.theirs.append("Did the clerk put words in")
    reader.theirs.append(str(fake.calls()))  # a model's prompts stay in English
    fake.install()
    office.ok("probe")
    look(office, run)
    reader.assert_all_translated()


def test_the_gates_that_do_not_pass(reader, office, fake):  # noqa: F811
    reader.theirs.append(error := "Invalid API key")
    for gate, does, given in (
        ("G4", "holds_speeches", {"speeches": [NOTE, TITLE], "result": "{}"}),
        ("G3", "writes", {"content": NOTE}),
        ("G2", "answers", {"text": NOTE}),
        ("G1", "fails", {"error": NOTE}),
        ("G1", "fails", {"error": error}),
        ("G1", "leaves_no_record", {}),
    ):
        fake.at(gate, does, **given).save()
        assert office.cli("probe", "claude-code").code == 1
    reader.theirs.append(str(fake.calls()))
    fake.program.write_text("#!/nowhere\n")
    office.cli("probe", "claude-code")
    office.cli("probe", "codex")
    assert NOTE in office.ok("log", "probe-claude-code-4").out
    office.ok("probe")
    reader.commands(office, "probe-claude-code-1")
    reader.assert_all_translated()


def test_a_session(reader, office, look):
    agent = Session(office, prompt=TITLE)
    reader.theirs.append("git push origin main")

    def hook(command):
        reader.shown.append(("hook", message := agent.call(command).message))
        return message

    assert FILE in hook(UPLOAD)
    run = agent.status()["id"]
    look(office, run)
    office.ok("deny", agent.request()["id"], "--note", NOTE)
    assert NOTE in hook(UPLOAD)
    assert PLACE in hook(f'rm -rf ~/"{PLACE}"')
    office.ok("approve", agent.request()["id"])
    hook("git push origin main")
    office.ok("grant", "add", agent.request()["id"])
    office.ok("halt", run, "--note", NOTE)
    hook("ls")
    look(office, run, "revoke", "halt_all", "reopen_all")
    reader.assert_all_translated()


def test_the_card_shows_what_was_asked(reader, office):
    Session(office, prompt=TITLE).call(UPLOAD)
    reader.screens(office, "grant", showing=(UPLOAD, TITLE))
    reader.assert_all_translated()


def test_the_screens_of_every_dialog(reader, office, home):
    office.advance(office.start("R1", "--pilot", "--title", TITLE), to="done")
    office.ok(
        "fail", office.start("R2", "--title", TITLE, at="execute"), "--as", "works", "--note", NOTE
    )
    Court(office).play()
    reader.theirs.append("chat, message, written, notice")  # the words that a reply takes up
    agent = Session(office, prompt=TITLE)
    agent.call("git push origin main")
    reader.theirs.append("git push origin main")
    key = home / "config/oversight/boss_key"
    lock = ["ssh-keygen", "-q", "-p", "-a", "1", "-P", "", "-N", "open sesame", "-f", key]
    subprocess.run(lock, check=True, capture_output=True)
    seen = reader.screens(office, "reopen", *OF_THE_DESK, run="R1")
    seen |= reader.screens(office, "override", "palette", run="R2")
    seen |= reader.screens(office, "approve", run="H1")
    seen |= reader.screens(office, "grant", "deny_noted", "palette", run=agent.status()["id"])
    sources = "".join(path.read_text() for path in (PACKAGE / "ui/dialogs").glob("*.py"))
    dialogs = set(re.findall(r"^class (\w+)\((?!NamedTuple)", sources, re.MULTILINE))
    bases = {"Dialog", "ListDialog", "Preview"}
    of_teams = {"TeamDialog", "LaunchPreview", "RoleMessage"}  # pictured in ui/test_team_looks.py
    assert seen | of_teams | OF_TURNS | OF_QUESTIONS == dialogs - bases | {"Board"}
    reader.assert_all_translated()


@pytest.fixture
def project(reader, office):
    """A session whose last turn changed files, with a conversation and a cost."""
    project = Project(office)
    agent = project.session
    reader.theirs += ("Fix the login", "Go on", "Begin")
    reader.theirs += (f"A {PLACE}", f"D {PLACE}")  # git's letter stands beside a file's name
    agent.transcribe(type="user", message={"role": "user", "content": TITLE})
    reply = {"role": "assistant", "content": [{"type": "text", "text": NOTE}]}
    agent.transcribe(type="assistant", message=reply)
    agent.respond(90_000)
    agent.respond(1_000, model="unpriced-1")
    project.turn({"poem.txt": edited(POEM, l3=NOTE), f"{PLACE}/{FILE}": "x\n", "a.bin": "\0"})
    return project


def test_what_is_printed_of_turns_messages_and_spend(reader, office, project):
    agent, run = project.session, project.run
    assert FILE in office.ok("diff", run, "--turn", "2").out
    assert FILE in project.undo("--yes").out
    reader.commands(office, run)
    project.undo("--redo", "--yes")
    project.write("poem.txt", edited(POEM, l3=TITLE))
    assert office.cli("undo", run, "--yes").code == 3
    office.cli("diff", run, "--turn", "9")
    office.ok("say", run, NOTE)
    office.cli("say", run, "")
    reader.shown.append(("hook", told := agent.prompt(TITLE).message))
    assert NOTE in told
    agent.call(UPLOAD)
    assert FILE in office.ok("status", run).out
    office.ok("approve", agent.request()["id"], "--instead", f"{UPLOAD}2")
    agent.call("git push origin feat/x")
    reader.theirs.append("git push origin")
    office.ok("grant", "add", agent.request()["id"], "--always")
    for by in ("week", "project", "model", "runtime"):
        office.ok("usage", "--by", by, "--since", "7d")
    office.cli("usage", "--since", "soon")
    office.cli("import")
    office.write(".oversight/config.toml", "[budget]\ntokens_per_day = 1000\n")
    reader.shown.append(("hook", agent.call("ls").message))
    reader.commands(office, run)
    reader.assert_all_translated()


def test_the_dialogs_of_a_turn_and_of_spend(reader, office, project):
    walks = ("7 previous_turn", "6 fold pick_agent", "undo down", "say", "spend tab enter p")
    seen = reader.screens(office, "next_unread", *walks, run=project.run)
    git(office.root, "remote", "add", "origin", "https://git.example/shop.git")
    git(office.root, "commit", "-am", TITLE)
    project.session.prompt(TITLE)
    project.session.call("git push origin HEAD")
    reader.theirs.append("git push origin HEAD")
    seen |= reader.screens(office, "full_diff", "edit", "grant down down", run=project.run)
    assert seen >= OF_TURNS
    for key, text in (("6", NOTE), ("7", FILE), ("undo", FILE), ("full_diff", "poem.txt")):
        assert any(text in shown for where, shown in reader.shown if where == f"screen {key}"), key
    reader.assert_all_translated()


def test_the_dialogs_of_a_question(reader, office, monkeypatch):
    for name in ("CLAUDE_CODE_ENTRYPOINT", "CLAUDE_CODE_SESSION_ATTENDED", "CLAUDE_PID"):
        monkeypatch.delenv(name, raising=False)
    reader.theirs.append(str(questions := [DATABASE, EXTRAS]))
    with boss_at_the_desk(office):
        agent = Asking(office, prompt=TITLE)
        hook = agent.asks({"questions": questions}, "AskUserQuestion")
        card = agent.card()["id"]
        seen = reader.screens(office, "approve … 3 …", "approve … 1 … 2", run=agent.run)
        office.ok("status", agent.run)
        office.cli("approve", card)
        office.ok("approve", card, "--answer", NOTE, "--answer", "1,3")
        assert NOTE in decision_of(hook)["updatedInput"]["answers"].values()
    office.ok("log", agent.run)
    assert seen >= OF_QUESTIONS
    reader.assert_all_translated()


def test_an_empty_dashboard(reader, office):
    reader.screens(office, *OF_THE_DESK, "approve", "theme", "bell")
    reader.assert_all_translated()


def test_the_demo(reader, look):
    scripts = (path for path in (PACKAGE / "demo").glob("*.py") if path.stem != "coach")
    reader.theirs += (path.read_text() for path in scripts)
    # A conversation sets each command beside its tool's name.
    reader.theirs += (
        "Bash python",
        "Bash pytest",
        "Bash make build",
        "Bash git commit",
        "Bash git push",
    )
    with staged_team(None) as root:
        stop, give_up = threading.Event(), time.monotonic() + 120
        for view in WorkspaceDesk(root).follow(stop):
            if len(view.runs) == 6 and any(run.requests for run in view.runs):
                break
            assert time.monotonic() < give_up
        stop.set()
        for run in view.runs:
            look(Office(root, init=False), run.id, coach=Coach())
    reader.assert_all_translated()


def test_the_other_commands(reader, office, tmp_path):
    run = office.start("R1", "--title", TITLE, at="execute")
    office.cli("ask", run, "--as", "works", "--reason", "external", NOTE)
    for words in (
        *(("explain", "--", UPLOAD), ("doctor",), ("key", "show"), ("prune",), ("status", "gone")),
        *(("connect", "claude-code"), ("disconnect", "claude-code"), ("halt", "--all")),
        *(("reopen", "--all"), ("rollback", run, "--as", "justice"), ("probe", "show")),
        *(("export", run, "--to", tmp_path / "r"), ("check", tmp_path / "r"), ("close", run)),
        *(("import", tmp_path / FILE), ("statsu",), ("step", run, "draft"), ("status", "--nope")),
    ):
        office.cli(*words)
    reader.assert_all_translated()


def test_the_help_of_every_command(reader, office, monkeypatch):
    monkeypatch.setenv("COLUMNS", "300")
    waiting, seen = [()], 0
    for words in waiting:
        reader.speak("en")
        english = reader._cli(office, *words, "--help").out
        listed = re.findall(r"^ {2,4}([a-z][a-z-]+)(?:  |$)", english, re.MULTILINE)
        named = ((*words, name) for name in dict.fromkeys(listed) if len(words) < 2)
        waiting += (w for w in named if " ".join(w) in reader._cli(office, *w, "--help").out)
        reader.speak(PSEUDO)
        seen += office.cli(*words, "--help").code == 0
    assert seen > 43
    reader.assert_all_translated()


def test_what_the_guard_says_of_each_command(reader, tmp_path):
    bench = Bench(tmp_path)
    groups = (group for path in FOLDER.glob("*.txt") for group in sections(path).values())
    for command in (each for group in groups for each in group):
        said = tr(bench.shell(command).why)
        reader.theirs += (w for w in _PHRASE.findall(said) if all(x in command for x in w.split()))
        reader.shown.append((command[:40], said))
    reader.assert_all_translated()
