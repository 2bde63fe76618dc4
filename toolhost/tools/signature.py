"""What a model knows of a tool, whether a script or a Python function is behind it."""

from collections.abc import Mapping
from typing import Annotated, Any, ClassVar, Literal, Self

from pydantic import Field, model_validator

from toolhost.errors import ArgumentsError, ResultError
from toolhost.tools.types import schema
from toolhost.tools.types.checking import Checker
from toolhost.tools.types.mismatch import MismatchError, shown
from toolhost.tools.types.model import (
    NOT_BLANK,
    Declaration,
    Description,
    Fields,
    Parameter,
    Struct,
    ValueType,
    name_for_models,
    refuse_repeats,
)
from toolhost.tools.types.scalars import parse_json
from toolhost.tools.types.wording import outline, sentences
from toolhost.validation import invalid_input

MAX_STRUCTS = 100

Approver = Literal["admin", "asker"]


class ToolSignature(Declaration):
    checks_bounds: ClassVar[bool] = True

    name: Annotated[str, Field(max_length=100), NOT_BLANK]
    """For people."""
    tool_name: Annotated[str, Field(pattern=r"^[A-Za-z0-9_-]+$", max_length=100)]
    """For models and programs."""
    description: Description = ""
    summary: Annotated[str, Field(max_length=255)] = ""
    parameters: Fields = ()
    structs: Annotated[tuple[Struct, ...], Field(max_length=MAX_STRUCTS)] = ()
    returns: ValueType | None = None
    loading_message: Annotated[str, Field(max_length=255), NOT_BLANK] = "Processing..."
    parallel_safe: bool = False
    requires_approval: bool = False
    approver: Approver = "admin"
    """Only the chat page can put the question to the asker. Anywhere else it goes to an admin."""

    @model_validator(mode="before")
    @classmethod
    def _one_name_is_enough(cls, given: object) -> object:
        if isinstance(given, dict) and ("name" in given) != ("tool_name" in given):
            only = given.get("name", given.get("tool_name"))
            return {**given, "name": only, "tool_name": only}
        return given

    @model_validator(mode="after")
    def _check_approver(self) -> Self:
        if self.approver != "admin" and not self.requires_approval:
            raise ValueError("approver means nothing unless requires_approval is on")
        return self

    @model_validator(mode="after")
    def _check_structs(self) -> Self:
        names = [struct.name for struct in self.structs]
        refuse_repeats(names, "struct names")
        fields = [field for struct in self.structs for field in struct.fields]
        parts = [part for each in (*self.parameters, *fields, self.returns) if each for part in each.parts()]
        for part in parts:
            if part.struct is not None and part.struct not in names:
                raise ValueError(f"no struct is named {part.struct!r}")
        for part in parts:
            if isinstance(part, Parameter) and part.default is not None:
                try:
                    self._checker(converts=False).check(part, part.default)
                except MismatchError as mismatch:
                    raise ValueError(f"the default of {part.name} does not fit: {mismatch}") from None
        # Types too large to write out are refused now, not when a model is asked.
        self.input_schema()
        self.output_schema()
        return self

    def _checker(self, *, converts: bool) -> Checker:
        return Checker(self.structs, converts=converts, checks_bounds=self.checks_bounds)

    def changed(self, **fields: object) -> Self:
        """A copy with these fields replaced. Unlike `model_copy`, it checks them."""
        with invalid_input(f"Tool {self.tool_name}"):
            return self.model_validate({**dict(self), **fields})

    @property
    def model_name(self) -> str:
        return name_for_models(self.tool_name)

    @property
    def description_for_model(self) -> str:
        if self.returns is None:
            return self.description
        returns = sentences(f"Returns: {outline(self.returns, self.structs)}", self.returns.description)
        return f"{self.description}\n\n{returns}".lstrip()

    def input_schema(self) -> schema.Schema:
        return schema.input_schema(self.parameters, self.structs)

    def output_schema(self) -> schema.Schema | None:
        return schema.output_schema(self.returns, self.structs) if self.returns else None

    def check_arguments(self, raw: object) -> dict[str, Any]:
        """The declared arguments, converted to their types. `raw` is what `read_arguments` takes."""
        checker = self._checker(converts=True)
        try:
            return checker.check_fields(self.parameters, read_arguments(raw))
        except MismatchError as mismatch:
            raise ArgumentsError(f"Invalid arguments: {mismatch}") from None
        except RecursionError:
            raise ArgumentsError("The arguments are nested too deeply.") from None

    def check_result(self, value: object) -> None:
        """Nothing is converted: the value must be of the declared type as it is."""
        if self.returns is None:
            return
        try:
            self._checker(converts=False).check(self.returns, value)
        except MismatchError as mismatch:
            raise ResultError(f"The result is not of the declared type: {mismatch}") from None
        except RecursionError:
            raise ResultError("The result is nested too deeply.") from None


def read_arguments(raw: object) -> Mapping[str, Any]:
    """Arguments as a model or a client sends them: an object, JSON text, or "" or null for none."""
    value = raw
    # Twice, because some models encode the JSON text once more.
    for _ in range(2):
        if isinstance(value, str):
            try:
                value = parse_json(value) if value.strip() else None
            except ValueError as error:
                raise ArgumentsError(f"The arguments are not valid JSON: {error}") from None
            except RecursionError:
                raise ArgumentsError("The arguments are nested too deeply.") from None
    if value is None:
        return {}
    if not isinstance(value, Mapping):
        raise ArgumentsError(f"The arguments must be a JSON object, got {shown(value)}")
    return value
