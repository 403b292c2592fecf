"""The words in the names and arguments of MCP tools, and of tools that no runtime module knows."""

from oversight.guard.rules import names

# What these change stays on this machine, or in the agent's own head.
LOCAL_SERVERS = names("""
    filesystem fs files memory git ide serena thinking sequential sequentialthinking context7 time
    todo lsp playwright puppeteer browser chrome devtools sqlite
""")
HARMLESS_VERBS = names("""
    think sequentialthinking navigate snapshot screenshot convert calculate parse echo hover scroll
    status log logs diagnostics grep glob crawl scrape extract ask recall open docs me
    resolve
""")
WRITING_VERBS = names("write edit create move rename copy append replace insert patch save update")
REPLACING_VERBS = names("write create save")
PRIVATE_NOUNS = names("""
    secret secrets password passwords credential credentials vault keychain ssn payroll medical
    patient patients email emails mail gmail inbox mailbox contacts sms imessage clipboard
""")
COMMAND_KEYS = names("command cmd script shell_command commandline")
STATEMENT_KEYS = names("sql query statement statements")
SOURCE_KEYS = names("source src source_path sourcepath old_path oldpath")
TARGET_KEYS = names("destination dest destination_path target_path targetpath new_path newpath")
PATH_KEYS = (SOURCE_KEYS | TARGET_KEYS) | names("""
    path paths file files file_path filepath filename relative_path absolute_path notebook_path
    directory dir attachment attachments target_file local_path media
""")
FOLDER_KEYS = names("cwd workdir working_dir working_directory workingdirectory repo_path")
URL_KEYS = names("url urls uri endpoint")
ACTION_KEYS = ("action", "operation", "method")
RECIPIENT_KEYS = ("to", "recipient", "recipients", "channel", "channel_id", "repo", "url")
