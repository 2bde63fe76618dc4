from pydantic import BaseModel


class Deleted(BaseModel):
    """The answer to a request that deletes any number of records."""

    deleted: int
