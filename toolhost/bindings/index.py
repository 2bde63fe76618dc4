"""`index`: the documents attached to the running tool."""

from typing import Annotated

from pydantic import BaseModel, ConfigDict, Field, FiniteFloat

from toolhost.bindings.function import Effect, host_function
from toolhost.bindings.scope import RunScope
from toolhost.documents.values import DEFAULT_HITS
from toolhost.models.usage.payer import paid_by

# A part number may come as a number.
Text = Annotated[str, Field(coerce_numbers_to_str=True)]


class Options(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid")

    filenames: list[str] | str | None = None
    limit: FiniteFloat | None = None


NO_OPTIONS = Options()


@host_function("index.search", Effect.READ)
def search(scope: RunScope, query: Text = "", options: Options = NO_OPTIONS) -> list[dict[str, str | None]]:
    names = options.filenames or []
    with paid_by(scope.meter):
        hits = scope.services.index.search(
            scope.tool.id,
            scope.masker.mask_text(query),
            filenames=[names] if isinstance(names, str) else names,
            limit=DEFAULT_HITS if options.limit is None else int(options.limit),
            seconds=scope.seconds_left(),
        )
    return [{"fragment": hit.fragment, "metadata": hit.metadata} for hit in hits]


@host_function("index.getFile", Effect.READ)
def get_file(scope: RunScope, filename: Text = "") -> str | None:
    return scope.services.index.get_file(scope.tool.id, filename)
