"""`connect openclaw` changes only what is ours in the user's one config file."""

import json
import os
from pathlib import Path

import pytest

from oversight.runtimes.openclaw.json5_settings import Json5Settings
from tests.support import Office

BY_HAND = """\
// Mine. Don't "tidy" it: { , }
{
  gateway: { port: 0x4965, note: 'it\\'s "fine" // really', ratio: .5, far: +Infinity, },
  agents: {
    defaults: { workspace: '~/elsewhere' /* for now */ }
  },
  'plugins': {
    allow: ['browser'], // only this one
    entries: { $mine: { enabled: true } }
  },
}
"""


@pytest.fixture
def config(home, monkeypatch):
    for name in [name for name in os.environ if name.startswith("OPENCLAW_")]:
        monkeypatch.delenv(name)
    (home / ".openclaw").mkdir()
    return home / ".openclaw/openclaw.json"


def read(config):
    return Json5Settings(str(config)).data


def roots(config):
    workspaces = read(config)["plugins"]["entries"]["oversight"]["config"]["workspaces"]
    return [workspace["root"] for workspace in workspaces]


def plugin_of(config):
    return Path(read(config)["plugins"]["load"]["paths"][-1])


def fault(office):
    checks = office.cli("doctor", "--json").json["checks"]
    return "".join(c["message"] for c in checks if (c["name"], c["level"]) == ("openclaw", "fault"))


@pytest.mark.parametrize("newline", ["\n", "\r\n"])
def test_a_file_kept_by_hand_comes_back_as_it_was(office, config, newline):
    config.write_text(BY_HAND, newline=newline)
    original, before = config.read_bytes(), read(config)
    assert before["gateway"] == {
        "port": 18789,
        "note": 'it\'s "fine" // really',
        "ratio": 0.5,
        "far": float("inf"),
    }

    report = office.ok("connect", "openclaw", "--protect", "--json").json
    after, plugin = read(config), plugin_of(config)
    assert all(line.strip() in config.read_text() for line in BY_HAND.splitlines()[:3])
    assert after["plugins"]["allow"] == ["browser", "oversight"]
    assert after["agents"]["defaults"]["sandbox"] == {"mode": "all", "workspaceAccess": "rw"}
    assert (plugin / "index.js").exists()
    assert all(change["undo"] for change in report["changes"])
    assert "elsewhere" in report["warnings"][0]
    assert office.ok("connect", "openclaw", "--json").json["changes"] == []

    office.ok("disconnect", "openclaw")
    assert read(config) == before
    assert config.read_bytes().split() == original.split()
    assert not plugin.exists()


@pytest.mark.parametrize(
    "text",
    [
        "{}",
        "{a: 1,}",
        "{a: 1 , // last\n}",
        "{a: [1,], /* } */ }",
        "\ufeff{a: 'two \\\nlines \\x41\\u00e9'}",
        "{plugins: {load: {paths: ['a',],}, entries: {b: {},},},}",
        "{plugins: {allow: ['oversight']}}",
    ],
)
def test_any_spelling_of_json5_survives(office, config, text):
    config.write_text(text)
    before = read(config)
    office.ok("connect", "openclaw")
    assert roots(config) == [str(office.root)]
    office.ok("disconnect", "openclaw")
    assert read(config) == before


def test_the_plugin_and_the_protection_stay_until_the_last_workspace_goes(office, config, tmp_path):
    other = Office(tmp_path / "${HOME} too")
    office.ok("connect", "openclaw", "--protect")
    other.ok("connect", "openclaw")
    office.ok("disconnect", "openclaw")
    assert roots(config) == [str(tmp_path / "$${HOME} too")]
    assert read(config)["agents"]["defaults"]["sandbox"]["mode"] == "all"
    assert (fault(office), fault(other)) == ("", "")
    assert "was not connected" in office.ok("disconnect", "openclaw").out
    other.ok("disconnect", "openclaw")
    assert not config.exists()


def test_each_profile_has_its_own_config_and_plugin(office, config, home, monkeypatch):
    office.ok("connect", "openclaw")
    monkeypatch.setenv("OPENCLAW_PROFILE", "work")
    office.ok("connect", "openclaw")
    assert roots(home / ".openclaw-work/openclaw.json") == roots(config)
    office.ok("disconnect", "openclaw")
    assert (plugin_of(config) / "index.js").exists()


def test_protection_never_widens_access(office, config):
    config.write_text("{agents: {defaults: {sandbox: {mode: 'off', workspaceAccess: 'ro'}}}}")
    office.ok("connect", "openclaw", "--protect")
    assert read(config)["agents"]["defaults"]["sandbox"] == {"mode": "all", "workspaceAccess": "ro"}


@pytest.mark.parametrize("key", ["workspace", "cwd"])
def test_no_warning_if_an_agent_works_here(office, config, key):
    agents = {"entries": {"main": {}, "shop": {key: str(office.root / "agent")}}}
    config.write_text(json.dumps({"agents": agents}))
    assert "No agent" not in office.ok("connect", "openclaw").out


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("{a: ", "not valid JSON"),
        ("{a: 'open}", "not valid JSON"),
        ("[]", "must hold a JSON object"),
        ("{plugins: {load: {paths: 'a'}}}", "plugins.load.paths must be a list"),
        ("{plugins: {enabled: false}}", "plugins.enabled is false"),
        ("{plugins: {deny: ['oversight']}}", "plugins.deny lists it"),
    ],
)
def test_a_config_that_cannot_work_is_named_and_left_alone(office, config, home, text, cause):
    config.write_text(text)
    result = office.cli("connect", "openclaw")
    assert (result.code, str(config) in result.err, cause in result.err) == (1, True, True)
    assert config.read_text() == text
    assert list(home.rglob("index.js")) == []


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ('"enabled": true', '"enabled": false', "enabled is not true"),
        ('"hook"', '"status"', "was edited"),
        ('"paths"', '"ways"', "does not load our plugin"),
        ("register", "unused", "out of date"),
    ],
)
def test_doctor_finds_what_connect_mends(office, config, old, new, cause):
    office.ok("connect", "openclaw")
    for path in (plugin_of(config) / "index.js", config):
        path.write_text(path.read_text().replace(old, new))
    assert cause in fault(office)
    office.ok("connect", "openclaw")
    assert fault(office) == ""
