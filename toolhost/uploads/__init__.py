"""Files that tools make and users attach, stored by content."""

from toolhost.uploads.images import Image
from toolhost.uploads.new_file import NewFile
from toolhost.uploads.service import StoredFile, Upload, UploadRecord, Uploads

__all__ = ["Image", "NewFile", "StoredFile", "Upload", "UploadRecord", "Uploads"]
