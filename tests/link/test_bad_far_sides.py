"""Far sides that are slow, old, new, garbled or lying."""

import base64
import json
import time

import pytest

from oversight.api.boss import Intent
from oversight.api.link import machine
from oversight.core.errors import OversightError
from oversight.views.conversation import Place
from tests.link.far import scripted, until

# Answers each method from a table, and tells its news before it answers `follow`.
_SCRIPTED = """import json, sys, time
script = json.load(open(sys.argv[1]))
answers = {"hello": {"protocol": 1, "version": "9"}, "follow": None} | script
for line in sys.stdin:
    asked = json.loads(line)
    pong = {"clock": [time.time(), time.monotonic()], "trusts": [], "stuck": []}
    for news in script.get("news", []) if asked["method"] == "follow" else []:
        print(json.dumps({"jsonrpc": "2.0", "method": "news", "params": news}))
    if (result := answers.get(asked["method"], pong)) != "never":
        print(json.dumps({"jsonrpc": "2.0", "id": asked["id"], "result": result}), flush=True)
"""


@pytest.fixture
def acting(links, tmp_path):
    def link(**script):
        (path := tmp_path / "script.json").write_text(json.dumps(script))
        return links.to("bad", scripted(_SCRIPTED, path))

    return link


def news(data=b"x\n", root="/srv/app", **changes):
    lines = {"run": "R1", "offset": 0, "base64": base64.b64encode(data).decode()}
    return {"root": root, "lines": [lines | {"is_rewritten": False} | changes]}


@pytest.mark.parametrize(
    ("script", "told"),
    [
        ("echo \"oversight: error: there is no 'link'.\" >&2; exit 2", "too old to have `link`"),
        ("no-such-oversight link", "give its whole path"),
        ("echo This account is closed.", "It said: This account is closed."),
        ("cat", "echoes ours"),
        ("yes", "not understood"),
        ("cat /dev/zero", "not understood"),
        ("cat /dev/urandom", "not understood"),
    ],
)
def test_what_is_no_link_is_explained(links, script, told):
    assert told in links.to("bad", ("sh", "-c", script)).state.why


def test_a_missing_program_is_explained(links):
    assert "Cannot start no-such-program" in links.to("bad", ("no-such-program",)).state.why


def test_a_login_banner_is_skipped_and_no_prompt_can_reach_our_terminal(far, links):
    banner = r"""(: </dev/tty) 2>/dev/null && exit 9; printf 'Hi\n{"a": 1}\n\377$ '; exec "$@" """
    assert links.to(far, ("sh", "-c", banner, "sh", *far.end)).is_live


@pytest.mark.parametrize(
    ("script", "told"),
    [
        ({"hello": {"protocol": 2, "version": "3.0"}}, "3.0, is newer"),
        ({"hello": {"protocol": 0, "version": "0.1"}}, "0.1, is older"),
        ({"hello": [1]}, "not understood"),
        ({"ping": {"clock": [float("nan"), 0], "trusts": [], "stuck": []}}, "not understood"),
        ({"news": [news(run="../../../x")]}, "not understood"),
        ({"news": [news(run="R1\n")]}, "not understood"),
        ({"news": [news(root="app")]}, "not understood"),
        ({"news": [news(offset=10**14)]}, "do not follow"),
        ({"news": [news(), news(b"y\n")]}, "do not follow"),
        ({"news": [news(base64="?")]}, "not understood"),
        ({"news": [news() | {"runs": {"../x": None}}]}, "not understood"),
    ],
)
def test_what_breaks_the_protocol_ends_only_the_link(acting, home, script, told):
    assert told in acting(**script).state.why
    written = [path for path in home.rglob("*") if path.name in ("x", "journal.jsonl")]
    assert all(path.is_relative_to(home / "state/oversight/machines/bad") for path in written)


@pytest.mark.parametrize("method", ["hello", "ping"])
def test_silence_counts_as_a_drop(acting, monkeypatch, method):
    monkeypatch.setattr(machine, "SILENCE", 0.2)
    assert "has not answered" in acting(**{method: "never"}).state.why


def test_a_mirror_has_a_limit(acting, monkeypatch):
    monkeypatch.setattr("oversight.api.link.intake._LARGEST_MIRROR", 100_000)
    flood = [news(b"x" * 9999 + b"\n", offset=n * 10_000) for n in range(20)]
    assert "mirror here is full" in acting(news=flood).state.why


def test_a_flood_is_read_slowly(links, monkeypatch):
    naps = []
    monkeypatch.setattr("oversight.api.link.channel._PER_MESSAGE", 1)
    monkeypatch.setattr("oversight.api.link.channel.time", _Clock(naps))
    link = machine.LinkedMachine(
        machine.Machine("bad", ("yes", '{"jsonrpc":"2.0","method":"more"}'))
    )
    links.opened.append(link)
    link.start()
    until(lambda: naps)


class _Clock:
    time, monotonic = staticmethod(time.time), staticmethod(time.monotonic)

    def __init__(self, naps):
        self.sleep = naps.append


def test_its_word_is_checked_and_a_slow_answer_holds_nothing_up(office, acting, monkeypatch):
    office.start()
    entry = ["e", 0, 10**14, "reply"]
    link = acting(
        news=[news(office.journal().read_bytes() + b"forged\n")],
        conversation=[[entry], 0, 1, 0, 1],
        overview=[[["a", "no such status"]], 5, -1],
        changes=[[["a", "exploded", 1, 1]]],
        evidence="never",
        submit={"message": "Halted R1", "warnings": []},
    )
    monkeypatch.setattr(machine, "_TO_ANSWER", 0.1)
    [desk] = link.desks().values()
    with pytest.raises(OversightError, match="bad: It has not answered"):
        link.ask("evidence", object)
    monkeypatch.setattr(machine, "_TO_ANSWER", 60)
    [run] = desk.view().runs
    assert [alarm.kind for alarm in (*run.alarms, *link.alarms())] == ["tampering", "bad_signers"]
    assert desk.conversation(run, Place("a")).entries[0].at == 0
    assert desk.overview(run, "a") == ((), None, None, False, False)
    with pytest.raises(OversightError, match="not understood"):
        desk.changes(run)
    assert "journal does not show it" in desk.decide(Intent.halt(run)).warnings[0]
    with pytest.raises(OversightError, match="another workspace"):  # its place is not /srv/app's
        desk.decide(Intent.say(run, "Hi"))
