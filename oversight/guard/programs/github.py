"""Tells the `gh` commands that only open, comment on or edit a pull request or an issue.

Whatever is not listed here is left out of those classes: an option, a field, a path or a mutation.
"""

import json
import os
import re

from oversight.guard.call import Purpose
from oversight.guard.command import Command, Options
from oversight.guard.findings import ENVIRONMENT, SECRET, UNKNOWN
from oversight.guard.rules import names
from oversight.i18n.message import msg

_TEXT = "-R --repo -b --body -F --body-file"
_EDITS = """-t --title -m --milestone --add-label --remove-label --add-assignee --remove-assignee
    --add-reviewer --remove-reviewer"""
_OPENING = "-t --title -B --base -H --head -l --label -a --assignee -r --reviewer -m --milestone"
# For each verb, the options that take a value, and those that take none.
_VERBS = {
    "comment": (_TEXT, "--edit-last --create-if-none"),
    "edit": (f"{_TEXT} {_EDITS}", "--remove-milestone"),
    "review": (_TEXT, "-c --comment"),
    "create": (f"{_TEXT} {_OPENING}", "-d --draft -f --fill --fill-first --fill-verbose"),
    "ready": ("-R --repo", "--undo"),
}
_API_VALUED = """-X --method -f --raw-field -F --field --input -H --header --hostname -q --jq -t
    --template"""
_HEADERS = ("accept:", "x-github-api-version:", "content-type:")
_PATH = r"(?:https://api\.github\.com)?/?repos/([\w.{}:-]+/[\w.{}:-]+)/([a-z_\d/]+?)/?"
# A comment's own fields can do no more than comment.
_COMMENTS = r"""(?x) (issues|pulls)/(\d+/comments | (\d+/)?comments/\d+(/replies|/reactions)?)
    | issues/\d+/(reactions|labels|assignees) | pulls/\d+/requested_reviewers"""
_EDITED = names("title body labels assignees milestone")
_REVIEWED = names("body event commit_id comments")
# A mutation names its subject by an id that does not tell the repository. These carry no text.
_WORDLESS = names("resolveReviewThread unresolveReviewThread addReaction")
_REPLYING = _WORDLESS | {"addPullRequestReviewThreadReply"}
# Bots merge, close and deploy on such a line.
_ORDER = r"""(?imx) ^[ \t]*(?:body=)? (?: /[a-z-]+(?:[ \t]|$) | bors\s
    | @[\w\[\]-]+[ \t]+(?:merge|squash|close|approve|deploy|queue|r\+) )"""
_INPUT = ("-", "")  # the grammar drops a dash before a heredoc
_HARMLESS_VARIABLES = ("GH_REPO", "GH_HOST", "GH_PAGER", "GH_PROMPT_DISABLED", "GH_DEBUG")


def purpose_of(command: Command) -> Purpose | None:
    variables = {**command.shell.variables, **command.environment}
    said = "\n".join([*command.args, command.stdin.text])
    if (
        not command.files.is_here
        or any(n.startswith(("GH_", "GITHUB_")) and n not in _HARMLESS_VARIABLES for n in variables)
        or any(n not in (*_HARMLESS_VARIABLES, "NO_COLOR", "PAGER") for n in command.environment)
        or any("set-default" in earlier for earlier in command.findings.commands)
        or not _may_go(command, said, *command.stdin.files)
    ):
        return None
    host, repository = (
        command.variable(name) or command.setting.environment.get(name, "")
        for name in ("GH_HOST", "GH_REPO")
    )
    if command.args[:1] == ["api"]:
        return _api(command, host or "github.com", repository)
    return _subcommand(command, host or "github.com", repository)


def _may_go(command: Command, text: str, *words: str) -> bool:
    """Whether the text, and these files, are fit for a comment."""
    files, paths = command.files, command.files.paths
    sent = [files.path(word) for word in words if word not in _INPUT]
    text = "\n".join([text, *map(files.content, sent)])
    if UNKNOWN in text:  # it may be from any file that the call has read
        no_files = ("/dev/null", "/repos/")  # an endpoint is noted as if it might be a path
        sent += [path for path in command.findings.reads if not path.startswith(no_files)]
        sent += [UNKNOWN] * command.findings.reads_unseen
    return not (SECRET in text or ENVIRONMENT in text or re.search(_ORDER, text)) and all(
        UNKNOWN not in form
        and not (paths.is_private(form) or paths.is_key(form))
        and (paths.is_inside(form) or paths.is_scratch(form))
        for path in sent
        for form in paths.forms(path)
    )


def _has_only(options: Options, *known: str) -> bool:
    return {name for name, _ in options.given} <= set(" ".join(known).split())


