"""Which module reads which program's arguments. Any other program is judged by its verbs."""

from oversight.guard.rules import names

# Whatever their arguments are, these show no file's contents and change nothing.
INERT = names("""
    [ test stat file du df wc type hash whatis whereis man info help sleep wait ps pgrep top
    htop free uptime lsof ss netstat lsblk blkid lscpu cal expr bc tput clear jobs groups who w
    locale getconf ulimit umask md5sum sha1sum sha256sum sha512sum shasum cksum b2sum ldd pstree
    vmstat iostat dmesg ping traceroute mtr whois tldr shopt
""")

# The options that name the folder in which a program acts, or its project's file there.
FOLDER_OPTIONS = {
    **dict.fromkeys(("make", "gmake", "rake", "poetry"), "-C --directory"),
    **dict.fromkeys(("terraform", "tofu"), "-chdir"),
    **dict.fromkeys(("yarn", "bun", "vercel", "wrangler", "netlify", "gulp"), "--cwd"),
    **dict.fromkeys(("gradle", "gradlew"), "-p --project-dir"),
    **dict.fromkeys(("mvn", "mvnw"), "-f --file"),
    **dict.fromkeys(("docker", "docker-compose"), "--project-directory"),
    **dict.fromkeys(("hg", "jj", "sl"), "-R --repository --cwd"),
    **dict.fromkeys(("go", "ninja"), "-C"),
    "npm": "-C --prefix",
    "pnpm": "-C --dir --prefix",
    "cargo": "-C --manifest-path",
    "uv": "--directory --project",
    "just": "-d --working-directory",
    "task": "-d --dir",
    "composer": "-d --working-dir",
    "pulumi": "-C --cwd",
    "terragrunt": "--working-dir --terragrunt-working-dir",
}

HANDLERS = {
    "text:ls": "ls eza exa",
    "text:echo": "echo printf",
    "text:yes": "yes",
    "text:cat": "cat",
    "text:search": "grep egrep fgrep zgrep rg ag ack",
    "text:reader": """head tail less more bat nl tac rev sort uniq cut tr paste column fold fmt comm
        join diff cmp sdiff xxd od hexdump strings base64 base32 zcat bzcat xzcat iconv expand
        pv tree""",
    "text:query": "jq yq gojq",
    "text:sed": "sed gsed",
    "text:awk": "awk gawk mawk",
    "builtins:quiet": ": true false exit return break continue",
    "builtins:keyword": "{ } ! do then else done fi",
    "builtins:cd": "cd pushd popd",
    "builtins:read": "read mapfile readarray",
    "builtins:set_": "set shift",
    "builtins:eval_": "eval",
    "builtins:source": "source .",
    "builtins:later": "trap alias",
    "builtins:printenv": "printenv",
    "builtins:naming": """pwd which dirname basename realpath readlink mktemp date seq uname whoami
        id nproc uuidgen arch hostname""",
    "git:git": "git",
    "own_commands:oversight": "oversight",
    "changes:remove": "rm unlink rmdir rimraf shred srm trash trash-put del-cli",
    "changes:copy": "cp mv install ln",
    "changes:create": "mkdir touch mkfifo",
    "changes:tee": "tee sponge",
    "changes:truncate": "truncate",
    "changes:dd": "dd",
    "changes:permissions": "chmod chown chgrp chattr setfacl",
    "changes:edit": "vi vim nvim nano emacs ed ex dos2unix",
    "changes:patch": "patch apply_patch",
    "changes:archive": "tar bsdtar zip unzip 7z gzip gunzip bzip2 xz zstd",
    "find:find": "find",
    "find:fd": "fd fdfind",
    "find:xargs": "xargs parallel",
    "wrappers:wrapper": """sudo doas pkexec env nohup timeout gtimeout nice ionice time command exec
        builtin stdbuf setsid unbuffer chronic caffeinate taskset chrt flock chroot unshare strace
        ltrace valgrind xvfb-run busybox npx bunx pnpx uvx dotenv cross-env sshpass proxychains
        torsocks systemd-run firejail fakeroot coproc entr gosu retry faketime corepack wsl""",
    "wrappers:rtk": "rtk",
    "windows:cmd": "cmd",
    "wrappers:scripted": "watch su runuser script tmux screen hyperfine concurrently nix-shell at",
    "interpreters:shell": "sh bash zsh dash ksh ash fish mksh rbash yash csh tcsh",
    "interpreters:interpreter": """python pypy ipython node nodejs tsx ts-node perl ruby php lua
        rscript osascript pwsh powershell julia expect py pythonw micropython jruby luajit""",
    "http:curl": "curl wget",
    "http:httpie": "http https xh xhs",
    "remote:ssh": "ssh mosh autossh",
    "remote:copy": "scp rsync",
    "remote:socket": "nc ncat netcat socat telnet ftp sftp lftp tftp websocat grpcurl",
    "keys:openssl": "openssl",
    "remote:lookup": "dig nslookup host",
    "containers:docker": "docker podman nerdctl docker-compose podman-compose",
    "databases:client": """psql pgcli mysql mariadb mycli sqlite duckdb litecli mongo mongosh
        redis-cli valkey-cli clickhouse-client clickhouse cqlsh sqlcmd sqlplus snowsql cypher-shell
        trino usql""",
    "databases:dump": "pg_dump pg_dumpall mysqldump mariadb-dump mongodump mongoexport",
    "keys:ssh_keygen": "ssh-keygen",
    "other:kill": "kill pkill killall",
}
