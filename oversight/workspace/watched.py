"""One of our journals as a survey follows it, and what was last made of it."""

from oversight.core.errors import OversightError
from oversight.store.decision_files import DecisionFiles
from oversight.workspace.run import Run
from oversight.workspace.views import RunView


class Watched:
    def __init__(self, run: Run) -> None:
        self.run = run
        self.files = DecisionFiles(run.folder)
        self.digests: dict[str, str | None] = {}
        self.error: str | None = None
        self.is_present = False
        self.view: RunView | None = None  # without what changes by itself
        self.view_basis: object = None

    def look(self) -> None:
        # Files before the journal, since they are written after it: a new one is never a stray.
        try:
            self.digests = self.files.digests()
            self.is_present, self.error = self.run.is_present(), None
        except OversightError as error:
            self.is_present, self.error = True, str(error)

    def has_changed(self) -> bool:
        try:
            return self.run.ledger.catch_up()
        except OversightError:
            return True
