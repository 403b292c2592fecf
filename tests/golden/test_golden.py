"""What an earlier version stored opens whole, and means the same."""

import json
import shutil
from pathlib import Path

import pytest

from oversight.store.signers import signers_path
from tests.golden.make import FOLDER, summary
from tests.support import Office


@pytest.fixture(
    params=sorted(path.parent for path in FOLDER.glob("*/expected.json")), ids=lambda p: p.name
)
def kept(request):
    Path(signers_path()).parent.mkdir(parents=True)
    shutil.copy(request.param / "allowed_signers", signers_path())
    return request.param


def test_each_journal_folds_as_it_did(kept, tmp_path):
    shutil.copytree(kept / "workspace", tmp_path / ".oversight")
    office = Office(tmp_path, init=False)
    office.ok("check")
    assert summary(office) == json.loads((kept / "expected.json").read_text())


def test_the_export_is_intact_and_trusted(kept, tmp_path):
    office, file = Office(tmp_path, init=False), kept / "pilot.oversight"
    assert office.ok("check", file, "--json").json["export"]["trusted"]
    assert "justice" in office.ok("report", file).out
