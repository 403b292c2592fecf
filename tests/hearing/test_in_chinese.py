"""The built-in case in Chinese, and what a hearing of it writes."""

import re
from pathlib import Path

from oversight.engine.pipelines import pipeline_files
from oversight.features.hearing.case_file import built_in_case
from oversight.features.ladder.gates.own_hearing import OwnHearing
from oversight.i18n.language import showing_in
from oversight.store.snapshots.fingerprints import content_digest
from tests.hearing.script import IN_CHINESE, Clerk

# Options, ids, the mark of a generated file, and the names of agents.
NOT_PROSE = r"oversight hearing .*|--\w+(?: TEXT)?|hearings/\S+|<!--.*|claude-\S+"


def english_in(text):
    return re.findall(r"[A-Za-z]{3,}", re.sub(NOT_PROSE, "", text))


def test_the_language_at_opening_chooses_the_case_and_the_case_the_rest(hooked, monkeypatch):
    monkeypatch.setenv("OVERSIGHT_LANGUAGE", "zh")
    hooked.ok("hearing open RUN")
    monkeypatch.setenv("OVERSIGHT_LANGUAGE", "en")
    for step in IN_CHINESE[1:]:
        if isinstance(step, Clerk):
            hooked.ok(step.line)
            continue
        hooked.ok(step.dispatch)
        packet = hooked.ok(step.packet, agent := hooked.sub_agent()).out
        assert english_in(packet) == []
        assert ("96,500" in packet, "八万三千" in packet) == (
            step.role == "plaintiff",
            step.role == "defendant",
        )
        hooked.ok(step.speak, agent)
    for name, title in (("transcript", "笔录"), ("issues", "争点复盘"), ("strengthen", "补强清单")):
        assert title in hooked.file(name).partition("\n")[0]
        assert english_in(hooked.file(name)) == []
    assert "承接 T6：聊天记录、书面" in hooked.file("issues")
    assert hooked.answer()["result"] == "PASS"


def test_each_party_s_figure_is_private_in_the_chinese_case(court, monkeypatch):
    monkeypatch.setenv("OVERSIGHT_LANGUAGE", "zh")
    court.ok("hearing open RUN")
    for role, said in (("plaintiff", "九万六千五"), ("defendant", "8.3万")):
        court.call(role)
        assert court.refused(f"hearing speak RUN --as {role} --text {said}") == "private-text"
        court.ok(f"hearing speak RUN --as {role} --text 总价18万，余款十二万六千元")


def test_g5_is_bound_to_the_case_that_it_heard_and_to_the_same_pipeline_in_any_language():
    def bound(code):
        with showing_in(code):
            return [Path(each["path"]).name for each in OwnHearing(None).inputs]

    assert bound("en") == ["hearing.toml", "hearing.md", "hearing.case.json"]
    assert bound("zh") == ["hearing.toml", "hearing.md", "hearing.case.zh.json"]


def test_the_files_to_which_stored_results_are_bound_have_not_changed():
    digests = [content_digest(path)[:12] for path in (*pipeline_files("hearing"), built_in_case())]
    assert digests == ["f548b86eef2b", "8cb8024f2a8f", "0f22a972150e"]
