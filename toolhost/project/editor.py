"""The files that let an editor complete bindings, each tool's `params` and the keys of the YAML."""

from toolhost.project.files import read_text, write_json, write_text
from toolhost.project.folder import Folder
from toolhost.project.items import ToolItem
from toolhost.project.recorded_test import RecordedTest
from toolhost.project.settings_files import AUTOMATION, CASE, LIBRARY, PERSONA, TOOL
from toolhost.settings import BUNDLED
from toolhost.tools.types.typescript import method_of, params_of

TYPINGS = ".toolhost/toolhost.d.ts"
_HEADING = "// Written by toolhost. `toolhost init` writes it anew.\n"


def write_shared(folder: Folder) -> None:
    typings = read_text(BUNDLED / "sandbox" / "toolhost.d.ts")
    write_text(folder.root / TYPINGS, _HEADING + typings)
    schemas = {each.kind: each.schema() for each in (TOOL, LIBRARY, PERSONA, CASE, AUTOMATION)}
    schemas["test"] = RecordedTest.model_json_schema() | {"required": ["expect"]}
    for kind, schema in schemas.items():
        write_json(folder.root / ".toolhost" / f"{kind}.schema.json", schema)


def refresh(folder: Folder) -> None:
    """In a folder that `init` has set up. Each tool is a TypeScript project, as each has its own `Params`."""
    if not (folder.root / TYPINGS).exists():
        return
    tools = {item.spec.tool_name: item for item in folder.all(ToolItem)}
    for item in tools.values():
        script = folder.files[item.key][1]
        used = [
            method_of(tools[name].spec) if name in tools else f'"{name}"(params?: any): Promise<any>;'
            for name in item.spec.uses
        ]
        declared = f"{_HEADING}interface Params {params_of(item.spec)}\n"
        if used:
            declared += "interface UsedTools {\n" + "".join(f"  {each}\n" for each in used) + "}\n"
        write_text(script.with_name("params.d.ts"), declared)
        if not (config := script.with_name("tsconfig.json")).exists():
            included = ["script.*", "params.d.ts", f"../../{TYPINGS}"]
            write_json(config, {"extends": "../../tsconfig.json", "include": included})
