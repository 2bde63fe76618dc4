"""What the versions of tools, libraries and personas have in common."""

from datetime import datetime

from pydantic import BaseModel, ConfigDict, Field

from toolhost.errors import ConflictError


class VersionListing(BaseModel):
    model_config = ConfigDict(from_attributes=True, defer_build=True)

    number: int
    author: str
    git_commit: str | None = Field(default=None, description="Of the project that it was pushed from.")
    created_at: datetime


def refuse_outdated_edit(name: str, current: VersionListing, base_version: int | None) -> None:
    if base_version not in (None, current.number):
        raise ConflictError(
            f"{current.author} saved version {current.number} of {name} while you were "
            f"editing version {base_version}. Compare the two, then save again."
        )
