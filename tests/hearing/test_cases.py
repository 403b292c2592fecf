import json

import pytest

CASE = """\
title = "供货方诉买方（合成）"

[[documents]]
id = "证一"
title = "订单"
visible_to = "公开"
text = '''
买方订购货架四十组。
验收后十日内付清余款。'''

[[documents]]
id = 2
visible_to = ["原告", "Judge"]
text = "装车单已经找不到了，司机也记不清当天装了多少组。底价为一万零七百元。"
secrets = ["一万零七百"]
"""
PUBLIC = {"id": "D1", "text": "The price is 500.", "visible_to": ["all"]}
PRIVATE = {"id": "P1", "text": "Our floor is 400, not the price.", "visible_to": ["plaintiff"]}


@pytest.mark.parametrize("saved", [CASE, "\ufeff" + CASE.replace("\n", "\r\n")], ids=["lf", "crlf"])
def test_a_chinese_case_is_heard_and_kept_private(court, saved):
    case = court.office.root / "案卷.TOML"
    case.write_bytes(saved.encode())
    court.ok("hearing open RUN --case 案卷.TOML --as 书记员")
    case.unlink()
    assert court.status()["title"] == "供货方诉买方（合成）"
    court.ok("hearing dispatch RUN 原告")
    documents = court.ok("hearing packet RUN --as 原告 --json").json["documents"]
    assert [(d["id"], d["private"]) for d in documents] == [("证一", False), ("2", True)]
    assert documents[0]["text"] == "买方订购货架四十组。\n验收后十日内付清余款。"
    for leak in ("我方承认，司机也记不清 当天装了多少组", "装车单已经找不到了！", "愿收一万零七百"):
        assert court.refused(f"hearing speak RUN --as 原告 --text '{leak}'") == "private-text"
    court.ok("hearing speak RUN --as 原告 --text 货架四十组已经交付，请求支付余款。 --cite 证一")
    court.ok("hearing dispatch RUN")
    assert "装车单" not in court.ok("hearing packet RUN --as 被告").out
    court.ok("hearing speak RUN --as 被告 --text 所称货架四十组已经交付，并无签收记录。")
    assert court.shown()["speeches"][1]["uptake"] == {"T1": "“货架四十组已”"}


def documents(*entries, **top):
    return json.dumps({"documents": entries, **top})


@pytest.mark.parametrize(
    ("text", "named"),
    [
        (documents(PUBLIC, titel="A"), "titel: unknown key. Did you mean title?"),
        (documents(PRIVATE), "documents: must hold at least one"),
        ("[]", "documents: must hold at least one"),
        (documents(PUBLIC, "P1"), "documents[2]: must be a table"),
        (documents(PUBLIC, PRIVATE | {"id": "d-1"}), "documents[2].id: is also the id of"),
        (documents(PUBLIC | {"text": " "}), "documents[1].text: must be a text"),
        (documents({"id": "D1", "text": "A"}), "documents[1].visible_to: is missing"),
        (documents(PUBLIC | {"visible": "all"}), "documents[1].visible: unknown key"),
        (documents(PUBLIC | {"visible_to": "plantiff"}), "Did you mean plaintiff?"),
        (documents(PUBLIC | {"visible_to": "clerk"}), "visible_to: 'clerk' is no reader"),
        (documents(PUBLIC | {"visible_to": ["all", "judge"]}), "visible_to: must be either"),
        (documents(PUBLIC | {"secrets": "500"}), "documents[1].secrets: belong to a private"),
        (documents(PUBLIC, PRIVATE | {"secrets": "450"}), "secrets[1]: is not in this document"),
        (documents(PUBLIC, PRIVATE | {"secrets": "price"}), "secrets[1]: is public, in D1"),
        (documents(PUBLIC, PRIVATE, title=PRIVATE["text"]), "title: is public"),
        ('{"documents": [{"visible_to": "judge", "visible_to": "all"}]}', "visible_to: is given"),
        ('{"documents": [,]}', "not valid JSON: Expecting value: line 1"),
        ("[" * 200_000, "nested too deeply"),
        (" " * 1_100_000, "larger than 1,048,576 bytes"),
    ],
    ids=range(19),
)
def test_a_mistake_is_named_by_its_key_and_starts_no_run(court, text, named):
    court.office.write("case.json", text)
    result = court.cli("hearing open RUN --case case.json")
    assert result.code == 1
    assert "case.json: " in result.err
    assert named in result.err
    assert "floor" not in result.err
    assert not court.office.journal("H1").exists()


def test_the_materials_of_a_moot_court_open_unchanged(court, shared):
    materials = shared / "samples/moot-court/full-hearing/workspace/materials.json"
    court.ok(f"hearing open RUN --case {materials}")
    assert "with 3 public documents and 1 private" in court.ok("log RUN").out
