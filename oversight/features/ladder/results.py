"""What a workspace's probes show now."""

from oversight.core.pipeline_table import parse_pipeline
from oversight.core.state import State
from oversight.engine.features import MECHANISMS, mechanisms_in
from oversight.engine.pipelines import load_pipeline
from oversight.engine.workspace import Workspace
from oversight.features.ladder.rules import Ladder
from oversight.features.ladder.rules.matrix import Matrix, Probe
from oversight.store.snapshots.fingerprints import fingerprint

PIPELINE = "ladder"


def probe_of(state: State) -> Probe | None:
    ladders = (m for m in mechanisms_in(state) if isinstance(m, Ladder))
    return next((ladder.probe() for ladder in ladders), None)


def matrix_of(workspace: Workspace) -> Matrix:
    workspace.require_initialised()
    ids = (run_id for run_id in workspace.run_ids() if run_id.startswith("probe-"))
    states = sorted((workspace.open(i).read() for i in ids), key=lambda s: s["started_at"] or 0)
    pipeline = parse_pipeline(load_pipeline(PIPELINE), MECHANISMS)
    return Matrix(pipeline, list(filter(None, map(probe_of, states))), fingerprint)
