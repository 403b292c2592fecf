"""Reads the patches that `apply_patch` takes, as a runtime's tool or as a command."""

from collections.abc import Callable

from oversight.guard.call import Call


def as_write(call: Call, patch: str, meanings: Callable[[str], list[str]] | None = None) -> Call:
    """The call as a write, if the patch names a file. Space around a heading is forgiven."""
    paths: list[str] = []
    deletes: list[str] = []
    overwrites: list[str] = []
    moves: list[str] = []
    named: list[str] = []
    for line in patch.split("\n"):
        heading, _, path = line.strip().partition(":")
        if heading not in ("*** Add File", "*** Update File", "*** Move to", "*** Delete File"):
            continue
        earlier, named = named, meanings(path.strip()) if meanings else [path.strip()]
        (deletes if heading == "*** Delete File" else paths).extend(named)
        if heading == "*** Add File":  # neither this nor a move minds a file that is there
            overwrites += named
        elif heading == "*** Move to" and named != earlier:
            overwrites += named
            moves += earlier
    if not (paths or deletes):
        return call
    return call._replace(
        kind="write",
        paths=tuple(paths),
        deletes=tuple(deletes),
        overwrites=tuple(overwrites),
        moves=tuple(moves),
    )
