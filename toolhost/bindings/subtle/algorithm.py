"""An algorithm as sandbox_js/globals/subtle.ts passes it on, and the errors that become DOMExceptions."""

from typing import Annotated, Literal, TypeVar

from cryptography.hazmat.primitives import hashes
from cryptography.hazmat.primitives.asymmetric import ec
from pydantic import BaseModel, ConfigDict, Field
from pydantic.alias_generators import to_camel

from toolhost.errors import InvalidError

Value = TypeVar("Value")
Count = Annotated[int, Field(ge=0, lt=2**32)]
HashName = Literal["SHA-1", "SHA-256", "SHA-384", "SHA-512"]
CurveName = Literal["P-256", "P-384", "P-521"]

HASHES: dict[HashName, hashes.HashAlgorithm] = {
    "SHA-1": hashes.SHA1(),
    "SHA-256": hashes.SHA256(),
    "SHA-384": hashes.SHA384(),
    "SHA-512": hashes.SHA512(),
}
CURVES: dict[CurveName, ec.EllipticCurve] = {
    "P-256": ec.SECP256R1(),
    "P-384": ec.SECP384R1(),
    "P-521": ec.SECP521R1(),
}


class DataError(InvalidError):
    code = "DataError"


class OperationError(InvalidError):
    code = "OperationError"


class NotSupportedError(InvalidError):
    code = "NotSupportedError"


class InvalidAccessError(InvalidError):
    code = "InvalidAccessError"


class Algorithm(BaseModel):
    model_config = ConfigDict(alias_generator=to_camel, frozen=True)

    name: str
    hash: HashName | None = None
    named_curve: CurveName | None = None
    length: Count | None = None
    modulus_length: Count | None = None
    public_exponent: bytes | None = None
    salt_length: Count | None = None
    tag_length: Count = 128
    iterations: Count | None = None
    iv: bytes | None = None
    counter: bytes | None = None
    additional_data: bytes | None = None
    label: bytes | None = None
    salt: bytes | None = None
    info: bytes | None = None
    public: int | None = None
    """The other party's key."""

    @property
    def family(self) -> str:
        """Algorithms of one family have the same kind of key."""
        return next((each for each in ("RSA", "EC", "AES") if self.name.startswith(each)), self.name)

    @property
    def digest(self) -> hashes.HashAlgorithm:
        return HASHES[given(self.hash, "hash")]

    @property
    def curve(self) -> ec.EllipticCurve:
        return CURVES[given(self.named_curve, "namedCurve")]


def given(value: Value | None, name: str) -> Value:
    if value is None:
        raise InvalidError(f"The algorithm needs `{name}`.")
    return value
