"""Themes, keys, and terminals with no colour or nothing but ASCII."""

import re
from pathlib import Path

import pytest
from textual.color import Color

from oversight.i18n.terminal import GLYPHS
from oversight.store.config.language import follow_settings_of
from oversight.ui.keymap import DEFAULTS
from oversight.ui.theme.colours import load_themes
from tests.session import Session
from tests.support import OVERSIGHT
from tests.ui.driver import Boss, QuietDesk
from tests.ui.terminal import Terminal
from tests.ui.test_terminal import is_armed

CHECKOUT = Path(__file__).parents[2]


@pytest.fixture
def configure(home):
    def configure(text, name="config.toml"):
        path = home / "config/oversight" / name
        path.parent.mkdir(exist_ok=True)
        path.write_text(text)
        return path

    return configure


def sit(office):
    return Boss(QuietDesk(str(office.root)))


def test_a_remapped_key_acts_and_shows_and_the_old_one_does_nothing(office, configure):
    configure('[keys]\napprove = "y"\nhalt = ["F12", ","]\nup = "j"\n')
    office.ask()

    async def journey(boss):
        assert "Approve y" in boss.screen
        assert "f12 halt" in boss.screen
        await boss.press("a", "h")
        assert office.status()["state"] == "waiting"
        await boss.press("y", after=1)
        await boss.press("help", "comma")
        assert [d["verb"] for d in office.status()["decisions"]] == ["approve", "halt"]

    sit(office).plays(journey)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ('aprove = "y"', "Did you mean approve?"),
        ('approve = "d"', "only key of deny"),
        ('approve = "y"\nhalt = "y"', "also given to approve"),
        ('approve = "ctrl-y"', "Did you mean ctrl+y?"),
        ("approve = []", "needs a key"),
    ],
)
def test_a_mistake_in_the_keys_is_named(office, configure, text, cause):
    configure(f"[keys]\n{text}")
    office.ask()

    async def journey(boss):
        await boss.press("a")
        assert office.status()["requests"] == []
        assert re.search(rf"config\.toml: keys\..*{re.escape(cause)}", boss.screen)

    sit(office).plays(journey, (240, 36))


def test_a_missing_theme_stays_named_until_another_is_chosen(office, configure):
    configure('[dashboard]\ntheme = "drak"')

    async def journey(boss):
        await boss.press("down")
        assert "no usable theme 'drak'. Did you mean dark?" in boss.screen
        await boss.press("theme")
        assert "drak" not in boss.screen

    sit(office).plays(journey)


def test_an_open_dashboard_takes_up_changed_settings(office, configure, monkeypatch):
    monkeypatch.delenv("OVERSIGHT_LANGUAGE", raising=False)
    Session(office).call("git push origin main")
    follow_settings_of(lambda: str(office.root))

    async def change(boss, text):
        configure(text)
        await boss.sees_news()
        await boss.wait(1)

    async def journey(boss):
        boss.app.bell = lambda: pytest.fail("it rang")
        looks = '[dashboard]\ntheme = "light"\nbell = false\n[requests]\ngrant_for = "5m"\n'
        await change(boss, f'{looks}[keys]\napprove = "y"\ngrant = "f2"')
        assert boss.board.colours == load_themes()[0]["light"]
        assert "Approve y" in boss.screen
        await boss.press("f2")
        assert "For 5m" in boss.screen
        await boss.press("escape")
        await change(boss, f'{looks}[keys]\naprove = "z"')
        assert ("Approve y" in boss.screen, "keys.aprove" in boss.screen) == (True, True)
        await change(boss, looks)
        assert ("Approve a" in boss.screen, "keys.aprove" in boss.screen) == (True, False)
        await change(boss, f'language = "zh"\n{looks}')
        assert ("拒绝 d" in boss.screen, "asks" in boss.screen) == (True, False)

    sit(office).plays(journey, (240, 36))


def test_a_workspace_cannot_remap_a_key(office):
    office.write(".oversight/config.toml", '[keys]\napprove = "j"')
    assert "keys: belongs in" in office.cli("status").out


def test_the_manual_names_every_action():
    manual = (CHECKOUT / "docs/reference/key-bindings.md").read_text()
    assert [name for name in DEFAULTS if f"`{name}`" not in manual] == []


