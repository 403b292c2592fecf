"""Texts that are put together as the program runs, where the search of the source cannot see."""

import pytest

from oversight.i18n.catalogue import Catalogue
from oversight.i18n.catalogue_files import load_tables


@pytest.mark.parametrize(
    ("english", "place", "chinese"),
    [
        ("done (interrupted)", "ours", "已结束（已中断）"),
        ("done (unfinished)", "ours", "已结束（未完成）"),
        ("approved_not_run", "alarm", "已批准但未执行"),
        ("tokens 30k, usd $2.00", "limits", "Token 30k，费用 $2.00"),
        ("Pushes main to origin (in ~/files).", "ours", "把 main 推送到 origin（位于 ~/files）。"),
        (
            "Deletes files that git does not track (in /srv/data).",
            "ours",
            "删除 git 未跟踪的文件（位于 /srv/data）。",
        ),
        (
            "/a/config.toml: connect.exclude: data must begin with / or ~/ (line 2)",
            "ours",
            "/a/config.toml: connect.exclude: data 须以 / 或 ~/ 开头（第 2 行）",
        ),
        (
            "The turn of s1 ended in an error: the run is done. Resume it to go on.",
            "ours",
            "s1 的本轮因出错而结束：the run is done。恢复会话即可继续。",
        ),
    ],
)
def test_our_words_are_translated_and_what_they_quote_is_not(english, place, chinese):
    assert Catalogue(load_tables("zh")).translate(english, place, "") == chinese
