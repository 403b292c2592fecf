"""The classes that are named for a purpose: what each covers, and what it must not."""

import subprocess

import pytest

from oversight.engine.hook.calls import destinations, setting_for
from oversight.engine.hook.classes import classes_for
from oversight.engine.previews import Previewer
from tests.guard.corpus import Bench
from tests.session import Session

ADDRESS = "git@github.com:acme/shop.git"
COMMENTS = "comment on and edit pull requests and issues of this repository (github.com/acme/shop)"
READS = "commands that only read, on web1"
FEATURES = f"git push of feature branches to origin ({ADDRESS})"
ANY_PUSH = f"git push to origin ({ADDRESS})"
API = "gh api repos/acme/shop"
RESOLVE = 'resolveReviewThread(input: {threadId: "T"}) { thread { id } }'


class Shop(Bench):
    """On the branch feat/x of a repository whose default branch is `line`."""

    def __init__(self, base, **rules):
        super().__init__(base, **rules)
        self.setting = self.setting._replace(may_push=setting_for(str(self.root)).may_push)
        (self.root / "reply.md").write_text("Done.")
        (self.root / ".env").write_text("A=1")
        (self.root / "link.md").symlink_to(".env")
        self.git(
            "init -b main",
            "commit --allow-empty -m Begin",
            f"remote add origin {ADDRESS}",
            "update-ref refs/remotes/origin/line HEAD",
            "symbolic-ref refs/remotes/origin/HEAD refs/remotes/origin/line",
            *(f"branch {name}" for name in ("line", "feat/y", "env/eu", "fix")),
            "checkout -b feat/x",
        )

    def git(self, *commands):
        start = ["git", "-C", self.root, "-c", "user.name=a", "-c", "user.email=a@example.com"]
        for command in commands:
            subprocess.run([*start, *command.split()], check=True, capture_output=True)

    def classes(self, verdict):
        verdict = self.shell(verdict) if isinstance(verdict, str) else verdict
        assert verdict.verdict != "allow"
        return classes_for(verdict, destinations(verdict), Previewer(verdict).pushes)

    def is_covered(self, command, covers):
        return bool(self.classes(command).covering([{"covers": covers}]))


@pytest.fixture(scope="module")
def shop(tmp_path_factory):
    return Shop(tmp_path_factory.mktemp("classes"), protected_branches=["env/*"])


@pytest.mark.parametrize(
    "command",
    [
        f"{API}/pulls/4/comments/7/replies -f body='Fixed.\nThanks'",
        f"{API}/issues/comments/7 -X PATCH -F body=@reply.md --jq .id",
        "gh api -X POST '/repos/{owner}/{repo}/issues/4/comments' --input reply.md",
        "gh api repos/Acme/Shop/pulls/4 --method PATCH -f title=A -f body=B",
        f"{API}/pulls/4/reviews -f event=COMMENT -f body=A",
        f"""{API}/pulls/4 -X PATCH --input - <<'E'\n{{"body": "A"}}\nE""",
        f"for n in 1 2; do {API}/pulls/4/comments/$n/replies -f body=Done; done",
        f"gh api graphql -f query='mutation {{ a: {RESOLVE} b: {RESOLVE} }}'",
        "gh api graphql -f t=T -f query='mutation R($t: ID!) "
        "{ resolveReviewThread(input: {threadId: $t}) { thread { id } } }'",
        "gh pr comment 4 -b Done && gh issue edit 5 --add-label bug",
        "gh pr edit --title A --body \"$(cat <<'E'\nText\nE\n)\"",
        "gh issue comment https://github.com/acme/shop/issues/5 --body-file - <<'E'\nText\nE",
        *('gh pr comment 4 -b "$(cat reply.md)"', 'gh pr comment 4 -b "In $(git rev-parse @)"'),
        "cd src && gh pr review 4 --comment -b A -R acme/shop",
    ],
)
def test_comments_and_edits(shop, command):
    assert shop.classes(command)[:2] == ((COMMENTS, f"open, {COMMENTS}"), COMMENTS)


