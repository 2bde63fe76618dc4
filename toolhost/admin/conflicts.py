"""A save never undoes a change that it did not see.

Tools and personas number their versions. Any other record's version is a digest of what an admin can set,
so it moves whoever writes the record, and stays when only the time of its last use does.
"""

import json
from hashlib import sha256

from toolhost.admin.audit import Audit, Fields
from toolhost.errors import OutdatedError


def digest(fields: Fields) -> str:
    return sha256(json.dumps(fields, sort_keys=True).encode()).hexdigest()[:20]


def refuse_outdated(audit: Audit, kind: str, subject: str, version: str, base_version: str | None) -> None:
    """`base_version` is the one that was edited, or None to save over whatever is stored.

    `kind` and `subject` are those of the record's entries in the audit log.
    """
    if base_version in (None, version):
        return
    last = audit.log.last_change(kind, subject)
    fields = last and ", ".join(change.label for change in last.changes)
    who = f" The last logged change is by {last.actor}: {fields}." if last else ""
    raise OutdatedError(
        f"Nothing was saved, since {subject} has changed since you opened it.{who} "
        "Reload to see it as it is now, then make your change again."
    )
