"""Which files are guarded, private, precious or disposable. All names are in lower case."""

from oversight.guard.rules import names

WORKSPACE_FOLDER = ".oversight"
KEY = "boss_key"
SIGNING_NAMESPACE = "oversight"
OUR_HOME_FOLDERS = (".config/oversight", ".local/state/oversight")

PRIVATE_FOLDERS = names("""
    .ssh .gnupg .aws .azure .kube .password-store .oci .mozilla .thunderbird .electrum .ethereum
    .bitcoin .secrets .1password keychains keyrings maildir .mail
""")
PRIVATE_PARTS = (
    *("/.config/gcloud/", "/.config/gh/hosts.yml/", "/.config/op/", "/.config/rclone/"),
    *("/.config/google-chrome/", "/.config/chromium/", "/.config/bravesoftware/", "/.config/hub/"),
    *("/.config/doctl/", "/.config/sops/", "/.config/stripe/", "/.config/github-copilot/"),
    *("/.docker/config.json/", "/.m2/settings.xml/", "/.gradle/gradle.properties/", "/.fly/"),
    *("/.composer/auth.json/", "/containers/auth.json/", "/glab-cli/"),
    *("/huggingface/token/", "/.huggingface/", "/.config/signal/"),
    *("/library/messages/", "/library/mail/", "/library/cookies/", "/library/safari/"),
    *(" support/google/chrome/", " support/firefox/", " support/slack/", " support/signal/"),
    *("/etc/shadow/", "/etc/gshadow/", "/etc/ssl/private/", "/run/secrets/", "/etc/wireguard/"),
    *("/var/mail/", "/var/spool/mail/", "/system-connections/", "/etc/kubernetes/admin.conf/"),
    *("/etc/rancher/k3s/k3s.yaml/", "/etc/sudoers/", "/etc/mysql/debian.cnf/"),
    *("/etc/master.passwd/", "/var/db/dslocal/"),
)
PRIVATE_NAMES = names("""
    .env .envrc .netrc _netrc .pgpass .my.cnf .pypirc .git-credentials .vault-token .htpasswd .s3cfg
    .boto .dockercfg .terraformrc .dev.vars .vault_pass .vault_pass.txt .credentials.json
    credentials credentials.json credentials.toml credentials.yml credentials.yaml credentials.csv
    credentials.tfrc.json oauth_creds.json auth-profiles.json token.json kubeconfig wallet.dat
    logins.json key4.db cookies.sqlite id_rsa id_dsa id_ecdsa id_ed25519 passwords.txt passwords.csv
    secret.txt wp-config.php
""")
PRIVATE_IN_HOME = names(".npmrc .yarnrc.yml")
PRIVATE_ENDINGS = (
    *(".env", ".key", ".p12", ".pfx", ".p8", ".jks", ".keystore", ".kdbx", ".ppk", ".keytab"),
    *(".tfstate", ".tfstate.backup", ".keychain", ".keychain-db", ".ovpn", "_rsa", "_ed25519"),
)
# With one of DATA_ENDINGS: `secrets.yaml` is private, and `secrets.py` is code.
PRIVATE_STEMS = (
    *("secrets.", "client_secret", "service-account", "service_account", "serviceaccountkey"),
    *("-key.json", "_key.json", "-credentials.", "_credentials.", "adminsdk", "api_key", "apikey"),
    *("private_key", "private-key", "secret.tfvars", "secrets.auto.", "passwords"),
)
DATA_ENDINGS = (".json", ".txt", ".toml", ".ini", ".csv", ".tfvars", ".asc", ".xlsx", ".enc")
# With one of DOCUMENT_ENDINGS.
PERSONAL_WORDS = names("""
    passport tax taxes payroll salary salaries payslip medical patient patients ssn ssns bank pii
""")
DOCUMENT_ENDINGS = (".pdf", ".csv", ".xlsx", ".xls", ".docx", ".jpg", ".png", ".txt")
PUBLIC_MARKS = ("example", "sample", "template", ".dist", ".tpl", "default", "schema", ".pub")
# The settings and public keys that programs keep beside their secrets.
PUBLIC_AMONG_PRIVATE = names("""
    .ssh/known_hosts .ssh/known_hosts2 .ssh/known_hosts.old .ssh/config .ssh/config.d/*
    .ssh/authorized_keys .ssh/allowed_signers .gnupg/*.conf .gnupg/pubring.kbx .gnupg/pubring.gpg
    .gnupg/sshcontrol .aws/config .aws/cli/alias .azure/config .azure/clouds.config .kube/cache/*
    gcloud/configurations/* gcloud/active_config .gpg-id .gitignore readme.md
""")
CERTIFICATE_MARKS = ("cert", "chain", "pub", "bundle", "csr", "crt", "ca.", "ca-", "dhparam")
TEST_FOLDERS = names("fixtures testdata __fixtures__ node_modules site-packages")

