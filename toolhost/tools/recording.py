"""How the values of host calls are kept in a recording, and how a replay gets them back."""

import base64
import binascii
import json
from contextlib import suppress
from typing import TYPE_CHECKING, Any

from toolhost.sandbox.values import Encoded
from toolhost.text import well_formed
from toolhost.tools.run import Recording
from toolhost.vault.lookalikes import restored

if TYPE_CHECKING:
    from toolhost.vault.cipher import Cipher

BYTES_KEY = "$bytes"


def as_recorded(value: Any) -> Any:
    """Pure JSON, with well-formed text."""
    if isinstance(value, str):
        return well_formed(value)
    if isinstance(value, bytes):
        return {BYTES_KEY: base64.b64encode(value).decode()}
    if isinstance(value, dict):
        members = {as_recorded(key): as_recorded(member) for key, member in value.items()}
        # Data of that shape goes in a list, so that it does not come back as bytes.
        return {BYTES_KEY: [members[BYTES_KEY]]} if members.keys() == {BYTES_KEY} else members
    if isinstance(value, list | tuple):
        return [as_recorded(member) for member in value]
    if isinstance(value, Encoded):
        return as_recorded(value.value) if BYTES_KEY in value.text else value.value
    return value


def from_recorded(value: object) -> Any:
    match value:
        case list():
            return [from_recorded(member) for member in value]
        case {"$bytes": [member], **others} if not others:
            return {BYTES_KEY: from_recorded(member)}
        case dict():
            if len(value) == 1 and isinstance(encoded := value.get(BYTES_KEY), str):
                with suppress(binascii.Error):
                    return base64.b64decode(encoded.encode(), validate=True)
            return {key: from_recorded(member) for key, member in value.items()}
    return value


def sealed(originals: list[str], cipher: "Cipher") -> str:
    return base64.b64encode(cipher.encrypt(json.dumps(originals).encode())).decode()


def sealed_values(recording: Recording, cipher: "Cipher") -> list[str]:
    values: list[str] = json.loads(cipher.decrypt(base64.b64decode(recording.sealed or "")))
    return values


def unsealed(recording: Recording, cipher: "Cipher") -> Recording:
    """With what only looked like a credential back in place. Known credentials were never kept."""
    originals = iter(sealed_values(recording, cipher))
    params = restored(recording.params, originals)
    calls = []
    for call in recording.calls:
        values = from_recorded([call.args, call.result, call.error_message])
        args, result, message = as_recorded(restored(values, originals))
        calls.append(call.model_copy(update={"args": args, "result": result, "error_message": message}))
    return recording.model_copy(update={"params": params, "calls": calls, "sealed": None})
