"""The verbs by which other commands, tasks and tools are judged."""

import re

from oversight.guard.rules import names
from oversight.i18n.message import msg

READING = names("""
    get list ls show describe view read cat head tail search find query scan lookup inspect diff
    compare check validate verify lint fmt format plan preview explain whoami info help count wait
    download fetch pull clone checkout browse print dump du stat tree top watch filter estimate
    simulate synth render generate lsd lsl lsf lsjson lsblk ncdu size exists select retrieve analyze
    dry presign export doctor ping health can tail summarize outdated why receive hash
""")
# Often nouns or groups of commands, so a later verb overrules them.
PERHAPS_READING = names("""
    status logs log events history version versions checks init build test dev local login logout
    output outputs graph providers console package completion stats metrics usage ps regions
    releases apps context docs link open serve audit template refresh modules
""")
DESTROYING = names("""
    delete del destroy drop purge wipe erase nuke truncate terminate obliterate teardown deprovision
    decommission flushall flushdb shred expunge unregister dropall
""")
# These destroy on a remote service. In a local tool they are everyday.
REMOVING = names("""
    rm rmdir remove uninstall prune reset revoke deregister flush empty kill down forget clear rb
    clean cleanup expire evict
""")
SENDING = names(
    "publish deploy push upload send submit tweet broadcast unpublish undeploy sendmail"
)
# Verbs that are run together with their object, as in `ldapdelete` and `sendtoaddress`.
DESTROYING_ENDS = ("delete", "destroy", "purge")
SENDING_STARTS = ("sendto", "sendraw", "sendmany")
SENDING_FLAGS = names("push publish upload deploy send broadcast submit")
DESTROYING_FLAGS = names("""
    destroy wipe drop delete delete-all purge purge-all unregister erase reset-db drop-all
""")
# Options by which a tool makes its user confirm a loss.
CONFIRMING_FLAGS = ("yes-i-", "i-know-", "i-understand-", "accept-data-loss", "force-delete")
LIVE_TARGETS = names("prod production staging")
LIVE_CHANGES = names("""
    migrate migration migrations seed apply rollback restart promote scale rotate backfill upgrade
    reindex
""")
LOOKING = names("status build test check lint plan diff current history list show generate")
TEMPLATES = {
    "gh": msg("changes something on GitHub with {0}"),
    "glab": msg("changes something on GitLab with {0}"),
    **dict.fromkeys(("aws", "gcloud", "az"), msg("changes something in a cloud account with {0}")),
    **dict.fromkeys(("kubectl", "oc", "helm"), msg("changes a cluster with {0}")),
    **dict.fromkeys(("publish", "release"), msg("publishes a release with {0}")),
    **dict.fromkeys(("push", "upload"), msg("uploads to another machine with {0}")),
    **dict.fromkeys(("send", "submit"), msg("sends something out with {0}")),
    "deploy": msg("deploys to another machine with {0}"),
}
# These change something only when a remote service is on the other end.
CHANGING = names("""
    create add set put post update edit modify patch apply replace merge close reopen approve reject
    cancel rerun retry restart reboot start stop scale resize attach detach enable disable invoke
    execute trigger dispatch install upgrade rollback undo promote import insert write rename
    transfer move mv cp copy share invite reply forward assign lock unlock archive unarchive pin
    fork rotate register associate disassociate authorize grant cordon uncordon taint annotate
    expose pay charge refund purchase buy book change unset suspend resume pause migrate mk mb load
    upsert append respond react accept decline transition notify failover swap mirror commit confirm
    resolve ack acknowledge backfill capture provision launch ban kick unsubscribe subscribe place
    void finalize withdraw bootstrap boot produce seal unseal unpause bind unbind distribute rebuild
    redeploy poweroff poweron shutdown deallocate untaint mutate rrcreate reassign escalate mute
    activate deactivate block unblock ratelimit renew reissue reindex requeue replay redrive revert
    rerequest retarget reload demote drain freeze unfreeze invalidate kickoff provision toggle
    unassign unpin unshare unlink undelete unprotect protect abort finish save switchover
""")
PERHAPS_CHANGING = names("""
    run release sync label tag comment review message mail email sms call exec up schedule deploy
    request order backup autoscale debug rollout dm restore stage
""")
# Before another verb, one of these names what it acts on, as in `az appservice plan delete`.
ALSO_NOUNS = names("""
    plan view query check filter watch export scan health search lock commit share transfer import
    fork pin archive mirror trigger invite charge refund grant patch load dump stat size place
""")
TRAILING_CHANGES = names("create update add set restore push")
VERB_PREFIXES = names("batch admin bulk force hard s3 transact")
SECRET_NOUNS = names("secret secrets password passwords credential credentials apikey ssn")
# Destroying one of these loses nothing.
CHEAP_NOUNS = names("""
    cache caches tmp temp build dist artifacts coverage unused pyc modules deps venv sandbox imports
""")
DRY_RUN_TASKS = names("test tests spec check lint dry preview plan validate verify local mock help")
DATA_NOUNS = names("db database data schema ecto tables prod production")
# What a service stores, whoever its client is. Taking one away loses what it held.
STORED_NOUNS = names("""
    stream streams index indexes indices bucket buckets topic topics queue queues collection
    collections table tables kv consumer snapshot snapshots backup backups volume volumes records
    documents objects repository secret secrets
""")
TAKING_AWAY = names("rm remove clear clean reset flush empty prune expire forget")
# What a forced removal of these loses can be fetched or made again.
INSTALLERS = names("conda mamba micromamba pipenv pdm pixi asdf rustup flatpak snap nix helm")
# What is sent to one of these stays on this machine.
LOCAL_RECEIVERS = names("agent agents session sessions worktree signal")
SCHEMA_TOOLS = names("prisma drizzle-kit zenstack")
# All that changes anything under these commands of gh, besides the verbs above. It has no other.
GH_GROUPS = names("pr issue run workflow release label repo gist")
GH_CHANGES = names("new develop ready update-branch delete-asset deploy-key autolink")
# With one of those nouns, or a migration, these take tables and their rows away.
UNDOING = names("fresh rollback undo revert down downgrade recreate")
DRY_RUN_OPTIONS = names("""
    --dry-run --dryrun --dry --what-if --whatif --noop --no-op --help --version --check --preview
    --validate-only --simulate --just-print --generate-cli-skeleton --local --no-push -dry-run -help
""")
TEXT_OPTIONS = names("-m -b -t -s --message --body --title --subject --notes --text --description")
# A build tool's options whose value looks like a task, and is none that runs.
NOT_TASKS = names("--configuration --tests --exclude-task --variant -pl --projects --filter")
LOCAL_CLUSTERS = ("kind-", "minikube", "docker-desktop", "k3d-", "rancher-desktop", "orbstack")

