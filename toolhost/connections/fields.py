"""A kind's settings, described for the panel's form and the command's options."""

from dataclasses import dataclass
from typing import Literal, get_args, get_origin

from pydantic.fields import FieldInfo

from toolhost.connections.spec import ConnectionSpec


@dataclass(frozen=True)
class Setting:
    name: str
    label: str
    hint: str
    example: str
    control: Literal["text", "number", "flag", "choice", "list", "secret"]
    choices: tuple[str, ...]
    is_required: bool
    default: object


def settings_of(kind: type[ConnectionSpec]) -> list[Setting]:
    """Those that have a title: the required ones and the secret first."""
    settings = [_setting(name, field) for name, field in kind.model_fields.items() if field.title]
    return sorted(settings, key=lambda each: (not each.is_required and each.name != "secret", _place(each)))


def _place(setting: Setting) -> int:
    return {"secret": 1, "hosts": 2, "test_url": 3, "private_hosts": 4}.get(setting.name, 0)


def _setting(name: str, field: FieldInfo) -> Setting:
    declared, origin = field.annotation, get_origin(field.annotation)
    control: Literal["text", "number", "flag", "choice", "list", "secret"] = "text"
    if name == "secret":
        control = "secret"
    elif declared is bool:
        control = "flag"
    elif declared in (int, float):
        control = "number"
    elif origin is Literal:
        control = "choice"
    elif origin is tuple:
        control = "list"
    return Setting(
        name=name,
        label=field.title or name,
        hint=field.description or "",
        example=str(field.examples[0]) if field.examples else "",
        control=control,
        choices=get_args(declared) if control == "choice" else (),
        is_required=field.is_required(),
        default=None if field.is_required() else field.default,
    )
