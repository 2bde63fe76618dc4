import time

from pydantic import BaseModel, Field

from toolhost.accounts.credentials import new_token

ATTEMPT_SECONDS = 900
CALLBACK_PATH = "/sign-in/callback"


class Attempt(BaseModel):
    """One visit to a provider. It is kept in the browser that began it, so no other can finish it."""

    provider_id: int
    redirect_uri: str
    state: str = Field(default_factory=new_token)
    nonce: str = Field(default_factory=new_token)
    verifier: str = ""
    began_at: int = Field(default_factory=lambda: int(time.time()))
    link_to: str | None = None
    """The reference of someone who is signed in, and adds this provider to their account."""
    way_back: str = ""

    @property
    def has_expired(self) -> bool:
        return time.time() - self.began_at > ATTEMPT_SECONDS