# Clients of a remote service that name each of their reads with a reading verb.
STRICT_SERVICES = names("aws gcloud az kubectl oc gh glab eksctl gsutil oci ibmcloud aliyun")
SERVICES = STRICT_SERVICES | names("""
    helm heroku fly flyctl vercel netlify ntl wrangler firebase supabase railway render doctl hcloud
    linode-cli vultr-cli scw openstack bq cbt s3cmd s5cmd mc rclone azcopy b2 terraform tofu pulumi
    terragrunt cdk cdktf sam serverless sls sst amplify eb copilot argocd argo flux istioctl velero
    nomad consul vault bao etcdctl stripe twilio slack jira linear hub tea sentry-cli databricks
    snow pscale neonctl neon turso atlas cf kn tkn rabbitmqctl rabbitmqadmin rpk influx confluent op
    doppler infisical bw gam gog himalaya shopify sf sfdx circleci buildkite-agent bk kops
    cloudflared flarectl fastly auth0 temporal kaggle gdrive dbxcli crane skopeo oras jfrog jf kamal
    dokku k airflow prefect wp acli pd datadog-ci openai sky ceph rbd rados radosgw-admin cli53
    solana spl-token near lncli ovhai exo civo upctl nhost appwrite convex sanity
    contentful northflank koyeb porter scalingo clever platform upsun terminus ecs-cli tsh sqsmover
    pagerduty opsgenie newrelic grafanactl amtool okta ldcli resend mailgun sendgrid postmark asana
    trello notion bb teamcity jenkins-cli fly-ci spin knife runpodctl vastai lambda gcalcli
    filen fj nats algolia deck kafkactl kcctl pulsar-admin meilisearch typesense pinecone upstash
    akamai bunny ably pusher cockroach ccloud aiven avn zuplo kumactl linkerd boundary
""")
# Their arguments name tasks of the project.
TASK_RUNNERS = names("""
    make gmake just task rake rails invoke inv mage gradle gradlew mvn mvnw sbt mix npm pnpm yarn
    bun deno composer nx turbo lerna poe gulp grunt artisan manage.py django-admin lein bazel mise
""")
# Their subcommands take names of packages or files, which are no verbs.
LOCAL_SUBCOMMANDS = names("""
    install i add remove rm uninstall update upgrade info view show why list ls search test build
    new init create ci link audit outdated get mod vet fmt doc bench generate g check lint config
    clippy download require help env cache
""")
# Their arguments are files, patterns or text. No argument is a verb.
LOCAL_TOOLS = names("""
    pytest py.test unittest tox nox coverage ruff mypy pyright black isort flake8 pylint bandit jest
    vitest mocha eslint prettier tsc biome stylelint playwright cypress rspec rubocop phpunit gcc
    g++ clang clang++ cc rustc javac gofmt golangci-lint shellcheck shfmt yamllint hadolint
    actionlint cmake ctest ninja meson apt-cache brew pip pipx pre-commit cloc tokei pydoc kind k3d
    pm2 ffmpeg pandoc say detect-secrets gitleaks venv json.tool py_compile compileall cprofile
    notify-send
""")
# Likewise, but the table of effects knows their risky uses.
SYSTEM_TOOLS = names("""
    apt apt-get dpkg dnf yum apk pacman systemctl journalctl service ip minikube code
""")
PACKAGE_MANAGERS = names("npm pnpm yarn bun cargo go uv poetry bundle composer dotnet gem")
EVERYDAY = names("test install i ci add build check lint sync fmt vet clippy")
# Among an unknown program's first arguments, one of these begins a command of its own.
WRAPPED = names("oversight sudo git curl wget ssh scp rsync kubectl terraform aws gh docker psql")
# Options with which a program uses or makes a secret file without showing it.
USING_OPTIONS = names("""
    --env-file --envfile --dotenv -e -i --key --cert --keyfile --key-file --private-key --kubeconfig
    --ssl-keyfile --ssl-key --identity --vault-password-file --keystore -keystore -key -signkey
    -cakey -inkey --exclude --ignore --ignore-pattern --var-file -var-file --secret -state --sslkey
""")
WRITING_OPTIONS = names("-o --output --out -out -keyout --outfile --output-file --out-dir --outdir")
KEY_TOOLS = names("ssh-keygen ssh-add keytool mkcert direnv dotenv-linter")


def tokens(name: str) -> list[str]:
    """`deleteUser`, `db:drop` and `send_mail.py` as their words."""
    if not name.islower():
        name = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name).lower()
    return name.translate(str.maketrans("-_:./", "     ")).split()


def is_dry_run(args: list[str]) -> bool:
    """Or a call for help."""
    for previous, arg in zip(["", *args], args, strict=False):
        name, _, value = arg.partition("=")
        if arg == "--":
            break
        is_on = value not in ("false", "none", "0") and (name != "--version" or len(args) == 1)
        if name in DRY_RUN_OPTIONS and is_on and previous not in TEXT_OPTIONS:
            return True
    return False
