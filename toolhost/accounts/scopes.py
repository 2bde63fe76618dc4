"""What an API key may do. Every interface asks here."""

from collections.abc import Sequence
from typing import Annotated, Literal, Protocol

from pydantic import BaseModel, ConfigDict, Field

from toolhost.context import Context
from toolhost.errors import DeniedError

ALL = "*"
TAG_PREFIX = "tag:"

Grant = Literal["forum_admin", "edit_personas"]
"""Rights that a tool has only when an admin gives them."""

Names = Annotated[tuple[Annotated[str, Field(min_length=1, max_length=100)], ...], Field(max_length=1000)]


class ScriptTool(Protocol):
    @property
    def tool_name(self) -> str: ...
    @property
    def tags(self) -> Sequence[str]: ...
    @property
    def grants(self) -> Sequence[str]: ...
    @property
    def requires_approval(self) -> bool: ...


class Scopes(BaseModel):
    """The defaults run ordinary tools and chat, and nothing else."""

    model_config = ConfigDict(frozen=True, extra="forbid")

    tools: Names = Field(
        default=(ALL,),
        description="Each tool_name that it may run. `*` is every tool with no grant and no approval, "
        "and `tag:NAME` every such tool with that tag.",
    )
    personas: Names = Field(default=(ALL,), description="The personas that it may chat with. `*` is all.")
    name_user: bool = Field(default=False, description="May name a user, post or channel in `context`.")
    admin: bool = Field(default=False, description="May do all that the panel can do.")

    def may_run(self, tool: ScriptTool) -> bool:
        is_covered = ALL in self.tools or any(TAG_PREFIX + tag in self.tools for tag in tool.tags)
        return tool.tool_name in self.tools or (is_covered and _is_ordinary(tool))

    def persona_may_run(self, tool: ScriptTool) -> bool:
        """Chatting with a persona includes its ordinary tools."""
        return tool.tool_name in self.tools or _is_ordinary(tool)

    def may_chat(self, persona_name: str) -> bool:
        return ALL in self.personas or persona_name in self.personas

    def check_context(self, context: Context) -> None:
        if not self.name_user and (named := context.identifying_keys()):
            raise DeniedError(
                f"This API key may not set {', '.join(named)} in `context`. That needs the name_user scope."
            )


def _is_ordinary(tool: ScriptTool) -> bool:
    return not (tool.grants or tool.requires_approval)
