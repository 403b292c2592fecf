"""Scanning a scope and keeping it in the store."""

import os
import random
import shutil
import socket
import tracemalloc
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from oversight.core.errors import OversightError, Refusal
from oversight.store.snapshots import trees
from oversight.store.snapshots.repository import Store, stored_bytes
from oversight.store.snapshots.trees import Change, Entry, changes, digest_of, scan
from tests.test_snapshots_support import Site, git, lay, state_of, unprivileged, wipe

A, B, FOLDER = (
    Entry("file", 0o644, "a" * 64),
    Entry("file", 0o644, "b" * 64),
    Entry("folder", 1, ""),
)


@pytest.fixture
def site(tmp_path):
    site = Site(tmp_path / 'odd: "name"')
    lay(site.root, {"org/plan.md": "plan\r\n", "org/empty": None, "org/link": Path("plan.md")})
    return site


def test_a_scan_leaves_out_only_what_it_must(tmp_path, monkeypatch):
    left_out = [".oversight/x", ".git/x", "a/.GiT/x", "b/.git", "a/.draft-0123456789ab", "skip/x"]
    kept = ["a/.oversight", "a/.draft-notes", "a/ignored", "a/.github"]
    lay(tmp_path, dict.fromkeys(left_out + kept, "") | {".gitignore": "*"})
    os.mkfifo(tmp_path / "a/pipe")
    monkeypatch.chdir(tmp_path)
    with socket.socket(socket.AF_UNIX) as listener:
        listener.bind("a/socket")
    found = scan(str(tmp_path), ["."], lambda path: path == "skip")
    assert set(found) == {"a", "b", ".gitignore", *kept}
    assert scan(str(tmp_path), [".git/x", ".oversight", "a/pipe"]) == {}


def test_scope_entries_may_overlap_be_files_or_be_absent(site):
    root = str(site.root)
    whole = scan(root, ["org"])
    assert scan(root, ["./org/", "org/empty", "org", "later", "later/on"]) == whole
    assert scan(root, ["org/plan.md", "org/link", "org/plan.md/x"]) == {
        "org/plan.md": whole["org/plan.md"],
        "org/link": Entry("link", 0o777, trees.blob_id(b"plan.md")),
    }


@pytest.mark.parametrize("scope", ["", "/", "..", "org/../..", "a\0b", "out/inner", "out/inner/x"])
def test_a_scope_cannot_lead_out(site, scope):
    lay(site.root, {"out": site.outside})
    with pytest.raises(OversightError, match="The scope"):
        scan(str(site.root), [scope])


def test_a_missing_root_is_not_an_empty_tree(tmp_path):
    with pytest.raises(OversightError, match="gone"):
        scan(str(tmp_path / "gone"), ["org"])


def test_limits_refuse_before_any_file_is_read(site, monkeypatch):
    monkeypatch.setattr(trees, "chunks_of", None)
    lay(site.root, {"deep/" * trees.DEEPEST + "x": ""})
    with pytest.raises(OversightError, match="more than 100 levels deep"):
        scan(str(site.root), ["."])
    monkeypatch.setattr(trees, "MOST_ENTRIES", 3)
    with pytest.raises(OversightError, match="more than 3 files and folders"):
        scan(str(site.root), ["org"])


@pytest.mark.parametrize("shut", ["org/a\x1b", "org/a\x1b/file"])
def test_what_cannot_be_read_is_named(shut):
    def work(folder):
        lay(folder, {"org/a\x1b/file": "x"})
        (folder / shut).chmod(0)
        with pytest.raises(OversightError, match=r"org/a\\x1b.*: Permission denied"):
            scan(str(folder), ["org"])

    unprivileged(work)


def test_changes_spare_kept_paths_and_their_folders():
    now = {"d": FOLDER, "d/kept": A, "d/x": A, "e": FOLDER, "e/kept": A, "kept": A, "m": A}
    wanted = {"d": A, "kept": FOLDER, "kept/x": A, "m": B, "n": FOLDER, "n/kept": A}
    assert changes(now, wanted, lambda path: path.endswith("kept")) == [
        Change("d/x", A, None),
        Change("m", A, B),
        Change("n", None, FOLDER),
    ]


def test_every_difference_gives_another_digest():
    sides = [None, A, B, FOLDER, A._replace(mode=0o600), A._replace(kind="link")]
    steps = [Change(path, a, b) for path in ("x", "\udcff") for a in sides for b in sides if a != b]
    assert len({digest_of([step]) for step in steps} | {digest_of([])}) == len(steps) + 1


