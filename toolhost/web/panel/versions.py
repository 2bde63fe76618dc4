"""The versions page, for tools, libraries and personas alike: who changed what, and the way back."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from flask import flash, render_template, request

from toolhost.modules.libraries import Libraries
from toolhost.personas.store import PersonaStore
from toolhost.tools.store import ToolStore

VERSIONS_PER_PAGE = 15
_LABELS = {
    "secret_contracts": "secret aliases",
    "connections": "connection aliases",
    "returns": "return type",
    "requires_approval": "approval",
    "rag_chunk_tokens": "chunk size",
    "rag_chunk_overlap_tokens": "chunk overlap",
}


@dataclass(frozen=True)
class Versioned:
    store: ToolStore | PersonaStore | Libraries
    id: int
    name: str
    current: int
    rights_note: str
    """What restoring does to the rights that an admin gave."""

    def page(self, crumbs: Sequence[tuple[str, str]], restore_url: Callable[[int], str]) -> str:
        page = self.store.versions(self.id, after=request.args.get("after"), limit=VERSIONS_PER_PAGE)
        number = request.args.get("number", self.current, type=int)
        numbers = sorted({number, request.args.get("against", max(1, number - 1), type=int)})
        return render_template(
            "versions.html",
            record=self,
            crumbs=crumbs,
            page=page,
            changes={version.number: self._changed_in(version.number) for version in page.items},
            number=number,
            numbers=numbers,
            specs=[self.store.version(self.id, each).spec.model_dump(mode="json") for each in numbers],
            restore_url=restore_url(number),
        )

    def announce_restored(self, number: int, newest: int) -> None:
        if newest == self.current:
            flash(f"Restoring version {number} changed nothing. {self.rights_note}", "info")
        else:
            flash(f"Restored version {number} as version {newest}.")

    def _changed_in(self, number: int) -> list[str]:
        if number == 1:
            return []
        before, after = (self.store.version(self.id, each).spec for each in (number - 1, number))
        changed = [key for key, value in after if value != getattr(before, key)]
        return [_LABELS.get(key, key.replace("_", " ")) for key in changed]
