"""An approval of the boss's own wording of a held command, which then runs in its place."""

from oversight.core.errors import Refusal
from oversight.core.events import LONGEST_TEXT
from oversight.core.hashing import sha256
from oversight.core.state import Request
from oversight.i18n.message import msg

_AS_IT_IS = msg("Approve it as it is, or deny it with a note.")


def edited_digest(digest: str, command: str) -> str:
    """Not the request's own, or an older release would take it for a yes to the original."""
    return sha256(ascii((digest, command)).encode()).hexdigest()


def why_not_editable(request: Request) -> str:
    is_editable = request["call"].get("is_editable") if request["call"] else None
    if is_editable is None:
        return msg("Only a shell command that the guard holds can be edited.")
    if not is_editable:
        return msg(
            "Its runtime cannot change this call. If `oversight doctor` finds the connection out "
            "of date, that is why."
        )
    return ""


def admit_edit(request: Request, verb: str, command: object) -> None:
    if why := why_not_editable(request):
        raise Refusal("not-editable", why, _AS_IT_IS)
    is_text = isinstance(command, str) and 0 < len(command.strip()) <= len(command) <= LONGEST_TEXT
    if verb != "approve" or not is_text or "\0" in str(command):
        why = msg("A command has 1 to {0} characters, none of them NUL.", f"{LONGEST_TEXT:,}")
        raise Refusal("malformed", why, msg("Correct it."))
