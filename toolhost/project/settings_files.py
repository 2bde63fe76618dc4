"""How a spec and its YAML file stand for each other. The fields come from the spec, whichever it has."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Generic, TypeVar

from pydantic import BaseModel, Field

from toolhost.automations.spec import AutomationSpec
from toolhost.modules.libraries import LibrarySpec
from toolhost.personas.spec import AttachedTool, Persona
from toolhost.personas.testing.case import Case
from toolhost.project.files import error_at, located
from toolhost.text import clip
from toolhost.tools.spec import ToolSpec

Spec = TypeVar("Spec", bound=BaseModel)


class ToolSettings(ToolSpec):
    enabled: bool = Field(default=True, description="A disabled tool cannot be called.")


@dataclass(frozen=True)
class SettingsFile(Generic[Spec]):
    kind: str
    model: type[Spec]
    name_field: str
    """Left out, it is the name of the file or folder."""
    text_field: str | None = None
    """It has a file of its own."""
    is_named_by_path: bool = False

    @property
    def keys(self) -> list[str]:
        return [key for key in self.model.model_fields if key != self.text_field]

    def checked(self, given: Mapping[str, Any], path: Path, name: str, text: tuple[Path, str] | None) -> Spec:
        fields = {**self._implied(given, name), **given}
        elsewhere = {} if self.name_field in given else {self.name_field: (text or (path,))[0]}
        if self.text_field and text:
            if self.text_field in given:
                raise error_at(path, [self.text_field], f"`{self.text_field}` belongs in {text[0].name}.")
            elsewhere[self.text_field], fields[self.text_field] = text
        if self.is_named_by_path and fields[self.name_field] != name:
            message = f"`{self.name_field}` must be {name}, as in the path, or be left out."
            raise error_at(path, [self.name_field], message)
        with located(path, self.keys, elsewhere):
            return self.model.model_validate(fields)

    def written(self, spec: Spec, name: str) -> dict[str, Any]:
        """The least that gives `spec` back."""
        fields = spec.model_dump(mode="json", exclude_defaults=True, exclude={self.text_field or ""})
        fields = {self.name_field: getattr(spec, self.name_field), **fields}
        if isinstance(spec, Persona) and spec.tools:
            fields["tools"] = [_attached(tool) for tool in spec.tools]
        implied = self._implied(fields, name)
        return {key: _name_first(value) for key, value in fields.items() if implied.get(key, ...) != value}

    def schema(self) -> dict[str, Any]:
        schema = self.model.model_json_schema()
        schema["properties"].pop(self.text_field, None)
        optional = {self.text_field, *self._implied({}, "")}
        schema["required"] = [key for key in schema.get("required", ()) if key not in optional]
        if attached := schema.get("$defs", {}).get(AttachedTool.__name__):
            schema["$defs"][AttachedTool.__name__] = {"anyOf": [{"type": "string"}, attached]}
        return schema

    def _implied(self, given: Mapping[str, Any], name: str) -> dict[str, Any]:
        if self.kind != "tool":
            return {self.name_field: name}
        summary = clip(str(given.get("description") or name).strip() or name, 255)
        return {"tool_name": name, "name": name, "summary": summary}


TOOL = SettingsFile("tool", ToolSettings, "tool_name", "script", is_named_by_path=True)
LIBRARY = SettingsFile("library", LibrarySpec, "name", "script", is_named_by_path=True)
PERSONA = SettingsFile("persona", Persona, "name", "system_prompt")
CASE = SettingsFile("persona-test", Case, "name")
AUTOMATION = SettingsFile("automation", AutomationSpec, "name")


def _attached(tool: AttachedTool) -> object:
    fields = tool.model_dump(mode="json", exclude_defaults=True, exclude={"builtin"})
    if AttachedTool.model_validate(fields) != tool:
        fields["builtin"] = tool.builtin
    return tool.name if len(fields) == 1 else fields


def _name_first(value: Any) -> Any:
    """A parameter's name comes late among its fields, and is what a reader looks for."""
    if isinstance(value, list):
        return [_name_first(each) for each in value]
    if not (isinstance(value, dict) and "type" in value):
        return value
    first = {"name": value["name"]} if "name" in value else {}
    return first | value | {key: _name_first(value[key]) for key in ("fields", "item_type") if key in value}
