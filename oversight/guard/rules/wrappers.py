"""Programs that run another command, and how to find that command among their arguments."""

# The options that take a value, and how many operands come before the command.
WRAPPERS = {
    "sudo": ("-u -g -h -p -C -D -R -T -U --user --group --chdir", 0),
    "doas": ("-u -C", 0),
    "pkexec": ("--user", 0),
    "env": ("-u --unset -C --chdir -S --split-string", 0),
    "timeout": ("-s --signal -k --kill-after", 1),
    "gtimeout": ("-s --signal -k --kill-after", 1),
    "nice": ("-n --adjustment", 0),
    "ionice": ("-c -n -p", 0),
    "time": ("-f -o --format --output", 0),
    "exec": ("-a", 0),
    "stdbuf": ("-i -o -e", 0),
    "caffeinate": ("-t -w", 0),
    "taskset": ("", 1),
    "chrt": ("", 1),
    "flock": ("-w -E --timeout", 1),
    "chroot": ("--userspec", 1),
    "gosu": ("", 1),
    "faketime": ("", 1),
    "strace": ("-e -o -p -s -u -P", 0),
    "ltrace": ("-e -o -p -s", 0),
    "xvfb-run": ("-s -n --server-args", 0),
    "npx": ("-p --package -c --call -w --workspace", 0),
    "bunx": ("-p --package", 0),
    "uvx": ("--from --with -p --python --index", 0),
    "dotenv": ("-e -f -v -c", 0),
    "sshpass": ("-p -f -d", 0),
    "proxychains": ("-f", 0),
    "wsl": ("-d --distribution -u --user --cd", 0),
    "systemd-run": ("-u --unit -p --property --working-directory", 0),
}
# The options that name the folder in which the command starts.
STARTING_IN = {"env": "-C --chdir", "sudo": "-D --chdir", "systemd-run": "--working-directory"}
ELEVATING = ("sudo", "doas", "pkexec", "su")

# Programs that run a command after one of these subcommands.
RUNNERS = {
    **dict.fromkeys(("uv", "poetry", "pdm", "pipenv", "hatch", "rye", "pixi", "pipx"), "run"),
    **dict.fromkeys(("conda", "mamba", "micromamba", "doppler", "op", "infisical"), "run"),
    **dict.fromkeys(("dotenvx", "railway", "devbox", "rustup"), "run"),
    **dict.fromkeys(("bundle", "direnv", "mise", "asdf", "rbenv", "pyenv", "composer"), "exec"),
    **dict.fromkeys(("aws-vault", "chamber", "lerna", "opam", "stack", "cabal"), "exec"),
    **dict.fromkeys(("npm", "pnpm", "yarn", "bun"), "exec dlx x"),
}
RUNNER_VALUED = """--with --with-requirements --python -p --project --directory --package --extra
    --group --env-file -n --name --prefix -e --environment --spec --from --filter -F -C -w -c
    --workspace --config --dir --cwd"""
RUNNER_OPERANDS = {"direnv": 1, "rustup": 1}

# The options whose value is a program's text, then the other options that take a value.
INTERPRETERS = {
    "python": ("-c", "-m -W -X"),
    "node": ("-e --eval", "-r --require --import --env-file --loader --input-type -C"),
    "perl": ("-e -E", "-I -M -m -F"),
    "ruby": ("-e", "-r -I"),
    "php": ("-r", "-d -S -t -c"),
    "pwsh": ("-c -Command -command -EncodedCommand -enc", "-File -ExecutionPolicy"),
    "expect": ("-c", "-f"),
}
# A framework's subcommand that runs the code it is given, and that code's language.
CONSOLES = {
    **dict.fromkeys((("manage.py", "shell"), ("manage.py", "shell_plus")), "python"),
    **dict.fromkeys((("django-admin", "shell"), ("flask", "shell")), "python"),
    **dict.fromkeys((("rails", "runner"), ("rails", "r"), ("rails", "console")), "ruby"),
    **dict.fromkeys((("artisan", "tinker"), ("wp", "eval"), ("drush", "eval")), "php"),
    **dict.fromkeys((("mix", "run"), ("mix", "eval")), "elixir"),
}
# Subcommands that run a command on a device or in a virtual machine.
GUESTS = {
    "adb": ("shell", "exec-out"),
    **dict.fromkeys(("vagrant", "minikube", "colima"), ("ssh",)),
    **dict.fromkeys(("lxc", "incus", "multipass", "pct"), ("exec",)),
}
SAME_LANGUAGE = {
    **dict.fromkeys(("pypy", "ipython", "py", "pythonw", "micropython"), "python"),
    "jruby": "ruby",
    **dict.fromkeys(("nodejs", "tsx", "ts-node", "bun", "deno"), "node"),
    "powershell": "pwsh",
}
