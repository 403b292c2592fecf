"""Lines of the gate, the rollback and their records, whole, as a Chinese reader gets them."""

import pytest

from oversight.i18n.language import follow_setting
from tests.harness.shop import Shop
from tests.support import Office


@pytest.fixture
def office(home, tmp_path, monkeypatch):
    monkeypatch.setenv("OVERSIGHT_LANGUAGE", "zh")
    follow_setting(None)
    return Office(tmp_path / "shop")


def test_a_veto(office):
    shop = Shop(office)
    shop.define()
    office.ok("contract", "take", "fix")
    shop.write("billing/rates.py", "RATE = 2\n")
    office.ok("step", "fix", "execute", "--as", "executor")
    office.cli("contract", "verify", "fix")
    said = office.cli("contract", "gate", "fix").out
    assert "触碰禁区：billing/rates.py 被修改，该文件位于禁区 billing/。" in said
    assert "== 检查 1（退出码 1）：sh verify.sh" in said
    record = (office.root / "data/harness.md").read_text()
    assert "| 时间 | 谁 |" in record
    assert "| 终审者 | 第 1 次否决 | 检查未通过：" in record


def test_a_rollback_and_its_case(office):
    run = office.start("PILOT-001", at="execute")
    office.write("org/drafts, done", "x")
    office.ok("fail", run, "--as", "works", "--note", "No requests")
    assert "删除        org/drafts, done" in office.cli("rollback", run, "--as", "justice").out
    office.recover(run)
    record = (office.root / "org/PILOT_JUSTICE_CASE.md").read_text()
    assert "“执行”阶段失败：No requests" in record
    assert "已回滚：已恢复 1 个路径" in record
    assert "允许重开，刑部，" in record


def test_a_long_veto_is_translated_before_it_is_shortened(office):
    shop = Shop(office)
    shop.define()
    office.ok("contract", "take", "fix")
    shop.write(f"billing/{'r' * 200}.py", "RATE = 2\n")
    office.ok("step", "fix", "execute", "--as", "executor")
    office.cli("contract", "verify", "fix")
    office.cli("contract", "gate", "fix")
    assert (
        "r.py 为新增，该文件位于禁区 billing/。缺少证据："
        in (office.root / "data/harness.md").read_text()
    )
