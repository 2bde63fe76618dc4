"""The panel without a browser."""

import re

from tests.support.browser import PASSWORD


class PanelClient:
    """Posts as the panel's own pages do: a refusal is JSON, and a redirect is 200 with HX-Redirect."""

    def __init__(self, app):
        self.http = app.test_client()

    def get(self, path, **options):
        return self.http.get(path, **options)

    def post(self, path, data=None, **options):
        page = self.get("/admin/nowhere").text
        token = re.search(r'name="csrf-token" content="([^"]+)"', page)[1]
        return self.http.post(
            path, data=data, headers={"X-CSRFToken": token, "HX-Request": "true"}, **options
        )

    def sign_in(self, username, password=PASSWORD):
        return self.post("/admin/sign-in", {"username": username, "password": password})


def signed_in_client(app, username="ada", role="admin"):
    admins = app.extensions["toolhost"].services.admins
    if role != "admin" and not admins.exist():
        admins.create("owner", PASSWORD)
    admins.create(username, PASSWORD, role)
    client = PanelClient(app)
    assert client.sign_in(username).status_code == 200
    return client
