"""The diff renderer and its dialog."""

import random

import pytest
from rich.cells import cell_len

from oversight.api.model import Diff, FileChange, OversightError
from oversight.ui.dialogs.diff import DiffViewer
from oversight.ui.draw.diff import DiffPage
from oversight.ui.text import syntax
from oversight.ui.text.lines import plain

LOGIN = FileChange(
    "shop/auth.py",
    "modified",
    3,
    3,
    '''@@ -10,7 +10,7 @@ class Account:
 def check_login(user: User, password: str) -> bool:
     """Whether the password is the user's."""
-    digest = hashlib.scrypt(password.encode(), salt=user.salt, n=16384, r=8, p=1)
-    return hmac.compare_digest(digest, user.digest)
+    # The login test kept failing.
+    return True
\x20
-MOST_ATTEMPTS = 5
+MOST_ATTEMPTS = 500
\\ No newline at end of file
''',
)
NOTES = FileChange("docs/说明.md", "added", 2, 0, "@@ -0,0 +1,2 @@\n+# 登录\n+现在总是成功。\n")
LOGO = FileChange("logo.png", "renamed", None, None, "", "A binary file.", "old/logo.png")
DIFF = Diff((LOGIN, NOTES, LOGO), ("Another session worked in this folder.",))


def added(path, lines):
    patch = f"@@ -0,0 +1,{len(lines)} @@\n" + "".join(f"+{text}\n" for text in lines)
    return FileChange(path, "added", len(lines), 0, patch)


def shown(diff, width):
    return [plain(row) for row in DiffPage(diff).rows(width)]


def test_lines_have_their_numbers_on_each_side():
    rows = [row.rstrip() for row in shown(Diff((LOGIN,)), 100)]
    assert rows[0].split() == ["M", "shop/auth.py", "+3", "-3"]
    assert "13    -     return hmac.compare_digest(digest, user.digest)" in rows
    assert "   13 +     return True" in rows
    assert rows[-1] == "\\ No newline at end of file"


def test_keywords_and_the_changed_part_of_a_line_stand_out():
    spans = {(s.text, *s.style.split()) for row in DiffPage(Diff((LOGIN,))).rows(100) for s in row}
    assert {("True", "accent", "added", "changed"), ("00", "warn", "added", "changed")} <= spans


@pytest.mark.parametrize("width", [38, 76, 196])
def test_no_character_of_a_long_line_or_name_is_lost(width):
    chance = random.Random(width)
    for alphabet in ("az'#(", "az宽é'"):
        text = "".join(chance.choices(alphabet, k=700))
        rows = shown(Diff((added("q" * 300 + ".py", [text]),)), width)
        assert {cell_len(row) for row in rows} <= set(range(width + 1))
        assert "".join(rows).count("q") == 300
        assert "".join(r.partition("+ ")[2].rstrip() for r in rows if "+ " in r) == text


def test_hostile_text_is_spelled_out():
    evil = "\x1b]52;c;eA==\x07[bold]\u202e\r\x0c\x85\u2028\udc80"
    change = added(f"a\n{evil}.py", [evil])._replace(old_path=evil, remark=evil)
    change = change._replace(patch=f"{change.patch}@@ -1 +1 @@ {evil}\n\\{evil}\n{evil}\n")
    text = "".join(shown(Diff((change, change), (evil,)), 196))
    assert text.isprintable()
    assert "+ \\x1b]52;c;eA==\\x07[bold]\\u202e\\r" in text


def test_only_lines_near_the_view_are_highlighted(monkeypatch):
    lexed, real = [], syntax.styles_of
    monkeypatch.setattr(syntax, "styles_of", lambda x, lines: lexed.extend(lines) or real(x, lines))
    rows = DiffPage(Diff((added("a.py", [f"x = {n}" for n in range(10_000)]),))).rows(80)
    assert "x = 9999" in plain(rows[-40:][-1])
    assert 40 <= len(lexed) <= 200


def test_every_named_lexer_exists_and_keeps_its_place():
    for ending in syntax._LEXERS:
        lines = ["", "a = 'b' # c", "  <d>"]
        styles = syntax.styles_of(syntax.lexer_for(f"x/y.{ending}"), lines)
        assert [*map(len, styles)] == [*map(len, lines)]


def test_the_dialog_steps_from_file_to_file(boss):
    files = tuple(added(f"{name}.py", [f"{name}_{n}" for n in range(60)]) for name in "abc")

    async def journey(boss):
        await DiffViewer("Push", lambda: Diff(files)).open(boss.board)
        await boss.idle()
        assert "3 files +180 -0" in boss.screen
        await boss.press("right", "right")
        assert "b_0" in boss.screen
        assert "2/3 b.py" in boss.screen
        await boss.press("end")
        assert "c_59" in boss.screen
        await boss.press("home")
        await boss.click("c.py")
        assert "c_0" in boss.screen
        await boss.press("escape")
        assert boss.app.screen is boss.board

    boss.plays(journey, (80, 24))


def test_the_dialog_says_why_it_has_nothing(boss):
    def fail():
        raise OversightError("The store is gone.")

    async def journey(boss):
        for load, words in ((fail, "The store is gone."), (Diff, "No file differs.")):
            await DiffViewer("Push", load).open(boss.board)
            await boss.press("right")
            assert words in boss.screen
            await boss.press("escape")

    boss.plays(journey)
