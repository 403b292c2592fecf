"""Tells the agent and the boss when their two sides do not trust the same keys."""

import os
from collections.abc import Callable, Iterator

from oversight.core.errors import Refusal
from oversight.core.state import Problem
from oversight.engine.hook.signals import Reply
from oversight.engine.workspace import Workspace
from oversight.i18n.message import join, msg, term
from oversight.store.folders import state_folder
from oversight.store.signing.key_trust import UNTRUSTED_KEY
from oversight.store.signing.signers import Signers
from oversight.store.signing.trust_reports import (
    COMMANDS,
    TrustReport,
    read_trust_reports,
    write_trust_report,
)

_MOST_LINES = 10


def explain_distrust(
    workspace: Workspace, runtime: str, respond: Callable[[], Reply], *, is_gated: bool
) -> Reply:
    """A hook's reply, with the reason if a decision that it cannot verify stands in the way."""
    try:
        reply = respond()
    except Refusal as refusal:
        if refusal.rule != UNTRUSTED_KEY:
            raise
        return Reply("halt", str(refusal)) if is_gated else Reply("pass")
    finally:
        write_trust_report(workspace.key_trust, runtime)
    if reply.action in ("deny", "halt") and (why := workspace.key_trust.why_ignored()):
        return reply._replace(message=join("\n", (reply.message, why)))
    return reply


def trust_problems(workspace: Workspace) -> Iterator[Problem]:
    """What the boss must know about the list of signers, and about the agents' side."""
    if (signers := Signers()).digest == workspace.signers.digest:
        signers = workspace.signers  # parsed already
    for message in (*signers.problems[:_MOST_LINES], *_about_own_key(signers)):
        yield Problem(kind="bad_signers", message=message)
    for side, note in read_trust_reports(workspace.folder).items():
        for message in _differences(signers, side, note):
            yield Problem(kind="other_folders", message=message)
        if note.failure:
            message = msg(
                "Your decisions cannot be checked on the side of {0}: {1}",
                term(side, "side"),
                note.failure,
            )
            yield Problem(kind="bad_signers", message=message)


def _about_own_key(signers: Signers) -> Iterator[str]:
    from oversight.store.signing.key_changes import current_public
    from oversight.store.signing.sshsig import fingerprint

    if (public := current_public()) is None:
        return
    if (entry := signers.entry_of(public)) is None:
        mark = fingerprint(public)
        yield msg("{0} does not trust your key. Run: oversight key trust {1}", signers.path, mark)
    elif entry.status != "trusted":
        yield msg(
            "Line {0} of {1} does not let your key decide now. Mend that line, or run: "
            "oversight key rotate",
            entry.number,
            signers.path,
        )


def _differences(signers: Signers, side: str, note: TrustReport) -> Iterator[str]:
    theirs = note.signers if note.host == os.uname().nodename else f"{note.host}:{note.signers}"
    is_ours = signers.lists(note.key) if note.key else note.signers and signers.listed
    is_astray = is_ours and theirs != signers.path
    if is_astray and side == COMMANDS:
        yield msg(
            "Your decisions do not reach the agents' commands, which read {0} and not {1}. "
            "Start the agents with this desk's XDG_CONFIG_HOME.",
            theirs,
            signers.path,
        )
    elif is_astray:
        yield msg(
            "Your decisions do not reach the hook of {0}, which reads {1} and not {2}. Run: "
            "oversight connect {0}",
            side,
            theirs,
            signers.path,
        )
    if note.state and note.state != state_folder():
        yield msg(
            "The hook of {0} keeps its state in {1} and not in {2}, so its calls do not wait "
            "for you, and a halt reaches it only once it is in the journal. Run: oversight "
            "connect {0}",
            side,
            note.state,
            state_folder(),
        )
