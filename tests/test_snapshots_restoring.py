"""Restoring a snapshot: exactly, only inside the scope, and whatever kills it."""

import errno
import itertools
import os
import random
import signal
import sys
from pathlib import Path

import pytest

from oversight.core.errors import OversightError, Refusal
from oversight.store.snapshots.trees import Change, Entry, changes, scan
from tests.test_snapshots_support import Site, git, in_child, lay, state_of, unprivileged, wipe

NAMES = ["a", "a.b", "b", "new\nline", '"q" \\', "-x *", "计划", "git~1", ".gitmodules", "n" * 255]
if sys.platform == "linux":
    NAMES += ["A", "\udcff\udcfe"]
FILE_MODES = [0o644, 0o600, 0o400, 0o755, 0o666, 0o4711]
FOLDER_MODES = [0o755, 0o700, 0o500, 0o555, 0o1777]


@pytest.fixture
def site(tmp_path):
    site = Site(tmp_path)
    lay(site.root, {"org/plan": "plan", "org/inner/secret": "ours", "beside": "not in scope"})
    return site


def mutate(chance, site, path, depth=0):
    """Leave, alter, replace or remove what is at the path, and likewise below it."""
    if os.path.lexists(path) and chance.random() < 0.3:
        wipe(path)
    if not os.path.lexists(path):
        kinds = ["folder"] * (8 if depth == 0 else 2 if depth < 3 else 0)
        match chance.choice([*kinds, "file", "file", "link", "hard link", "nothing"]):
            case "folder":
                path.mkdir()
            case "file":
                path.write_bytes(chance.choice([b"", b"a\r\n", chance.randbytes(300)]))
            case "link":
                path.symlink_to(chance.choice([site.outside, site.outside / "secret", *NAMES]))
            case "hard link":
                os.link(site.outside / "secret", path)
    if path.is_symlink() or not path.exists():
        return
    if path.is_dir():
        path.chmod(0o700)
        for name in chance.sample(NAMES, 5):
            mutate(chance, site, path / name, depth + 1)
        path.chmod(chance.choice(FOLDER_MODES))
    elif path.stat().st_nlink == 1:
        if chance.random() < 0.5:
            path.chmod(0o600)
            path.write_bytes(chance.randbytes(10))
        path.chmod(chance.choice(FILE_MODES))


@pytest.mark.parametrize("seed", range(25))
def test_rollback_and_undo_are_exact(seed):
    def work(folder):
        chance = random.Random(seed)
        site = Site(folder, chance.choice([["org"], ["."], ["org", "org/a", "absent"]]))
        outside = state_of(site.outside)
        os.umask(chance.choice([0, 0o022, 0o077]))
        for _ in range(3):
            mutate(chance, site, site.root / "org")
            snapshot, first = site.take(), site.state()
            mutate(chance, site, site.root / "org")
            second = site.state()
            replaced = site.roll_back(snapshot)
            assert site.state() == first
            assert site.roll_back(replaced) == snapshot
            assert site.state() == second
        assert state_of(site.outside) == outside

    unprivileged(work)


def test_links_out_of_the_scope_are_replaced_and_not_followed(site):
    lay(site.root, {"org/hard": "mine"})
    (site.root / "org/hard").chmod(0o700)
    snapshot, before, outside = site.take(), site.state(), state_of(site.outside)
    wipe(site.root / "org")
    lay(site.root, {"org/inner": site.outside / "inner", "org/plan": site.outside / "secret"})
    os.link(site.outside / "secret", site.root / "org/hard")
    site.roll_back(snapshot)
    assert (site.state(), state_of(site.outside)) == (before, outside)


def test_a_link_that_appears_during_the_restore_is_not_followed(site, monkeypatch):
    snapshot, outside = site.take(), state_of(site.outside)
    lay(site.root, {"org/inner/secret": "edited", "org/z": "added"})
    _, steps = site.steps_to(snapshot)

    def unlink(name, real=os.unlink, **where):
        real(name, **where)
        if name == "z":
            os.rename(site.root / "org/inner", site.root / "moved")
            lay(site.root, {"org/inner": site.outside / "inner"})

    monkeypatch.setattr(os, "unlink", unlink)
    with pytest.raises(OversightError, match=r"Cannot restore .*org/inner/secret"):
        site.apply(steps)
    assert state_of(site.outside) == outside