def test_stock_git_reads_a_snapshot(site):
    snapshot = site.take()
    git(site.folder, "fsck", "--strict")
    assert git(site.folder, "for-each-ref", "--format=%(objectname)").split() == [snapshot.encode()]
    assert git(site.folder, "show", f"{snapshot}:files/org/plan.md") == b"plan\r\n"
    git(site.folder, "gc", "--prune=now")
    tree = site.store.tree(snapshot)
    assert tree == scan(str(site.root), ["org"])
    assert site.store.content(tree["org/plan.md"]) == b"plan\r\n"


def test_the_cap_refuses_and_stores_nothing(site):
    first = site.take()
    before = state_of(site.folder)
    site.room = 0
    assert site.take() == first
    lay(site.root, {"org/new": "x" * 100})
    for site.room in (-1, 99, 101):  # The last is room for the content, but not for the manifest.
        with pytest.raises(Refusal) as refused:
            site.take()
        assert refused.value.rule == "snapshot-cap"
        assert "`[snapshots] cap` in config.toml" in refused.value.next_step
        assert state_of(site.folder) == before


def test_content_is_stored_once(site):
    noise = random.Random(1).randbytes(200_000)
    assert stored_bytes(str(site.folder)) == 0
    lay(site.root, {"org/one": noise, "org/two": noise})
    site.room = 210_000
    site.take()
    used = stored_bytes(str(site.folder))
    assert 200_000 < used <= site.room
    lay(site.root, {"org/three": noise})
    site.room = 5000
    site.take()
    assert used < stored_bytes(str(site.folder)) <= used + site.room


def test_large_files_are_streamed(site):
    content = random.Random(2).randbytes(1000) * 24_000
    lay(site.root, {"org/large": content})
    tracemalloc.start()
    try:
        snapshot = site.take()
        wipe(site.root / "org")
        site.roll_back(snapshot)
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert peak < len(content) / 3
    assert (site.root / "org/large").read_bytes() == content


@pytest.mark.parametrize("later", ["PLAN\r\n", "", None])
def test_a_file_that_changes_after_the_scan_is_taken_again(site, later):
    edits = [later]

    def room():  # Asked between the scan and the storing.
        if edits:
            edits.pop()
            wipe(site.root / "org/plan.md")
            lay(site.root, {"org/plan.md": later})
        return 10**6

    snapshot, tree = Store(str(site.folder), room).take(str(site.root), ["org"])
    assert site.store.tree(snapshot) == tree == scan(str(site.root), ["org"])
    assert site.store.content(tree["org/plan.md"]) == (later or "").encode()


def test_a_file_that_never_rests_is_an_error(site, monkeypatch):
    def growing(descriptor, size):
        yield os.read(descriptor, size)
        with open(site.root / "org/plan.md", "a") as file:
            file.write("more")

    monkeypatch.setattr(trees, "chunks_of", growing)
    with pytest.raises(OversightError, match=r"plan\.md: it keeps changing"):
        site.take()
    assert stored_bytes(str(site.folder)) == 0


def test_ten_take_at_once(site):
    lay(site.root, {f"run-{n}/file": str(n) for n in range(10)})
    with ThreadPoolExecutor(10) as pool:
        taken = list(pool.map(lambda n: site.store.take(str(site.root), [f"run-{n}"]), range(10)))
    for n, (snapshot, _) in enumerate(taken):
        assert site.store.content(site.store.tree(snapshot)[f"run-{n}/file"]) == b"%d" % n


