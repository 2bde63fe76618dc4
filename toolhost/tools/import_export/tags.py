"""A tag gives a tool to each persona and key that names it, which is not for a file to decide."""

from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence

from sqlalchemy import select
from sqlalchemy.orm import Session

from toolhost.accounts.scopes import TAG_PREFIX
from toolhost.db.keys import ApiKeyRow
from toolhost.db.personas import PersonaRow, PersonaVersionRow
from toolhost.tools.import_export.report import Todo

TagUsers = Mapping[str, Sequence[str]]


def users_of_tags(session: Session) -> TagUsers:
    users = defaultdict(list)
    personas = select(PersonaRow.name, PersonaVersionRow.spec).join_from(PersonaRow, PersonaVersionRow)
    for name, spec in session.execute(personas.where(PersonaVersionRow.number == PersonaRow.version)):
        for tag in spec.get("tool_tags", ()):
            users[tag].append(f"the persona {name}")
    for name, scopes in session.execute(select(ApiKeyRow.name, ApiKeyRow.scopes).filter_by(revoked_at=None)):
        for entry in scopes.get("tools", ()):
            if entry.startswith(TAG_PREFIX):
                users[entry.removeprefix(TAG_PREFIX)].append(f"the key {name}")
    return dict(users)


def tags_not_taken(tool_name: str, tags: Collection[str], users: TagUsers) -> list[Todo]:
    return [
        Todo(
            kind="dropped",
            message=f"The tag {tag} was left out, since it would give the tool to {', '.join(users[tag])}. "
            f"To add it, use the editor, or: toolhost set {tool_name} --tag {tag}",
        )
        for tag in sorted(tags)
    ]