def test_work_done_since_the_scan_is_not_overwritten(site):
    snapshot = site.take()
    lay(site.root, {"org/plan": "edited", "org/z": "added"})
    _, steps = site.steps_to(snapshot)
    lay(site.root, {"org/plan": "in no snapshot"})
    before = site.state()
    with pytest.raises(Refusal, match="org/plan has changed since"):
        site.apply(steps)
    assert site.state() == before


FORGED = ["", ".", "/x", "../outside/x", "org/../x", "org//x", "org/./x", "org/x/", "org/x\0"]
FORGED += [".oversight/x", "org/.git", "org/.GIT/config", "org/out/x", "org/plan/x", "org/no/x"]


@pytest.mark.parametrize(
    ("scope", "path"),
    [(".", path) for path in FORGED] + [("org", "x"), ("org", "org2/x"), ("org/inner", "org")],
)
def test_a_forged_path_is_refused_before_anything_is_touched(site, scope, path):
    lay(site.root, {"org/link": site.outside})
    tree = site.store.tree(site.take())
    site.scope = [scope]
    steps = [Change("org/inner/secret", tree["org/inner/secret"], None)]
    if scope == ".":
        steps.append(Change("org/out", None, tree["org/link"]))
    before = site.state(), state_of(site.outside)
    with pytest.raises(Refusal) as refused:
        site.apply([*steps, Change(path, None, tree["org/plan"])])
    assert refused.value.rule == "snapshot-path"
    assert (site.state(), state_of(site.outside)) == before


def test_content_that_is_absent_or_unfit_is_refused_before_anything_is_touched(site):
    lay(site.root, {"org/binary": b"\0"})
    tree, before = site.store.tree(site.take()), site.state()
    for entry, said in [
        (Entry("file", 0o644, "0" * 64), "is missing"),
        (tree["org/binary"]._replace(kind="link"), "no link can have its target"),
    ]:
        with pytest.raises(OversightError, match=said):
            site.apply([Change("org/plan", tree["org/plan"], None), Change("org/z", None, entry)])
        assert site.state() == before


def test_the_users_repositories_are_untouched(site):
    site.scope = ["."]
    repositories = [site.root, site.root / "org/inner"]
    for folder in repositories:
        git(folder, "init")
        git(folder, "commit", "--allow-empty", "-m", "First")
    git(site.root, "add", "org/plan")
    before = site.state()
    times = {path: path.stat().st_mtime_ns for path in site.root.rglob(".git/**/*")}
    snapshot = site.take()
    lay(site.root, {"org/plan": "edited", "org/inner/secret": "edited", "new": ""})
    site.roll_back(snapshot)
    assert site.state() == before
    assert times
    assert times == {path: path.stat().st_mtime_ns for path in times}


def test_a_folder_that_holds_what_no_snapshot_has_stays(site):
    snapshot, before = site.take(), site.state()
    lay(site.root, {"org/clone/deep/.git/HEAD": "x", "org/clone/file": "x", "org/pipes": None})
    os.mkfifo(site.root / "org/pipes/pipe")
    stays = {path: what for path, what in site.state().items() if path != "org/clone/file"}
    site.roll_back(snapshot)
    assert site.state() == stays != before


def test_such_a_folder_is_not_replaced_by_a_file(site):
    snapshot = site.take()
    wipe(site.root / "org/plan")
    lay(site.root, {"org/plan/deep/.git/HEAD": "x", "org/z": "x"})
    before = site.state()
    with pytest.raises(Refusal, match=r"org/plan/deep/\.git is in the way"):
        site.roll_back(snapshot)
    assert site.state() == before


def test_a_pipe_gives_way_to_what_was_there(site):
    snapshot, before = site.take(), site.state()
    for name in ("org/plan", "org/inner"):
        wipe(site.root / name)
        os.mkfifo(site.root / name)
    site.roll_back(snapshot)
    assert site.state() == before