def flip_a_byte(pack):
    content = bytearray(pack.read_bytes())
    content[len(content) // 2] ^= 1
    pack.write_bytes(content)


def swap_offsets(pack):
    """Every id then leads to another, sound object, which git itself does not notice."""
    index = pack.with_suffix(".idx")
    content = index.read_bytes()
    count = int.from_bytes(content[1028:1032])
    start, end = 1032 + count * 36, 1032 + count * 40
    offsets = content[start:end]
    index.write_bytes(content[:start] + offsets[4:] + offsets[:4] + content[end:])


DAMAGE = {
    "flipped": flip_a_byte,
    "swapped": swap_offsets,
    "cut": lambda pack: os.truncate(pack, 100),
    "pipe": lambda pack: os.mkfifo(pack.with_name("pack-0.idx")),
    "deleted": Path.unlink,
    "gone": lambda pack: shutil.rmtree(pack.parents[2]),
}


@pytest.mark.parametrize("damage", DAMAGE)
def test_a_damaged_store_is_an_error_and_nothing_is_touched(site, damage):
    lay(site.root, {"org/noise": random.Random(3).randbytes(50_000)})
    snapshot, tree = site.store.take(str(site.root), ["org"])
    for path in site.folder.glob("objects/pack/*"):
        path.chmod(0o600)
    DAMAGE[damage](next(site.folder.glob("objects/pack/*.pack")))
    with pytest.raises(OversightError, match=r"snapshot store .* is (damaged|missing)"):
        site.store.content(tree["org/noise"])
    lay(site.root, {"org/added": "x"})
    (site.root / "org/noise").chmod(0o700)
    before = site.state()
    with pytest.raises(OversightError, match=r"snapshot store .* is (damaged|missing)"):
        site.apply(changes(scan(str(site.root), ["org"]), tree, lambda path: False))
    assert site.state() == before
    # A new snapshot never leans on damaged content: it stores it again, or it fails.
    if damage in ("deleted", "gone"):
        assert len(site.store.content(site.store.tree(site.take())["org/noise"])) == 50_000
    else:
        with pytest.raises(OversightError, match="snapshot store"):
            site.take()
    if damage != "flipped":
        with pytest.raises(OversightError, match="snapshot store"):
            site.store.tree(snapshot)


@pytest.mark.parametrize(
    "snapshot", ["", "HEAD", "0" * 64, "a" * 63 + "\n", trees.blob_id(b"plan.md")]
)
def test_only_a_snapshot_gives_a_tree(site, snapshot):
    site.take()
    with pytest.raises(OversightError, match="snapshot store"):
        site.store.tree(snapshot)


@pytest.mark.parametrize(
    "manifest",
    [b"x", b"file 0644  a\0", b"pipe 0644  a\0", b"folder 0755  a", b"folder 0755  a\0" * 2],
)
def test_a_malformed_manifest_is_refused(manifest):
    with pytest.raises(ValueError, match="not a manifest"):
        trees.from_manifest(manifest)


def test_no_config_hook_or_variable_reaches_git(site, home, monkeypatch):
    lay(site.root, {"org/.gitattributes": "* text eol=lf filter=spy\n"})
    snapshot, before = site.take(), site.state()
    spy = site.outside / "spy"
    spy.write_text(f"#!/bin/sh\ntouch {home}/ran\n")
    spy.chmod(0o755)
    config = f"[core]\nfsmonitor={spy}\n[filter 'spy']\nclean={spy}\n[unreadable"
    lay(site.folder, {"config": config, "hooks/reference-transaction": spy})
    os.mkdir(site.folder / "objects/info")
    os.mkfifo(site.folder / "objects/info/alternates")
    lay(home, {".gitconfig": config, "config/git/config": config})
    for name in ("DIR", "OBJECT_DIRECTORY", "INDEX_FILE", "TRACE", "CONFIG_COUNT"):
        monkeypatch.setenv(f"GIT_{name}", str(site.outside / "touched"))
    outside = state_of(site.outside)
    lay(site.root, {"org/plan.md": "other"})
    site.roll_back(snapshot)
    assert (site.state(), state_of(site.outside)) == (before, outside)
    assert not (home / "ran").exists()


@pytest.mark.parametrize("part", ["", "objects", "objects/pack", "refs/snapshots", "incoming"])
def test_a_link_in_the_store_is_not_written_through(site, part):
    lay(site.folder, {part: site.outside})
    before = state_of(site.outside)
    with pytest.raises(OversightError, match="is not a plain folder"):
        site.take()
    assert state_of(site.outside) == before


@pytest.mark.parametrize(
    ("script", "said"),
    [
        (None, "need git, which is not on the PATH"),
        ('[ "$1" = --version ] && echo git version 2.25.1', r"git 2\.29 or later, not 2\.25"),
        ("echo No space left >&2; exit 128", "fast-import failed .*: No space left"),
    ],
)
def test_a_missing_old_or_failing_git_is_explained(site, tmp_path, monkeypatch, script, said):
    lay(site.root, {"org/more-than-a-pipe-holds": "x" * 500_000})
    if script:
        lay(tmp_path, {"git": f"#!/bin/sh\n{script}\n"})
        (tmp_path / "git").chmod(0o755)
    monkeypatch.setenv("PATH", str(tmp_path))
    with pytest.raises(OversightError, match=said):
        site.take()
