"""Which runtimes would show their sessions on a desk that has none yet."""

from collections.abc import Collection, Iterable

from oversight.store.user_state.connections import USER, heard_at, is_connected_at
from oversight.views.model import Connection


def connections(runtimes: Iterable[str], places: Collection[str]) -> tuple[Connection, ...]:
    """As `connect` recorded them. `doctor` reads the runtimes' own settings."""
    return tuple(
        Connection(
            runtime,
            for_user=is_connected_at(USER, runtime),
            projects=sum(is_connected_at(place, runtime) for place in places),
            heard_at=max(
                filter(None, (heard_at(p, runtime) for p in (USER, *places))), default=None
            ),
        )
        for runtime in runtimes
    )
