"""Turns findings into the one question that the boss is asked, and what a grant could cover."""

from collections.abc import Iterator

from oversight.guard.call import Call, Purpose, Setting, Verdict
from oversight.guard.files.classifier import PathClassifier
from oversight.guard.files.paths import real_path
from oversight.guard.findings import UNKNOWN, Ask, Findings, readable_grant, scoped
from oversight.guard.rules.paths import SYSTEM_BINS
from oversight.i18n.message import capitalized, join, msg, plural

_GRAVEST_FIRST = ("irreversible", "external", "privacy", "uncertain")
_MOST_LISTED = 3


def question(allowed: Verdict, call: Call, findings: Findings, paths: PathClassifier) -> Verdict:
    """`allowed` is the verdict that the call would have without its findings."""
    asks = findings.asks
    if len(asks) > _MOST_LISTED:
        asks = sorted(asks, key=lambda ask: _GRAVEST_FIRST.index(ask.reason))
    first = min(asks, key=lambda ask: ask.reason == "uncertain")
    is_scattered = any(ask.folder != first.folder for ask in asks)
    may_grant = len(asks) == 1 and findings.may_grant and first.reason != "uncertain"
    grant, legacy_grant = first.grant if may_grant else None, None
    if findings.own_rule and grant:
        legacy_grant = (
            readable_grant(grant) if first.folder and paths.is_inside(first.folder) else None
        )
        # A grant on `git push` must not carry a forced one, nor one on `rm` every folder.
        is_graver = any(ask.reason != first.reason or ask.names_path for ask in findings.muted)
        if not is_graver and UNKNOWN not in grant:
            grant, findings.grant_names = msg("whatever matches `{0}`", findings.own_rule), "class"
        grant = scoped(grant, findings.own_scope)
    grant, purposes = readable_grant(grant), tuple(_purposes(call, findings, paths.setting))
    purposes = purposes if len(purposes) == len(asks) else ()
    return allowed._replace(
        verdict="ask",
        reason=first.reason,
        why=_why(asks, paths, is_scattered=is_scattered),
        folder=None if is_scattered else first.folder,
        sends=tuple(dict.fromkeys(findings.sends)),
        pushes=tuple(dict.fromkeys(findings.pushes)),
        acts=tuple(findings.acts),
        grantable=grant,
        exceeds_grant=not (grant or purposes) or _exceeds_grant(call, findings),
        legacy_grant=legacy_grant,
        purposes=purposes,
    )


def _purposes(call: Call, findings: Findings, setting: Setting) -> Iterator[Purpose]:
    for ask in findings.asks if findings.may_grant else ():
        if (purpose := ask.purpose) and purpose.act:
            from oversight.guard.shell.checkouts import is_head_known

            is_known = is_head_known(call.command, purpose.act, findings)
            ask.purpose = purpose._replace(is_head_known=is_known)
        elif purpose and purpose.script is not None:
            from oversight.guard.shell.reading import only_reads

            ask.purpose = purpose if only_reads(purpose.script, setting) else None
        if ask.purpose:
            yield ask.purpose


def without_allowed_pushes(verdict: Verdict, findings: Findings, setting: Setting) -> list[Ask]:
    """What is left to ask, once the settings' `allow_pushes` have had their say."""
    may_push, rules = setting.may_push, setting.rules["allow_pushes"]
    if not (may_push and findings.may_grant):
        return findings.asks
    return [
        ask
        for ask in findings.asks
        if not (ask.purpose and ask.purpose.act and may_push(verdict, ask.purpose, rules))
    ]


def _exceeds_grant(call: Call, findings: Findings) -> bool:
    """Whether the call does anything besides the one act that a grant could cover."""
    touched = {path and real_path(path) for path in (*findings.writes, *findings.reads)}
    if call.kind != "shell":
        return bool(findings.commands) or len(touched - {*map(real_path, findings.sends)}) > 1
    from oversight.guard.shell.single_command import is_bare_command

    if len(findings.commands) != 1 or not is_bare_command(call.command):
        return True
    # A grant knows a program by its name alone, which any file may have.
    if findings.commands[0][0].rpartition("/")[0] not in SYSTEM_BINS:
        return True
    if findings.grant_names == "file":
        return findings.is_opaque or len(touched) > 1
    return findings.grant_names == "class" and bool(findings.writes)


def _why(asks: list[Ask], paths: PathClassifier, *, is_scattered: bool) -> str:
    """Each act is given its folder, unless all of them are in one folder of the workspace."""
    folders: dict[str, str | None] = {}
    for ask in asks:
        what, folder = ask.what, ask.folder
        if ask.names_path or (folder and not is_scattered and paths.is_inside(folder)):
            folders[what] = folder
        elif folder:
            folders[msg("{0} (in {1})", what, paths.show_whole(folder))] = folder
        else:
            folders[msg("{0} (in a folder that is only known when it runs)", what)] = None
    listed = list(folders)[:_MOST_LISTED]
    if count := len(folders) - len(listed):
        more = plural("takes {0} more risky step", "takes {0} more risky steps", count)
        has_all_folders = {folders[what] for what in listed}.issuperset(folders.values())
        listed.append(more if has_all_folders else msg("{0} (in other folders too)", more))
    return sentence(listed)


def sentence(phrases: list[str]) -> str:
    *others, last = phrases
    text = msg("{0}, and {1}", join(", ", others), last) if others else last
    return msg("{0}.", capitalized(text))
