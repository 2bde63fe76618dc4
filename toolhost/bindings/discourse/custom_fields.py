import json
from typing import get_args

from pydantic import JsonValue

from toolhost.bindings.discourse.access import SIMULATED_ID, Access
from toolhost.bindings.discourse.arguments import integer, is_blank, text
from toolhost.bindings.discourse.shapes import Shaped
from toolhost.bindings.discourse.write_function import forum_write
from toolhost.bindings.function import Effect, host_function
from toolhost.bindings.scope import RunScope
from toolhost.errors import ForumError
from toolhost.forum.custom_fields import RecordKind
from toolhost.storage.service import Entry

MAX_KEY_LENGTH, MAX_VALUE_LENGTH = 256, 1024
_KINDS: tuple[RecordKind, ...] = get_args(RecordKind)


@host_function("discourse.getCustomField", Effect.READ)
def get_custom_field(scope: RunScope, kind: object, record_id: object, key: object) -> object:
    access, of, number = Access(scope), _kind(kind), integer(record_id, or_digits=True)
    if number is None or is_blank(key):
        return None
    name = text("key", key)
    if (of, number, name) in access.notes.simulated_fields:
        return access.notes.simulated_fields[of, number, name]
    if not _exists(access, of, number):
        return None
    if (entry := scope.services.forums.custom_fields.get(access.forum, of, number, name)) is None:
        return None
    for secret in entry.masked:
        scope.masker.add(secret)
    return entry.value


@forum_write("discourse.setCustomField", masked=False)
def set_custom_field(
    access: Access, kind: object, record_id: object, key: object, value: JsonValue
) -> Shaped:
    of, number = _kind(kind), integer(record_id, or_digits=True)
    if is_blank(key):
        raise ForumError("Key is required")
    if len(name := text("key", key)) > MAX_KEY_LENGTH:
        raise ForumError(f"Key too long (max {MAX_KEY_LENGTH} characters)")
    if len(value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)) > MAX_VALUE_LENGTH:
        raise ForumError(f"Value too long (max {MAX_VALUE_LENGTH} characters)")
    is_simulated = access.simulated and number == SIMULATED_ID
    if number is None or not (is_simulated or _exists(access, of, number)):
        raise ForumError(f"{of.capitalize()} not found: {record_id}")
    if access.simulated:
        access.notes.simulated_fields[of, number, name] = value
    else:
        entry = Entry(value, masked=tuple(access.scope.masker.found_in(value)))
        access.scope.services.forums.custom_fields.set(access.forum, of, number, name, entry)
    return {"success": True, "key": name, "value": value}


def _kind(value: object) -> RecordKind:
    for kind in _KINDS:
        if kind == value:
            return kind
    raise ForumError(f"Invalid type: {value}")


def _exists(access: Access, kind: RecordKind, record_id: int) -> bool:
    if kind == "post":
        return access.forum.post(access.reader({}), record_id) is not None
    if kind == "topic":
        return access.forum.topic(access.reader({}), record_id) is not None
    if access.forum.user(record_id) is None:
        return False
    if not access.asker.is_named(record_id):
        access.require_admin("a custom field of another user")
    return True
