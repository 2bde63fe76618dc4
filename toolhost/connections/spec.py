"""What every kind of connection has.

The panel's form and the command's options are made from a kind's fields: `title` is the label, `description`
the hint, and the first of `examples` the placeholder.
"""

from typing import Annotated, ClassVar
from urllib.parse import urlsplit

from pydantic import AfterValidator, BaseModel, ConfigDict, Field, HttpUrl, StringConstraints

from toolhost.vault.hosts import Hosts


def _endpoint(text: str) -> str:
    try:
        url = str(HttpUrl(text))
    except ValueError:
        raise ValueError("must be a URL such as https://example.com/path") from None
    if "@" in urlsplit(url).netloc or "#" in url:
        raise ValueError("must have no user name, password or fragment; a key belongs in a secret")
    return url


Line = Annotated[str, StringConstraints(min_length=1, max_length=1000, pattern=r"^[^\x00-\x1f\x7f]*$")]
Endpoint = Annotated[Line, AfterValidator(_endpoint)]
PrivateHosts = Annotated[
    Hosts,
    Field(
        title="Private hosts",
        description="Those of its servers that are on a private network, which is otherwise blocked.",
    ),
]


class ConnectionSpec(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", str_strip_whitespace=True)

    label: ClassVar[str]
    summary: ClassVar[str]

    name: Annotated[Line, Field(max_length=100)]
    kind: str
    secret: Line | None = None
    """The name of a secret. It is stored by id."""

    @property
    def target(self) -> str:
        """Where it leads, for lists and the audit log."""
        raise NotImplementedError

    @property
    def needs_consent(self) -> bool:
        """Whether it works only once someone has signed in at the provider."""
        return False

    @property
    def is_personal(self) -> bool:
        """Whether each person signs in there for themselves."""
        return False

    @property
    def grant_terms(self) -> dict[str, object]:
        """The settings that its tokens were issued for. When they change, the tokens are dropped."""
        return {}
