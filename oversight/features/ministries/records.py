"""Renders a run's records from its state, beside the work and never over somebody else's file."""

import os

from oversight.core.errors import OversightError
from oversight.core.events import Action
from oversight.core.state import State
from oversight.engine.evidence import inside
from oversight.engine.features import MECHANISMS
from oversight.features.ministries.rules.records import Records
from oversight.i18n.message import msg, term
from oversight.i18n.translation import tr, translated
from oversight.store.generated_files import write_rendered
from oversight.store.masking import mask
from oversight.views.records.markdown import escaped, sheet_lines


def render_records(root: str, state: State) -> list[Action]:
    """Returns the events that say where a record now lies, if that is news."""
    records, run_id = Records("records", state, MECHANISMS), state["id"]
    folder = state["pipeline"]["scope"][0]
    real = inside(root, os.path.join(root, folder))
    moved: list[Action] = []
    for record, sheets in records.documents().items():
        file = f"{records.terms['records'][record]['file']}"
        stems = (f"{records.prefix()}_{file}", f"{run_id}_{file}")
        names = [f"{stem}.md" for stem in (*stems, *(f"{stems[1]}_{n}" for n in range(2, 10)))]
        title = msg("{0}: {1}", escaped(run_id), term(file.replace("_", " ").capitalize()))
        lines = [
            f"# {tr(title)}",
            *(["", escaped(state["title"])] if state["title"] else []),
            *sheet_lines(translated(sheets, mask), folder),
            "",
        ]
        path = write_rendered(real, names, run_id, "\n".join(lines))
        if path is None:
            raise OversightError(
                msg("{0}/{1} and its other names are somebody else's files", real, names[0])
            )
        if (path := os.path.relpath(path, root)) != records.own["paths"].get(record):
            moved.append(("rendered", {"record": record, "path": path}))
    return moved
