"""What a replay found."""

from typing import Literal

from pydantic import BaseModel, Field, computed_field

from toolhost.tools.run import Run

Part = Literal["error", "output", "details", "custom_raw"]


class Difference(BaseModel):
    part: Part
    diff: str = Field(description="Lines that start with - were recorded; those with + are new.")


class CallNote(BaseModel):
    name: str
    arguments: str = Field(description="Masked, and cut if long.")
    diff: str = Field(default="", description="Of the arguments, for a call matched by order.")
    reason: str = Field(default="", description="Why a missing call got no reply.")


class Findings(BaseModel):
    differences: list[Difference] = []
    missing: list[CallNote] = Field(default=[], description="Calls with no recorded reply. None was sent.")
    by_order: list[CallNote] = Field(default=[], description="Calls given a reply to other arguments.")
    unused: list[CallNote] = Field(default=[], description="Recorded calls that were not made.")

    @computed_field(description="The outcome is the recorded one, and every call had a reply.")  # type: ignore[prop-decorator]
    @property
    def matches(self) -> bool:
        return not self.differences and not self.missing


class Replayed(Findings):
    run: Run