def test_a_choice_made_in_the_app_lasts_and_spares_the_users_file(office, configure):
    text = '# Mine.\n[dashboard]\ntheme = "high-contrast"  # for now\n'
    path = configure(text)
    sit(office).plays(lambda boss: boss.press("theme", "bell"))
    settings = sit(office).desk.settings
    assert (settings.theme, settings.bell, path.read_text()) == ("light", False, text)


def test_a_theme_reloads_as_its_file_changes(office, configure):
    dark = (CHECKOUT / "themes/dark.toml").read_text()
    configure(dark, "themes/mine.toml")
    configure('[dashboard]\ntheme = "Mine"')

    async def journey(boss):
        configure(dark.replace("#0f111a", "#102030"), "themes/mine.toml")
        await boss.sees_news()
        assert boss.board.colours.background == "#102030"
        configure("dark = ", "themes/mine.toml")
        await boss.sees_news()
        assert (boss.board.colours.background, "mine.toml" in boss.screen) == ("#102030", True)

    sit(office).plays(journey, (200, 36))


def contrast(one, other):
    def luminance(colour):
        parts = (
            c / 12.92 if c <= 0.04045 else ((c + 0.055) / 1.055) ** 2.4
            for c in Color.parse(colour).normalized
        )
        return sum(
            weight * part for weight, part in zip((0.2126, 0.7152, 0.0722), parts, strict=True)
        )

    low, high = sorted(map(luminance, (one, other)))
    return (high + 0.05) / (low + 0.05)


@pytest.mark.parametrize(
    ("name", "least"), [("dark", 4.2), ("light", 4.2), ("colour-blind", 4.5), ("high-contrast", 7)]
)
def test_text_stands_out_from_both_grounds(name, least):
    theme = load_themes()[0][name]
    inks = (theme.text, theme.muted, theme.accent, theme.good, theme.warn, theme.bad)
    assert min(contrast(i, g) for i in inks for g in (theme.background, theme.surface)) >= least


def output_of(terminal, condition):
    chunks, read = [], terminal.read
    terminal.read = lambda timeout: chunks.append(read(timeout)) or chunks[-1]
    terminal.until(condition)
    return b"".join(chunks)


def test_no_color_sends_no_colour(office, monkeypatch):
    monkeypatch.setenv("NO_COLOR", "1")
    office.ask()
    with Terminal([*OVERSIGHT, "-C", str(office.root)]) as terminal:
        output = output_of(terminal, lambda: is_armed(terminal))
        y = next(y for y, row in enumerate(terminal.screen.display) if "Approve a" in row)
        cell = lambda word: terminal.screen.buffer[y][terminal.screen.display[y].index(word)]  # noqa: E731
        assert (cell("Approve").reverse, cell("Grant").reverse) == (True, False)
    assert not re.search(rb"\x1b\[[\d;]*[34]8;", output)


def test_an_ascii_terminal_gets_only_ascii_and_the_request_exactly(office, monkeypatch):
    monkeypatch.setenv("LC_ALL", "C")
    office.ask(text="echo 价 → x")
    with Terminal([*OVERSIGHT, "-C", str(office.root)], (80, 24)) as terminal:
        assert output_of(terminal, lambda: is_armed(terminal)).isascii()
        assert r"echo \u4ef7 \u2192 x" in terminal.text


def test_every_glyph_that_the_dashboard_draws_has_a_stand_in():
    source = "".join(path.read_text() for path in (CHECKOUT / "oversight/ui").rglob("*.py"))
    assert {c for c in source if "\x7f" < c < "\u3000"} - GLYPHS.keys() == set()


def test_the_title_counts_requests_and_a_note_takes_what_an_input_method_types(office):
    request = office.ask()
    with Terminal([*OVERSIGHT, "-C", str(office.root)]) as terminal:
        output = output_of(terminal, lambda: is_armed(terminal))
        assert not re.search(rb"\x1b\[>\d+u", output), "kitty's key mode is on"
        assert b"\x1b]2;(1) oversight: shop\x1b" in output
        terminal.send("D")
        terminal.until(lambda: "Deny with a note" in terminal.text)
        terminal.send("周五之前，不要发。\r")
        terminal.until(lambda: not office.status()["requests"])
    assert office.cli("wait", request, "--json").json["note"] == "周五之前，不要发。"
