"""What a replay answers where a draft gives `crypto.subtle` another input than the recorded run did.

A replay holds no keys, so it cannot compute the true answer. It must not give the recorded one either.
"""

import hashlib
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

from toolhost.bindings.function import ReplayedCall, UnanswerableError
from toolhost.bindings.scope import RunScope
from toolhost.bindings.subtle.keyring import Keyring, text_of_bytes
from toolhost.bindings.subtle.written import is_written_in, private_part
from toolhost.vault.masking import MASK


@dataclass
class _Changes:
    keys: list[object] = field(default_factory=list)
    """The numbers of those that were made from something else."""
    is_next_key_changed: bool = False


def fingerprint_of(material: bytes) -> str:
    """Enough to notice a change, and too short to confirm a guess at the key."""
    return hashlib.sha256(material).hexdigest()[:4]


def imported(scope: RunScope, call: ReplayedCall) -> object:
    changes, held = scope.state(_Changes), scope.state(Keyring).held
    # Its usages, which come after the format and the algorithm, do not make it another key.
    is_changed = changes.is_next_key_changed or call.args[:2] != call.recorded_args[:2]
    changes.is_next_key_changed = False
    key = call.reply()
    if "written" in key:
        part, recorded = private_part(held), key["written"]
        is_changed |= recorded != fingerprint_of(part) if recorded else is_written_in(scope.tool.script, part)
    is_comparable = "fingerprint" in key and MASK.encode() not in held
    if is_changed or (is_comparable and key["fingerprint"] != fingerprint_of(held)):
        changes.keys.append(key["number"])
    return key


def generated(scope: RunScope, call: ReplayedCall) -> object:
    keys = call.reply()
    if call.has_other_args:
        scope.state(_Changes).keys += [key["number"] for key in keys]
    return keys


def derived(scope: RunScope, call: ReplayedCall) -> object:
    scope.state(_Changes).is_next_key_changed = _is_changed(scope, call)
    return call.reply()


def only_unchanged(scope: RunScope, call: ReplayedCall) -> object:
    """For an answer that the script acts on, so that none can be made up."""
    if _is_changed(scope, call):
        raise UnanswerableError("Its key or its data is not the recorded one, and a replay has no keys.")
    return call.reply()


def other_bytes(scope: RunScope, call: ReplayedCall) -> object:
    return _made_up(scope, call, lambda raw: hashlib.shake_256(raw).digest(len(raw)))


def other_result(scope: RunScope, call: ReplayedCall) -> object:
    return _made_up(scope, call, _other_result)


def _made_up(scope: RunScope, call: ReplayedCall, alter: Callable[[Any], object]) -> object:
    return alter(call.reply()) if _is_changed(scope, call) else call.reply()


def _other_result(result: tuple[str, int]) -> tuple[str, int]:
    """Of `Keyring.result`. One that was masked has no bytes to alter."""
    text, length = result
    other = text_of_bytes(hashlib.shake_256(text.encode()).digest(length))
    return other if len(other) == len(text) and MASK not in text else text, length


def _is_changed(scope: RunScope, call: ReplayedCall) -> bool:
    # A call names its key second, a wrapping key fifth, and the other side's key in its algorithm.
    publics = [each.get("public") for each in call.args[:1] if isinstance(each, dict)]
    used = [*call.args[1:2], *call.args[4:5], *publics]
    return call.has_other_args or any(number in used for number in scope.state(_Changes).keys)
