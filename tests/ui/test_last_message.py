"""How an agent's last words are drawn."""

from oversight.api.model import RequestView
from oversight.ui.draw import preview, turn
from oversight.ui.text.lines import plain


def test_headings_and_fences_lose_their_marks_and_code_keeps_its_own():
    rows = turn.quoted("## Done\n**All** pass.\n```sh\n# run **it**\n```\nOK?", "muted", 40)
    assert [plain(row)[2:] for row in rows] == ["Done", "All pass.", "# run **it**", "OK?"]


def test_a_card_marks_where_it_cut_what_was_said():
    blank = RequestView(**dict.fromkeys(RequestView._fields, ""))
    request = blank._replace(last_words="Much was done. " * 30 + "Shall I push? Say so.")
    assert plain(preview.rows(request, 76)[0][0]).endswith("“…Shall I push?…”")