@pytest.mark.parametrize(
    "command",
    [
        *("gh pr merge 4", "gh pr close 4 -c Bye", "gh issue delete 5", "gh secret set A -b B"),
        *("gh pr review 4 --approve", "gh pr review 4 -c -a", "gh pr review 4 -r -b No"),
        *("gh pr comment 4 --delete-last --yes", "gh pr edit 4 --base main", "gh repo edit -d A"),
        *("gh pr comment 4 -b A -R other/shop", "gh -R other/shop pr comment 4 -b A"),
        *("gh pr comment 4 -b A -R evil.example/acme/shop", "gh pr comment $PR -b A"),
        "gh pr comment https://github.com/other/shop/pull/4 -b A -R acme/shop",
        *("GH_REPO=other/shop gh pr comment 4 -b A", "export GH_HOST=a.example; gh pr edit -t A"),
        *("GH_TOKEN=x gh pr comment 4 -b A", "gh repo set-default a/b; gh pr comment 4 -b A"),
        *("gh pr comment 4 -F .env", "gh pr comment 4 -F link.md", "gh pr comment 4 -F /etc/hosts"),
        *('gh pr comment 4 -b "$(cat .env)"', "gh pr comment 4 -F - < .env"),
        *('gh pr comment 4 -b "$(cat /etc/hosts)"', 'gh pr comment 4 -b "$(< ~/notes.txt)"'),
        *('b=`head ~/notes.txt`; gh pr edit -b "$b"', "sort /etc/hosts | gh pr comment 4 -F -"),
        *('gh pr comment 4 -b "$(cat "$f")"', "cat /etc/hosts > b.md; gh pr comment 4 -F b.md"),
        "cp /etc/hosts b.md; gh pr comment 4 -F b.md",
        *('gh pr comment 4 -b "$API_TOKEN"', "env | gh pr comment 4 -F -"),
        *("gh pr comment 4 -b /merge", "gh pr comment 4 -b '@dependabot merge'"),
        *("gh pr comment 4 -b A && gh pr merge 4", "sudo gh pr comment 4 -b A"),
        *(f"{API}/pulls/4/merge -X PUT", f"{API}/merges -f base=main", f"{API} -X PATCH -f name=a"),
        *(f"{API}/issues/comments/7 -X DELETE", f"{API}/issues/5 -X PATCH -f state=closed"),
        *(f"{API}/pulls/4 -X PATCH --input reply.md", f"{API}/pulls/4/reviews -f event=APPROVE"),
        *(f"{API}/pulls/4/reviews/1/events -f event=APPROVE", f"{API}/hooks -f name=web"),
        *(f"{API}/actions/secrets/A -X PUT -f a=b", f"{API}/issues/4/comments -F body=@.env"),
        *(f"{API}/issues/4/comments/../../../hooks -f a=b", f"{API}/issues/$N/comments -f body=A"),
        *(f"{API}/issues/5?state=closed -f title=A", f"{API}/issues/4/comments -F body=$A"),
        f"{API}/issues/comments/7 -f body=A -H 'X-HTTP-Method-Override: DELETE'",
        f"{API}/issues/4/comments -f body=A --hostname evil.example",
        "gh api repos/acme/shop2/issues/4/comments -f body=A",
        "gh api https://evil.example/repos/acme/shop/issues/4/comments -f body=A",
        f"gh api graphql -f query='mutation {{ {RESOLVE} mergePullRequest(input: {{}}) {{ a }} }}'",
        "gh api graphql -f query='mutation { resolveReviewThread: deleteIssue(input: {}) { a } }'",
        f"gh api graphql -f query='mutation A {{ {RESOLVE} }} mutation B {{ closeIssue {{ a }} }}'",
        f"gh api graphql -f query='mutation {{ {RESOLVE} ...More }}'",
        "gh api graphql -f query='mutation { addComment(input: {subjectId: \"I\"}) { a } }'",
        "gh api graphql -F query=@reply.md",
    ],
)
def test_what_is_no_comment_on_this_repository(shop, command):
    assert not shop.is_covered(command, COMMENTS)


def test_opening_is_a_wider_class(shop):
    opening = f"open, {COMMENTS}"
    create = "gh pr create --draft -t A -b B"
    assert shop.classes(create)[:2] == (("gh pr create", opening), "gh pr create")
    assert shop.is_covered(f"{create} && gh pr ready && gh pr comment -b A", opening)
    for command in (create, "gh pr ready 4", f"gh pr comment -b A; {create}"):
        assert not shop.is_covered(command, COMMENTS)
    for command in (f"{create} -R a/b", "gh issue create -F .env", "gh release create v1"):
        assert not shop.is_covered(command, opening)


def test_a_trackers_tools_share_a_wider_class(shop):
    def offered(name, **given):
        return shop.classes(shop.tool("mcp", f"mcp__{name}", given)).offered

    wider = "create, edit and comment on issues with linear"
    assert offered("linear__create_issue") == ("mcp__linear__create_issue", wider)
    assert wider in offered("linear__create_comment")
    for name in ("linear__delete_issue", "linear__update_project", "jira__create_issue"):
        assert wider not in offered(name)
    assert wider not in offered("linear__create_comment", path="reply.md")


