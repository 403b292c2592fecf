"""The diff that the boss is asked to accept."""

from collections.abc import Iterable
from difflib import unified_diff

from oversight.core.events import LONGEST_TEXT, Data
from oversight.features.harness.baseline import Tree
from oversight.features.harness.rules.shapes import Flag
from oversight.features.harness.rules.views import kept_path
from oversight.features.harness.scan import Inspector
from oversight.i18n.message import join, msg, term


def diff_of(name: str, old: Iterable[str], new: Iterable[str], context: int = 3) -> str:
    lines = unified_diff(list(old), list(new), f"a/{name}", f"b/{name}", n=context, lineterm="")
    return join("\n", lines)


def file_diff(inspector: Inspector, path: str, was: str, now: str) -> str:
    old, new, name = inspector.text(path, was), inspector.text(path, now), ascii(path)[1:-1]
    name = path if path.isprintable() else name
    if old is None or new is None:
        marks = [mark[1:13] or term("nothing") for mark in (was, now)]
        why = msg("Not shown: it is binary, secret, or larger than 1 MB.")
        return join(" ", (msg("{0}: from {1} to {2}.", name, marks[0], marks[1]), why))
    head = msg("{0} is now a link.\n", name) * now.startswith("l")
    before, after = (text.removesuffix("\n").split("\n") if text else [] for text in (old, new))
    return head + (
        diff_of(name, before, after) or msg("{0}: no line differs, only its mode or its end.", name)
    )


def review(inspector: Inspector, tree: Tree, flags: list[Flag]) -> Data:
    """The shortest diffs come first. One that does not fit on the card is said not to."""
    paths = [flag["path"] for flag in flags]
    inspector.load(tree, paths)
    diffs = [(file_diff(inspector, path, *tree.changes[path]), path) for path in paths]
    diffs.sort(key=lambda item: len(item[0]))
    shown, room = [], LONGEST_TEXT - 1000
    for diff, _ in diffs:
        if (room := room - len(diff) - 2) >= 0:
            shown.append(diff)
    if len(shown) == len(diffs):
        return {"diff": join("\n\n", shown), "review": None}
    whole = "\n\n".join(diff for diff, _ in diffs).encode(errors="backslashreplace")
    digest, left = inspector.kept.put(whole, "diff.gz"), [path for _, path in diffs[len(shown) :]]
    where = kept_path(inspector.contract.state["id"], digest, "diff.gz")
    note = msg(
        "NOT ON THIS CARD, for their length: {0} diff(s), from {1} on. Read the whole diff under "
        "Evidence before you approve: {2}",
        len(left),
        repr(left[0][:300]),
        where,
    )
    return {"diff": join("\n\n", [note, *shown]), "review": digest}
