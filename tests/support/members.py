"""Members for tests: `member_client` is one who is signed in, and `join` signs a browser in."""

from tests.support.browser import PASSWORD
from tests.support.panel_client import PanelClient
from toolhost.accounts.groups import GroupSpec
from toolhost.accounts.members import MemberSettings


def add_member(host, username="mia", *, personas=("*",), tools=("*",)):
    """With PASSWORD, and in a group of their own, which has their name. Gives the `Person`."""
    services = host.services
    if not services.admins.exist():
        services.admins.create("owner", PASSWORD)
    services.groups.create(GroupSpec(name=username, personas=personas, tools=tools))
    member = services.members.create(username, MemberSettings(name=username, groups=(username,)))
    services.members.set_password(username, PASSWORD)
    return services.people.find(member.reference)


def member_client(app, username="mia", **access):
    """A `PanelClient`, with the member as its `person`."""
    client = PanelClient(app)
    client.person = add_member(app.extensions["toolhost"], username, **access)
    assert client.post("/sign-in", {"username": username, "password": PASSWORD}).status_code == 200
    return client


def join(visitor, host, username="mia", *, then="/chat", **access):
    """Adds a member, and signs the browser in through the form. It ends at `then`."""
    person = add_member(host, username, **access)
    page = visitor.open(f"/sign-in?next={then}")
    page.get_by_label("Username").fill(username)
    page.get_by_label("Password").fill(PASSWORD)
    page.get_by_role("button", name="Sign in", exact=True).click()
    page.wait_for_url(lambda url: "/sign-in" not in url)
    return person


def admit(host, name="staff", *rules, personas=("*",)):
    """A group with these rules, each given as a dict."""
    return host.services.groups.create(GroupSpec(name=name, personas=personas, admits=rules))


def person_of(client):
    """Who the server takes a `PanelClient` for, if anyone."""
    with client.http.session_transaction() as session:
        token = session.get("token", "")
    return client.http.application.extensions["toolhost"].services.people.signed_in(token)
