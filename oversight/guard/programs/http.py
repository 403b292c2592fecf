"""HTTP clients."""

import os
import re

from oversight.guard.command import Command, Options
from oversight.guard.findings import OUTPUT, UNKNOWN
from oversight.guard.hosts import host_of, is_trusted, judge_fetch, named
from oversight.guard.rules import network as rules
from oversight.i18n.message import join, msg

_CURL_LOGS = """-D --dump-header -c --cookie-jar --trace --trace-ascii --stderr --etag-save
    --libcurl --hsts --alt-svc"""
_DOWNLOADED = OUTPUT + "\n"  # unlike OUTPUT alone, this is remembered as a file's content


def curl(command: Command) -> None:
    is_curl = command.name == "curl"
    options = Options(
        command.args, f"{rules.CURL_VALUED} {_CURL_LOGS}" if is_curl else rules.WGET_VALUED
    )
    urls = options.operands + options.values("--url")
    data = options.values(rules.CURL_DATA if is_curl else "--post-data --body-data")
    uploads = options.values(rules.CURL_UPLOADS if is_curl else "--post-file --body-file")
    for value in data if is_curl else ():
        name, _, content = value.partition("=")
        if value.startswith("@") or content[:1] in ("@", "<"):
            uploads.append((value if value[0] == "@" else content)[1:].partition(";")[0])
        elif "@" in name and name.partition("@")[0].isidentifier():
            uploads.append(name.partition("@")[2])
    is_query = is_curl and options.has("-G --get") and not uploads
    method = options.value("-X --request" if is_curl else "--method").upper()
    if is_curl and options.has("-Q --quote"):
        method = "POST"
    method = method or ("POST" if (data or uploads) and not is_query else "GET")
    if is_curl and options.has("-K --config"):
        command.findings.ask("uncertain", msg("runs curl with options from a file"))
    if uploads or (data and not is_query) or method not in rules.READING_METHODS:
        is_detoured = is_curl and options.has(rules.CURL_DETOURS)
        _request(command, method, [*urls, *[UNKNOWN] * is_detoured], uploads, data)
    else:
        carried = [
            h for h in options.values("-H --header") if OUTPUT in h and "auth" not in h.lower()
        ]
        for url in urls:
            judge_fetch(url + "".join(f"?{each}" for each in data + carried), command.files)
    targets = options.values("-o --output" if is_curl else "-O --output-document")
    if options.has("-O --remote-name") if is_curl else not (targets or options.has("--spider")):
        folder = options.value("--output-dir" if is_curl else "-P --directory-prefix")
        targets += (os.path.join(folder, url.partition("?")[0].rpartition("/")[2]) for url in urls)
    for target in targets:
        if target != "-":
            command.files.write(target, _DOWNLOADED, replaces=True)
    for target in options.values(_CURL_LOGS if is_curl else "-o --output-file -a"):
        if target != "-":
            command.files.write(target)


def httpie(command: Command) -> None:
    options = Options(command.args, rules.HTTPIE_VALUED)
    operands = list(options.operands)
    method = operands.pop(0).upper() if operands and operands[0].upper() in rules.METHODS else ""
    if not operands or options.has("--offline"):
        return
    url, *items = operands
    url = f"localhost{url}" if url.startswith(":") and url[1:2] != "/" else url
    fields = [item for item in items if "==" not in item and ("=" in item or "@" in item)]
    uploads = [item.partition("@")[2] for item in fields if "=" not in item.split("@")[0][:-1]]
    has_body = bool(fields or command.stdin.text or options.has("--raw"))
    if has_body or (method and method not in rules.READING_METHODS):
        sent = [*filter(None, uploads), *["-"] * bool(command.stdin.files)]
        _request(command, method or "POST", [url], sent, fields)
    else:
        judge_fetch(url, command.files)
    for target in options.values("-o --output"):
        command.files.write(target, _DOWNLOADED, replaces=True)


def _request(
    command: Command, method: str, urls: list[str], uploads: list[str], data: list[str]
) -> None:
    files = command.files
    hosts = [
        host
        for host in map(host_of, urls or [UNKNOWN])
        if not is_trusted(host, files.paths.setting)
    ]
    sent: list[str] = []
    for word in uploads:
        word = files.paths.home + word[1:] if word.startswith("~/") else word
        sent += command.stdin.files if word in ("-", ".") else [files.path(word)]
    for path in sent:
        (files.send if hosts else files.read)(path)
    if not hosts:
        is_deleting = (
            method == "DELETE"
            or any(re.search(rules.DELETING_PATH, url) for url in urls)
            or any(re.match(rules.DELETING_BODY, text) for text in (*data, command.stdin.text))
        )
        if is_deleting and any(re.search(rules.DATA_STORE_PORTS, url) for url in urls):
            command.ask("irreversible", msg("deletes data from a store on this machine"))
        return
    where = join(" and ", map(named, dict.fromkeys(hosts)))
    if method == "DELETE":
        command.ask("irreversible", msg("asks {0} to delete something", where))
        return
    grant = msg("{0} requests to {1}", method, join(" and ", dict.fromkeys(hosts)))
    if sent:
        what = join(", ", map(files.paths.show, sent[:3]))
        command.ask("external", msg("sends {0} to {1}", what, where), msg("{0} with files", grant))
    else:
        command.ask("external", msg("sends a {0} request to {1}", named(method), where), grant)
