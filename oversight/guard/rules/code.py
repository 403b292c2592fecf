"""Calls in inline Python, JavaScript, Perl, Ruby and PHP, as regular expressions.

They are matched against code in which each string literal has been replaced by `§N§`.
"""

_QUOTED = r""""(?:[^"\\]|\\.)*"|'(?:[^'\\]|\\.)*'"""
_TRIPLE = r"""\"\"\"(?:[^\\]|\\.)*?\"\"\"|'''(?:[^\\]|\\.)*?'''"""
_TICKED = r"`(?:[^`\\]|\\.)*`"
LITERALS = {
    "python": rf"#[^\n]*|(?:\b[rRbBfF]{{1,2}})?(?:{_TRIPLE}|{_QUOTED})",
    "node": rf"(?<![\\:])//[^\n]*|{_QUOTED}|{_TICKED}",
}
OTHER_LITERALS = rf"{_QUOTED}|{_TICKED}"

RUNNING = r"""\b(?: os\.(?:system|popen|exec\w+|spawn\w+) | (?:subprocess|sp)\.\w+ | pty\.spawn
    | check_output | check_call | Popen | (?:exec|spawn|execFile)Sync | execFile | execa | passthru
    | (?:child_process|cp)\.(?:exec|spawn) | shell_exec | (?<![.\w])(?:system|spawn)
    | do\ shell\ script )\b"""
RUNNING_ON_IMPORT = r"|(?<=§\))\.(?:exec|spawn|system|popen)\b"  # as in `require(...).exec`
DELETING_TREES = r"""\b(?: rmtree | remove_tree | rm_rf? | remove_dir | removeSync | emptyDirSync
    | rimraf(?:Sync)? )\b"""
DELETING = r"""\b(?: os\.(?:remove|truncate) | unlink(?:Sync)? | rmSync | rmdirSync
    | (?:fs|fsp|promises|FileUtils|File|Deno)\.(?:rm|rm_f|delete|remove) )\b | (?<=\))\.rm\b"""
OPENING = r"""\b(?: open | fopen | read_text | read_bytes | readFile(?:Sync)? | createReadStream
    | (?:File|IO)\.read\w* | file_get_contents | dotenv_values | read_csv | readTextFile
    | Get-Content )\b"""
WRITING = r"""\b(?: write_text | write_bytes | (?:write|append)File(?:Sync)? | createWriteStream
    | File\.write | file_put_contents | writeTextFile | makedirs | mkdir(?:Sync)? | touch
    | chmod )\b"""
COPYING = r"""\b(?: shutil\.(?:copy\w*|move) | os\.(?:rename|replace|symlink)
    | (?:copyFile|rename|cp)Sync )\b"""
SOCKETS = r"""\b(?: bind | listen | connect(?:_ex)? | createConnection | UNIX(?:Server|Socket)\.new
    | Unix\w*Server | (?:start|create)_unix_server | open_unix_connection )\b"""
# These act on what stands before the dot.
METHODS = ("unlink", "read_text", "read_bytes", "write_text", "write_bytes", "mkdir", "touch")

SENDING = r"""\.(?:post|put|patch|delete|post_form)\s*\( | \b(?:Net::HTTP::(?:Post|Put|Delete)
    | CURLOPT_POST\w* | sendall | sendto | storbinary )\b
    | \b(?:urlopen|Request)\s*\([^\n;]*(?:\bdata\s*=|\.encode\()
    | \burlopen\([^,()]*,\s*[§\w]+\s*[,)]
    | \bbody\s*:"""
NETWORK = r"""\b(?:requests|httpx|aiohttp|urllib\d?|fetch|axios|got|socket|ftplib|HTTP\w*|LWP|https?
    |curl_\w+|Faraday)\b"""