def test_a_message_to_one_recipient(shop):
    covers = shop.classes("chat send ann 'The build passes'").plain
    assert covers == "`chat send ann` with any message"
    assert shop.is_covered("chat send ann 'It fails again now'", covers)
    for rest in ("bob 'It is done'", "ann 5000", "ann --all 'It is done'", 'ann "It is $API_KEY"'):
        assert not shop.is_covered(f"chat send {rest}", covers)


def test_a_reply_by_id_says_that_it_may_be_anywhere(shop):
    reply = "mutation { addPullRequestReviewThreadReply(input: {}) { comment { id } } }"
    (covers,) = shop.classes(f"gh api graphql -f query='{reply}'").offered
    assert covers == "reply to and resolve review threads on github.com, in any repository"


def test_in_a_fork_gh_comments_upstream(tmp_path):
    shop = Shop(tmp_path)
    shop.git("remote add upstream https://github.com/big/shop")
    assert shop.classes("gh pr comment 4 -b A").plain.endswith("(github.com/big/shop)")
    shop.git("config remote.origin.gh-resolved base")
    assert shop.classes("gh pr comment 4 -b A").plain == COMMENTS


def test_stored_grants_cover_what_they_did_and_no_more(shop):
    assert shop.is_covered("gh pr comment 4 -b A", "gh pr comment 4")
    assert not shop.is_covered("gh pr edit 4 -t A", "gh pr comment 4")
    assert shop.is_covered("ssh web1 uptime", "ssh web1 uptime")
    assert not shop.is_covered("ssh web1 ls", "ssh web1 uptime")
    assert shop.is_covered("git push origin main", ANY_PUSH)
    assert not shop.is_covered("git push origin fix && git push origin feat/x", ANY_PUSH)


@pytest.mark.parametrize(
    "command",
    [
        *("ssh web1 ls /etc", "ssh -o ConnectTimeout=5 -q web1 'df -h; free -m' 2>&1 | tail -3"),
        "ssh web1 'cd /srv/app && git log -3 && tail -n 50 log/app.log | grep -c ERROR'",
        "ssh web1 'systemctl status nginx --no-pager; journalctl -u app --since \"1 hour ago\"'",
        *("ssh web1 'docker ps -a 2>/dev/null'", "ssh web1 ls && ssh web1 'ps aux | head'"),
        *("ssh web1 bash -s <<'E'\nls /srv\nE", "ssh web1 'find /var/log -name \"*.gz\"'"),
    ],
)
def test_reading_on_a_host(shop, command):
    assert shop.classes(command)[:2] == ((READS,), READS)


@pytest.mark.parametrize(
    "remote",
    [
        *("", "rm a.txt", "touch /tmp/a", "ls > /tmp/a", "sed -i s/a/b/ a", "sort -o a a", "./ls"),
        *("ls; reboot", "ls $(./x)", "sudo ls", "python3 a.py", "git pull", "find . -delete"),
        *("cat .env", "cat ~/.ssh/id_rsa", "cat /home/ann/.ssh/id_ed25519", "cat /etc/shadow"),
        *("cat /root/.aws/credentials", "cat ~/.ssh/*", "cat /proc/1/environ", "cat $F", "env"),
        *("echo $DB_PASSWORD", "export -p", "ls | xargs cat", "find . -exec ./x {} +", "cat < $F"),
        *("grep -r KEY ~", "grep -r KEY /home/ann/.ssh", "ssh db1 ls", "curl https://example.com"),
        *("systemctl restart app", "systemctl status a -H db1", "journalctl --vacuum-time=1s"),
        *("docker rm a", "docker exec a ls", "docker inspect a", "kubectl get secrets", "ss -K"),
        *("hostname a", "date 01010000", "crontab -r", "PATH=. docker ps", "ls > /dev/tcp/a/1"),
        *("grep -r KEY /home/ann", "grep -r KEY /etc", "ps auxe", 'awk "BEGIN{print ENVIRON[1]}"'),
        *("kubectl get pods,secrets", "git branch -D a", "git diff --output=a", "awk -f a b"),
    ],
)
def test_what_is_more_than_reading(shop, remote):
    assert not shop.is_covered(f"ssh web1 '{remote}'", READS)


