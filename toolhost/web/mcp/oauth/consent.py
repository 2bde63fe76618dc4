"""The page on which a person allows a client, or does not. It is shown every time."""

from functools import cache

from flask import Blueprint, Response, render_template, request
from flask.typing import ResponseReturnValue

from toolhost.accounts.oauth_clients import OAuthClient, destination_of, is_document_url
from toolhost.errors import DeniedError, InvalidError
from toolhost.web.authorization import runnable_tools
from toolhost.web.current import current_host
from toolhost.web.mcp.access import caller_through_client
from toolhost.web.mcp.oauth import discovery
from toolhost.web.people import sign_in
from toolhost.web.people.access import current_person, for_people

PATH = "/oauth/authorize"

blueprint = for_people(Blueprint("oauth_consent", __name__))


@blueprint.after_request
@sign_in.blueprint.after_request
def _stay_in_touch_with_the_opener(response: Response) -> Response:
    """A client in a browser opens this page in a popup, and waits for that window."""
    if request.path == PATH or request.args.get("next", "").startswith(request.script_root + PATH):
        response.headers["Cross-Origin-Opener-Policy"] = "unsafe-none"
    return response


@blueprint.route(PATH, methods=["GET", "POST"])
def authorize() -> ResponseReturnValue:
    from authlib.oauth2 import OAuth2Error

    from toolhost.web.mcp.oauth.provider import Provider

    discovery.issuer()
    person, provider = current_person(), Provider(cache(_find_client))
    try:
        grant = provider.get_consent_grant(end_user=person)
    except OAuth2Error as error:
        reason = f"The client's request is refused ({error.error}). {error.description or ''}"
        if not error.redirect_uri or request.method == "POST":
            raise InvalidError(reason) from None
        # Anyone can register an address, so going there unasked would make this an open redirect.
        way_back = provider.handle_error_response(None, error).location
        site = destination_of(error.redirect_uri)
        return render_template("clients/refused.html", reason=reason, way_back=way_back, site=site), 400

    scopes = caller_through_client(person).scopes
    if request.method == "POST":
        is_allowed = request.form.get("answer") == "allow"
        if is_allowed and not scopes.tools:
            raise DeniedError("Your account may run no tools over MCP, so there is nothing to allow.")
        return provider.create_authorization_response(grant_user=person if is_allowed else None, grant=grant)
    assert grant.redirect_uri is not None
    return render_template(
        "clients/consent.html",
        person=person,
        client=grant.client.record,
        redirect_uri=grant.redirect_uri,
        site=destination_of(grant.redirect_uri),
        may_run_tools=bool(scopes.tools),
        tools=[tool.spec for tool in runnable_tools(current_host().tools, scopes)],
    )


def _find_client(client_id: str) -> OAuthClient | None:
    from toolhost.web.mcp.oauth.client_documents import fetch_client

    services = current_host().services
    if is_document_url(client_id):
        return fetch_client(services, current_person(), client_id)
    return services.oauth_clients.find(client_id)
