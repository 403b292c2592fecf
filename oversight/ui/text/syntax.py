"""Syntax highlighting in the theme's own colours. Green and red are left to the diff."""

from collections.abc import Sequence
from functools import cache
from itertools import islice

from pygments.lexer import Lexer
from pygments.lexers import get_lexer_by_name
from pygments.token import Comment, Generic, Keyword, Literal, Name, Operator

# By a file's ending, then `:` and the lexer where that has another name. Guessing is slow, and
# would hand hostile text to any of 500 lexers.
_ENDINGS = (
    "bash c cc:cpp cfg:ini cjs:js cpp cs css dart dockerfile ex:elixir go h:c hpp:cpp html ini "
    "java js json jsx kt:kotlin lua makefile md mjs:js nix php proto py pyi:py rb rs scala scss sh "
    "sql svg:xml swift tf toml ts tsx vue:html xml yaml yml:yaml zig zsh"
)
_LEXERS = {each.partition(":")[0]: each.rpartition(":")[2] for each in _ENDINGS.split()}
_STYLES = (
    (Comment.Preproc, "accent"),
    (Comment, "italic muted"),
    (Keyword, "accent"),
    (Operator.Word, "accent"),
    (Name.Tag, "accent"),
    (Name.Decorator, "accent"),
    (Name.Function, "bold"),
    (Name.Class, "bold"),
    (Generic.Heading, "bold"),
    (Generic.Subheading, "bold"),
    (Literal.String, "warn"),
    (Literal.Number, "warn"),
)
_LONGEST = 300  # a lexer can take quadratic time, so longer lines stay plain
_MOST_TOKENS = 3000  # at once, which only minified or hostile text reaches


def lexer_for(path: str) -> Lexer | None:
    name = _LEXERS.get(path.rpartition("/")[2].rpartition(".")[2].lower())
    return _lexer(name) if name else None


@cache
def _lexer(name: str) -> Lexer:
    return get_lexer_by_name(name, stripnl=False, startinline=True)


def styles_of(lexer: Lexer | None, lines: Sequence[str]) -> list[list[str]]:
    """A style for each character of each line, or none. The text itself is never the lexer's."""
    lexed = [text if lexer and len(text) <= _LONGEST else "" for text in lines]
    styles: list[str] = []
    for token, text in islice(lexer.get_tokens("\n".join(lexed)), _MOST_TOKENS) if lexer else ():
        styles += [_style(token)] * len(text)
    found, at = [], 0
    for text in lexed:
        found.append(styles[at : at + len(text)])
        at += len(text) + 1
    return found


@cache
def _style(token: tuple[str, ...]) -> str:
    return next((style for kind, style in _STYLES if token[: len(kind)] == kind), "")
