from oversight.core.pipeline_table import parse_pipeline
from oversight.engine.features import MECHANISMS
from oversight.engine.pipelines import load_pipeline, pipeline_paths
from oversight.features.ladder.rules.matrix import Matrix, Probe
from oversight.store.snapshots.fingerprints import content_digest, fingerprint


def test_a_pass_outlasts_the_move_of_the_built_in_pipeline():
    path = pipeline_paths()["hearing"]
    then = path.replace("/features/hearing/", "/pipelines/")
    pipeline = parse_pipeline(load_pipeline("ladder"), MECHANISMS)

    def result(digest):
        gate = {"gate": "g5", "runtime": "codex", "result": "PASS", "summary": "", "cause": None}
        gate["client"] = {"version": "1", "package_version": None, "program": None}
        gate["inputs"] = [{"label": "pipeline's hearing.toml", "path": then, "digest": digest}]
        matrix = Matrix(pipeline, [Probe("probe-codex-1", {}, {"g5": gate}, None)], fingerprint)
        return matrix.cells["codex"]["g5"].result

    assert (result(content_digest(path)), result("another")) == ("PASS", "NOT_VERIFIED")
