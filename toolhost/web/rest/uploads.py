"""The files that tools and users have uploaded."""

from pydantic import Field

from toolhost.admin import uploads
from toolhost.db.paging import Page
from toolhost.errors import InvalidError
from toolhost.uploads import UploadRecord
from toolhost.web.current import current_caller, current_host
from toolhost.web.endpoints.inputs import Input, Paging
from toolhost.web.endpoints.resource import Resource
from toolhost.web.rest.deleted import Deleted

resource = Resource("Uploads")


class UploadSearch(Paging):
    search: str = Field(default="", description="A file's URL or short URL, or words of its name and user.")


class WhichUploads(Input):
    url: str | None = Field(default=None, description="Every upload of the file at this URL or short URL.")
    older_than_days: int | None = Field(default=None, ge=1, le=uploads.MAX_DAYS)


@resource.operation("GET /uploads")
def list_uploads(query: UploadSearch) -> Page[UploadRecord]:
    """List uploads, newest first"""
    return current_host().services.uploads.list(**dict(query))


@resource.operation("DELETE /uploads/<int:upload_id>")
def delete_upload(upload_id: int) -> None:
    """Delete one user's upload

    The file goes with its last upload, and links to it then break.
    """
    uploads.delete(current_host(), current_caller(), upload_id)


@resource.operation("DELETE /uploads")
def delete_uploads(query: WhichUploads) -> Deleted:
    """Delete a file for all users, or all old uploads"""
    host, caller = current_host(), current_caller()
    if query.url and not query.older_than_days:
        return Deleted(deleted=uploads.delete(host, caller, query.url))
    if query.older_than_days and not query.url:
        return Deleted(deleted=uploads.delete_older_than(host, caller, query.older_than_days))
    raise InvalidError("Give either url or older_than_days.")