def _on(command: Command, host: str, repository: str) -> Purpose | None:
    """Without a `repository`, it is the one that `gh` takes from the folder's remotes."""
    repository = repository.removeprefix("https://").removesuffix(".git")
    folder = command.files.cwd
    if repository and (not os.path.isdir(folder) or command.files.paths.is_scratch(folder)):
        folder = command.setting.root
    if UNKNOWN in host + repository + folder:
        return None
    name = f"{host}/{repository}" if repository.count("/") < 2 else repository
    return Purpose("comment", name.lower(), folder)


def _subcommand(command: Command, host: str, repository: str) -> Purpose | None:
    noun, verb, *_ = *Options(command.args, "-R --repo").operands, "", ""
    if noun not in ("pr", "issue") or verb not in _VERBS:
        return None
    options = Options(command.args, _VERBS[verb][0])
    if (
        not _has_only(options, *_VERBS[verb])
        or (verb == "review" and options.values("-c --comment") != [""])
        or not _may_go(command, "", *options.values("-F --body-file"))
    ):
        return None
    named = set()
    for subject in options.operands[2:]:
        if url := re.fullmatch(r"https://([^/]+/[^/]+/[^/]+)/(?:pull|issues)/\d+[\w/#-]*", subject):
            named.add(url[1])
        elif re.fullmatch(r"#?\d+|[\w./-]+", subject):
            named.add(options.value("-R --repo", repository))
        else:
            return None
    first, *others = named or [options.value("-R --repo", repository)]
    purpose = None if others else _on(command, host, first)
    return purpose._replace(kind="open") if purpose and verb in ("create", "ready") else purpose


def _api(command: Command, host: str, repository: str) -> Purpose | None:
    options = Options(command.args[1:], _API_VALUED)
    host, method = options.value("--hostname", host), options.value("-X --method", "POST").upper()
    typed = [field.partition("=")[2] for field in options.values("-F --field")]
    files = [value[1:] for value in typed if value[:1] == "@"] + options.values("--input")
    if (
        len(options.operands) != 1
        or method not in ("POST", "PATCH")
        or not _has_only(options, _API_VALUED, "--silent -i --include")
        or not all(each.lower().startswith(_HEADERS) for each in options.values("-H --header"))
        or any(value.startswith(UNKNOWN) for value in typed)  # it may name a file
        or not _may_go(command, "\n".join(value for _, value in options.given), *files)
    ):
        return None
    fields = _fields(command, options)
    if options.operands[0] == "graphql":
        called = _mutations([value for key, value in fields if key in ("query", UNKNOWN)])
        if called and called <= _WORDLESS:
            return _on(command, host, repository)
        is_reply = called and called <= _REPLYING and UNKNOWN not in host
        threads = msg("reply to and resolve review threads on {0}, in any repository", host)
        return Purpose("named", threads) if is_reply else None
    if not (path := re.fullmatch(_PATH, options.operands[0])):
        return None
    keys, rest = {key.partition("[")[0] for key, _ in fields}, path[2]
    is_edit = re.fullmatch(r"(issues|pulls)/\d+", rest) and keys <= _EDITED
    is_review = re.fullmatch(r"pulls/\d+/reviews", rest) and keys <= _REVIEWED
    is_neutral = all(value == "COMMENT" for key, value in fields if key.startswith("event"))
    if not (re.fullmatch(_COMMENTS, rest) or is_edit or (is_review and is_neutral)):
        return None
    return _on(
        command, host, repository if path[1] in ("{owner}/{repo}", ":owner/:repo") else path[1]
    )


def _fields(command: Command, options: Options) -> list[tuple[str, str]]:
    given = options.values("-f --raw-field -F --field")
    fields = [field.partition("=")[::2] for field in given]
    for word in options.values("--input"):
        text = (
            command.stdin.text
            if word in _INPUT
            else command.files.content(command.files.path(word))
        )
        try:
            fields += ((key, str(value)) for key, value in json.loads(text).items())
        except (ValueError, AttributeError, RecursionError):
            fields.append((UNKNOWN, UNKNOWN))
    return fields


def _mutations(queries: list[str]) -> set[str]:
    """The names that one GraphQL mutation calls. Empty if it is anything else."""
    if len(queries) != 1 or UNKNOWN in queries[0] or '\\"""' in queries[0]:
        return set()
    text = re.sub(r'(?s)""".*?"""|"(?:\\.|[^"\\])*+"|#[^\n\r]*', " ", queries[0])
    head, _, body = re.sub(r"\([^()]*\)", " ", text).partition("{")
    depth, top = 1, []
    for token in re.findall(r"\w+\s*:|\w+|[^\s,]", body):
        if not depth:
            return set()  # a second operation, or a fragment
        depth += {"{": 1, "}": -1}.get(token, 0)
        if depth == 1 and token != "}" and not token.endswith(":"):
            top.append(token)
    return set(top) if re.fullmatch(r"\s*mutation(\s+\w+)?\s*", head) and not depth else set()
