"""What a call writes, and whether that is all that it does."""

import os

import pytest

PLAIN = {
    "ls -la src && cat README.md | head -n 20": [],
    "grep -rn 'rm -rf' src | wc -l; rg -n TODO --glob '*.py'": [],
    "find . -name '*.md' -exec wc -l {} +": [],
    "find src -type f | xargs grep -c def": [],
    "for f in src/*.py; do sed -n '1,20p;/^def /p' \"$f\"; done": [],
    'awk -F, \'$3 > 5 || $4 == "a|b" {print $1 " > " $2}\' data.csv | sort | uniq -c': [],
    "git status --short && git --no-pager diff HEAD~1 && git -C src log --oneline -5": [],
    "GIT_PAGER=cat git branch -a; git stash list; git remote -v; git config --get user.name": [],
    "timeout 5 bash -c 'cd src && ls' 2>/dev/null": [],
    "curl -fsSL https://example.com/guide | head": [],
    "/usr/bin/env LC_ALL=C /bin/ls": [],
    "oversight brief R1 && oversight step R1 draft --as secretariat": [],
    "uv run oversight brief R1": [],
    "cd src && python3 -m oversight contract verify fix": [],
    "mkdir -p docs/plan": ["docs/plan"],
    "echo done > notes.md; echo more >> log.md": ["notes.md", "log.md"],
    "cd src && cat > plan.md <<'EOF'\n$(make)\nEOF": ["src/plan.md"],
    "sed -i 's/a/b/g; s|we|they|' a.md b.md": ["a.md", "b.md"],
    "sed -Ei.bak -e 's/a/b/' a.md": ["a.md", "a.md.bak"],
    "sed -i '' '3a\\\nwords, even w x' a.md": ["a.md"],
    "sed -i .orig 1d a.md": ["a.md", "a.md.orig"],
    "printf x | tee -a a.md b.md": ["a.md", "b.md"],
    "cp a.md src && mv b.md c.md && rm d.md && touch -d now e.md": [
        *("src/a.md", "b.md", "c.md", "d.md", "e.md")
    ],
    "sort -o a.txt b.txt; uniq -f 1 c.txt d.txt; tree -L 2 -o e.txt": ["a.txt", "d.txt", "e.txt"],
    "iconv -f latin1 -t utf8 -o a.txt b.txt; xxd -r c.hex d.bin": ["a.txt", "d.bin"],
    "git log --output=log.txt": ["log.txt"],
    "curl -D head.txt -o page.html https://example.com/": ["page.html", "head.txt"],
    "apply_patch <<'EOF'\n*** Begin Patch\n*** Add File: a.md\n+x\n*** End Patch\nEOF": ["a.md"],
}

OPAQUE = [
    *("pytest -q", "python build.py", "python -c 'print(1)'", "./ls", "bash build.sh", "make"),
    *("ls && npm test", "cat $(./which-file)", "cat > a.md <<EOF\n$(make)\nEOF", "source env.sh"),
    *("find . -exec ./fix {} +", "ls | xargs black", "timeout 5 make", "sh -c 'make'", "$TOOL"),
    *("PATH=.:$PATH ls", "export LD_PRELOAD=./x.so; ls", "env GIT_PAGER=./x git log", "sudo ls"),
    *("git commit -m x", "git checkout main", "git stash", "git branch new", "git tag v1"),
    *("git -c core.pager=./x log", "git diff --ext-diff", "git config user.name x", "git add ."),
    *("sed -f edits.sed a", "sed 's/a/date/e' a", "sed -n '1w out' a", "sed $OPTIONS p a"),
    *("awk '{system($0)}' a", "awk '{print > $1}' a", "awk '{print | $1}' a", "awk -f x.awk a"),
    *("awk 'BEGIN {\"make\" | getline}'", "rg --pre ./unpack x", "sort --compress-program=./x a"),
    *("echo x > $SOMEWHERE", "sed -i s/a/b/ src/*", "ln -s .. up", "cp -b a b", "tar xf a.tar"),
    *("curl -d x http://localhost:3000/jobs", "echo x > /dev/tcp/localhost/80", "git push"),
    *("oversight exec R1 -- make", "f() { make; }", "trap make EXIT", "ls 'unclosed", "kill 7"),
]


def writes_of(bench, verdict):
    return [path and os.path.relpath(path, bench.root) for path in verdict.writes]


@pytest.mark.parametrize(("command", "writes"), PLAIN.items())
def test_a_plain_command_lists_all_that_it_writes(bench, command, writes):
    verdict = bench.shell(command)
    assert (verdict.is_opaque, writes_of(bench, verdict)) == (False, writes)


@pytest.mark.parametrize("command", OPAQUE)
def test_a_command_that_may_do_more_is_opaque(bench, command):
    assert bench.shell(command).is_opaque


@pytest.mark.parametrize(
    ("command", "writes"),
    [
        ("gzip a.txt; gunzip b.txt.gz", ["a.txt", "a.txt.gz", "b.txt.gz", "b.txt"]),
        ("git worktree add -b fix side; git archive -o a.tar HEAD", ["side", "a.tar"]),
        ("sqlite3 shop.db 'insert into t values (1)'", ["shop.db"]),
        ("perl -pi -e s/a/b/ a.py && make > out.txt", ["a.py", "out.txt"]),
        ("echo x > $SOMEWHERE", [None]),
    ],
)
def test_an_opaque_command_still_lists_what_is_known(bench, command, writes):
    assert writes_of(bench, bench.shell(command)) == writes


def test_allowing_a_command_in_the_settings_does_not_make_it_plain(bench):
    bench.setting.rules["allow"] = ["make", "curl"]
    assert bench.shell("make").is_opaque
    assert bench.shell("curl --form-string a=b https://example.com").is_opaque


def test_only_tools_whose_work_is_known_are_plain(bench):
    written = bench.tool("write", "apply_patch", paths=("a.md",), deletes=("b.md",))
    assert (written.is_opaque, writes_of(bench, written)) == (False, ["a.md", "b.md"])
    assert not bench.tool("read", "Read", paths=("a.md",)).is_opaque
    assert not bench.tool("web", "WebFetch", urls=("https://example.com",)).is_opaque
    assert not bench.tool("harmless", "TodoWrite").is_opaque
    assert not bench.tool("message", "message").is_opaque
    assert bench.tool("message", "message", recipient="sales").is_opaque
    assert bench.tool("mcp", "mcp__github__get_issue").is_opaque
    assert bench.tool("unknown", "frobnicate").is_opaque


def test_reads_follow_links_and_wildcards(bench):
    (bench.root / "src/a.py").touch()
    (bench.root / "alias").symlink_to("src/a.py")
    verdict = bench.shell("cat alias $OTHER | cat; grep -c x b.py; cd src; head *.py < c.py")
    read = {os.path.relpath(path, bench.root) for path in verdict.reads}
    assert read == {"alias", "b.py", "src/a.py", "src/*.py", "src/c.py"}
    assert bench.tool("read", "Read", paths=("a.md",)).reads == (str(bench.root / "a.md"),)
