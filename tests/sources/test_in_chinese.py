"""Our words about another tool's run are translated, and that tool's own are not."""

import pytest

from tests.language.conftest import chinese  # noqa: F401
from tests.sources.boards import task, write_board
from tests.sources.engine import Engine
from tests.sources.orders import write
from tests.sources.records import Clerk

pytestmark = pytest.mark.usefixtures("chinese")


def status(look):
    return look.office.ok("status", look.run()["id"]).out


def test_a_board(root, look):
    write_board(root, [task("Blocked", block="no reason given", todos=3, now=[1])])
    said = status(look)
    assert "已阻塞：no reason given" in said
    assert "字段无法读取：已略去：todos 是 3，而不是列表；now 是 [1]，而不是文本。" in said


def test_a_contract(root, home, look):
    engine = Engine(root, home)
    engine.create()
    engine.verify(passed=False)
    engine.gate()
    assert "终审者" in (log := look.office.ok("log", "yen").out)
    assert "第 1 次否决，未通过的检查：命令全绿" in log


def test_a_hearing(root, look):
    clerk = Clerk(root / "hearing", documents=[], case_type="criminal")
    clerk.speak("prosecution", body="Awaited")
    clerk.dispatch("defense")
    said = " ".join(status(look).split())
    assert "刑事庭审（hearing/）" in said
    assert "T-0001 公诉人 开庭 I-1 Awaited" in said
    assert "T-0002 辩护人 开庭 I-1 等待发言" in said


def test_an_order(root, look):
    write(root, "SHOP_TASK_ORDER.md", "# SHOP-007\n\n## Milestones\n")
    said = status(look)
    assert "没有找到时长上限。" in said
    assert "没有找到里程碑：第 3 行“## Milestones”" in said
