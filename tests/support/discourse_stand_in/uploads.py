"""Routes for uploads, after app/controllers/uploads_controller.rb."""

import hashlib

from tests.support.discourse_stand_in.routing import NOT_FOUND, failure, route
from tests.support.web_server import Reply
from toolhost.forum.short_url import short_url_of


def _addresses(call, short_url):
    name = short_url.removeprefix("upload://")
    return {
        "url": f"{call.site.subfolder}/uploads/default/original/1X/{name}",
        "short_url": short_url,
        "short_path": f"/uploads/short-url/{name}",
    }


@route("POST", "/uploads.json")
def create(call):
    if not (call.body.get("upload_type") or call.body.get("type")):
        return failure(400, "invalid_parameters")
    filename, data = call.body["file"], call.body["file"].data
    extension = filename.rpartition(".")[2]
    if extension == "exe":
        return Reply({"failed": "FAILED", "message": "That file type is not authorised."}, 422)
    short_url = short_url_of(hashlib.sha1(data).hexdigest(), extension)
    call.site.files[short_url] = data
    facts = {"id": len(call.site.files), "original_filename": filename, "filesize": len(data)}
    return facts | _addresses(call, short_url)


@route("POST", "/uploads/lookup-urls")
def look_up(call):
    return [_addresses(call, one) for one in call.body["short_urls"] if one in call.site.files]


@route("GET", "/uploads/short-url/{name}")
def download(call, name):
    if (data := call.site.files.get(f"upload://{name}")) is None:
        return NOT_FOUND
    return (
        Reply(status=302, headers={"Location": call.site.storage_url})
        if call.site.storage_url
        else Reply(data)
    )