# Made by tools, so they can be made again wherever they are.
CACHE_FOLDERS = names("""
    node_modules __pycache__ .pytest_cache .mypy_cache .ruff_cache .hypothesis .tox .nox .cache
    .parcel-cache .turbo .next .nuxt .svelte-kit .angular .vite .sass-cache .ipynb_checkpoints
    .nyc_output .eggs .dart_tool deriveddata .docusaurus .astro .expo .stack-work .zig-cache
    zig-cache cmakefiles _cacache _npx caches bower_components .ds_store .eslintcache
""")
# These are disposable only inside the workspace.
BUILD_FOLDERS = names("""
    build dist out target obj bin tmp temp .tmp coverage htmlcov .venv venv env _build _site site
    .output .gradle .terraform .serverless .aws-sam cdk.out vendor pods deps cache logs log
    generated gen __generated__ output outputs scratch test-results test-output test_output
    playwright-report storybook-static artifacts lib-cov .build builddir release debug dist-newstyle
    zig-out .wrangler .vercel .netlify .nx .pnpm-store .bundle .benchmarks __snapshots__ wheelhouse
    .swc .metro .cxx elm-stuff .direnv .pytype .pyre testresults allure-results .jekyll-cache _book
    .coverage .temp
""")
BUILD_BEGINNINGS = (
    *("build-", "build_", "dist-", "cmake-build-", "bazel-", "tmp-", "tmp_", "tmp.", "temp_"),
    *("temp-", ".venv", "venv-", "venv_", "scratch", "coverage", ".coverage", "core.", "out-"),
    *("debug_", "debug-", "nohup.out", "npm-debug", "junit", "screenshot"),
)
BUILD_ENDINGS = (
    *(".egg-info", ".dist-info", ".pyc", ".pyo", ".py[co]", ".py[cod]", ".o", ".a", ".so", ".obj"),
    *(".class", ".log", ".tmp", ".temp", ".bak", ".orig", ".rej", ".swp", ".swo", "~", ".out"),
    *(".tsbuildinfo", ".map", ".aux", ".toc", ".bbl", ".blg", ".gcda", ".gcno", ".prof", ".whl"),
    *(".pid", ".lock", "cache", ".dsym", "*.d", ".profraw", ".snap", ".snap.new", "_tmp", "-tmp"),
    *(".tgz", ".exe", ".dll", ".dylib", ".gcov", ".beam", ".hi", ".test", ".pb.go", "_pb2.py"),
    *("-build", "_build", "-output", "_output", "-dist", "-venv", "_venv", ".d.ts", "thumbs.db"),
)
# Deleting one of these is asked about even if it is a single file in the workspace.
PRECIOUS_ENDINGS = (".db", ".sqlite", ".sqlite3", ".duckdb", ".dump", ".rdb", ".mdb", ".sql.gz")
SOURCE_ENDINGS = (
    *(".py", ".js", ".jsx", ".ts", ".tsx", ".go", ".rs", ".rb", ".php", ".java", ".kt", ".swift"),
    *(".c", ".h", ".cc", ".cpp", ".cs", ".sh", ".md", ".tf", ".vue"),
)
TEMPORARY_FOLDERS = (
    *("/tmp", "/var/tmp", "/var/folders", "/dev/shm"),
    *("/private/tmp", "/private/var/tmp", "/private/var/folders"),  # where macOS links them to
)

SYSTEM_FOLDERS = names("""
    etc usr bin sbin lib lib64 boot sys proc dev var srv snap nix home/linuxbrew
    system library private applications opt/homebrew opt/local opt/x11
""")
VOLUMES = "/var/lib/docker/volumes/"
SYSTEM_BINS = ("", "/bin", "/usr/bin", "/usr/local/bin", "/opt/homebrew/bin")
HARMLESS_DEVICES = (
    *("/dev/null", "/dev/std", "/dev/tty", "/dev/fd/", "/dev/zero", "/proc/self/fd/"),
)
SERVICE_NAMES = ("oversight.service", "local.oversight.watch")  # for systemd, and for launchd
# In the home folder: what runs, or lets somebody in, long after the agent has gone.
STARTUP_FILES = (
    *(".bashrc", ".bash_profile", ".profile", ".zshrc", ".zshenv", ".zprofile", ".gitconfig"),
    *(".config/fish/config.fish", ".config/autostart", ".config/systemd", "library/launchagents"),
)