def test_the_folders_that_lead_to_the_scope_are_made_but_replace_nothing(site):
    site.scope = ["org/inner/secret"]
    snapshot = site.take()
    wipe(site.root / "org")
    lay(site.root, {"org": "a file, outside the scope"})
    with pytest.raises(Refusal, match="org is in the way"):
        site.roll_back(snapshot)
    wipe(site.root / "org")
    site.roll_back(snapshot)
    assert (site.root / "org/inner/secret").read_text() == "ours"


def test_kept_and_skipped_paths_survive(site):
    snapshot = site.take()
    lay(site.root, {"org/new/log": "kept", "org/new/cache/x": "skipped", "org/new/junk": ""})
    now = scan(str(site.root), site.scope, lambda path: path.endswith("cache"))
    site.apply(changes(now, site.store.tree(snapshot), lambda path: path.endswith("log")))
    assert set(state_of(site.root / "org/new")) == {"log", "cache", "cache/x"}


def killed():
    os.kill(os.getpid(), signal.SIGKILL)


def disk_full():
    raise OSError(errno.ENOSPC, "No space left on device")


def interrupted(work, at, fault):
    """Run `work` in a child with the fault before its Nth write. Says whether it got that far."""

    def child():
        calls = itertools.count()

        def faulty(real):
            def call(*arguments, **options):
                if "oversight" in sys._getframe(1).f_globals["__name__"] and next(calls) == at:
                    fault()
                return real(*arguments, **options)

            return call

        for name in ("mkdir", "rmdir", "unlink", "symlink", "replace", "fchmod", "fsync"):
            setattr(os, name, faulty(getattr(os, name)))
        try:
            work()
        except OversightError as error:
            if "disk is full" not in str(error):
                raise
            killed()
        assert next(calls) <= at, "the fault was swallowed"

    return in_child(child)


@pytest.mark.parametrize("fault", [killed, disk_full])
@pytest.mark.parametrize("then", ["finish", "undo"])
def test_a_restore_that_is_cut_short_at_any_point_loses_nothing(fault, then):
    def work(folder):
        site = Site(folder, ["org", "single"])
        lay(site.root, {"org/a": "file", "org/b/c": "old", "org/d": Path("a"), "single": "old"})
        lay(site.root, {"org/shut/e": "old"})
        (site.root / "org/shut").chmod(0o500)
        snapshot, first = site.take(), site.state()
        wipe(site.root / "org")
        lay(site.root, {"org/a/x": "new", "org/b": Path("a"), "org/d": "file", "single": "new"})
        lay(site.root, {"org/shut/e": "new"})
        (site.root / "org/shut").chmod(0o500)
        second = site.state()
        replaced, steps = site.steps_to(snapshot)
        tree = {name: site.store.tree(name) for name in (snapshot, replaced)}

        def go_to(name):
            site.apply(changes(scan(str(site.root), site.scope), tree[name], lambda path: False))

        for at in itertools.count():
            if not interrupted(lambda: site.apply(steps), at, fault):
                break
            for path, found in site.state().items():
                if found[1] is not None and ".oversight-restore-" not in path:
                    assert found in (first.get(path), second.get(path))
            if then == "finish":
                go_to(snapshot)
                assert site.state() == first
            go_to(replaced)
            assert site.state() == second
        assert at > 25
        assert site.state() == first

    unprivileged(work)


@pytest.mark.parametrize("fault", [killed, disk_full])
def test_a_snapshot_that_is_cut_short_at_any_point_harms_no_other(fault):
    def work(folder):
        for at in itertools.count():
            site = Site(folder / str(at))
            lay(site.root, {"org/a": "first"})
            earlier, first = site.take(), site.state()
            lay(site.root, {"org/a": "second"})
            second = site.state()
            if not interrupted(site.take, at, fault):
                break
            assert site.state() == second
            replaced = site.roll_back(earlier)
            assert site.state() == first
            site.roll_back(replaced)
            assert site.state() == second
            assert not (site.folder / "incoming").exists()
            git(site.folder, "fsck")
        assert at > 10

    unprivileged(work)
