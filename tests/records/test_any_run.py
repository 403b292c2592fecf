"""Every kind of run can be reported and handed on, and no private document goes with it."""

import json
import shutil
from pathlib import Path

import pytest

from oversight.store.folders import bundled
from tests.hearing.court import Court
from tests.ladder.conftest import fake  # noqa: F401
from tests.records.driver import another_machine, lines_of, sections
from tests.support import Office


def private_passages(documents):
    private = [document["text"] for document in documents if document["visible_to"] != ["all"]]
    return [text[at : at + 25] for text in private for at in range(0, len(text) - 24, 25)]


def all_that_leaves(office, run, path):
    office.ok("export", run, "-o", path)
    pieces = "".join(line.get("text", "") for line in lines_of(path))
    return pieces + office.ok("report", run).out + office.ok("report", path).out


def test_a_hearing_of_ours_keeps_its_private_documents(office, tmp_path):
    case = json.loads(Path(bundled("features/hearing/hearing.case.json")).read_text())
    court = Court(office).play()
    court.answer()

    public = all_that_leaves(office, court.run, tmp_path / "e")

    assert {p in public for p in private_passages(case["documents"])} == {False}
    office.ok("check", tmp_path / "e")
    titles = {sheet["title"] for sheet in court.status()["sheets"] if sheet["rows"]}
    assert titles
    assert titles <= sections(office, tmp_path / "e").keys()


def test_a_probes_signed_results_count_on_another_machine(fake, office, tmp_path, monkeypatch):  # noqa: F811
    fake.probe("G1")
    office.ok("export", "probe-claude-code-1", "-o", path := tmp_path / "e")
    other = another_machine(tmp_path, monkeypatch)
    other.ok("check", path)
    assert any("G1 Answer: PASS" in title for title in sections(other, path))


@pytest.mark.parametrize("source", ["edict", "harness", "moot-court"])
def test_the_samples_of_other_tools(shared, tmp_path, source):
    leaked = []
    for sample in sorted((shared / "samples" / source).glob("*/workspace")):
        office = Office(shutil.copytree(sample, tmp_path / sample.parent.name), init=False)
        runs = office.ok("status", "--json").json["runs"]
        assert runs
        for run in runs[:3]:
            public = all_that_leaves(office, run["id"], path := tmp_path / "e")
            office.ok("check", path)
            titles = {sheet["title"] for sheet in run["sheets"] if sheet["rows"]}
            assert titles <= sections(office, path).keys()
        for first in sample.rglob("events/000001.json"):
            documents = json.loads(first.read_text())["payload"]["manifest"]["documents"]
            leaked += [passage in public for passage in private_passages(documents)]
    assert set(leaked) == ({False} if source == "moot-court" else set())
