"""The boss reads the matrix, and signs the review, on the dashboard."""

from tests.ui.driver import Boss, QuietDesk


def test_signing_the_card_fills_in_the_matrix(fake, office):
    office.cli("probe", "codex")
    fake.probe()

    def g5(boss):
        return next(row for row in boss.rows if "G5 Hearing" in row and "NOT_RUN" in row)

    async def journey(boss):
        assert "Review the hearing that claude-code held" in boss.screen
        await boss.press("procedure")
        assert g5(boss).count("NOT_VERIFIED") == 3
        await boss.wait(2)
        await boss.press("approve", after=2)
        await boss.sees_news()
        assert "PASS" in g5(boss)

    Boss(QuietDesk(str(office.root))).plays(journey, size=(140, 60))
