"""A Python tool, ready to be called."""

import json
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

from pydantic import JsonValue
from pydantic_core import to_json

from toolhost.context import AttachedFile, Attachment, Context
from toolhost.errors import DeadlineError, NotFoundError, ResultError
from toolhost.tools.python.awaiting import awaited
from toolhost.tools.signature import ToolSignature


class ToolContext(Context):
    """A parameter of this type is filled in for the function and hidden from the model."""

    caller: str | None = None
    """The user, or else who calls, as a script's `context.caller`."""
    attachments: Sequence[Attachment] = ()
    """The conversation's files, as a script's `context.attachments`."""
    _deadline: float | None = None
    _files: Sequence[AttachedFile] = ()

    @property
    def caller_deadline(self) -> float | None:
        """Of the run that called `respondTo`, if one did, on the clock of `time.monotonic`."""
        return self._deadline

    def read_bytes(self, attachment_id: int) -> bytes:
        return self._file(attachment_id).read()

    def read_text(self, attachment_id: int) -> str:
        """As a script's `upload.getText`."""
        from toolhost.documents.formats import read_any_text

        file = self._file(attachment_id)
        return read_any_text(file.attachment.filename, file.read())

    def _file(self, attachment_id: int) -> AttachedFile:
        for file in self._files:
            if file.attachment.id == attachment_id:
                return file
        raise NotFoundError(f"There is no attached file {attachment_id}.")

    @classmethod
    def of(
        cls,
        context: Context,
        deadline: float | None = None,
        caller: str | None = None,
        files: Sequence[AttachedFile] = (),
    ) -> "ToolContext":
        ours = {"caller": caller, "attachments": [file.attachment for file in files]}
        made = cls.model_construct(context.model_fields_set, **{**dict(context), **ours})
        made._deadline, made._files = deadline, files
        return made


@dataclass(frozen=True)
class PythonTool:
    signature: ToolSignature
    execute: Callable[[dict[str, Any], ToolContext], object]
    """Gets checked arguments. It may be async, and may return dataclasses, models, sets and dates."""

    def call(self, arguments: object, context: ToolContext) -> JsonValue:
        """Checks the arguments, executes, and checks the result. What the function raises passes through."""
        if context.caller_deadline is not None and context.caller_deadline <= time.monotonic():
            raise DeadlineError("The run that called on this persona has no time left.")
        result = self.execute(self.signature.check_arguments(arguments), context)
        value = _as_json(awaited(result))
        self.signature.check_result(value)
        return value


def _as_json(result: object) -> JsonValue:
    if result is None or type(result) is str:
        return result
    try:
        value: JsonValue = json.loads(to_json(result, inf_nan_mode="null"))
    except ValueError as error:
        raise ResultError(f"The result is not JSON: {error}") from None
    return value
