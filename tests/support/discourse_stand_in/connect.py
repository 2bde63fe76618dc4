"""The forum as a DiscourseConnect provider.

Read in app/controllers/session_controller.rb (`sso_provider`), lib/discourse_connect_provider.rb,
lib/discourse_connect_base.rb and lib/second_factor/actions/discourse_connect_provider.rb.
"""

import hmac
import re
from base64 import b64decode, b64encode
from fnmatch import fnmatchcase
from urllib.parse import parse_qsl, urlencode, urlsplit

from tests.support.discourse_stand_in.accounts import groups_of
from tests.support.web_server import Reply

LOGIN_ERROR = Reply("Login Error", 422)


def signed(fields, secret):
    payload = b64encode(urlencode(fields).encode()).decode()
    return urlencode({"sso": payload, "sig": _signature(payload, secret)})


def answer(site, query):
    if site.connect_secrets is None:
        return Reply("", 404)
    if "sso" not in query:
        return Reply("param is missing or the value is empty: sso", 400)
    payload, signature = query["sso"][0], query.get("sig", [""])[0]
    if re.search(r"[^a-zA-Z0-9=\r\n/+]", payload):
        return LOGIN_ERROR
    fields = dict(parse_qsl(b64decode(payload).decode()))
    if not (back := fields.get("return_sso_url")):
        return LOGIN_ERROR
    host = urlsplit(back).hostname
    secrets = [secret for domain, secret in site.connect_secrets.items() if fnmatchcase(host, domain)]
    if not secrets:
        return Reply("Authentication failed due to missing secret.", 400)
    if (secret := next((one for one in secrets if _signature(payload, one) == signature), None)) is None:
        return LOGIN_ERROR
    if fields.get("prompt", "none") != "none":
        return Reply("Authentication failed due to invalid value for `prompt` parameter.", 400)
    if site.in_browser is None or site.in_browser in site.suspended:
        return Reply("", 302, {"Location": f"{site.url}/login"})
    user = site.forum.user(site.in_browser)
    # What the request held is sent back with it.
    fields |= {
        **({"name": user.name} if user.name else {}),
        "username": user.username,
        "email": site.emails.get(user.username, f"{user.username}@mail.test"),
        "external_id": user.id,
        "admin": str(user.admin).lower(),
        "moderator": str(user.moderator).lower(),
        "groups": ",".join(group["name"] for group in groups_of(site, user)),
    }
    return Reply("", 302, {"Location": f"{back}{'&' if '?' in back else '?'}{signed(fields, secret)}"})


def _signature(payload, secret):
    return hmac.new(secret.encode(), payload.encode(), "sha256").hexdigest()
