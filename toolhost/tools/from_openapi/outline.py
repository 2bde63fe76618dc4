"""The parts of an OpenAPI file that we use. A field that may hold a `$ref` is left as it is."""

from typing import Annotated, Any, Literal

from pydantic import AfterValidator, BaseModel, ConfigDict, Field, model_validator
from pydantic.alias_generators import to_camel

from toolhost.text import storable
from toolhost.tools.types.model import MAX_FIELDS

Text = Annotated[str, AfterValidator(storable)]
WireName = Annotated[str, Field(min_length=1, max_length=200)]
Requirements = Annotated[list[Annotated[dict[str, Any], Field(max_length=10)]], Field(max_length=50)]


class Part(BaseModel):
    model_config = ConfigDict(frozen=True, alias_generator=to_camel, coerce_numbers_to_str=True)

    @model_validator(mode="before")
    @classmethod
    def _leave_out_nulls(cls, given: object) -> object:
        """In YAML, a key with nothing after it is null."""
        if not isinstance(given, dict):
            return given
        aliases = (field.alias for field in cls.model_fields.values())
        return {alias: given[alias] for alias in aliases if given.get(alias) is not None}


class Info(Part):
    title: Text = ""


class ServerVariable(Part):
    default: Text = ""


class Server(Part):
    url: Text = Field(default="", max_length=2000)
    variables: dict[str, ServerVariable] = {}


class Components(Part):
    security_schemes: dict[str, Any] = {}


class Root(Part):
    info: Info = Info()
    servers: list[Server] = []
    paths: dict[str, Any] = {}
    security: Requirements = []
    components: Components = Components()


class Flow(Part):
    token_url: Annotated[str, Field(max_length=1000)] = ""
    authorization_url: Annotated[str, Field(max_length=1000)] = ""


class Flows(Part):
    client_credentials: Flow | None = None
    authorization_code: Flow | None = None


class SecurityScheme(Part):
    flows: Flows = Flows()
    type: str = ""
    scheme: str = ""
    name: WireName | None = None
    location: Literal["header", "query", "cookie"] = Field(default="header", alias="in")


class Encoding(Part):
    style: str = "form"
    explode: bool | None = None


class Media(Part):
    shape: Any = Field(default=None, alias="schema")
    encoding: dict[str, Encoding] = {}


class ApiParameter(Encoding):
    name: WireName
    location: Literal["path", "query", "header", "cookie"] = Field(alias="in")
    description: Text = ""
    required: bool = False
    shape: Any = Field(default=None, alias="schema")
    content: dict[str, Media] = {}


class RequestBody(Part):
    description: Text = ""
    required: bool = False
    content: dict[str, Media | None] = {}


class PathItem(Part):
    parameters: list[Any] = Field(default=[], max_length=MAX_FIELDS)


class ApiOperation(PathItem):
    operation_id: Text = ""
    summary: Text = ""
    description: Text = ""
    tags: list[Text] = []
    deprecated: bool = False
    request_body: Any = None
    security: Requirements | None = None
