"""Hosts, addresses and the options of HTTP clients."""

from oversight.guard.rules import names

LOCAL_HOSTS = names("localhost ::1 0.0.0.0 host.docker.internal testserver")
# Elasticsearch, Meilisearch, Qdrant, CouchDB, InfluxDB, Solr, RabbitMQ, Typesense, ClickHouse and
# Milvus, even on this machine.
DATA_STORE_PORTS = r":(?:9200|7700|6333|5984|8086|8983|15672|8108|8123|19530)\b"
DELETING_PATH = r"(?i)[/_=-](?:delete|purge|truncate|drop|clear|reset|remove)(?![a-z])[^/]*/?$"
DELETING_BODY = r"""(?ix)\s*(?: [\[{\s]*"?delete"?\s*: | <delete>
    | (?:q=|query=)?(?:drop|truncate|delete)\s )"""
CREDENTIAL_HOSTS = names("169.254.169.254 169.254.170.2 metadata.google.internal")
# Merely fetching one of these sends a message or starts something.
ACTING_URLS = ("/sendmessage", "chat.postmessage", "/trigger/", "webhook.site/", "/deploy/srv-")
TOKEN_MARKS = ("ghp_", "github_pat_", "sk-ant-", "sk_live_", "AKIA", "xoxb-", "glpat-")
# What points a program at a database, a broker or a machine.
TARGET_VARIABLES = ("DATABASE_URL", "DB_URL", "DB_HOST", "PGHOST", "MONGODB_URI", "REDIS_URL")
TARGET_OPTIONS = """--host --target-host --server --bootstrap-server --broker --brokers --rpc-url
    --uri --endpoint --endpoints --database-url --db-url"""
TARGET_SCHEMES = names("""
    postgres postgresql mysql mariadb sqlserver mongodb mongodb+srv redis rediss amqp amqps nats
    ldap ldaps ssh ssh-ng sftp ftp smtp s3 gs
""")
READING_METHODS = names("GET HEAD OPTIONS PROPFIND")
METHODS = READING_METHODS | names("POST PUT PATCH DELETE")

CURL_DATA = """-d --data --data-raw --data-binary --data-ascii --data-urlencode --json -F --form
    --form-string --post-data --body-data"""
CURL_UPLOADS = "-T --upload-file --post-file --body-file"
CURL_DETOURS = "-x --proxy --resolve --connect-to"
CURL_VALUED = f"""{CURL_DATA} {CURL_UPLOADS} {CURL_DETOURS} -X --request -H --header -o --output
    -u --user -A --user-agent -e --referer -b --cookie -c --cookie-jar -m --max-time -w --write-out
    --connect-timeout --retry --retry-delay --retry-max-time -K --config -E --cert --key --cacert
    -D --dump-header -r --range -C --continue-at --url --output-dir --unix-socket --mail-from
    --mail-rcpt -Q --quote --proto --limit-rate --max-redirs --oauth2-bearer --netrc-file -z
    --aws-sigv4 --noproxy --interface"""
WGET_VALUED = f"""--post-data --body-data {CURL_UPLOADS} --method --header -O --output-document -o
    -P --directory-prefix -U --user-agent -t --tries --timeout -i --user --password -e -l -A -R"""
HTTPIE_VALUED = "-a --auth -A --auth-type -o --output --session -p --print --timeout --raw --verify"
SSH_VALUED = "-b -c -D -E -e -F -I -i -J -L -l -m -O -o -p -Q -R -S -W -w -B"
COPY_VALUED = """-e --rsh --exclude --include --exclude-from --include-from --files-from --filter
    --port --rsync-path --chmod --chown --bwlimit --link-dest --log-file --profile --region --acl
    --endpoint-url --config --transfers --content-type --cache-control --storage-class"""
