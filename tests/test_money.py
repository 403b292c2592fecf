import pytest

from oversight.i18n.formats import show_budget


@pytest.mark.parametrize(
    ("amount", "shown"),
    [
        (0, "$0.00"),
        (1e-12, "$0.000000001"),
        (8.1e-05, "$0.000081"),
        (0.00156, "$0.0016"),
        (0.05, "$0.05"),
        (0.0999, "$0.10"),
        (1234.567, "$1,234.57"),
    ],
)
def test_dollars_are_plain_decimals(amount, shown):
    assert show_budget("usd", amount) == shown
