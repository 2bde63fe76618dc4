"""A run's keys. They stay in the host, so a recording has their numbers and never their material."""

import base64
from itertools import islice

from toolhost.bindings.scope import RunScope
from toolhost.bindings.subtle.keys import MAX_KEY_BYTES, Key
from toolhost.errors import InvalidError, LimitError
from toolhost.vault.masking import MAX_LEARNED

MAX_KEYS = 2000
# Each costs a few passes over all that the run recorded.
MAX_MASKED = 200


class Keyring:
    def __init__(self) -> None:
        self._keys: list[Key] = []
        self._from_secrets: set[int] = set()
        self.held = b""
        self.held_is_from_secret = False
        self.held_is_from_script = False
        self._results: set[str] = set()
        self._masked: set[bytes] = set()

    def __getitem__(self, number: int) -> Key:
        if not 0 <= number < len(self._keys):
            raise InvalidError("There is no such key.")
        return self._keys[number]

    def add(self, key: Key, *, from_secret: bool = False) -> dict[str, object]:
        """Gives what the script makes its CryptoKey from."""
        number = len(self._keys)
        if number >= MAX_KEYS:
            raise LimitError(f"A run can have at most {MAX_KEYS:,} keys. Import a key once, and keep it.")
        self._keys.append(key)
        if from_secret:
            self._from_secrets.add(number)
        return {"number": number, "type": key.type, "measures": key.measures}

    def is_from_secret(self, number: int) -> bool:
        return number in self._from_secrets

    def hold(self, material: bytes, *, from_secret: bool, from_script: bool = False) -> None:
        """Keeps it for the import that follows."""
        if len(material) > MAX_KEY_BYTES:
            raise LimitError(f"A key can have at most {MAX_KEY_BYTES:,} bytes.")
        self.held, self.held_is_from_secret, self.held_is_from_script = material, from_secret, from_script

    def hold_from_script(self, scope: RunScope, material: bytes) -> None:
        masker, spellings = scope.masker, _spellings(material[:MAX_KEY_BYTES])
        # As when a signature for AWS is made: each step's result is the next one's key.
        is_earlier_result = masker.known_count > 0 and spellings[0] in self._results
        if is_earlier_result:
            self.mask(scope, material)
        is_known = bool(masker.found_in([material, *spellings])) or masker.knows_a_part(spellings)
        self.hold(material, from_secret=is_earlier_result or is_known, from_script=True)

    def result(self, scope: RunScope, raw: bytes) -> tuple[str, int]:
        """As text, where masking finds it if it turns out to be a key or part of a token; and its length."""
        text = text_of_bytes(raw)
        if len(self._results) < MAX_KEYS:
            self._results.add(text)
        scope.at_end[Keyring] = lambda: self._mask_parts_of_tokens(scope)
        return text, len(raw)

    def mask(self, scope: RunScope, raw: bytes) -> None:
        self._masked.add(raw)
        if len(self._masked) > MAX_MASKED:
            raise LimitError(
                f"A run can make or export at most {MAX_MASKED} keys that come from its secrets."
            )
        for spelling in _spellings(raw):
            scope.masker.add(spelling)

    def _mask_parts_of_tokens(self, scope: RunScope) -> None:
        """A masked JWT could otherwise be put together again from the recording of its signing."""
        masker, masked = scope.masker, {text_of_bytes(raw) for raw in self._masked}
        parts = (
            text for text in self._results - masked if masker.knows_a_part(_spellings(bytes_of_text(text)))
        )
        for text in islice(parts, MAX_LEARNED):
            masker.add(text)


def bytes_of_text(text: str) -> bytes:
    return base64.urlsafe_b64decode(text + "==")


def text_of_bytes(raw: bytes) -> str:
    return base64.urlsafe_b64encode(raw).decode().rstrip("=")


def _spellings(raw: bytes) -> list[str]:
    return [text_of_bytes(raw), base64.b64encode(raw).decode().rstrip("="), raw.hex(), raw.hex().upper()]
