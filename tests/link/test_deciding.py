"""Decisions are signed at home, and count on a far side that has no key."""

from oversight.api.boss import Intent
from tests.link.far import until


def test_a_request_comes_home_and_its_approval_counts_there(far, links):
    far.start()
    desk = links.desk(far)
    asked = far.ask(text="寄出 the report")
    [request] = until(lambda: desk.view().requests)
    assert (request.id, request.summary) == (asked, "寄出 the report")
    receipt = desk.decide(Intent.answer(request, "approve", "好"))
    assert (receipt.message, receipt.signed, receipt.warnings) == (f"Approved {asked}", True, ())
    assert desk.view().requests == []
    assert far.ok("check", "R1", "--json").json["journals"][0]["signed"] == 1
    assert not any(b"PRIVATE KEY" in f.read_bytes() for f in far.home.rglob("*") if f.is_file())
