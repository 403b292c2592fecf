"""Whole runs in Chinese, after which no sentence of ours may be left in English."""

import re

import pytest

from oversight.i18n.translation import tr
from tests.guard.corpus import FOLDER, Bench, sections
from tests.harness.shop import TERMS, Shop
from tests.hearing.court import Court
from tests.language.catalogues import PACKAGE
from tests.session import Session
from tests.support import OVERSIGHT, Office
from tests.ui.terminal import Terminal

_COMMAND = re.compile(r"`[^`]*`|oversight [a-z].*|hearing open .*|<!--.*|\]\([^)]*\)|--\w+")
_ENGLISH = re.compile(r"(?<![\w/.-])[A-Za-z][a-z']*,? [a-z]{2,}(?![\w/-]|\.\w)")


@pytest.fixture
def heard(chinese, monkeypatch):
    """All that the commands print, and all that was typed to them."""
    printed, typed, cli = [], list(TERMS["forbidden"]), Office.cli

    def recorded(self, *words):
        result = cli(self, *words)
        typed.extend(str(word) for word in words if " " in str(word))
        if "--json" not in words:
            printed.append(result.out + result.err)
        return result

    monkeypatch.setattr(Office, "cli", recorded)
    return printed, typed


def look_at(office, run):
    for command in ("status", f"status {run}", f"log {run}", f"report {run}", "check"):
        office.ok(*command.split())


def assert_no_english(heard, *more):
    printed, typed = heard
    theirs = " ".join(" ".join(typed).split())
    lines = (line for text in (*printed, *more) for line in text.splitlines())
    left = sorted(
        {
            line
            for line in lines
            if not line.startswith(">") and "↵" not in line  # a request is quoted as it was signed
            if "次否决 | check-failed" not in line  # the log's digest of a veto, also shown whole
            if any(words not in theirs for words in _ENGLISH.findall(_COMMAND.sub("", line)))
        }
    )
    assert not left, "\n".join(left)


def test_a_pilot_with_a_failure_drill(heard, office):
    office.start("PILOT-001", "--pilot", "--title", "发布价目表", at="execute")
    run = "PILOT-001"
    assert "还不能进入“校验”" in office.cli("step", run, "verify", "--as", "门下省").err
    office.ok("brief", run, "--as", "works")
    office.ok("fail", run, "--as", "works", "--note", "演练：导出中断")
    assert "重开" in office.cli("reopen", run).err
    look_at(office, run)
    office.recover(run)
    office.ok("reopen", run)
    office.ok("spend", run, "--tokens", "31k")
    assert "│ Token 已超出上限：31,000 / 30,000。" in office.ok("status", run).out
    office.ok("brief", run)
    office.ok("approve", office.status(run)["requests"][0]["id"])
    office.advance(run, to="done")
    look_at(office, run)
    records = [path.read_text() for path in (office.root / "org").glob("PILOT_*.md")]
    assert len(records) == 5
    assert all(term in "".join(records) for term in ("双签", "止损点", "分发包", "刑部", "里程碑"))
    assert_no_english(heard, *records)


def test_a_held_call(heard, office):
    agent = Session(office, prompt="修复登录")
    heard[1].extend(["git push origin main", "rm -rf ~/data"])
    held = agent.call("git push origin main").message
    assert "此调用须经老板批准，未予执行：把 main 推送到 origin。" in held
    run = agent.status()["id"]
    look_at(office, run)
    office.ok("deny", agent.request()["id"], "--note", "先别推")
    denied = agent.call("git push origin main").message
    assert "老板的留言：先别推" in denied
    office.ok("explain", "--", "git push origin main; rm -rf ~/data")
    office.ok("halt", run)
    halted = agent.call("ls").message
    look_at(office, run)
    office.cli("doctor")
    assert_no_english(heard, held, denied, halted)


def test_a_contract_veto(heard, office):
    shop = Shop(office)
    heard[1].extend([TERMS["intent"], *TERMS["verify"]])
    shop.define()
    office.ok("contract", "take", "fix")
    shop.write("billing/rates.py", "RATE = 2\n")
    for _ in range(3):
        office.cli("contract", "scan", "fix")
        office.ok("step", "fix", "execute", "--as", "executor")
        office.cli("contract", "verify", "fix")
        assert "已否决" in office.cli("contract", "gate", "fix").out
    office.ok("contract", "list")
    office.ok("brief", "fix", "--as", "executor")
    look_at(office, "fix")
    setbacks = office.ok("report", "fix").out.partition("## 失败与驳回")[2].partition("##")[0]
    assert (setbacks.count("终审者"), setbacks.count("验收者")) == (3, 0)
    assert "终审已否决此工作 3 次" in office.ok("status", "fix").out
    assert_no_english(heard, (office.root / "data/harness.md").read_text())


def test_a_hearing(heard, office):
    court = Court(office).play("debate")
    assert "发言" in court.cli("step RUN debate --as clerk").err
    court.ok("brief RUN --as clerk")
    look_at(office, "H1")
    court.play()
    look_at(office, "H1")
    court.answer()
    court.ok("hearing show RUN")
    look_at(office, "H1")
    heard[1].append("chat, message, written, notice")  # the words that a reply takes up
    files = [path.read_text() for path in (office.root / "hearings/H1").glob("*.md")]
    assert all(term in "".join(files) for term in ("笔录", "争点复盘", "补强清单", "举证质证"))
    heard[1].append((PACKAGE / "features/hearing/hearing.case.json").read_text())
    assert_no_english(heard, *files)


def test_the_help_of_every_command(heard, office, monkeypatch):
    from rich.cells import cell_len

    from oversight.api.commands import COMMANDS

    monkeypatch.setenv("COLUMNS", "80")
    commands = {(name.split()[0],) for name in COMMANDS}
    for words in ((), *commands, ("hearing", "speak"), ("contract", "new"), ("key", "rotate")):
        shown = office.ok(*words, "--help").out
        assert shown.startswith("用法：")
        assert max(cell_len(ln) for ln in shown.splitlines() if "oversight" not in ln) <= 80
    assert "是不是想输入 status？" in office.cli("statsu").err
    assert "缺少必需的参数：--as" in office.cli("step", "R1", "draft").err
    heard[1].append("run run")
    assert_no_english(heard)


def test_what_the_guard_says_of_each_command(chinese, tmp_path):
    bench, left = Bench(tmp_path), {}
    groups = (group for path in FOLDER.glob("*.txt") for group in sections(path).values())
    for command in (each for group in groups for each in group):
        said = _COMMAND.sub("", tr(bench.shell(command).why))
        if words := [w for w in _ENGLISH.findall(said) if not all(x in command for x in w.split())]:
            left.setdefault(words[0], said)
    assert not left, "\n".join(left.values())


def test_the_demo_keeps_the_language_of_the_users_settings(home, tmp_path):
    (home / "config/oversight").mkdir(parents=True)
    (home / "config/oversight/config.toml").write_text('language = "zh"\n')
    with Terminal([*OVERSIGHT, "demo", "--dir", str(tmp_path / "demo")]) as terminal:
        terminal.until(lambda: "1/9" in terminal.text)
        assert "代理" in terminal.text.splitlines()[1]
        terminal.send("q")
        terminal.until(lambda: "演示" in terminal.text)
