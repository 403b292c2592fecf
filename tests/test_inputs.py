"""Settings, pipelines, amounts and hostile text."""

import subprocess
import sys

import pytest
from rich.cells import cell_len

from oversight.core.errors import OversightError
from oversight.core.units import parse_amount, parse_duration
from oversight.i18n.text import visible
from oversight.store.config.settings import load_settings
from tests.support import Office

PIPELINE = """
[roles]
author = {}
editor = { name = "编辑" }
[[separate]]
roles = ["author", "editor"]
[[stages]]
id = "write"
by = "author"
evidence = 1
[[stages]]
id = "edit"
by = "editor"
reject_to = "write"
"""
HOSTILE = "[/x]\x1b[2J\x1b]0;title\x07\u202e\u200b\x9b\udc80\rFAKE"


@pytest.mark.parametrize("text", ["30000", "30,000", "30k", "30 K", "3万", "３００００", "0.03m"])
def test_amounts(text):
    assert parse_amount(text) == 30_000


@pytest.mark.parametrize("text", ["", "-1", "1.5", "30.000", "3,00", "nan", "1e9", "9" * 40])
def test_what_is_no_amount(text):
    with pytest.raises(OversightError):
        parse_amount(text)


@pytest.mark.parametrize("text", ["5400", "90m", "1.5h", "1h30m", "90 分钟", "1 Hour 30 min"])
def test_durations(text):
    assert parse_duration(text) == 5400


def test_settings_layer_and_survive_a_windows_editor(office, home):
    (home / "config/oversight/config.toml").write_text('[stall]\nafter = "2m"\nsnooze = 7\n')
    (office.root / ".oversight/config.toml").write_bytes(b'\xef\xbb\xbf[stall]\r\nafter="1h"\r\n')
    settings = load_settings(str(office.root))
    assert (settings.stall_after, settings.snooze, settings.bell) == (3600, 7, True)


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"[stall]\naftr = 1", "stall.aftr: unknown key. Did you mean after?"),
        (b"[stall]\nafter = 'soon'", "stall.after: 'soon' is not a duration"),
        (b"[stall]\nafter = 0", "longer than zero"),
        (b"[dashboard]\nbell = 'no'", "dashboard.bell: must be true or false"),
        (b"stall = 3", "stall: must be a table"),
        (b"[stall", "not valid TOML"),
        ("[stall]".encode("utf-16"), "not UTF-8"),
        (b"a = " + b"[" * 9000, "nested too deeply"),
        (b"#" * 300_000, "larger than"),
    ],
    ids=range(9),
)
def test_a_bad_setting_is_named_with_its_file(office, content, cause):
    path = office.root / ".oversight/config.toml"
    path.write_bytes(content)
    result = office.cli("status")
    assert (result.code, str(path) in result.err, cause in result.err) == (1, True, True)


def test_a_users_own_pipeline_runs_and_a_run_keeps_the_one_it_began_with(office, home):
    path = home / "config/oversight/pipelines/article.toml"
    path.parent.mkdir()
    path.write_text(PIPELINE)
    office.start(pipeline="article")
    path.unlink()
    (office.root / "a.md").write_text("words")
    write = ("step", "R1", "write", "--as", "author", "--actor", "kim")
    assert office.refused(*write) == "evidence"
    office.ok(*write, "--evidence", "a.md")
    assert office.refused("step", "R1", "edit", "--as", "编辑", "--actor", "Kim") == "separation"
    office.ok("step", "R1", "edit", "--as", "编辑")
    assert office.status()["outcome"] == "completed"


@pytest.mark.parametrize(
    ("old", "new", "named"),
    [
        (
            'by = "editor"',
            'by = "editr"',
            "stages[2].by: 'editr' is not known. Did you mean editor",
        ),
        ('by = "author"', "", "stages[1].by"),
        ('id = "edit"', 'id = "Write"', "stages[2].id"),
        ("evidence = 1", 'reject_to = "edit"', "stages[1].reject_to"),
        ("author = {}", 'author = { aliases = ["编辑"] }', "roles.editor"),
        ("[roles]", "[limits]\ntoken = 5\n[roles]", "limits.token"),
        ("[roles]", 'scope = ["../x"]\n[roles]', "scope"),
        ("[roles]", '[dual_signature]\nbefore = "edit"\n[roles]', "dual_signature.signatures"),
    ],
)
def test_a_mistake_in_a_pipeline_is_named_with_its_key(office, old, new, named):
    path = office.root / "mine.toml"
    path.write_text(PIPELINE.replace(old, new))
    result = office.cli("start", path, "--id", "R1")
    assert (result.code, f"{path}: {named}" in result.err) == (1, True)


def test_hidden_characters_are_spelled_out_and_ordinary_ones_kept():
    assert visible(HOSTILE) == r"[/x]\x1b[2J\x1b]0;title\x07\u202e\u200b\x9b\udc80\rFAKE"
    assert visible("é 你好\u3000✅ שלום") == "é 你好\u3000✅ שלום"
    assert visible("a\r\nb\tc\x00", multiline=True) == "a\nb   c\\x00"


def test_no_command_prints_an_agents_text_raw(office):
    office.start("R1", "--title", HOSTILE, pipeline="session")
    request = office.ask("R1", HOSTILE, "--actor", HOSTILE, role=HOSTILE)
    office.ok("note", "R1", "--as", HOSTILE, HOSTILE)
    shown = [
        ("status",),
        ("status", "R1"),
        ("log", "R1"),
        ("brief", "R1"),
        ("wait", request, "--wait", "0"),
    ]
    for words in (*shown, ("approve", request), ("status", HOSTILE), (HOSTILE,)):
        for as_json in ((), ("--json",)):
            result = office.cli(*words, *as_json)
            printed = result.out + result.err
            assert printed
            assert not set(printed) & set("\x1b\x07\u202e\u200b\x9b\udc80\r"), words
    assert office.status()["title"] == HOSTILE


def test_chinese_text_keeps_the_columns_aligned(office):
    office.start(pipeline="session")
    for role in ("工部", "works"):
        office.ok("note", "R1", "--as", role, "x")
    lines = office.ok("log", "R1").out.splitlines()[1:]
    assert len({cell_len(line.partition("noted")[0]) for line in lines}) == 1


def test_commands_find_the_workspace_from_a_subfolder(office):
    office.start()
    (office.root / "src/deep").mkdir(parents=True)
    command = [
        sys.executable,
        "-X",
        "importtime",
        "-m",
        "oversight",
        "note",
        "R1",
        "--as",
        "war",
        "x",
    ]
    result = subprocess.run(command, cwd=office.root / "src/deep", capture_output=True, text=True)
    assert result.returncode == 0
    assert not any(heavy in result.stderr for heavy in ("textual", "rich", "cryptography"))


def test_looking_at_an_empty_folder_says_what_to_do_and_leaves_it_empty(tmp_path):
    office = Office(tmp_path, init=False)
    assert "oversight init" in office.ok("status").out
    assert "oversight init" in office.cli("start", "session", "--id", "R1").err
    assert office.ok("status", "--json").json["runs"] == []
    assert list(tmp_path.iterdir()) == []
