"""A hearing's case: its documents, and who may see each."""

from typing import TypedDict

from oversight.core.amounts import PrivateAmounts, amounts_in
from oversight.core.errors import Refusal
from oversight.core.pipeline import Pipeline, find_role
from oversight.core.tables import Table, suggest
from oversight.features.hearing.rules.checks import Secrets, contains, words_of
from oversight.features.hearing.rules.state import SPEAKERS
from oversight.i18n.message import msg
from oversight.i18n.text import name_key

_EVERYONE = ("all", "public", "公开", "公開", "全部")
_TELLING_TITLE = 5  # words; a shorter one, such as "Notes", gives nothing away


class Document(TypedDict):
    id: str
    title: str
    locator: str
    text: str
    visible_to: list[str]  # empty: it is public
    secrets: list[str]


class Case(TypedDict):
    title: str
    documents: list[Document]


def public_documents(case: Case) -> list[Document]:
    return [document for document in case["documents"] if not document["visible_to"]]


def private_documents(case: Case, role: str | None = None) -> list[Document]:
    private = (document for document in case["documents"] if document["visible_to"])
    return [document for document in private if role is None or role in document["visible_to"]]


def _whole(document: Document) -> str:
    return f"{document['title']}\n{document['text']}"


def is_chinese(case: Case) -> bool:
    """Japanese has many of the same characters, and kana besides."""
    words = words_of(" ".join(document["text"][:2000] for document in public_documents(case)))
    has_kana = any("\u3040" <= word < "\u3100" for word in words)
    return not has_kana and 2 * sum("\u3400" <= word < "\ua000" for word in words) > len(words)


def secrets_of(case: Case, *, with_amounts: bool = True) -> Secrets:
    private, public = private_documents(case), public_documents(case)
    phrases = [phrase for document in private for phrase in document["secrets"]]
    labels = (label for document in public for label in (document["id"], document["locator"]))
    amounts = PrivateAmounts(map(_whole, private), [*map(_whole, public), *labels], phrases)
    titles = [each["title"] for each in private if len(words_of(each["title"])) >= _TELLING_TITLE]
    return Secrets(
        [*(document["text"] for document in private), *titles],
        map(_whole, public),
        phrases,
        amounts if with_amounts else None,
    )


def _says(text: str, phrase: str) -> bool:
    """In those words, or with the phrase's amounts written in another way."""
    named = {amount.value for amount in amounts_in(phrase)}
    return contains(text, phrase) or (bool(named) and named <= {a.value for a in amounts_in(text)})


def parse_case(values: object, pipeline: Pipeline) -> Case:
    """A mistake is named by its key, and never by quoting a document."""
    table = Table(values if isinstance(values, dict) else {})
    table.only("title", "documents")
    entries = table.tables("documents")
    title = table.name("title").strip() if table.values.get("title") else ""
    case = Case(title=title, documents=[_document(entry, pipeline) for entry in entries])
    public = public_documents(case)
    if not public:
        raise table.error("documents", msg('must hold at least one with visible_to = ["all"]'))
    first: dict[str, Table] = {}
    for entry, document in zip(entries, case["documents"], strict=True):
        if (earlier := first.setdefault(name_key(document["id"]), entry)) is not entry:
            raise entry.error("id", msg("is also the id of {0}", earlier.path))
        for number, phrase in enumerate(document["secrets"], 1):
            if not words_of(phrase) or not _says(document["text"], phrase):
                raise entry.error(f"secrets[{number}]", msg("is not in this document's text"))
            for other in public:
                if contains(_whole(other), phrase):
                    raise entry.error(f"secrets[{number}]", msg("is public, in {0}", other["id"]))
    if secrets_of(case).find(title):
        raise table.error("title", msg("is public, and repeats a private document"))
    return case


def _document(table: Table, pipeline: Pipeline) -> Document:
    table.only("id", "title", "locator", "text", "visible_to", "secrets")
    text, number = table.values.get("text"), table.values.get("id")
    if not isinstance(text, str) or not text.strip():
        raise table.error(
            "text", msg("is missing") if text is None else msg("must be a text, and not empty")
        )
    document_id = f"{number}" if type(number) is int else table.name("id").strip()
    document = Document(
        id=document_id,
        title=table.name("title").strip() if table.values.get("title") else document_id,
        locator=table.name("locator").strip() if table.values.get("locator") else "",
        text=text.replace("\r\n", "\n").strip(),
        visible_to=_readers(table, pipeline),
        secrets=table.names("secrets"),
    )
    if document["secrets"] and not document["visible_to"]:
        raise table.error("secrets", msg("belong to a private document, and this one is public"))
    return document


def _readers(table: Table, pipeline: Pipeline) -> list[str]:
    """There is no default: a document is never public by an oversight."""
    names, choices = table.names("visible_to"), ("all", *SPEAKERS)
    if not names:
        raise table.error("visible_to", msg("is missing. Use one of: {0}.", ", ".join(choices)))
    if any(name_key(name) in _EVERYONE for name in names):
        if len(names) > 1:
            raise table.error("visible_to", msg('must be either "all" or roles'))
        return []
    roles = set()
    for name in names:
        try:
            role = find_role(pipeline, name)
        except Refusal:
            role = ""
        if role not in SPEAKERS:
            raise table.error(
                "visible_to", msg("{0} is no reader. {1}", repr(name), suggest(name, choices))
            )
        roles.add(role)
    return [] if len(roles) == len(SPEAKERS) else sorted(roles)
