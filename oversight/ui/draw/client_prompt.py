"""What the card adds for a client's own prompt."""

from oversight.api.model import RequestView, RunView
from oversight.i18n.message import msg
from oversight.ui.actions import ACTIONS
from oversight.ui.text.lines import Line, hanging_indent, line


def unanswerable(run: RunView | None) -> RequestView | None:
    """What the run's client is asking, if the desk can only show it."""
    return next((r for r in run.prompts if r.prompt and r.prompt.stands), None) if run else None


def waiting(request: RequestView, width: int) -> list[Line]:
    if not (prompt := request.prompt):
        return []
    text = msg("{0} shows this too, and the first answer counts.", prompt.client)
    if prompt.until is not None:
        text = msg(
            "{0} holds its own dialog back for {1} s at most. {2} hands it over now.",
            prompt.client,
            round(prompt.until - request.asked_at),
            ACTIONS["back"].key,
        )
    return hanging_indent(line("● ", "good"), line(text, "muted"), width)
