"""`service`, against stand-ins for the system's managers, and the `watch` that it keeps running."""

import os
import plistlib
import shutil
import subprocess
import sys
from contextlib import contextmanager

import pytest

from oversight.api.desks.workspace import WorkspaceDesk
from oversight.api.service.launchd import plist_bytes
from oversight.api.service.manager import Job
from oversight.api.service.systemd import unit_text
from oversight.api.workspaces import desk_for
from oversight.notify.notices import Notice, Notices, notices_in, unannounced
from oversight.notify.sender import Outbox
from oversight.store.user_state.presence import EVERYWHERE, is_watched
from oversight.views.model import Alarm
from tests.link.far import Far, listed
from tests.session import Session, boss_at_the_desk, until
from tests.support import Office

ANALYZE = shutil.which("systemd-analyze")
TOKEN = "ghp_" + "a1B2" * 9
ODD = ["plain", "a b", "100%h $HOME ${x}", 'it\'s "so" \\n;', "中文"]
# Each keeps its state as files beside itself.
STAND_INS = {
    "systemctl": """case $2 in
        restart) [ -e masked ] && { echo Unit is masked. >&2; exit 1; }; echo on >running;;
        stop) : >running;; is-active) [ -s running ];; esac""",
    "loginctl": """case $1 in
        show-user) [ -e linger ] && echo Linger=yes || echo Linger=no;;
        *) [ ! -e denied ] && : >linger;; esac""",
    "launchctl": """case $1:$2 in
        bootstrap:*) [ ! -s running ] && echo on >running;;
        bootout:*) [ -s running ] && : >running;;
        print:gui/*/*) [ -s running ] && echo 'state = running';; esac""",
    "notify-send": 'echo "$3 | $4" >>shown',
}


@pytest.fixture
def system(office, tmp_path, monkeypatch):
    """Leaves only the named programs on the PATH, and gives their folder."""
    folder = tmp_path / "bin"
    folder.mkdir()

    def having(*names):
        for name in names:
            script = f'#!/bin/sh\ncd {folder}\necho {name} "$@" >>calls\n{STAND_INS[name]}\n'
            (folder / name).write_text(script)
            (folder / name).chmod(0o755)
        monkeypatch.setenv("PATH", str(folder))
        return folder

    return having


@pytest.fixture
def shown(system, monkeypatch):
    if sys.platform == "darwin":
        pytest.skip("it would notify the real desktop")
    file = system("notify-send") / "shown"
    monkeypatch.setenv("DISPLAY", ":99")
    monkeypatch.delenv("SSH_CONNECTION", raising=False)
    file.touch()
    return lambda: file.read_text().splitlines()


def service(office, verb):
    return office.ok("service", verb, "--json").json


def doctors(office):
    checks = office.cli("doctor", "--json").json["checks"]
    return next(check["level"] for check in checks if check["name"] == "service")


@pytest.mark.parametrize("programs", [("systemctl", "loginctl"), ("launchctl",)])
def test_its_whole_life(office, system, monkeypatch, programs):
    folder = system(*programs)
    for name in ("GITHUB_TOKEN", "SSH_AUTH_SOCK", "HTTPS_PROXY", "OVERSIGHT_ROLE"):
        monkeypatch.setenv(name, "hunter2")
    monkeypatch.setenv("CODEX_HOME", "/srv/codex")
    assert (service(office, "status")["installed"], doctors(office)) == (False, "note")
    service(office, "install")
    facts = service(office, "install")
    assert (facts["running"], doctors(office)) == (True, "ok")
    assert facts["survives_logout"] == (facts["manager"] == "systemd")
    with open(facts["file"]) as file:
        text = file.read()
    assert "hunter2" not in text
    assert all(word in text for word in ("/srv/codex", os.environ["XDG_STATE_HOME"], str(folder)))
    (folder / "running").write_text("")
    assert doctors(office) == "fault"
    (folder / "running").write_text("on")
    gone = service(office, "uninstall")
    assert (gone["removed"], gone["running"], os.path.exists(facts["file"])) == (True, False, False)
    assert not service(office, "uninstall")["removed"]


def test_a_manager_that_is_out_of_reach_is_not_taken_for_none(office, system):
    folder = system("systemctl", "loginctl")
    service(office, "install")
    (folder / "systemctl").write_text("#!/bin/sh\nexit 1\n")
    assert "does not answer" in office.ok("service", "status").out
    assert "may run until" in office.ok("service", "uninstall").err


