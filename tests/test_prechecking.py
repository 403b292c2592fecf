"""A second core's check of a large checkout."""

import time

import pytest

from oversight.store.snapshots import checkouts, prechecking
from tests.session import until


@pytest.fixture
def forking(monkeypatch):
    monkeypatch.setattr(prechecking, "_WORTH_A_FORK", 0)
    monkeypatch.setattr(prechecking.threading, "active_count", lambda: 1)
    monkeypatch.setattr(prechecking.os, "cpu_count", lambda: 2)


def test_only_untouched_folders_pass_and_a_scan_misses_no_change(tmp_path, forking):
    def scan(known):
        return checkouts.scan(str(tmp_path), known, len, time.monotonic() + 60, is_end=bool(known))

    names = ["edited", "grown", "emptied", "same"]
    for name in names:
        (tmp_path / name).mkdir()
        (tmp_path / name / "file").write_text("one")

    def settled():
        found = scan(None)
        return all(min([f.stamp[1], *f.ctimes]) > 0 for f in found.folders.values()) and found

    start = until(settled)
    (tmp_path / "edited/file").write_text("two")
    (tmp_path / "grown/more").write_text("new")
    (tmp_path / "emptied/file").unlink()
    with prechecking.prechecked(str(tmp_path), start.folders) as is_checked:
        until(lambda: is_checked(""))  # the last that it comes to
        assert [name for name in names if is_checked(name)] == ["same"]
    changed = sorted(path for path, *_ in checkouts.differences(start, scan(start)))
    assert changed == ["edited/file", "emptied/file", "grown/more"]
