"""The two ways in which an action does not happen."""

from oversight.i18n.message import join, msg

# As a rule's `next_step`, this is replaced by the command that is due when the rule refuses.
WHAT_IS_DUE = msg("See what is due with `oversight brief`.")


class OversightError(Exception):
    """Something could not be read or done. The message names the file or value, and the cause."""


class Refusal(OversightError):
    """A rule forbids the action. `rule` is a stable name, `next_step` what to do instead."""

    def __init__(self, rule: str, why: str, next_step: str) -> None:
        super().__init__(join(" ", (why, next_step)))
        self.rule = rule
        self.why = why
        self.next_step = next_step
