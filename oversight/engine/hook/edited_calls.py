"""Judges the boss's wording of a held command: as it is signed, and again as it is about to run."""

import os
from typing import NamedTuple

from oversight.core.edited_calls import admit_edit
from oversight.core.errors import Refusal
from oversight.core.hashing import sha256
from oversight.core.state import Request
from oversight.engine.hook.calls import destinations, fingerprint
from oversight.engine.hook.respond import judge_call
from oversight.engine.hook.signals import Signal
from oversight.engine.previews import Previewer
from oversight.guard.call import Call, Verdict
from oversight.i18n.message import msg


class EditedCall(NamedTuple):
    call: Call
    verdict: Verdict
    pins: str  # a digest of the commits and files that it would send, and of where to


def edit_call(root: str, held: Call, command: str) -> EditedCall:
    call = held._replace(command=command, input=held.input | {"command": command}, risk=None)
    verdict = judge_call(root, Signal("call", "", call.cwd, call=call))
    sent = fingerprint("", call._replace(tool="", cwd=""), verdict, destinations(verdict))
    return EditedCall(
        call, verdict, sha256(f"{sent} {Previewer(verdict).pins}".encode()).hexdigest()
    )


def pins_to_sign(root: str, request: Request, command: str) -> str:
    """Refuses what could not run in place of the request's call."""
    admit_edit(request, "approve", command)
    assert request["call"] is not None
    cwd = os.path.normpath(os.path.join(root, request["call"]["cwd"]))
    edited = edit_call(root, Call("shell", "shell", {}, cwd), command)
    if edited.verdict.verdict == "deny":
        why = msg(
            "oversight never lets an agent do this, in anyone's words. {0}", edited.verdict.why
        )
        raise Refusal("forbidden", why, msg("Run it yourself if you mean it."))
    return edited.pins
