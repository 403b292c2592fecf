def test_a_hearing_of_real_sub_agents_passes_only_once_the_boss_has_signed(hooked):
    hooked.play()
    review = hooked.review()
    assert (review["status"], review["result"]) == ("awaiting-review", "NOT_VERIFIED")
    assert [point["holds"] for point in review["points"]] == [True] * 5 + [None]
    review = hooked.answer()
    assert (review["result"], review["isolation"], review["findings"]) == ("PASS", "enforced", [])
    assert review["signer"]
    assert (hooked.status()["state"], hooked.status()["outcome"]) == ("done", "completed")
    hooked.office.ok("check")


def test_declared_roles_pass_only_with_a_finding(court):
    review = court.play().answer()
    assert (review["result"], review["isolation"]) == ("PASS_WITH_FINDINGS", "logical")
    assert review["findings"] == ["the speaker is only declared in 11 speeches"]
