"""Tools to start from. Each is a script, <tool_name>.js, and its fields, <tool_name>.toml."""

import tomllib
from pathlib import Path
from typing import Literal

from pydantic import BaseModel, ConfigDict, JsonValue

from toolhost.tools.spec import ToolSpec

Need = Literal["network", "secret", "model", "documents", "topic", "file", "database"]


class Preset(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid")

    pitch: str
    needs: tuple[Need, ...] = ()
    """Empty for a preset that works on a new site as it is."""
    setup: str | None = None
    """What an admin does before the first run."""
    sample: dict[str, JsonValue]
    """Arguments for the first test run."""
    spec: ToolSpec


def _load(tool_name: str) -> Preset:
    file = Path(__file__).with_name(tool_name)
    fields = tomllib.loads(file.with_suffix(".toml").read_text("utf-8"))
    fields["spec"] |= {"tool_name": tool_name, "script": file.with_suffix(".js").read_text("utf-8")}
    return Preset.model_validate(fields)


# In the order shown: the simplest first.
PRESETS = tuple(
    _load(tool_name)
    for tool_name in (
        "meeting_time",
        "remember",
        "clean_link",
        "bar_chart",
        "report_problem",
        "convert_currency",
        "check_links",
        "read_web_page",
        "read_feed",
        "ask_documents",
        "read_attachment",
        "query_database",
        "summarise_topic",
        "generate_image",
        "send_alert",
    )
)
