"""Finds the value for which a runtime would ignore a whole settings file, and our hooks in it."""

from collections.abc import Mapping
from typing import Any, NotRequired, Required, TypedDict, cast

from oversight.core.errors import OversightError
from oversight.i18n.message import msg
from oversight.runtimes.connecting.json_settings import JsonSettings
from oversight.store.validation import type_error


class _Handler(TypedDict):
    type: str
    command: NotRequired[str]
    timeout: NotRequired[float]


class _Group(TypedDict):
    matcher: NotRequired[str]
    hooks: list[_Handler]


HookGroups = list[_Group]


def shape_of(types: Mapping[object, str], required: str = "") -> object:
    """From the dotted names of each type's settings, in which * stands for any key."""
    tree: dict[str, Any] = {}
    for kind, names in types.items():
        for name in names.split():
            *above, key = name.split(".")
            branch = tree
            for each in above:
                branch = branch.setdefault(each, {})
            branch[key] = cast(Any, Required)[kind] if name in required.split() else kind
    return _typed(tree)


def _typed(tree: Any) -> Any:
    if not isinstance(tree, dict):
        return tree
    fields = {key: _typed(branch) for key, branch in tree.items()}
    if "*" in fields:
        return cast(Any, dict)[str, fields["*"]]
    return cast(Any, TypedDict)("Settings", fields, total=False)


def require_shape(
    settings: JsonSettings,
    shape: object,
    title: str,
    failure: type[OversightError] = OversightError,
) -> None:
    if error := type_error(settings.data, shape):
        why = msg(
            "{0} ignores all of {1}, and so our hooks, until you correct one value: {2}.",
            title,
            settings.path,
            error.replace("`$.", "`"),
        )
        raise failure(why)
