"""What the commands and the hook say in Chinese, and what they must leave alone."""

import argparse
import json

from oversight.api.hook import answer
from oversight.api.workspaces import desk_at
from oversight.i18n.language import follow_setting
from oversight.i18n.translation import tr
from tests.harness.shop import Shop
from tests.session import Session, heard


def test_the_log_and_the_timeline_name_the_judge_of_a_contract(chinese, office):
    Shop(office).define()
    office.ok("note", "fix", "--as", "judge", "done")
    assert office.ok("log", "fix").out.split()[-3:] == ["终审者", "备注", "done"]
    desk = desk_at(str(office.root))
    assert tr(desk.timeline(desk.view().runs[0], 1)[0].who) == "终审者"


def test_a_hook_that_cannot_judge_refuses_in_chinese(chinese, office):
    _, said, status = answer("claude-code", str(office.root), b"{}")
    assert status == 2
    assert said.startswith("oversight 无法判定，因此不予放行：")


def test_the_hook_passes_its_test_in_chinese(chinese, office):
    assert f"已接入 {office.root}，钩子通过了测试。" in office.ok("connect", "claude-code").out


def test_a_complaint_keeps_the_typed_words_and_argparse_is_put_back(chinese, office):
    assert "无法识别的参数：options\n" in office.cli("status", "R1", "options").err
    assert argparse.ArgumentParser().format_help().count("show this help message") == 1


def test_a_duplicate_hook_passes_on_the_answer_in_the_language_of_the_settings(home, office):
    agent, root = Session(office), str(office.root)
    (home / "config/oversight/config.toml").write_text('language = "zh"\n')
    follow_setting(None)
    given = json.dumps(agent.payload("PreToolUse", **agent.fields("git push"))).encode()
    first, second = (answer("claude-code", root, given, for_user=user) for user in (False, True))
    assert first == second
    assert "须经老板批准" in heard(*second).message


def test_an_approval_is_worded_in_the_language_of_the_settings(home, office):
    agent = Session(office)
    agent.call("git push")
    office.ok("approve", agent.request()["id"])
    (home / "config/oversight/config.toml").write_text('language = "zh"\n')
    follow_setting(None)
    given = json.dumps(agent.payload("PreToolUse", **agent.fields("git push"))).encode()
    said = json.loads(answer("claude-code", str(office.root), given)[0])["hookSpecificOutput"]
    assert said["permissionDecisionReason"].startswith("老板")