@pytest.mark.parametrize(
    "command",
    [
        *("ssh web2 ls", "ssh root@web1 ls", "ssh -l root web1 ls", "ssh -p 2222 web1 ls"),
        *("ssh -A web1 ls", "ssh -L 80:a:80 web1 ls", "ssh web1 -R 80:a:80 ls", "ssh -J a web1 ls"),
        *("ssh -o ProxyCommand=./x web1 ls", "ssh -oHostName=a web1 ls", "ssh -F ./a web1 ls"),
        *("ssh web1 cat < reply.md", 'ssh web1 "echo $(cat reply.md)"', "ssh $HOST ls"),
        *("ssh web1 ls && ssh web2 ls", "ssh web1 ls && git push", "ssh -X web1 ls"),
    ],
)
def test_another_host_or_a_way_through_it(shop, command):
    assert not shop.is_covered(command, READS)


def test_a_tool_with_no_known_verb_is_granted_by_name(shop):
    def classes(name, **given):
        return shop.classes(shop.tool("mcp", name, given))

    assert classes("mcp__crm__frobnicate", a=1).offered == ("mcp__crm__frobnicate",)
    granted = [{"covers": "mcp__crm__frobnicate"}]
    assert classes("mcp__crm__frobnicate", a=2).covering(granted)
    assert not classes("mcp__erp__frobnicate").covering(granted)
    assert not classes("mcp__crm__frobnicate", action="delete").covering(granted)
    assert not classes("mcp__crm__frobnicate", path=".env").covering(granted)


@pytest.mark.parametrize(
    "command",
    [
        *("git push", "git push -u origin HEAD 2>&1 | tail -3", "git push origin feat/y fix"),
        *("git push origin main:fix", "git push origin HEAD:refs/heads/new", "cd src && git push"),
        *("git add -A && git commit -m A && git push", "pytest -q && git pull && git push"),
        *("git checkout -b new && git push -u origin HEAD", "./x.sh && git push origin fix"),
        *("git checkout -q fix && git push 2>&1 | tail -1", "git push; git checkout main"),
    ],
)
def test_a_push_to_feature_branches_offers_that_class_first(shop, command):
    classes = shop.classes(command)
    assert classes.offered[0] == FEATURES
    assert classes.plain == classes.offered[1] == shop.classes(command).plain != FEATURES


@pytest.mark.parametrize(
    "rest",
    [
        *("main", "line", "env/eu", "feat/x main", "feat/x:main", "HEAD:line", "@:refs/heads/main"),
        *("feat/x:heads/main", "heads/main", "feat/x:Main", "feat/x:HEAD", "feat/x:release/1"),
        *("+feat/x", "feat/x -f", "feat/x --force-with-lease", "feat/x --forc", ":fix", "-d fix"),
        *("--tags", "--all", "--mirror", "feat/x --follow-tags", "feat/x:refs/tags/v1", ":"),
        *("feat/x:tags/v1", "tag v1", "'refs/heads/*'", "$B", "feat/x:$B", "nothing", "--prune"),
        *("feat/x -o merge_request.create", "feat/x:refs/for/main", "feat/x --no-verify"),
    ],
)
def test_no_spelling_reaches_further(shop, rest):
    assert not shop.is_covered(f"git push origin {rest}", FEATURES)


@pytest.mark.parametrize(
    "command",
    [
        *("git checkout main && git push", "git switch - && git push", "git co main && git push"),
        *("./x.sh && git push", "gh pr checkout 4 && git push origin HEAD", "HOME=. git push"),
        *("git checkout main; git checkout fix; git push", "git branch -M main && git push"),
        "git checkout main && git checkout fix | cat && git push",
        "git checkout main && (git checkout fix || true) && git push",
        "git checkout main && git -C src checkout fix && git push",
        *("while true; do git push; git checkout main; done", "git rebase fix main && git push"),
        *("git -c push.default=matching push", "git config push.default matching && git push"),
        *("echo x >> .git/config && git push", "export XDG_CONFIG_HOME=.; git push"),
        *("git tag fix && git push origin fix", f"git push {ADDRESS}2 fix"),
        *("git push origin fix && git push origin main", "git checkout --detach && git push"),
    ],
)
def test_nor_does_what_runs_around_it(shop, command):
    assert not shop.is_covered(command, FEATURES)


UPSTREAM = "config push.default upstream"