def test_it_says_what_the_system_refused(office, system):
    folder = system("systemctl", "loginctl")
    (folder / "denied").touch()
    assert "stop when you log out" in office.ok("service", "install").out
    assert not service(office, "status")["survives_logout"]
    (folder / "masked").touch()
    failed = office.cli("service", "install", "--json")
    assert "Unit is masked" in failed.json["error"]


def test_with_no_manager_it_says_what_to_run(office, system, home):
    system()
    failed = office.cli("service", "install", "--json")
    assert "oversight watch --everywhere" in failed.json["error"]
    assert failed.json["error"].endswith(" 2>&1 | cat'")  # so that tmux gives it no terminal
    assert not (home / "config/systemd").exists()


@pytest.mark.skipif(not ANALYZE, reason="systemd is not installed")
@pytest.mark.parametrize("name", ODD)
def test_systemd_accepts_the_unit_and_reads_odd_paths_back(tmp_path, name):
    program, unit = tmp_path / name / "oversight", tmp_path / "oversight.service"
    program.parent.mkdir()
    program.symlink_to(sys.executable)
    unit.write_text(unit_text(Job([str(program), "watch"], {"XDG_STATE_HOME": f"/{name}"})))

    def verify(**more):
        env = os.environ | {"XDG_RUNTIME_DIR": str(tmp_path)} | more
        words = [ANALYZE, "verify", "--user", "--man=no", unit]
        return subprocess.run(words, env=env, capture_output=True, text=True, check=True)

    assert "oversight.service" not in verify().stderr
    assert f"Environment: XDG_STATE_HOME=/{name}\n" in verify(SYSTEMD_LOG_LEVEL="debug").stdout


@pytest.mark.parametrize("name", [*ODD, "<a>&"])
def test_plistlib_reads_the_launchd_file(name):
    job = Job([f"/{name}/oversight", "watch"], {"PATH": name})
    read = plistlib.loads(plist_bytes(job))
    assert (read["ProgramArguments"], read["EnvironmentVariables"]) == job
    assert read["KeepAlive"] is read["RunAtLoad"] is True


@pytest.mark.parametrize(
    ("command", "verdict"),
    [
        ("oversight service uninstall", "deny"),
        ("systemctl --user stop oversight", "deny"),
        ("systemctl disable --now --user oversight.service", "deny"),
        ("systemctl --user kill 'over*'", "deny"),
        ("launchctl bootout gui/$(id -u)/local.oversight.watch", "deny"),
        ("launchctl unload ~/Library/LaunchAgents/local.oversight.watch.plist", "deny"),
        ("rm ~/.config/systemd/user/default.target.wants/oversight.service", "deny"),
        ("echo x > ~/.config/systemd/user/oversight.service.d/mine.conf", "deny"),
        ("sed -i s/a/b/ ~/Library/LaunchAgents/local.oversight.watch.plist", "deny"),
        ("loginctl disable-linger", "ask"),
        ("systemctl --user exit", "ask"),
        ("systemctl --user status oversight", "allow"),
        ("systemctl --user restart shop", "allow"),
    ],
)
def test_an_agent_cannot_stop_it(office, command, verdict):
    assert office.cli("explain", "--json", "--", command).json["verdict"] == verdict


@contextmanager
def running(log):
    log.parent.mkdir(parents=True, exist_ok=True)
    words = [sys.executable, "-m", "oversight", "watch", "--everywhere"]
    with open(log, "ab") as out:
        watch = subprocess.Popen(words, stdout=out, stderr=out, cwd=os.environ["HOME"])
    try:
        until(lambda: is_watched(EVERYWHERE))
        yield watch
        assert watch.poll() is None, log.read_text()
    finally:
        watch.kill()
        watch.wait()


def test_it_outlasts_no_workspace_bad_settings_and_a_vanished_one(tmp_path, home):
    log, settings = home / "Library/Logs/oversight.log", home / "config/oversight/config.toml"
    for file, text in ((settings, "[requests"), (log, "old\n" * 300_000)):
        file.parent.mkdir(parents=True)
        file.write_text(text)
    with running(log):
        settings.write_text("")
        first = Office(tmp_path / "first")
        until(lambda: str(first.root) in log.read_text())
        shutil.rmtree(first.root)
        second = Office(tmp_path / "second")
        second.start()
        second.ask(text=f"post with {TOKEN}")
        until(lambda: "post with" in log.read_text())
        settings.write_text('language = "zh"')
        third = Office(tmp_path / "third")  # which the next look at the settings brings into view
        until(lambda: str(third.root) in log.read_text())
        second.ask(text="and more")
        until(lambda: "需要你" in log.read_text())
    assert not first.root.exists()
    assert TOKEN not in log.read_text()
    assert "old\n" not in log.read_text()
    assert log.with_suffix(".log.1").stat().st_size == 1_200_000


