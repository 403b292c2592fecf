"""Gathers what the gate and a scan go by. The verdict itself is the fold's."""

import time
from collections.abc import Iterator

from oversight.core.events import Data
from oversight.core.holds import holds_of
from oversight.engine.run import Run
from oversight.engine.workspace import Workspace
from oversight.features.harness.baseline import Tree, differing, marks_of
from oversight.features.harness.rules.verdict import current
from oversight.features.harness.scan import Inspector
from oversight.i18n.message import msg

_MOST_MOVED = 50


def scanning(inspector: Inspector, tree: Tree, *, to_ask: bool) -> Data:
    look = inspector.look(tree)
    if not (to_ask and look["flags"]):
        return {"look": look, "diff": "", "review": None}
    from oversight.features.harness.review import review

    return {"look": look, **review(inspector, tree, look["flags"])}


def gating(workspace: Workspace, run: Run) -> Data:
    inspector = Inspector(workspace, run)
    verification, kept = current(inspector.own), inspector.kept
    if inspector.own["verifying"]:
        from oversight.features.harness.verify import exclusively

        with exclusively(workspace, "verification", 0):
            pass  # its verifier is gone, so the work is simply not verified
    tree, moved = inspector.start.now(), []
    if verification and verification["tree"] != tree.id:
        then = kept.get(verification["tree"], "tree")
        moved = differing(marks_of(then), marks_of(tree.manifest)) if then else []
    return scanning(inspector, tree, to_ask=verification is not None) | {
        "moved": moved[:_MOST_MOVED],
        "crossed": inspector.are_others_work(moved),
        "lost": bool(verification and kept.get(verification["output"], "log.gz") is None),
    }


def rescans(workspace: Workspace, run: Run) -> Iterator[Data]:
    """A scan each time that the tree has changed, until the run is halted or done."""
    from oversight.features.harness.verify import RESCAN_GAP, Rescans, exclusively

    with exclusively(workspace, msg("watch of {0}", run.id), 0):
        pace = Rescans(Inspector(workspace, run))
        while not (state := run.read())["outcome"] and "halted" not in holds_of(state):
            look = state["slices"]["contract"]["look"]
            if (tree := pace.if_due()) and not (look and look["tree"] == tree.id):
                inspector = Inspector(workspace, run)
                yield scanning(inspector, tree, to_ask=False) | {"ask": False}
                pace = Rescans(inspector)
            time.sleep(RESCAN_GAP / 10)
