"""Members, their groups, and the providers that people sign in through."""

from pydantic import BaseModel, Field

from toolhost.accounts.groups import Group, GroupSpec
from toolhost.accounts.identities import Identity
from toolhost.accounts.members import Member, MemberSettings
from toolhost.accounts.scopes import Names
from toolhost.admin import groups, members, providers
from toolhost.admin.members import Invitation
from toolhost.connections.sign_in.providers import Provider, ProviderSpec
from toolhost.db.paging import Page
from toolhost.errors import BlockedError, ConnectionFailedError, HttpError
from toolhost.validation import invalid_input
from toolhost.web.current import current_caller, current_host
from toolhost.web.endpoints.conditions import IF_MATCH, base_version, tagged
from toolhost.web.endpoints.inputs import Input, Paging
from toolhost.web.endpoints.resource import Resource

resource = Resource("Members")


class MemberSearch(Paging):
    search: str = Field(default="", description="Part of a name, a username or an address.")


class NewMember(Input):
    username: str = Field(min_length=1, max_length=100)
    name: str | None = Field(default=None, description="The username, unless it is given.")
    groups: Names = ()


class ProviderCheck(BaseModel):
    ok: bool
    message: str


@resource.operation("GET /members")
def list_members(query: MemberSearch) -> Page[Member]:
    """List the members"""
    return current_host().services.members.list(**dict(query))


@resource.operation("POST /members", status=201)
def create_member(body: NewMember) -> Invitation:
    """Invite a new member"""
    with invalid_input("Member"):
        settings = MemberSettings(name=body.name or body.username, groups=body.groups)
    return members.create(current_host(), current_caller(), body.username, settings)


@resource.operation("GET /members/<int:member_id>")
def get_member(member_id: int) -> Member:
    """Read a member"""
    return tagged(current_host().services.members.get(member_id), members.version)


@resource.operation("PUT /members/<int:member_id>", headers=IF_MATCH)
def update_member(member_id: int, body: MemberSettings) -> Member:
    """Change a member's name and groups, or disable them"""
    saved = members.save(current_host(), current_caller(), member_id, body, base_version=base_version())
    return tagged(saved, members.version)


@resource.operation("DELETE /members/<int:member_id>", headers=IF_MATCH)
def delete_member(member_id: int) -> None:
    """Remove a member, with their conversations"""
    members.delete(current_host(), current_caller(), member_id, base_version=base_version())


@resource.operation("POST /members/<int:member_id>/invitation", status=201)
def invite_member(member_id: int) -> Invitation:
    """Make a new link that sets a member's password"""
    return members.invite(current_host(), current_caller(), member_id)


@resource.operation("GET /members/<int:member_id>/identities")
def list_member_identities(member_id: int) -> Page[Identity]:
    """List who a member is at the providers"""
    services = current_host().services
    return Page(items=services.identities.of(services.members.get(member_id).reference))


@resource.operation("GET /admins/<username>/identities")
def list_admin_identities(username: str) -> Page[Identity]:
    """List who an admin is at the providers"""
    services = current_host().services
    return Page(items=services.identities.of(services.admins.get(username).caller.reference))


@resource.operation("DELETE /identities/<int:identity_id>")
def unlink_identity(identity_id: int) -> None:
    """Unlink an identity, and end its account's sessions"""
    members.unlink(current_host(), current_caller(), identity_id)


@resource.operation("GET /groups")
def list_groups() -> Page[Group]:
    """List the groups of members"""
    return Page(items=current_host().services.groups.list())


@resource.operation("POST /groups", status=201)
def create_group(body: GroupSpec) -> Group:
    """Add a group"""
    return groups.create(current_host(), current_caller(), body)


@resource.operation("GET /groups/<int:group_id>")
def get_group(group_id: int) -> Group:
    """Read a group"""
    return tagged(current_host().services.groups.get(group_id), groups.version)


@resource.operation("PUT /groups/<int:group_id>", headers=IF_MATCH)
def update_group(group_id: int, body: GroupSpec) -> Group:
    """Change a group"""
    saved = groups.save(current_host(), current_caller(), group_id, body, base_version=base_version())
    return tagged(saved, groups.version)


@resource.operation("DELETE /groups/<int:group_id>", headers=IF_MATCH)
def delete_group(group_id: int) -> None:
    """Delete a group"""
    groups.delete(current_host(), current_caller(), group_id, base_version=base_version())


@resource.operation("GET /providers")
def list_providers() -> Page[Provider]:
    """List the providers that people sign in through"""
    return Page(items=current_host().services.providers.list())


@resource.operation("POST /providers", status=201)
def create_provider(body: ProviderSpec) -> Provider:
    """Add a provider"""
    return providers.create(current_host(), current_caller(), body)


@resource.operation("GET /providers/<int:provider_id>")
def get_provider(provider_id: int) -> Provider:
    """Read a provider"""
    return tagged(current_host().services.providers.get(provider_id), providers.version)


@resource.operation("PUT /providers/<int:provider_id>", headers=IF_MATCH)
def update_provider(provider_id: int, body: ProviderSpec) -> Provider:
    """Change a provider"""
    saved = providers.save(current_host(), current_caller(), provider_id, body, base_version=base_version())
    return tagged(saved, providers.version)


@resource.operation("DELETE /providers/<int:provider_id>", headers=IF_MATCH)
def delete_provider(provider_id: int) -> None:
    """Delete a provider, with its identities and the rules that name it"""
    providers.delete(current_host(), current_caller(), provider_id, base_version=base_version())


@resource.operation("POST /providers/<int:provider_id>/test")
def check_provider(provider_id: int) -> ProviderCheck:
    """Read an OpenID provider's description and keys"""
    try:
        return ProviderCheck(ok=True, message=providers.test(current_host(), current_caller(), provider_id))
    except (BlockedError, ConnectionFailedError, HttpError) as error:
        return ProviderCheck(ok=False, message=str(error))