@pytest.mark.parametrize(
    ("setup", "command"),
    [
        (["checkout main"], "git push"),
        (["config push.default matching"], "git push"),
        (["config remote.origin.mirror true"], "git push"),
        (["config remote.origin.push HEAD:main"], "git push"),
        (["config remote.origin.push refs/heads/fix:refs/heads/main"], "git push origin fix"),
        (["config remote.origin.push +refs/heads/*:refs/heads/*"], "git push origin fix"),
        ([UPSTREAM, "branch -u origin/line"], "git push"),
        ([UPSTREAM, "branch -u origin/line"], "git push origin feat/x"),
        ([UPSTREAM], "git checkout -b new origin/line && git push origin"),
        ([UPSTREAM], "git pull --set-upstream origin line && git push origin"),
        (["config push.followTags true", "tag -a v1 -m A"], "git push"),
        (["config push.followTags true"], "git tag -a v1 -m A && git push"),
        (["config push.recurseSubmodules on-demand"], "git push"),
        (["symbolic-ref refs/heads/alias refs/heads/main"], "git push origin alias"),
        (["remote add b a.example:b", "config branch.fix.remote b"], "git switch fix && git push"),
        (["remote set-url --push origin a.example:b"], "git push"),
        (["remote set-head origin -d", "branch -D main"], "git push origin line"),
    ],
)
def test_nor_does_the_repository(tmp_path, setup, command):
    shop = Shop(tmp_path)
    shop.git(*setup)
    assert not shop.is_covered(command, FEATURES)


def test_a_worktree_shares_the_class_and_another_clone_does_not(tmp_path):
    shop = Shop(tmp_path)
    shop.git("worktree add ../tree fix", "worktree add ../live main", "clone . ../copy")
    shop.git(f"-C ../copy remote set-url origin {ADDRESS}", "-C ../copy checkout -b new")
    assert shop.is_covered("cd ../tree && git push", FEATURES)
    assert not shop.is_covered("git -C ../live push", FEATURES)
    assert not shop.is_covered("git -C ../copy push", FEATURES)


def test_the_settings_can_allow_pushes_to_feature_branches(tmp_path):
    shop = Shop(tmp_path, allow_pushes=["feat/*", "origin m*"], protected_branches=["feat/y"])
    shop.git("remote add fork a.example:b")
    for command in ("git push", "git push origin fix:feat/z", "git commit -am A && git push"):
        assert shop.shell(command).verdict == "allow"
    for rest in ("feat/x:main", "feat/x main --force", "fix", "feat/y", "main", "feat/x --tags"):
        assert shop.shell(f"git push origin {rest}").verdict == "ask"
    assert shop.shell("git push fork feat/x").verdict == "ask"
    assert shop.shell("git push && npm publish").grantable == shop.shell("npm publish").grantable


@pytest.fixture
def session(office):
    for words in ("init -b main", "commit --allow-empty -m A", f"remote add origin {ADDRESS}"):
        Shop.git(office, words)
    Shop.git(office, "checkout -b feat/x")
    return Session(office)


def test_a_grant_on_one_reply_covers_the_next_through_the_hook(office, session):
    assert session.call(f"{API}/pulls/4/comments/7/replies -f body=A").action == "deny"
    office.ok("grant", "add", session.request()["id"])
    assert session.call(f"{API}/pulls/4/comments/8/replies -f 'body=B\nC'").action == "allow"
    assert session.call("gh pr comment 4 -b A; gh pr edit 4 -t B").action == "pass"
    assert session.call("gh pr merge 4").action == "deny"


@pytest.mark.parametrize(("how", "to_main"), [((), "allow"), (("--always",), "deny")])
def test_only_a_plain_grant_on_a_push_covers_every_branch(office, session, how, to_main):
    session.call("git push origin feat/x")
    assert session.request()["classes"] == [FEATURES, ANY_PUSH]
    office.ok("grant", "add", session.request()["id"], *how)
    assert session.call("git push origin HEAD:feat/y").action == "allow"
    assert session.call("git push origin HEAD:main").action == to_main


def test_doctor_warns_of_a_rule_that_cannot_bound_a_push(office, session):
    def warnings(rules):
        (office.root / ".oversight/config.toml").write_text(f"[guard]\n{rules}")
        checks = office.ok("doctor", "--json").json["checks"]
        return [c["message"] for c in checks if "force" in c["message"]]

    (warning,) = warnings('allow = ["git push origin feat/*"]')
    assert session.call("git push origin feat/x:main").action == "pass"
    assert not warnings(warning.rpartition(": ")[2])
    assert session.call("git push origin feat/x").action == "pass"
    assert session.call("git push origin feat/x:main").action == "deny"
