"""Which workspace each session answers to, kept where its agent cannot change it."""

import os
from typing import NamedTuple

from oversight.store.files import naming, read_short, write_whole
from oversight.store.folders import place_of, state_folder


class Route(NamedTuple):
    start: str  # the folder that the session was started in
    root: str  # empty while it is left alone


def _path(session: str, named: str | None) -> str:
    """`named` is the folder on a project's hook line. The user's hook names none."""
    return os.path.join(
        state_folder(), "routes", session + (f".{place_of(named)}" if named else "")
    )


def load_route(session: str, named: str | None) -> Route | None:
    parts = read_short(_path(session, named)).split("\0")
    return Route(*parts) if len(parts) == 2 else None


def save_route(session: str, named: str | None, route: Route) -> None:
    with naming(path := _path(session, named), "write"):
        write_whole(path, os.fsencode("\0".join(route)), durable=False)
