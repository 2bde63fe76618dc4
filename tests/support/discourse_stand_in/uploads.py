"""Routes for uploads, after app/controllers/uploads_controller.rb."""

import hashlib

from tests.support.discourse_stand_in.routing import FORBIDDEN, NOT_FOUND, failure, route
from tests.support.web_server import Reply
from toolhost.forum.short_url import short_url_of


def _addresses(call, short_url):
    name = short_url.removeprefix("upload://")
    # lib/pretty_text/helpers.rb
    folder = "secure-uploads" if short_url in call.site.secure_uploads else "uploads/default"
    return {
        "url": f"{call.site.subfolder}/{folder}/original/1X/{name}",
        "short_url": short_url,
        "short_path": f"/uploads/short-url/{name}",
    }


def store_file(site, filename, data):
    """Returns what app/serializers/upload_serializer.rb says of it, in part."""
    short_url = short_url_of(hashlib.sha1(data).hexdigest(), filename.rpartition(".")[2])
    site.files[short_url] = data
    return {
        "id": len(site.files),
        "original_filename": filename,
        "filesize": len(data),
        "short_url": short_url,
    }


@route("POST", "/uploads.json")
def create(call):
    if not (call.body.get("upload_type") or call.body.get("type")):
        return failure(400, "invalid_parameters")
    filename, data = call.body["file"], call.body["file"].data
    extension = filename.rpartition(".")[2]
    if extension == "exe":
        return Reply({"failed": "FAILED", "message": "That file type is not authorised."}, 422)
    facts = store_file(call.site, filename, data)
    return facts | _addresses(call, facts["short_url"])


@route("POST", "/uploads/lookup-urls")
def look_up(call):
    return [_addresses(call, one) for one in call.body["short_urls"] if one in call.site.files]


@route("GET", "/uploads/short-url/{name}")
def download(call, name):
    if (data := call.site.files.get(f"upload://{name}")) is None:
        return NOT_FOUND
    post_id = call.site.secure_uploads.get(f"upload://{name}")
    if post_id and call.forum.post(call.reader, post_id) is None:
        return FORBIDDEN
    return (
        Reply(status=302, headers={"Location": call.site.storage_url})
        if call.site.storage_url
        else Reply(data)
    )