def test_a_restart_repeats_nothing_and_misses_nothing(office, shown, tmp_path):
    Session(office).call("git push origin by-the-hook")
    office.start()
    with running(tmp_path / "log"), running(tmp_path / "log"):
        office.ask(text="with two")
        until(lambda: (tmp_path / "log").read_text().count("with two") == 2 and shown()[1:])
    office.ask(text="with none")
    with running(tmp_path / "log"):
        until(lambda: any("with none" in line for line in shown()))
    hooks, *others = shown()
    assert "“Fix the login” needs you (external) | git push origin by-the-hook" in hooks
    assert [line.rpartition(" | ")[2] for line in others] == ["with two", "with none"]
    assert not any("more" in line for line in shown())


def test_a_desk_of_one_and_a_desk_of_all_share_what_is_shown(office, shown, monkeypatch):
    office.start()
    one, every = WorkspaceDesk(str(office.root)), desk_for(None, everywhere=True)
    first, second, remote = Notices(), Notices(), Notices()
    for notices, desk in ((first, one), (second, every), (remote, one)):
        notices.new_in(desk.view())
    office.ask(text="early")
    assert unannounced(first.new_in(WorkspaceDesk(str(office.root)).view())).body == "early"
    office.ask(text="late")
    left = unannounced(second.new_in(desk_for(None, everywhere=True).view()))
    assert (left.body, left.parts) == ("late", ())
    assert not unannounced(first.new_in(view := WorkspaceDesk(str(office.root)).view()))
    monkeypatch.setenv("SSH_CONNECTION", "another screen")
    assert len(unannounced(remote.new_in(view)).parts) == 2


def test_a_linked_machines_request_names_its_task_once(office, shown, tmp_path):
    far = Far(tmp_path, "server")
    far.start("R1", "--title", "Ship the docs")
    listed(far.name, ("/usr/bin/env", *far.end[1:]))
    with running(tmp_path / "log"), running(tmp_path / "log"):
        far.ask(text="publish them")
        until(lambda: (tmp_path / "log").read_text().count("publish them") == 2 and shown())
    assert shown() == ["oversight server:app: “Ship the docs” needs you (external) | publish them"]


def test_an_alarm_that_comes_back_is_shown_again(office):
    quiet = WorkspaceDesk(str(office.root)).view()
    alarmed = quiet._replace(alarms=(Alarm("stall", "It is quiet.", "*/stall/1"),))

    def times_shown(*views):
        notices = Notices(catches_up=True)
        return sum(bool(unannounced(n)) for n in map(notices.new_in, views) if n)

    assert times_shown(alarmed, quiet, alarmed) == 2
    assert times_shown(alarmed) == 0


def test_a_desk_that_lags_sends_nothing_again(tmp_path):
    sent, both = [], {name: Notice(name, "") for name in "ab"}
    quick, slow = (Outbox(str(tmp_path / "outbox"), sent.extend, 0, 0) for _ in range(2))
    quick.deliver({"a": both["a"]}, 100)
    slow.deliver({"b": both["b"]}, 101)
    for now, outbox in enumerate((slow, quick), 102):
        outbox.deliver(both, now)
    assert sent == [*both.values()]


def test_the_task_is_masked_bounded_and_inert(office):
    session = Session(office, prompt=f"Use {TOKEN} \x1b]9;x " + "and more " * 40)
    with boss_at_the_desk(office):
        office.write(".oversight/config.toml", "[requests]\nhold = 0\n")
        session.call("git push")
    view = WorkspaceDesk(str(office.root)).view()
    [told], [bare] = (notices_in(view, details=d).values() for d in (True, False))
    assert told.title.startswith("oversight shop-api: “Use ••••")
    assert told.title.isprintable()
    assert len(told.title) < 120
    assert bare.title == f"oversight shop-api: {session.run} needs you (external)"
