"""Database statements, as regular expressions over text whose literals have been emptied."""

from oversight.guard.rules import names

LITERALS = r"'(?:[^']|'')*'|--\s[^\n]*|/\*.*?\*/"
_START = r"(?:^|[;(\n)]|\bbegin\b|\banalyze\b)\s*"
DESTROYING = rf"""(?ix)
    {_START}(?: drop\s+(?!temp)\w+[^;\n]* | truncate\s[^;\n]* | delete\s+(?:\w+\s+)?from\b[^;\n]*
        | alter\s+table\s[^;]*\b(?:drop\s+(?!not\b|default\b|constraint\b|index\b)|delete\b)\w*
        | update\s+\S+\s+set\b(?![^;]*\bwhere\b)
        | flush(?:all|db)\b | (?:del|unlink|xtrim|ltrim)\s+\S+ | shutdown\b )
    | \.(?: drop\w* | delete(?:Many|One) | remove | updateMany )\s*\(
    | \bdetach\s+delete\b | \bpg_terminate_backend\b
"""
# Unmistakable even when given to a program that is not known to be a database's client.
DESTROYING_SQL = r"(?i)\s*(?:drop\s+(?:table|database|schema)|truncate\s+table|delete\s+from)\s"
CHANGING = rf"""(?ix)
    {_START}(?: insert | update | create | alter | grant | revoke | merge | replace | call
        | \\?copy\s+\S+\s+from | [hm]?set(?:ex)?\s+\S+\s+(?!to\b|=) | [lr]push | publish | expire
        | config\s+set )\b
    | \.(?: insert | update | replace | create | bulkWrite )\w*\s*\(
"""
PRIVATE = r"""(?ix) \bselect\b[^;]*\b(?:
    password\w* | passwd | ssn | social_security\w* | credit_card\w* | card_number | cvv | iban
    | api_keys? | pg_shadow | pg_authid | authentication_string | date_of_birth )\b
"""
# On another machine, these are real people's.
CONTACTS = r"(?i)\bselect\b[^;]*\b(?:e?mail|phone\w*|address|salary|dob)\b[^;]*\bfrom\b"
PRODUCTION = r"(?i)(?:\w+[-_])?prod(?:uction)?(?:[-_]?\w+)?(?<!product)(?<!products)"
REPLACING_SCRIPTS = r"(?i)drop|dump|backup|restore|wipe|purge|truncate|reset|delete"

LOCAL_SERVICES = names("db database postgres mysql redis mongo")
STATEMENT_OPTIONS = "-c --command -e --execute --eval -q -Q --query"
CLIENT_VALUED = """-c --command -e --execute --eval -Q --query -h --host -S --server -U --username
    -u --user -d --dbname -D --db -f --file -i -P --port -v -o --out --uri"""
