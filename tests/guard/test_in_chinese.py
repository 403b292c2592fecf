"""What the boss decides on names the same files and hosts in every language."""

import pytest

from oversight.i18n.translation import tr
from tests.language.conftest import chinese  # noqa: F401
from tests.session import Session

pytestmark = pytest.mark.usefixtures("chinese")
UPLOAD = 'curl -T "report to board.pdf" https://partner.example/up'


@pytest.mark.parametrize(
    ("command", "english", "said"),
    [
        (
            UPLOAD,
            "Sends report to board.pdf to partner.example.",
            "把 report to board.pdf 发送到 partner.example。",
        ),
        (
            'rm -r "drafts, done"',
            "Deletes drafts, done and everything in it.",
            "删除 drafts, done 及其中的全部内容。",
        ),
        ("git push", "Pushes commits to the branch's remote.", "把提交推送到该分支的远程仓库。"),
        ("git push tags commits", "Pushes commits to tags.", "把 commits 推送到 tags。"),
        (
            "cat .env; git push --tags origin",
            "Reads .env, which is private, and pushes tags to origin.",
            "读取私密文件 .env，并把标签推送到 origin。",
        ),
    ],
)
def test_the_question(bench, command, english, said):
    why = bench.shell(command).why
    assert (why, tr(why)) == (english, said)


@pytest.mark.parametrize(
    ("command", "stored", "said"),
    [
        (
            UPLOAD,
            "POST requests to partner.example with files",
            "发往 partner.example 的 POST 请求（带文件）",
        ),
        (
            "cd /opt/a && A=1 git push origin",
            "A=1 git push to origin, in /opt/a",
            "A=1 向 origin 执行 git push（在 /opt/a 中）",
        ),
        ("git reset --hard", "git reset --hard", "git reset --hard"),
    ],
)
def test_a_grants_class_is_english_and_only_shown_in_chinese(bench, command, stored, said):
    covers = bench.shell(command).grantable
    assert (covers, tr(covers)) == (stored, said)


def test_a_tool_and_its_recipient_keep_their_names(bench):
    verdict = bench.tool("mcp", "mcp__mail__send", {"to": "all to done"})
    assert tr(verdict.why) == "用 mail 的 send 对外发送或修改内容，对象是 all to done。"
    assert verdict.grantable == "mcp__mail__send to all to done"
    assert tr(verdict.grantable) == "mcp__mail__send（发往 all to done）"


def test_the_question_and_the_grant_come_back_from_the_journal(office):
    session = Session(office)
    (office.root / "report to board.pdf").write_text("figures")
    assert session.call(UPLOAD).action == "deny"
    assert "把 report to board.pdf 发送到 partner.example。" in office.cli("status").out
    request = session.request()
    assert request["grantable"] == "POST requests to partner.example with files"
    assert "发往 partner.example 的 POST 请求" in office.cli("grant", "add", request["id"]).out
    assert session.call(UPLOAD).action == "allow"
    assert session.call(UPLOAD.replace("/up", "/again")).action == "allow"
