"""What a folder needs of a site, and cannot bring: it differs between sites, or is secret."""

from collections.abc import Collection, Iterator, Sequence

from sqlalchemy import select

from toolhost.db.connections import ConnectionBindingRow
from toolhost.db.models import ModelRow
from toolhost.db.secrets import SecretBindingRow
from toolhost.db.tools import ToolDependencyRow
from toolhost.host import Toolhost
from toolhost.project.inventory import Inventory
from toolhost.project.items import AnyItem, AutomationItem, LibraryItem, PersonaItem, ToolItem, key_of
from toolhost.project.messages import Lack
from toolhost.variables import how_to_set, names_read_by


def lacks_of(
    host: Toolhost, inventory: Inventory, items: Sequence[AnyItem], keys: Collection[str]
) -> Iterator[Lack]:
    """`keys` are all that the site would have after the push."""
    with host.services.database.read() as session:
        secrets, connections = (
            {tuple(row) for row in session.execute(select(table.tool_id, table.alias))}
            for table in (SecretBindingRow, ConnectionBindingRow)
        )
        tied = select(ToolDependencyRow.tool_id, ToolDependencyRow.name, ToolDependencyRow.used_id)
        used_ids = {(row.tool_id, row.name): row.used_id for row in session.execute(tied)}
        models = set(session.scalars(select(ModelRow.name)))
    tool_ids = {inventory.id_of(key) for key in keys if key.startswith("tools/") and key.count("/") == 1}

    def missing(item: AnyItem, part: str, name: str) -> Iterator[Lack]:
        if key_of(part, name) not in keys:
            message = f"There is no {part.removesuffix('s')} {name}. Add it to the folder."
            yield Lack(key=item.key, message=message, stops_push=True)

    readers = {
        name: item.key
        for item in reversed(items)
        if isinstance(item, ToolItem | LibraryItem)
        for name in names_read_by(item.spec.script)
    }
    for name in host.services.variables.missing(readers):
        yield Lack(key=readers[name], message=f"The variable {name}. {how_to_set(name)}")
    for item in items:
        match item:
            case ToolItem(spec=spec):
                tool_id = inventory.id_of(item.key)
                for alias in spec.secret_aliases:
                    if (tool_id, alias) not in secrets:
                        fix = f"toolhost secret set NAME --bind {spec.tool_name}:{alias}"
                        yield Lack(key=item.key, message=f"A secret for the alias {alias}: {fix}")
                for alias in spec.connections:
                    if (tool_id, alias) not in connections:
                        fix = f"toolhost connection bind NAME {spec.tool_name}:{alias}"
                        yield Lack(key=item.key, message=f"A connection for the alias {alias}: {fix}")
                for name in spec.uses:
                    # A tool that was renamed on the site is still called by its old name.
                    if (used_ids.get((tool_id, name)) or 0) not in tool_ids:
                        yield from missing(item, "tools", name)
            case PersonaItem(spec=persona):
                for tool in persona.tools:
                    if not tool.builtin:
                        yield from missing(item, "tools", tool.name)
                if persona.model and persona.model not in models:
                    message = f"The model {persona.model}: toolhost model add {persona.model} …"
                    yield Lack(key=item.key, message=message, stops_push=True)
                elif not models:
                    yield Lack(key=item.key, message="A model: toolhost model add NAME …")
            case AutomationItem(spec=automation):
                part = "tools" if automation.tool_name else "personas"
                yield from missing(item, part, automation.tool_name or automation.persona or "")
