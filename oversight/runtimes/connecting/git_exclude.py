"""Keeps a settings file that names this machine's paths out of the project's commits."""

import os
import re
from collections.abc import Sequence
from functools import partial

from oversight.i18n.message import msg
from oversight.runtimes.connecting.plans import Edit, Plan, content_of
from oversight.store.git import run_git

_git = partial(run_git, timeout=20, must_answer=False)


def keep_out_of_git(root: str, file: str, earlier: Sequence[Edit] = ()) -> Plan:
    """Through the repository's own exclude file, which is not committed either."""
    if (tracked := warn_if_tracked(file, root)).warnings:
        return tracked
    if not (exclusion := _exclusion(root, file)) or _git(root, "check-ignore", file) is not None:
        return Plan()
    path, lines = exclusion
    content = _content_after(earlier, path)
    if lines in content:  # the project's own rules overrule it
        return Plan()
    content += b"\n" if content and not content.endswith(b"\n") else b""
    undo = msg("delete the line that names oversight, and the next")
    return Plan([Edit(path, content + lines, msg("made git ignore {0}", file), undo)])


def warn_if_tracked(file: str, root: str | None = None) -> Plan:
    """With no root, the file is the user's own, and may be a link into their dotfiles."""
    folder, name = (root, file) if root else os.path.split(os.path.realpath(file))
    if _git(folder, "ls-files", "--error-unmatch", "--", name) is None:
        return Plan()
    warning = msg(
        "git tracks {0}, which now names paths of this machine. Do not commit that change: "
        "wherever those paths are missing, every call would be refused.",
        file,
    )
    return Plan(warnings=[warning])


def let_into_git(root: str, file: str, earlier: Sequence[Edit] = ()) -> list[Edit]:
    if not (exclusion := _exclusion(root, file)):
        return []
    path, lines = exclusion
    content = _content_after(earlier, path)
    what = msg("stopped ignoring {0}", file)
    return [Edit(path, content.replace(lines, b""), what)] if lines in content else []


def _content_after(edits: Sequence[Edit], path: str) -> bytes:
    planned = {edit.path: edit.content for edit in edits}
    return planned.get(path, content_of(path)) or b""


def _exclusion(root: str, file: str) -> tuple[str, bytes] | None:
    """The exclude file, and our lines in it. None outside a repository."""
    path = _git(root, "rev-parse", "--git-path", "info/exclude")
    if path is None:
        return None
    pattern = re.sub(r"[][*?\\]", r"\\\g<0>", f"/{_git(root, 'rev-parse', '--show-prefix')}{file}")
    lines = f"# Added by oversight connect\n{pattern}\n"
    return os.path.normpath(os.path.join(root, path)), os.fsencode(lines)