CLIENTS = frozenset({"axios", "got", "https", "node:https", "node-fetch", "superagent", "undici"})
MESSAGING = r"""\b(?: smtplib | nodemailer | sendmail | sendMail | chat_postMessage | postMessage
    | paramiko | upload_(?:file|folder|fileobj|from_\w+|blob) | put_object | push_to_hub
    | send_email | create_tweet | Net::SMTP | Send-MailMessage | (?<![.\w>])mail(?=\s*\() )\b
    | \bInvoke-(?:WebRequest|RestMethod)\b.*-(?:Body|InFile|Method\ P)
    | \bstripe\.\w+\.create | \btwilio\b | \btell\ application\b.*\bsend\b"""
# With one of these libraries, a call named for a change makes it in somebody's account.
SERVICE_LIBRARIES = r"""\b(?: boto3 | aioboto3 | google\.cloud | googleapiclient | azure\.\w+
    | slack_sdk | PyGithub | Github | Octokit | Aws | kubernetes | tweepy | praw | sendgrid | resend
    | jira | HfApi | firebase_admin | supabase | gspread | telegram | discord )\b"""
SERVICE_PACKAGES = (
    "stripe",
    "aws-sdk",
    "@aws-sdk/",
    "@octokit/",
    "@slack/",
    "@sendgrid/",
    "resend",
    "@google-cloud/",
    "googleapis",
    "firebase-admin",
    "@supabase/",
    "discord.js",
    "twilio",
)
SERVICE_CHANGES = r"""\.(?:[a-z]+_)?(?: send | put | post | publish | create | invoke | upload
    | insert | upsert | start | stop | reboot | modify | patch | reply | submit | run_instances
    | update (?=_) )(?:_\w+|[A-Z]\w*)?\s*\("""
PRETENDING = r"moto|mock|localhost|127\.0\.0\.1|Stubber"
SERVICE_DELETIONS = r"\.(?:delete|terminate|purge|destroy)\w*\s*\("
DESTROYING = r"""(?:\.|->|::)(?:
    delete_(?:objects?|bucket|table|db_\w+|stack|repo|index|collection|many)
    | terminate(?:_instances)? (?=\(Inst) | drop_(?:all|database|collection) | dropDatabase
    | flush(?:all|db) | deleteMany | destroy_all | delete_all | dropIfExists
    | (?<!\.)truncate | update_all | destroy!? (?=\s*$) )\b
    | \.drop\(\) | \.objects\b[^\n;]*\.delete\( | \)->(?:force)?[dD]elete\(
    | \.(?:all|filter)\([^()]*\)\.delete\( | \b(?:Remove-Item|Format-Volume|Clear-Disk)\b"""
QUERYING = r"\.(?:execute|executescript|exec|query|run|sql)\b"
EVALUATING = r"(?<![.\w])(?:exec|eval|Function|iex|Invoke-Expression)\b"
DECODING = (
    r"(?i)b64decode|base64|fromhex|unhexlify|decompress|urlopen|requests|fetch|atob|stdin|http"
)
DUMPING = r"""\b(?:print|pprint|log|dumps|stringify|puts|pp)\s*\(?\s*(?:dict\()?
    (?:os\.environ|process\.env|ENV)(?![.\[\w]) | \bin\ os\.environ\.items\(\)"""
PRINTING_VARIABLE = r"""\b(?:print|log)\s*\(\s*
    (?:os\.(?:environ(?:\.get)?|getenv)[(\[]§(\d+)§[)\]]|process\.env\.(\w+))\s*\)"""
OUR_INSIDES = r"\b(?:from|import)\s+oversight\.(?:api|cli|engine|workspace|store|__main__|ui)\b"
HOME = r"\b(?:Path\.home\(\)|homedir\(\)|process\.env\.HOME|Dir\.home|ENV\{HOME\})"
IMPORT = r"\b(?:require|__import__)\(§\d+§\)\."  # its literal is no part of a path
TEMPORARY = r"\b(?:mkdtemp|mkstemp|TemporaryDirectory|NamedTemporaryFile|tmpdir|gettempdir)"
